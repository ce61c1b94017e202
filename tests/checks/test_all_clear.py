"""What withholds an all-clear, and what must not."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from opsagent.checks.state import scope, stored
from opsagent.config.loading import load_config
from opsagent.core.readings import Entity, Finding, Gap, Reading
from opsagent.core.records import Run, Step
from opsagent.evidence.claims import unverified
from opsagent.evidence.verdicts import judge, rule
from opsagent.tools.loader import load_tools
from tests.support import databases
from tests.support.asking import healthy_if, stated

NOW = datetime(2026, 3, 4, 12, tzinfo=UTC)
DB1, DB2 = Entity("host", "db-1"), Entity("host", "db-2")
MEMORY = {"quantity": "memory"}
UNDER_90 = MEMORY | {"below": "90%"}
ALL_6H = {"since": "6h", "steady": True}


def only(report):
    [result] = report.results
    return result


@pytest.mark.parametrize(
    "output",
    [
        '{"lag": 1, "error": "unreachable"}',
        '{"lag": 1, "error": "dial tcp 10.0.0.1: i/o timeout"}',
        '{"lag": 1, "error": {"reason": "no quorum"}}',
        '{"lag": 1, "errors": ["shard 2 is away"]}',
        '{"lag": 1, "status": 503}',
        '{"lag": 1, "status_code": "502"}',
        '{"lag": 1, "status": "CRITICAL"}',
        '{"lag": 1, "connected": false}',
        '{"lag": 1, "ok": false}',
        '[{"name": "r1", "lag": 1}, {"name": "r2", "state": "cannot connect"}]',
        "HTTP 503\nlag: 1 s",
        "HTTP/1.1 503 Service Unavailable\nlag: 1 s",
        "status=500 lag=1s",
        "http_code: 404\nlag: 1 s",
        "CRITICAL - replication is broken\nlag: 1 s",
        "r1 lag 1 s\nr2 lag 0 s\nr3: can't connect",
        "error: no quorum\nlag: 1 s",
        "Replica_IO_Running: Connecting\nlag: 0 s",
    ],
)
def test_a_figure_beside_a_failure_is_not_ok(gauge, script, checks, output):
    gauge(output, quantity="lag")
    result = only(checks())
    assert (result.status, "reports a failure" in result.summary) == ("unknown", True), result.summary
    script(healthy_if({"quantity": "lag", "at_most": "80 s"}), {"tool": "level"}, "Fine.")
    result = only(checks(ask="Is the lag at most 80 s?"))
    assert (result.status != "ok", [step.tool for step in result.steps]) == (True, ["level"]), result.summary
    gauge(output, quantity="lag", despite_findings=True)
    assert only(checks()).status == "ok"


@pytest.mark.parametrize(
    "output",
    [
        '{"lag": 1, "error": null, "errors": [], "status": 200, "connected": true, "last_error": "timeout"}',
        '{"lag": 1, "errors": {"total": 0}, "error": "", "severity": "critical", "jobs_running": 0}',
        "HTTP 200\nlag: 1 s",
        "lag: 1 s\nCRITICAL: 0\nerrors: 0\n0 FAILED\nhttp 503: 0",
        "lag: 1 s\nreturned 500 rows\nerror: none",
    ],
)
def test_words_that_report_no_failure(gauge, checks, output):
    gauge(output, quantity="lag")
    assert only(checks()).status == "ok"


def test_a_failure_counts_only_for_its_subject_and_not_against_its_own_count(gauge, checks):
    gauge(
        '[{"name": "r1", "lag": 1}, {"name": "r2", "lag": 0, "error": "gone"}]', quantity="lag", subject="r1"
    )
    assert only(checks()).status == "ok"
    gauge('{"failed_units": 1, "units": [{"name": "mailer", "state": "failed"}]}', quantity="failed_units")
    assert only(checks()).status == "ok"


@pytest.mark.parametrize(
    ("keys", "status"),
    [
        ({"health": {"lag": {"critical": {"above": 0}}}}, "ok"),
        ({"command": ["sh", "-c", "echo 'refused | lag=1s'; exit 2"], "readings": "nagios"}, "unknown"),
        ({"command": ["echo", '{"lag": 1, "error": "no route"}'], "readings": [{"value": "lag"}]}, "unknown"),
    ],
)
def test_the_checks_limit_replaces_the_tools_but_not_its_failure(gauge, write, checks, keys, status):
    gauge("", quantity="lag")
    write("tools.d/level.yaml", {"name": "level", "description": "x", "command": ["echo", "lag: 1 s"]} | keys)
    assert only(checks()).status == status


@pytest.mark.parametrize(
    ("script_text", "status"),
    [
        ("ls /missing | wc -l", "unknown"),
        ('echo "{\\"count\\": $(cat /missing | wc -l)}"', "unknown"),
        ("echo 'Permission denied' >&2; echo 0", "unknown"),
        ("echo 'mysql: [Warning] Using a password is insecure' >&2; echo 0", "ok"),
        ("echo Counting... >&2; echo 0", "ok"),
    ],
)
def test_a_zero_that_came_with_an_error(gauge, write, checks, script_text, status):
    gauge("")
    write("tools.d/count.sh", script_text)
    write("tools.d/level.yaml", {"name": "level", "description": "x", "command": ["sh", "./count.sh"]})
    assert only(checks()).status == status


def test_a_subject_is_missed_until_it_returns_or_is_forgotten(gauge, checks, cli):
    both, one = "orders lag 1 s\nusers lag 2 s\nmail lag 0 s", "users lag 2 s\nmail lag 0 s"
    statuses = []
    for output in (both, one, "", one, both, one):
        gauge(output, quantity="lag")
        statuses.append((result := only(checks())).status)
    assert statuses == ["ok", "unknown", "unknown", "unknown", "ok", "unknown"]
    assert result.summary.startswith("Could not check orders: gone")
    assert (cli("check", "level", "--forget").returncode, only(checks()).status) == (0, "ok")


def test_a_subject_is_forgotten_in_time_or_with_another_question(gauge, checks, monkeypatch):
    gauge("orders lag 1 s\nusers lag 2 s\nmail lag 0 s", quantity="lag")
    checks()
    gauge("users lag 95 s\nmail lag 0 s", quantity="lag", forget_after="1h")
    result = only(checks())
    assert (result.status, "orders: gone" in result.summary) == ("critical", True)
    gauge("users lag 2 s\nmail lag 0 s", quantity="lag", forget_after="1h")
    later = time.time() + 3700
    monkeypatch.setattr("opsagent.checks.subjects.time", type("Clock", (), {"time": lambda: later}))
    assert only(checks()).status == "ok"
    gauge("users lag 2 s\nx lag 0 s", quantity="lag", subject="users")
    assert only(checks()).status == "ok"


def test_state_of_version_1_opens_whole(gauge, checks):
    config = load_config()
    config.state_dir.mkdir(parents=True)
    old = {
        "status": "critical",
        "summary": "level is 95",
        "checked": 5.0,
        "since": 4.0,
        "failures": 2,
        "outbox": [],
    }
    with closing(sqlite3.connect(config.state_dir / "checks.db")) as db, db:
        db.execute(
            "CREATE TABLE checks (config TEXT, name TEXT, memory TEXT NOT NULL, PRIMARY KEY (config, name))"
        )
        db.execute("INSERT INTO checks VALUES (?, 'level', ?)", (scope(config), json.dumps(old)))
        db.execute("PRAGMA user_version = 1")
    gauge(95)
    assert checks().warnings == []
    memory = stored(config)["level"]
    assert (memory.status, memory.since, memory.failures) == ("critical", 4.0, 3)


def memory_of(host, params, peak=None, peak_at=None, **keys):
    readings = [Reading(host, "memory_used", 25, "percent")]
    if peak:
        readings += [
            Reading(host, "memory_used", 30, "percent", "mean"),
            Reading(host, "memory_used", peak, "percent", "max", peak_at),
            Reading(host, "memory_used", 20, "percent", "min"),
        ]
    values = {"used_percent": 25}
    return Step("", "query_mem_usage", params, "ok", "Some text.", values, readings=readings, **keys)


def judging(question, condition):
    """The verdict on this question, as a function of the steps."""
    conditions, tools = stated(question, NOW, condition), load_tools(load_config()).tools
    return lambda *steps: judge(question, conditions, steps, tools, NOW).verdict


@pytest.mark.parametrize(
    ("question", "condition"),
    [
        ("Did memory stay under 90% for the last 6 hours?", UNDER_90 | ALL_6H),
        ("Has memory been below 90% over the past six hours?", UNDER_90 | {"since": "6h"}),
        ("Was at least 10% of memory free for 6h?", {"quantity": "free memory", "at_least": "10%"} | ALL_6H),
        ("Did memory go above 90% in the last 6 hours?", MEMORY | {"at_most": "90%"} | ALL_6H),
        ("Has memory stayed under 90% since 06:00?", UNDER_90 | {"since": "06:00", "steady": True}),
        ("Was memory ok in the last 6 hours?", MEMORY | {"since": "6h"}),
        ("过去6小时内存是否低于90%？", UNDER_90 | {"since": "6h"}),
    ],
)
def test_a_period_is_judged_by_its_worst(question, condition):
    call, verdict = {"host": "db-1"}, judging(question, condition)
    assert verdict(memory_of(DB1, call | {"window": "6h"}, 97)) == "critical"
    assert verdict(memory_of(DB1, call | {"window": "6h"}, 60)) == "ok"
    assert verdict(memory_of(DB1, call), memory_of(DB1, call | {"window": "6h"}, 60)) == "ok"
    assert verdict(memory_of(DB1, call)) == "unknown"
    assert verdict(memory_of(DB1, call | {"window": "1h"}, 60)) == "unknown"
    for hours, expected in ((3, "critical"), (20, "unknown")):
        assert verdict(memory_of(DB1, call | {"window": "24h"}, 97, NOW - timedelta(hours=hours))) == expected


def test_which_time_a_question_is_about():
    present, peaked = memory_of(DB1, {"host": "db-1"}), memory_of(DB1, {"host": "db-1", "window": "6h"}, 97)
    for question in ("Is memory under 90%?", "Is memory under 90% today?"):
        verdict = judging(question, UNDER_90)
        assert verdict(peaked) == verdict(present) == "ok", question
    average = {"quantity": "average memory use", "below": "90%", "since": "6h"}
    assert judging("Was the average memory use under 90% in the last 6 hours?", average)(peaked) == "ok"
    for when, time_of in {
        "yesterday": {"at": "yesterday"},
        "overnight": {"since": "12h"},
        "all day": {"since": "24h"},
        "today": {"since": "00:00"},
    }.items():
        verdict = judging(f"Did memory stay under 90% {when}?", UNDER_90 | {"steady": True} | time_of)
        assert verdict(present) == "unknown", when
    # No condition can hold a time to come, so it is left out.
    assert judging("Will memory stay under 90% for the next 3 days?", UNDER_90)(present) == "unknown"


@pytest.mark.parametrize(
    ("question", "condition"),
    [
        ("Are all hosts under 90%?", {"below": "90%"}),
        ("Is memory under 90% on every server?", UNDER_90),
        ("Is any machine over 90% memory?", MEMORY | {"at_most": "90%"}),
        ("Is memory ok everywhere?", MEMORY),
    ],
)
def test_all_is_not_one(question, condition):
    verdict = judging(question, {"every": "host"} | condition)
    assert verdict(memory_of(DB1, {"host": "db-1"})) == "unknown"
    assert verdict(memory_of(DB1, {})) == "unknown"
    assert verdict(memory_of(DB1, {"host": "db-1"}), memory_of(DB2, {"host": "db-2"})) == "unknown"
    assert verdict(memory_of(DB1, {"host": "all"})) == "ok"


def test_a_gap_counts_for_what_is_asked_about():
    step = memory_of(DB1, {"host": "all"}, partial=True, gaps=[Gap(DB2, "it has vanished")], entities=[DB1])
    on_db1, on_db2 = (
        judging(f"Is memory on {host} under 90%?", {"subject": host} | UNDER_90) for host in ("db-1", "db-2")
    )
    assert on_db1(step) == "ok"
    assert judging("Is memory under 90%?", UNDER_90)(step) == on_db2(step) == "unknown"
    answers = {
        "db-1 is fine.": [],
        "db-2 is fine.": ["is fine"],
        "Everything looks healthy.": ["looks healthy"],
    }
    assert {text: unverified(text, "How is memory?", [step], NOW.date()) for text in answers} == answers
    blind = memory_of(
        DB1, {"host": "all"}, partial=True, gaps=[Gap(Entity("source", "Prometheus"), "it is blind")]
    )
    assert on_db1(blind) == "unknown"


def test_a_service_that_is_down_has_no_good_latency():
    api = Entity("service", "api")
    condition = {"subject": "api", "quantity": "latency", "below": "1 s"}
    for cause, expected in (("service_down", "unknown"), ("errors_up", "unknown"), ("latency_up", "ok")):
        found = {
            "readings": [Reading(api, "latency", 0.1, "seconds")],
            "findings": [Finding(api, cause, "So.")],
        }
        step = Step("", "service_health", {"service": "api"}, "ok", "Some text.", **found)
        assert judging("Is the latency of api under 1 s?", condition)(step) == expected


def test_a_models_alarm_is_an_opinion():
    steps = [memory_of(DB1, {"host": "db-1"})]
    run = Run(
        question="Is memory ok?", kind="check", answer="It is about to fail.", verdict="critical", steps=steps
    )
    rule(run, stated(run.question, NOW, MEMORY), load_tools(load_config()).tools, NOW, 180)
    assert (run.verdict, run.condition) == ("warning", None)
    assert run.answer.startswith("The model's opinion") and "about to fail" in run.answer


@pytest.mark.parametrize(
    ("answer", "flagged"),
    [
        ("CPU on app-1 and app-2 is 22% and 87% respectively.", []),
        ("CPU on app-1 and app-2 is 22% and 87%, respectively.", []),
        ("CPU is 22% and 87% on app-1 and app-2 respectively.", []),
        ("app-1, app-2 and app-3 use 22%, 87% and 5% of their CPU, respectively.", []),
        ("CPU and memory on app-1 are 22% and 61% respectively.", []),
        ("app-1 和 app-2 的 CPU 分别是 22% 和 87%。", []),
        ("CPU on **app-1** and `app-2` is **22%** and **87%** respectively.", []),
        ("CPU on 10.0.0.1 and app-2 is 22 and 87 percent respectively.", []),
        ("CPU on app-1 and app-2 is 87% and 22% respectively.", ["87%", "22%"]),
    ],
)
def test_respectively(answer, flagged):
    hosts = [Entity("host", f"app-{n}", aliases=(f"10.0.0.{n}",)) for n in (1, 2, 3)]
    readings = [
        Reading(host, "cpu_used", share, "percent") for host, share in zip(hosts, (22, 87, 5), strict=True)
    ]
    readings.append(Reading(hosts[0], "memory_used", 61, "percent"))
    step = Step("", "usage", {}, "ok", "Of 10.0.0.1 and more.", readings=readings)
    assert unverified(answer, "How busy are they?", [step], NOW.date()) == flagged


def test_healthy_servers_are_ok(configure, call, web_api):
    url = web_api({"hello": 1}).url
    with databases.postgres_pair() as (postgres, _), databases.redis_pair() as (redis, _):
        packs = {"postgres": {"url": postgres.url(path="/postgres")}, "redis": {"url": redis.url(user="")}}
        config = configure(packs=packs | {"network": {}})
        pg, none = {"subject": "postgres"}, {"at_most": "0"}
        questions = {
            ("pg_locks", ()): {
                "any blocked queries in postgres?": pg | {"quantity": "blocked queries"} | none,
                "are there locks in postgres?": pg | {"quantity": "locks"} | none,
            },
            ("pg_long_queries", ()): {
                "any long queries in postgres?": pg | {"quantity": "long queries"} | none
            },
            ("pg_connections", ()): {
                "is postgres ok?": pg,
                "are postgres connections fine?": pg | {"quantity": "connections"},
            },
            ("pg_replication", ()): {"is postgres replication healthy?": pg | {"quantity": "replication"}},
            ("redis_health", ()): {"is redis ok?": {"subject": "redis"}},
            ("redis_replication", ()): {
                "is redis replication ok?": {"subject": "redis", "quantity": "replication"}
            },
            ("net_http", (("url", url),)): {f"is {url} up?": {"subject": url}},
        }
        tools, wrong = load_tools(config).tools, []

        def ruling(question, condition, step):
            return judge(question, stated(question, config.now(), condition), [step], tools, config.now())

        for (tool, params), asked in questions.items():
            step = call(tool, **dict(params))
            rulings = [(question, ruling(question, condition, step)) for question, condition in asked.items()]
            wrong += [f"{question} {found.text}" for question, found in rulings if found.verdict != "ok"]
            assert ruling("Is mysql ok?", {"subject": "mysql"}, step).verdict == "unknown"
        assert not wrong, "\n".join(wrong)
