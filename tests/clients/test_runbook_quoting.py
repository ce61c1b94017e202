"""A runbook is quoted, never rewritten, and an alert finds the one that is for it."""

import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.analysis.alerts.firing import Alert
from opsagent.clients.runbooks.blocks import command_in, parse
from opsagent.clients.runbooks.quoting import Quote, entries, quotes_in, render
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.records import Step
from opsagent.tools.builtin.runbook import for_firing
from tests.support.needs import outside_data

WIPE = "rm -rf /var/lib/postgresql/16/main"
REPLICATION = f"""\
# Replication is broken

## Mitigation

### If this host is the replica

1. Stop the server.
2. Wipe its data folder:

   ```sh
   {WIPE}
   ```

### If it is the primary

1. Stop the server.
2. Raise `wal_keep_size`. Never run `pg_resetwal` while charges are pending.
"""


def numbered(count, padding=""):
    return "".join(
        f"{n}. Step {n}.{padding}\n\n    ```sh\n    fix --part {n}\n    ```\n" for n in range(1, count + 1)
    )


def quote(text):
    return Quote("T", "/r/t.md", tuple(parse(text)))


def own(**labels):
    result = for_firing(Alert(labels), load_config(), Deadline.after(60))
    return quotes_in([Step("", "runbook", {}, result.status, result.text, readings=result.readings)])


def test_the_text_is_the_runbooks_own_and_each_item_names_its_conditions(call, write):
    path = write("runbooks/ReplicationBroken.md", REPLICATION)
    quotes = quotes_in([call("runbook", query="ReplicationBroken")])
    assert render(quotes) == f"Runbook: Replication is broken ({path})\n\n{REPLICATION.strip()}"
    items = entries(quotes)
    assert [(item["command"], item["under"][-1]) for item in items if item["command"]] == [
        (WIPE, "If this host is the replica")
    ]
    assert [item["under"][-1] for item in items if item["text"] == "1. Stop the server."] == [
        "If this host is the replica",
        "If it is the primary",
    ]


@pytest.mark.parametrize(
    "text",
    [
        REPLICATION,
        f"# T\n\n## Replica\n\n```\n{WIPE}\n```\n\n## Fix\n\nRaise it.",
        f"# T\n\n**On the replica:**\n\n1. Stop it.\n2. Wipe:\n   ```\n   {WIPE}\n   ```\n\n**Primary:** wait.",
        f"# T\n\n> Replicas only.\n\n## Fix\n\n```\n{WIPE}\n```",
        f"# T\n\nThis is for a replica.\n\n## Fix\n\n```\n{WIPE}\n```",
        f"# T\n\n## Fix\n\n```\n{WIPE}\n```\n\nNever do that on the primary.",
        f"# T\n\n## 处理\n\n如果是从库：\n\n```\n{WIPE}\n```",
    ],
)
def test_a_step_with_a_condition_is_never_shown_alone(call, write, text):
    write("runbooks/ReplicationBroken.md", text)
    step = call("runbook", query="ReplicationBroken")
    assert WIPE not in step.lead and "Stop" not in step.lead
    assert text.strip() in step.observation and text.strip() in render(quotes_in([step]))


def test_an_alerts_section_keeps_what_is_said_above_it(call, write):
    write(
        "runbooks/all.md", "# All\n\nStaging only.\n\n## QueueLong\n\nDrain.\n\n## BrokerDown\n\nStart it.\n"
    )
    text = render(quotes_in([call("runbook", query="BrokerDown")]))
    assert text.endswith("# All\n\nStaging only.\n\n## BrokerDown\n\nStart it.")


@pytest.mark.parametrize("heading", ["", "## Background\n\n", "## How the pipeline works\n\n"])
def test_long_background_gives_way_to_every_step_but_its_warning_stays(call, write, heading):
    story = "It was built long ago, by people who have left.\n\n" * 70
    write("runbooks/QueueLong.md", f"# T\n\n{heading}{story}Never do this at noon.\n\n{story}{numbered(8)}")
    step = call("runbook", query="QueueLong")
    for text in (step.observation, render(quotes_in([step]))):
        assert re.findall(r"fix --part (\d)", text) == list("12345678") and "Never do this at noon." in text
    assert "[Left out: " in step.observation


def test_a_cut_is_stated_and_its_command_shows_the_rest(call, write, cli):
    write("runbooks/a b/QueueLong.md", f"# T\n\n{numbered(9, ' Take care.' * 150)}\n## Undo\n\nGo back.")
    write("runbooks/z/T.md", "# T\n\nAnother.")
    *_, mark, rest = entries(quotes_in([call("runbook", query="QueueLong")]))
    assert mark["text"] == '[Left out: more of "T", "Undo"]'
    shown = cli(*shlex.split(rest["command"])[1:]).stdout
    assert "fix --part 9" in shown and "Go back." in shown


def test_two_runbooks_for_one_alert_stay_apart(write):
    paths = [
        write(f"runbooks/{site}/QueueLong.md", f"# At {site}\n\n1. Call {site}.") for site in ("eu", "us")
    ]
    assert render(own(alertname="QueueLong")).split("\n\n-----\n\n") == [
        f"Runbook: At {site} ({path})\n\n# At {site}\n\n1. Call {site}."
        for site, path in zip(("eu", "us"), paths, strict=True)
    ]


@pytest.mark.parametrize(
    ("label", "code", "command"),
    [
        ("sh", "echo `date`", "echo `date`"),
        ("", "# the deepest\nrabbitmqctl list_queues", "# the deepest\nrabbitmqctl list_queues"),
        ("sql", "SELECT 1;", "SELECT 1;"),
        ("console", "$ df \\\n  -h\nFilesystem Size\n$ uptime", "df \\\n  -h\nuptime"),
        ("console", "$ cat <<E\ntext\nE", None),
        ("text", "rm: cannot remove", None),
        ("yaml", "replicas: 3", None),
        ("", "Never run this while charges are pending", None),
        ("", "never run `purge` while charges are pending", None),
        ("", "NAME  READY\nweb   1/1", None),
    ],
)
def test_only_a_command_can_be_copied(label, code, command):
    assert command_in(label, code) == command


@pytest.mark.parametrize(
    ("text", "is_for_it"),
    [
        ("For CertificateExpiring.", True),
        ("Paged by `CertificateExpiring` or\nCertificateGone.", True),
        ("## Scope\n\n**Applies to:** TlsBroken, CertificateExpiring", True),
        ("## Alerts\n\n- TlsBroken\n- CertificateExpiring", True),
        ("## For CertificateExpiring", True),
        ("## 说明\n\n适用于CertificateExpiring告警。", True),
        ("For CertificateExpiringSoon.", False),
        ("Not for CertificateExpiring.", False),
        ("For CertificateExpiring, see the other page.", False),
        ("## Steps\n\n1. Silence CertificateExpiring.", False),
        ("## Related alerts\n\n- CertificateExpiring", False),
    ],
)
def test_a_runbook_can_say_which_alert_it_is_for(call, write, text, is_for_it):
    write("runbooks/renewal.md", f"# Renewing\n\n{text}\n\n### Fix\n\nRenew it.")
    assert bool(own(alertname="CertificateExpiring")) == is_for_it
    assert (call("runbook", query="CertificateExpiring").status == "ok") == is_for_it


def test_a_runbook_for_the_alert_on_another_service_is_only_close(write):
    for name in ("redis", "postgres"):
        write(f"runbooks/{name}.md", f"# {name}\n\nFor DatabaseDown on {name}.\n\n1. Start it.")
    assert [(one.title, one.exact) for one in own(alertname="DatabaseDown", job="redis")] == [("redis", True)]
    assert [one.exact for one in own(alertname="DatabaseDown", job="mysql")] == [False]


@pytest.mark.parametrize("title", ["Checkout is slow", "Runbook: checkout is slow"])
def test_a_grafana_rule_finds_the_runbook_with_its_title(write, title):
    write("runbooks/a.md", f"# {title}\n\nLook.")
    write("runbooks/DatasourceNoData.md", "Ask the monitoring team.")
    assert [one.title for one in own(alertname="DatasourceNoData", rulename="Checkout is slow")] == [title]
    assert [one.title for one in own(alertname="DatasourceNoData", rulename="Other")] == ["DatasourceNoData"]


def assert_quoted(whole, limit):
    """What is shown is some of the blocks, in order, with a cut wherever one is missing."""
    cut = whole.within(limit)
    assert len(cut.body) <= limit
    remaining, after_cut = list(whole.blocks), False
    for block in cut.blocks:
        if block.kind != "cut":
            place = next(place for place, other in enumerate(remaining) if other is block)
            assert bool(place) == after_cut
            del remaining[: place + 1]
        after_cut = block.kind == "cut"
    assert bool(remaining) == after_cut
    assert cut.is_cut == (cut.rest in cut.body)


PIECES = [
    "# a",
    "## Steps",
    "## Meaning",
    "```",
    "- b",
    "1. c",
    "    d",
    "> e",
    "<details>",
    "<!-- f",
    "---",
    "",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=80), max_size=40), st.integers(120, 900))
def test_any_markdown_is_cut_within_the_limit(lines, limit):
    assert_quoted(quote("\n".join(lines)), limit)


def test_real_runbooks_lose_no_line_in_silence():
    for path in outside_data("runbooks").rglob("*.md"):
        whole = quote(path.read_text())
        plain = [line for line in path.read_text().splitlines() if not re.search(r"<|\{\{", line)]
        assert [line for line in plain if line.strip() not in whole.body] == [], path
        for limit in (300, 1000, 2500):
            assert_quoted(whole, limit)
