"""How checks are read and judged."""

import json
import time

import pytest

from opsagent.checks.judgement import worst
from opsagent.core.errors import UsageError
from tests.support import services
from tests.support.asking import healthy_if
from tests.support.model_server import Raw, completion
from tests.support.needs import free_port

LEVEL = {"tool": "level"}


def only(report):
    [result] = report.results
    return result


def verdict(status, text="That is how it is."):
    return {"answer": text, "verdict": status}


@pytest.mark.parametrize(
    ("output", "keys", "status", "words"),
    [
        (80, {}, "ok", "level is 80"),
        (80.001, {}, "warning", "80.001, above 80"),
        (90.5, {}, "critical", "90.5, above 90"),
        (0, {"warning": {"below": 1}, "critical": None}, "warning", "0, below 1"),
        (-5, {"warning": None, "critical": {"below": 0, "above": 9}}, "critical", "-5, below 0"),
        ('{"a": {"b_percent": 95}, "c": 1}', {"value": "a.b_percent"}, "critical", "95%, above 90%"),
        ('{"depth": 85}', {}, "warning", "depth is 85"),
        ('{"a": 1, "b": 2}', {}, "unknown", "Set `value`. Choose from: a, b"),
        ('{"used": 1}', {"value": "usd"}, "unknown", "Did you mean used?"),
        ('{"lag": NaN, "shards": 3}', {}, "unknown", "lag is NaN"),
        ("lag: 95 s", {}, "unknown", "Set `quantity`"),
        ("lag: 1.5 min", {"quantity": "lag"}, "warning", "lag is 90 s, above 80 s"),
        (
            "/a: 10% full\n/b: 95% full",
            {"quantity": "full"},
            "critical",
            "1 of 2 readings not OK: full of /b",
        ),
        ("/a: 10% full\n/b: 95% full", {"quantity": "full", "subject": "/a"}, "ok", "full of /a is 10%"),
        ("/a: 10% full\n/b: NaN% full", {"quantity": "full"}, "unknown", "/b is NaN"),
        ("/a: 10% full", {"quantity": "full", "subject": "/c"}, "unknown", "no reading of full for /c"),
        ("/a: 10% full", {"quantity": "ful"}, "unknown", "Did you mean full?"),
        ('{"depth": 1, "timestamp": "2020-01-01T00:00:00Z"}', {}, "unknown", "days old"),
        ('{"depth": 1, "timestamp": "2020-01-01T00:00:00Z"}', {"max_age": "99y"}, "ok", "depth is 1"),
        ("NaN", {}, "unknown", "no number"),
        ("", {}, "unknown", "no number"),
        ("password=hunter2222", {}, "unknown", "password=***"),
    ],
)
def test_code_decides_a_threshold_check(gauge, checks, output, keys, status, words):
    gauge(output, **keys)
    result = only(checks())
    assert result.status == status
    assert words in result.summary


@pytest.mark.parametrize(
    ("returned", "keys", "status"),
    [
        ("Result('x', {'value': 1}, partial=True)", {}, "unknown"),
        ("Result('x', {'value': 95}, partial=True)", {}, "critical"),
        ("Result('x', {'value': 0}, 'empty')", {}, "unknown"),
        ("Result('x', {'value': 0}, 'empty')", {"no_data": "ok"}, "ok"),
        ("Result('x', {}, 'empty', partial=True)", {"no_data": "ok"}, "unknown"),
        ("Result('x', {'value': 1}, 'error')", {"no_data": "ok"}, "unknown"),
        ("1 / 0", {}, "unknown"),
    ],
)
def test_missing_data_is_not_health(gauge, write, checks, returned, keys, status):
    gauge(0, **keys)
    write("tools.d/level.yaml", {"name": "level", "description": "x", "python": "probe:read"})
    write("tools.d/probe.py", f"from opsagent.core.records import Result\ndef read(): return {returned}")
    assert only(checks()).status == status


def test_the_worst_wins():
    assert worst(["ok", "unknown"]) == "unknown"
    assert worst(["unknown", "warning", "ok"]) == "warning"
    assert worst(["warning", "critical", "unknown"]) == "critical"


def test_without_checks_this_machine_is_judged(checks, gauge, home):
    (home / "checks.d").mkdir()
    results = checks().results
    assert [result.name for result in results] == ["cpu", "disks", "inodes", "memory"]
    assert all(0 <= result.value <= 100 for result in results)
    gauge(1)
    assert only(checks()).name == "level"


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("tool: level\ncritcal: {above: 9}", 3, "Did you mean critical?"),
        ("tool: levl\ncritical: {above: 9}", 2, "Did you mean level"),
        ("tool: level\nparams: {x: 1}\ncritical: {above: 9}", 3, "Unknown parameter 'x'"),
        ("tool: level", 2, "has no threshold"),
        ("tool: level\ncritical: 90", 3, "critical"),
        ("tool: level\ncritical: {above: 90%}", 3, "plain number"),
        ("tool: level\ncritical: {}", 3, "needs a bound"),
        ("tool: level\nwarning: {above: 9}\ncritical: {above: 8}", 3, "swapped"),
        ("tool: level\npromql: up\ncritical: {above: 8}", 3, "keep one"),
        ("question: Is it up?\ncritical: {above: 8}", 3, "applies only"),
        ("tool: guess\ncritical: {above: 8}", 2, "estimate"),
        ("tool: restart\ncritical: {above: 8}", 2, "only reads"),
        ("tool: level\n\tcritical: {above: 8}", 3, "tab"),
    ],
)
def test_a_broken_file_is_one_unknown_check(gauge, write, checks, text, line, words):
    gauge(95)
    write("tools.d/guess.yaml", {"name": "guess", "description": "x", "prompt": "Guess."})
    write(
        "tools.d/restart.yaml", {"name": "restart", "description": "x", "command": ["true"], "mutates": True}
    )
    path = write("checks.d/a.yaml", f"name: 'my check'  # a comment\n{text}\n")
    broken, level = checks().results
    assert (broken.name, broken.status, level.status) == ("my check", "unknown", "critical")
    assert broken.summary.startswith(f"{path}:{line}: ")
    assert words in broken.summary


def test_broken_files_never_bring_back_the_bundled_checks(write, checks, home):
    write("checks.d/a.yaml", "")
    assert (only(checks()).name, only(checks()).status) == ("a", "unknown")
    (home / "checks.d").rename(home / "moved")
    (home / "checks.d").symlink_to("gone")
    with pytest.raises(UsageError, match="leads nowhere"):
        checks()


def test_checks_in_subfolders_run(gauge, write, checks, home):
    text = gauge(95).read_text().replace("name: level\n", "")
    (home / "checks.d/level.yaml").unlink()
    for folder in ("db", "web/eu", "..data"):
        write(f"checks.d/{folder}/disk.yaml", text)
    (home / "checks.d/web/loop").symlink_to(home / "checks.d")
    assert [(one.name, one.status) for one in checks().results] == [
        ("db/disk", "critical"),
        ("web/eu/disk", "critical"),
    ]


def test_a_name_used_twice_names_both_files(gauge, write, checks):
    first = gauge(1)
    second = write("checks.d/other.yaml", first.read_text())
    result = only(checks())
    assert result.status == "unknown"
    assert str(first) in result.summary and str(second) in result.summary


def test_a_file_from_windows_without_a_name(gauge, checks):
    gauge(95).write_bytes(b"\xef\xbb\xbftool: level\r\ncritical:\r\n  above: '90'\r\n")
    assert only(checks("level")).status == "critical"


@pytest.mark.parametrize(
    ("query", "keys", "status", "words"),
    [
        (
            "queue_depth",
            {},
            "critical",
            '1 of 2 series not OK: queue_depth{instance="web-1.example.com:8080"',
        ),
        ("queue_depth / 100  # a comment", {}, "ok", 'queue="emails"} is 17.42'),
        ("up * 95", {}, "critical", "more"),
        ("42 * 2", {}, "warning", "The value is 84, above 80"),
        ("no_such_metric", {}, "unknown", "No data"),
        ("up == 0", {"no_data": "ok"}, "ok", "No data"),
        ("vector(0) / 0", {}, "unknown", "NaN"),
        ("vector(-1) / 0", {}, "unknown", "infinite"),
        ("node_load1 or vector(0) / 0", {}, "unknown", "NaN"),
        ("queue_depth or vector(0) / 0", {}, "critical", "2 of 3"),
        ("node_load1[1h]", {}, "unknown", "ranges"),
        ("rate(", {"no_data": "ok"}, "unknown", "parse error"),
    ],
)
def test_each_series_is_judged(fleet, write, checks, query, keys, status, words):
    write("checks.d/q.yaml", {"promql": query, "warning": {"above": 80}, "critical": {"above": 90}} | keys)
    result = only(checks())
    assert (result.status, words in result.summary) == (status, True), result.summary


def test_another_host_through_a_tool(fleet, write, checks):
    for host in ("db-2", "cache-01", "db-9"):
        check = {"tool": "query_disk_usage", "params": {"host": host}, "value": "used_percent"}
        write(f"checks.d/{host}.yaml", check | {"critical": {"above": 90}})
    assert {result.name: result.status for result in checks().results} == {
        "db-2": "critical",
        "cache-01": "ok",
        "db-9": "unknown",
    }


def test_a_message_names_the_host_and_the_disk(fleet, write, checks):
    check = {"tool": "query_disk_usage", "params": {"host": "all"}, "value": "used_percent"}
    write("checks.d/fleet.yaml", check | {"critical": {"above": 90}})
    summary = only(checks()).summary
    assert all(words in summary for words in ("94.2%, above 90%", "db-2", "/var/lib/postgresql"))


def test_stale_series_and_the_worst_of_5000(configure, write, checks):
    now = int(time.time())
    history = {f'wide{{n="{n}"}}': [(now, 99 if n == 4321 else 91 if n < 9 else 1)] for n in range(5000)}
    history |= {'lag{n="old"}': [(now - 200, 1)], 'lag{n="new"}': [(now, 1)], "high": [(now - 200, 99)]}
    for metric, value in (("Total", 100), ("Available", 1)):
        history[f'node_memory_Mem{metric}_bytes{{instance="db-1:9100"}}'] = [(now - 200, value)]
    memory = {"tool": "query_mem_usage", "params": {"host": "db-1"}, "value": "used_percent"}
    write("checks.d/x.yaml", memory | {"critical": {"above": 90}})
    for name in ("wide", "lag", "high"):
        write(f"checks.d/{name}.yaml", {"promql": name, "critical": {"above": 90}})
    write("checks.d/patient.yaml", {"promql": "lag", "critical": {"above": 90}, "max_age": "5m"})
    write("tools.d/lag.yaml", {"name": "lag", "description": "x", "promql": 'lag{n="old"}'})
    write("checks.d/y.yaml", {"tool": "lag", "critical": {"above": 90}})
    write(
        "checks.d/z.yaml",
        {"tool": "prometheus_query", "params": {"query": "lag"}, "value": "max", "critical": {"above": 90}},
    )
    with services.prometheus(history) as url:
        configure(prometheus={"url": url})
        high, lag, patient, wide, host, *through_tools = checks().results
    assert [(one.status, "minutes old" in one.summary) for one in through_tools] == [("unknown", True)] * 2
    assert (host.status, "stale" in host.summary) == ("unknown", True)
    assert [result.status for result in (high, lag, patient, wide)] == [
        "unknown",
        "unknown",
        "ok",
        "critical",
    ]
    assert 'lag{n="old"} is stale' in lag.summary
    assert wide.summary.startswith('10 of 5,000 series not OK: wide{n="4321"} is 99')


def test_prometheus_down_or_not_configured(configure, write, checks):
    write("checks.d/q.yaml", {"promql": "up", "critical": {"below": 1}, "no_data": "ok"})
    assert "prometheus.url" in only(checks()).summary
    configure(prometheus={"url": f"http://127.0.0.1:{free_port()}"})
    result = only(checks())
    assert (result.status, "cannot reach" in result.summary) == ("unknown", True)


@pytest.mark.parametrize(
    ("replies", "status", "words"),
    [
        ([LEVEL, verdict("ok", "The level is 42.")], "ok", "level is 42; healthy is at most 80."),
        ([LEVEL, verdict("critical")], "warning", "opinion"),
        ([verdict("ok", "Healthy.")], "unknown", "no successful call"),
        ([verdict("critical")], "unknown", "no successful call"),
        ([{"tool": "fails"}, verdict("ok")], "unknown", "fails() failed"),
        ([{"tool": "guess"}, "Fine.", verdict("ok")], "unknown", "no successful call"),
        ([LEVEL, verdict("critical", "The level is 17.3%.")], "ok", "level is 42"),
        ([LEVEL, "All is well."], "ok", "level is 42"),
        ([{"tool": "chats"}, verdict("ok")], "unknown", "nothing says what is healthy"),
        ([LEVEL, {"unable": "No tool shows that."}], "unknown", "No tool shows that."),
        ([{"tool": "nothing"}, verdict("ok")], "unknown", "found no data"),
        ([[LEVEL, {"tool": "fails"}], verdict("ok")], "unknown", "fails() failed"),
        ([[LEVEL, {"tool": "half"}], verdict("ok")], "unknown", "only part"),
        ([[LEVEL, {"tool": "fails"}], verdict("warning")], "warning", "how it is"),
        ([LEVEL | {"params": {"typo": 1}}, LEVEL, verdict("ok")], "ok", "level is 42"),
        ([LEVEL | {"params": {"host": "db-9"}}, LEVEL, verdict("ok")], "unknown", "db-9"),
    ],
)
def test_a_verdict_needs_evidence(write, script, checks, replies, status, words):
    health = {"value": {"warning": {"above": 80}}}
    runners = {
        "fails": {"command": ["false"]},
        "guess": {"prompt": "Guess."},
        "chats": {"command": ["echo", "Hi there"]},
    }
    runners["level"] = {"command": ["echo", "42"], "health": health}
    for name, runner in (
        runners | {name: {"python": f"probe:{name}"} for name in ("half", "nothing")}
    ).items():
        write(f"tools.d/{name}.yaml", {"name": name, "description": "x"} | runner)
    write(
        "tools.d/probe.py",
        "from opsagent.core.records import Result\ndef nothing(): pass\n"
        "def half(): return Result('Some.', partial=True)",
    )
    script(healthy_if({"quantity": "level"}), *replies)
    result = only(checks(ask="Is the level fine?"))
    assert (result.status, words in result.summary) == (status, True), result.summary


@pytest.mark.parametrize("reply", [Raw(401), completion("late", delay=60)])
def test_a_model_that_is_down_touches_only_questions(gauge, write, script, checks, reply):
    gauge(1)
    write("checks.d/q.yaml", {"question": "Is all well?", "timeout": 1})
    script(reply)
    assert [result.status for result in checks().results] == ["ok", "unknown"]


def test_the_finding_goes_into_the_message_once(gauge, script, receiver, checks):
    server = script(verdict("ok", "A backup is running."))
    gauge(95, explain=True)
    result = only(checks())
    assert (result.status, result.explanation) == ("critical", "A backup is running.")
    assert "A backup is running." in receiver.taken[0]["message"]
    prompt = "".join(message["content"] for message in server.requests[0]["messages"][1:])
    assert all(words in prompt for words in ("95", "top_processes", "query_mem_usage"))
    asked = len(server.requests)
    for level in (95, 85, 10):
        gauge(level, explain=True)
        checks()
    assert len(server.requests) == asked
    assert receiver.statuses == ["CRITICAL", "WARNING", "OK"]


@pytest.mark.parametrize(
    ("reading", "searched"),
    [
        ({"tool": "query_disk_usage", "value": "used_percent"}, True),
        (
            {"tool": "query_disk_usage", "params": {"path": ".", "host": "localhost"}, "value": "free_bytes"},
            True,
        ),
        ({"tool": "query_disk_usage", "value": "max_inodes_used_percent"}, False),
        ({"promql": 'node_filesystem_avail_bytes{mountpoint="/"}'}, True),
        ({"promql": 'node_filesystem_files_free{mountpoint="/"}'}, False),
    ],
)
def test_a_full_disk_here_is_explained_by_its_files(
    live_prometheus, configure, write, script, checks, monkeypatch, reading, searched
):
    monkeypatch.setattr("opsagent.clients.machine.files.MAX_ENTRIES", 100)
    configure(prometheus={"url": live_prometheus})
    write("checks.d/disk.yaml", {**reading, "critical": {"above": -1}, "explain": True})
    server = script("A dump fills it.")
    assert only(checks()).explanation == "A dump fills it."
    prompt = json.dumps(server.requests[0]["messages"][1:])
    assert "from top_processes" in prompt and ("from largest_files" in prompt) == searched


def test_a_remote_problem_is_not_explained_by_this_machine(fleet, write, script, checks):
    write("checks.d/load.yaml", {"promql": "node_load1", "critical": {"above": 1.7}, "explain": True})
    server = script("The load comes from 4711 queries.")
    result = only(checks())
    prompt = json.dumps(server.requests[0]["messages"][1:])
    assert "87.5" in prompt and "from top_processes" not in prompt
    assert result.explanation.startswith("(Unverified: no tool gave 4711")


@pytest.mark.parametrize("reply", [Raw(401), completion("late", delay=60)])
def test_a_failed_explanation_loses_nothing(gauge, script, receiver, checks, reply):
    script(reply)
    gauge(95, explain=True)
    assert only(checks(timeout=4)).status == "critical"
    assert receiver.statuses == ["CRITICAL"]
    assert "No cause was found" in receiver.taken[0]["message"]


def test_an_explanation_downloads_no_model(gauge, receiver, checks, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    gauge(95, explain=True)
    assert "opsagent model pull" in only(checks()).explanation
    assert receiver.statuses == ["CRITICAL"]
    assert not (tmp_path / "cache").exists()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ({"promql": "vector(0) / 0"}, "NaN"),
        ({"command": ["sh", "-c", "missing-command | wc -l"]}, "missing-command"),
    ],
)
def test_a_users_tool_that_read_nothing_is_unknown(fleet, write, checks, source, words):
    write("tools.d/own.yaml", {"name": "own", "description": "x"} | source)
    write("checks.d/own.yaml", {"tool": "own", "critical": {"above": 5}, "no_data": "ok"})
    result = only(checks())
    assert (result.status, words in result.summary) == ("unknown", True), result.summary


def test_a_hint_from_prometheus_is_shown_and_changes_nothing(web_api, configure, write, checks):
    data = {"resultType": "vector", "result": [{"metric": {}, "value": [time.time(), "1"]}]}
    hint = "PromQL info: metric might not be a counter"
    configure(prometheus={"url": web_api({"status": "success", "data": data, "warnings": [hint]}).url})
    write("checks.d/q.yaml", {"promql": "rate(depth[5m])", "critical": {"above": 5}})
    result = only(checks())
    assert (result.status, "might not be a counter" in result.summary) == ("ok", True), result.summary
