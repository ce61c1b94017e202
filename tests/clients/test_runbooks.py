import json
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import runbooks as bench
from opsagent.clients.runbooks.library import BUNDLED, Runbook
from opsagent.clients.runbooks.search import search
from tests.support.needs import outside_data

COMMAND = """rabbitmqctl list_queues | awk '$2 > 100 {print "[" $1 "]"}'  # {{ x }} <b>"""
QUEUE = f"""\
# Queue backlog

## Meaning

Messages arrive faster than the workers take them.

## Diagnosis

List the long queues. Then tell their owners.

```sh
# the deepest
{COMMAND}
```
"""


@pytest.fixture
def titles(cli):
    def titles(query):
        result = cli("runbook", query, "--json")
        assert result.returncode == 0, result.stderr
        return [match["title"] for match in json.loads(result.stdout)["matches"]]

    return titles


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("HighCPUUsage", "High CPU"),
        ("the cpu on db-1 is pegged at 100%", "High CPU"),
        ("OOM kills", "Memory pressure and OOM kills"),
        ("内存不足怎么办", "Memory pressure and OOM kills"),
        ("No space left on device", "Disk filling up"),
        ("磁盘满了", "Disk filling up"),
        ("TargetDown", "Target down"),
        ("exporter is down", "Target down"),
    ],
)
def test_the_bundled_runbooks_are_found_by_name_or_symptom(call, query, title):
    step = call("runbook", query=query)
    assert (step.status, step.subject) == ("ok", title)
    assert title in step.lead and "`" in step.lead


@pytest.mark.parametrize(
    "query", ["KafkaConsumerLag", "NodeDiskIOSaturation", "bake bread", 'a" OR * NEAR(', "?"]
)
def test_no_runbook_is_a_result(call, query):
    step = call("runbook", query=query)
    assert (step.status, step.lead) == ("empty", f"There is no runbook for {query}.")


def test_only_the_users_own_runbook_has_its_path_shown(call, write):
    bundled = call("runbook", query="DiskFull").observation
    assert "File: bundled\n" in bundled and str(BUNDLED) not in bundled
    own = write("runbooks/DiskFull.md", QUEUE)
    assert f"File: {own}\n" in call("runbook", query="DiskFull").observation


def test_the_command_lists_matches_and_shows_the_best(cli, write, titles):
    path = write("runbooks/QueueBacklog.md", QUEUE)
    match = json.loads(cli("runbook", "QueueBacklog", "--json").stdout)["matches"][0]
    assert (match["title"], match["path"]) == ("Queue backlog", str(path))
    assert QUEUE.strip() in cli("runbook", "queue", "backlog").stdout
    assert titles("KafkaConsumerLag") == []
    assert cli("runbook", " ").returncode == 2


def test_the_lead_gives_the_first_step_and_its_command_exactly(call, write):
    write("runbooks/QueueBacklog.md", QUEUE)
    lead = call("runbook", query="QueueBacklog").lead
    assert lead.startswith('The runbook "Queue backlog" says first: List the long queues.')
    assert COMMAND in lead


def test_a_runbook_of_placeholders_lists_no_steps(call, write):
    write("runbooks/QueueBacklog.md", "# Queue\n\n## Meaning\n\nIt is long.\n\n## Diagnosis\n\nTODO\n")
    assert call("runbook", query="QueueBacklog").lead == 'The runbook "Queue" lists no steps.'


@pytest.mark.parametrize("query", ["HighCPUUsage", "high cpu", "cpu is busy"])
def test_the_users_own_ranks_before_a_bundled_one(write, titles, query):
    write("runbooks/ours.md", "---\nalerts: [HighCPUUsage]\n---\n# Our CPU is high\n\nCall the batch team.\n")
    assert titles(query) == ["Our CPU is high", "High CPU"]


@pytest.mark.parametrize(
    ("file", "text", "query"),
    [
        ("queue-backlog.md", "Drain it.", "QueueBacklog"),
        ("queuebacklog/README.md", "Drain it.", "QueueBacklog"),
        ("a.md", "---\nalerts: Other, QueueBacklog\n---\nDrain it.", "QueueBacklog"),
        ("a.md", "# Alert: QueueBacklog\n\nDrain it.", "what do I do about QueueBacklog?"),
        ("mq.md", "Drain it.", "https://wiki.example/runbooks/mq.html?x=1"),
        ("all.md", "# All\n\n## QueueBacklog\n\nDrain it.", "https://wiki.example/all#queuebacklog"),
        ("队列.md", "# 队列积压\n\nDrain it.", "队列积压了怎么办"),
    ],
)
def test_ways_to_name_a_runbook(call, write, file, text, query):
    write(f"runbooks/{file}", text)
    assert "Drain it." in call("runbook", query=query).lead


def test_a_file_for_several_alerts_gives_only_the_alerts_section(call, write):
    write("runbooks/all.md", "# All\n\n## QueueBacklog\n\nDrain it.\n\n## BrokerDown\n\nStart it.\n")
    observation = call("runbook", query="BrokerDown").observation
    assert "Start it." in observation and "Drain it." not in observation


def test_a_long_runbook_loses_its_background_and_keeps_its_commands(call, write):
    write(
        "runbooks/QueueBacklog.md", QUEUE.replace("## Diagnosis", "Some history.\n\n" * 900 + "## Diagnosis")
    )
    step = call("runbook", query="QueueBacklog")
    assert len(step.observation) <= 3000
    assert COMMAND in step.observation and '[Left out: more of "Meaning"]' in step.observation


def test_a_command_is_left_out_whole_and_with_all_that_follows(call, write):
    long = "echo " + "x" * 4000
    write("runbooks/QueueBacklog.md", f"{QUEUE}\n```\n{long}\n```\n\n## Fix\n\nNow purge the queue.\n")
    observation = call("runbook", query="QueueBacklog").observation
    assert COMMAND in observation and "echo" not in observation and "purge" not in observation


@pytest.mark.parametrize(("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-8", "\r\n"), ("utf-8", "\r")])
def test_a_file_saved_on_another_system_reads_the_same(call, write, encoding, newline):
    path = write("runbooks/a.md", f"---\nalerts: [Deep]\n---\n{QUEUE}")
    clean = call("runbook", query="Deep").observation
    path.write_text(path.read_text(), encoding=encoding, newline=newline)
    assert call("runbook", query="Deep").observation == clean


def test_files_that_cannot_be_read_are_named_and_hide_nothing(call, write, configure):
    folder = write("runbooks/QueueBacklog.md", QUEUE).parent
    (folder / "wide.md").write_text(QUEUE, encoding="utf-16")
    (folder / "huge.md").write_text("x" * (2 << 20))
    (folder / "front.md").write_text("---\na: [\n---\ntext")
    (folder / "blank.md").touch()
    os.mkfifo(folder / "pipe.md")
    (folder / "loop").symlink_to(folder)
    configure(runbooks_dirs=["gone"])
    step = call("runbook", query="QueueBacklog")
    assert step.status == "ok"
    for name in ("wide.md", "huge.md", "front.md", "blank.md", "pipe.md", "gone"):
        assert sum(name in warning for warning in step.warnings) == 1
    assert call("runbook", query="BrokerDown").partial


def test_every_real_alert_finds_its_own_runbook_and_no_other():
    found = [row for row in bench.results(outside_data("runbooks").parent) if row[0] != "summary"]
    assert len(found) > 100
    assert [(query, first) for _, query, right, first in found if right != first] == []


@pytest.mark.parametrize(
    ("query", "file"),
    [
        ("conntrack table full", "NodeHighNumberConntrackEntriesUsed"),
        ("too many open files", "NodeFileDescriptorLimit"),
        ("etcd has no leader", "etcdNoLeader"),
        ("disk filling up", "FillingUp"),
    ],
)
def test_real_runbooks_are_found_by_symptom(call, configure, query, file):
    configure(runbooks_dirs=[str(outside_data("runbooks"))])
    assert f"{file}.md\n" in call("runbook", query=query).observation


@given(st.text(min_size=1, max_size=60).filter(str.strip))
def test_any_query_is_only_text(query):
    page = Runbook("Queue", BUNDLED / "queue.md", QUEUE, ["queue"], [], [])
    assert [match.runbook for match in search([page], query)] in ([], [page])
