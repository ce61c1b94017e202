"""What is remembered between runs, and who is told."""

import sqlite3
import time
from contextlib import closing

import pytest

from opsagent.checks import changes
from opsagent.checks.standing import standing_checks
from opsagent.config.loading import load_config
from opsagent.tools.loader import load_tools
from tests.support.asking import healthy_if
from tests.support.receiver import Receiver


@pytest.fixture
def levels(gauge, checks):
    def levels(*outputs, **keys):
        for output in outputs:
            gauge(output, **keys)
            report = checks()
        return report

    return levels


@pytest.mark.parametrize(
    ("outputs", "keys", "told"),
    [
        ([95, 95, 95, 10], {}, ["CRITICAL", "OK"]),
        ([10, 10], {}, []),
        ([85, 86, 95, "x", 85], {}, ["WARNING", "CRITICAL", "UNKNOWN", "WARNING"]),
        ([95, 95, 10, 95, 95, 10], {"notify_after": 3}, []),
        ([85, "x", 95, 95, 10], {"notify_after": 3}, ["CRITICAL", "OK"]),
        ([95, 95], {"remind_every": "1h"}, ["CRITICAL"]),
    ],
)
def test_only_changes_are_told(receiver, levels, outputs, keys, told):
    levels(*outputs, **keys)
    assert receiver.statuses == told


def test_the_exit_status_does_not_wait_for_notify_after(receiver, levels):
    assert levels(95, notify_after=3).results[0].status == "critical"


def test_reminders(receiver, configure, levels):
    configure(checks={"remind_every": 0.05})
    for level in (95, 95, 10, 10):
        levels(level)
        time.sleep(0.06)
    assert receiver.statuses == ["CRITICAL", "CRITICAL", "OK"]
    assert "level is still CRITICAL - level is 95, above 90" in receiver.taken[1]["message"]
    assert "recovered" in receiver.taken[2]["message"]


def test_a_failed_delivery_is_sent_later_in_order_and_only_where_it_failed(receiver, configure, levels):
    with Receiver() as flaky:
        configure(notify=[flaky.url, receiver.url])
        flaky.status = 500
        [warning] = levels(95, 10).warnings
        assert "notify[0]" in warning and "next run" in warning
        flaky.status = 200
        assert levels(10, 10).warnings == []
    assert flaky.statuses == receiver.statuses == ["CRITICAL", "OK"]


def test_a_corrected_url_gets_what_was_waiting(receiver, configure, levels):
    configure(notify=["jsn://127.0.0.1"])
    assert levels(95).warnings
    configure(notify=[receiver.url])
    levels(95, 95)
    assert receiver.statuses == ["CRITICAL"]


def test_a_problem_that_is_older_than_the_destination_is_told(receiver, configure, levels):
    configure(notify=[])
    levels(95)
    configure(notify=[receiver.url])
    levels(95)
    assert receiver.statuses == ["CRITICAL"]


def test_a_long_outage_of_the_destination_keeps_the_newest(receiver, levels):
    receiver.status = 503
    levels(*[95, 10] * 8)
    receiver.status = 200
    levels(85)
    [digest] = receiver.taken
    assert digest["message"].count("\n") == changes.MAX_LETTERS
    assert digest["title"].startswith("1 WARNING")


def test_many_changes_go_as_one_message_that_names_them_all(receiver, gauge, checks):
    for n in range(100):
        gauge(95, name=f"level-{n:02}")
    checks()
    checks()
    [digest] = receiver.taken
    assert digest["title"].startswith("100 CRITICAL")
    assert all(f"level-{n:02}" in digest["message"] for n in range(100))


def test_two_configs_do_not_share_a_check(receiver, gauge, write, checks):
    other = write("staging.yaml", {"notify": [receiver.url]})
    for _ in range(2):
        gauge(95)
        checks()
        gauge(10)
        checks(config=other)
    assert receiver.statuses == ["CRITICAL"]


def standing():
    config = load_config()
    return {one.name: one for one in standing_checks(config, load_tools(config))}


def test_checks_are_listed_as_they_stand(gauge, write, script, checks):
    assert not any(one.needs_attention for one in standing().values())
    assert not load_config().state_dir.exists()
    gauge(10)
    removed, spoilt = gauge(10, name="removed"), gauge(10, name="spoilt")
    checks()
    script(healthy_if(), "I cannot tell.")
    checks(ask="Is it fine?")
    removed.unlink()
    spoilt.write_text("tool: [")
    gauge(10, name="new")
    assert {name: (one.state, one.status, one.needs_attention) for name, one in standing().items()} == {
        "level": ("current", "ok", False),
        "new": ("never_ran", None, True),
        "spoilt": ("broken", "unknown", True),
    }


@pytest.mark.parametrize(
    ("runs", "keys", "later", "state"),
    [
        ([0, 60, 120], {}, 150, "current"),
        ([0, 60, 120], {}, 600, "stopped"),
        ([0, 86400, 86410], {}, 90000, "current"),
        ([0], {}, 7200, "stopped"),
        ([0], {"every": "1d"}, 90000, "current"),
    ],
)
def test_a_check_that_stops_running_is_not_green(levels, monkeypatch, runs, keys, later, state):
    began = time.time()
    for offset in runs:
        monkeypatch.setattr(time, "time", lambda offset=offset: began + offset)
        levels(10, **keys)
    monkeypatch.setattr(time, "time", lambda: began + runs[-1] + later)
    found = standing()["level"]
    assert (found.state, found.status == "ok", found.last_status) == (state, state == "current", "ok")


@pytest.mark.parametrize(
    ("runs", "told"),
    [
        ([(10, True), (95, False), (10, True), (10, True)], ["CRITICAL", "OK"]),
        ([(10, True), (95, False), (10, False), (10, False), (10, True)], ["CRITICAL", "OK"]),
        ([(95, True), (10, False), (95, True), (95, True)], ["CRITICAL", "OK", "CRITICAL"]),
    ],
)
def test_what_was_told_while_nothing_could_be_saved_is_followed_up(receiver, levels, runs, told):
    path = load_config().state_dir / "checks.db"
    for level, is_saved in runs:
        if is_saved:
            assert levels(level).warnings == []
            continue
        with closing(sqlite3.connect(path, isolation_level=None)) as db:
            db.execute(
                "CREATE TRIGGER full BEFORE INSERT ON checks BEGIN SELECT RAISE(FAIL, 'disk full'); END"
            )
            assert "was not saved" in levels(level).warnings[0]
            db.execute("DROP TRIGGER full")
    assert receiver.statuses == told
    assert not list(path.parent.glob("opsagent-told-*"))


@pytest.mark.parametrize("others", [1, 8])
def test_a_refused_message_holds_up_no_other(receiver, gauge, checks, others):
    receiver.dislikes = "a-bad is CRITICAL"
    for name in ["a-bad", *(f"level-{n}" for n in range(others))]:
        gauge(95, name=name)
    [warning] = checks().warnings
    assert "a-bad is CRITICAL" in warning and "refused" in warning
    assert receiver.statuses == ["CRITICAL"] * others
    gauge(10, name="a-bad")
    assert checks("a-bad").warnings == []
    assert receiver.statuses[others:] == ["OK"]


def test_the_state_holds_no_secret(receiver, levels):
    receiver.status = 500
    levels("token=hunter2222")
    stored = b"".join(path.read_bytes() for path in load_config().state_dir.iterdir())
    assert b"token=***" in stored
    assert b"hunter2222" not in stored and receiver.url.encode() not in stored


@pytest.mark.parametrize("damage", ["newer", "garbage"])
def test_state_that_cannot_be_read_is_left_alone_and_still_pages(receiver, levels, damage):
    levels(10)
    path = load_config().state_dir / "checks.db"
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (2,)
        db.execute("PRAGMA user_version = 99")
    if damage == "garbage":
        path.write_bytes(b"not a database" * 100)
    before = path.read_bytes()
    report = levels(95, notify_after=3)
    assert (report.results[0].status, receiver.statuses) == ("critical", ["CRITICAL"])
    assert str(path) in report.warnings[0]
    assert path.read_bytes() == before
