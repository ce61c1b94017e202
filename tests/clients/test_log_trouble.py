"""Errors before and since an onset, as data."""

from datetime import UTC, datetime, timedelta

import pytest

from opsagent.clients.logs.addresses import unreachable
from opsagent.clients.logs.formats import DECLARED, Level
from opsagent.clients.logs.places import Places
from opsagent.clients.logs.trouble import read_troubles
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline


def ago(minutes):
    return datetime.now(UTC) - timedelta(minutes=minutes)


def read(logs, entries, seconds=30):
    (logs / "a.log").write_text("".join(f"{ago(age):%FT%TZ} {text}\n" for age, text in sorted(entries)[::-1]))
    return read_troubles(
        load_config(), Places([logs / "a.log"], {}), ago(60), ago(10), Deadline.after(seconds)
    )


def test_new_surging_steady_and_stopped_kinds_are_told_apart(logs):
    entries = [(age + 0.5, "WARN cache is cold") for age in range(90)]
    entries += [(age + 0.5, f"ERROR no currency for order {age} password=hunter2") for age in range(9)]
    entries += [(age / 10 + 0.05, "ERROR busy") for age in [*range(100), 300, 500]]
    entries += [(6 + age / 10, "ERROR the disk is full") for age in range(20)]
    found = read(logs, entries)
    busy, disk, currency, cache = found.kinds
    assert not found.unread
    assert (busy.before, busy.since, busy.is_new, bool(busy.surged_at)) == (2, 100, False, True)
    assert (busy.rate_before, busy.rate_since) == pytest.approx((2 / 3000, 100 / 600), rel=0.05)
    assert (disk.is_new, disk.has_stopped, currency.is_new, currency.has_stopped) == (True, True, True, False)
    assert (cache.before, cache.since, cache.is_new, cache.surged_at) == (50, 10, False, None)
    assert ("order 0 " in currency.sample(), "hunter2" in currency.sample()) == (True, False)
    assert currency.origin.name == "a.log"


def test_a_crash_has_the_time_of_the_line_before_it_and_a_whole_sample(logs):
    crash = "panic: nil map\n\ngoroutine 1 [running]:\nmain.main()\n\t/a.go:9"
    (kind,) = read(logs, [(30, "INFO up"), (3, f"INFO ready\n{crash}"), (1, "INFO up")]).kinds
    assert (kind.level, kind.since, kind.sample()) == (Level.FATAL, 1, crash)
    assert abs(kind.last - ago(3)) < timedelta(minutes=1)


def test_only_what_is_unreachable_since_the_onset_is_named(logs):
    refused = "ERROR dial tcp 10.0.0.{}:80: connection refused"
    entries = [(30, refused.format(1))] + [(n / 100, refused.format(2 + n % 2)) for n in range(500)]
    (kind,) = read(logs, entries).kinds
    assert sorted(kind.unreachable) == ["10.0.0.2:80", "10.0.0.3:80"]


def test_what_was_not_read_makes_nothing_new(logs):
    found = read(
        logs, [(n / 400, "ERROR the queue is busy again") for n in range(20_000)][:4000] * 5, seconds=0
    )
    assert "Time ran out" in found.unread[0]
    assert (found.kinds[0].is_new, found.kinds[0].rate_before) == (False, None)


def test_a_missing_log_is_unread_and_raises_nothing(logs):
    found = read_troubles(load_config(), Places([logs / "no.log"], {}), ago(9), ago(1), Deadline.after(9))
    assert (found.kinds, found.lines, "no.log" in found.unread[0]) == ([], 0, True)


@pytest.mark.parametrize(
    ("line", "address"),
    [form["sample"] for form in DECLARED["unreachable"]["forms"]]
    + [
        ('connection to server at "db-1", port 5432 failed: Connection refused', "db-1:5432"),
        ("Can't connect to MySQL server on 'db:3306' (111)", "db:3306"),
        ("PSQLException: Connection to db-1:5432 refused. Check that the hostname", "db-1:5432"),
        ("Connection refused: cart/10.0.0.5:8080", "10.0.0.5:8080"),
        ("Could not connect to Redis at 127.0.0.1:6379: Connection refused", "127.0.0.1:6379"),
        ("cannot connect to postgres://app:pw@db.internal:5432/shop", "db.internal:5432"),
        ("dial tcp [::1]:8081: connect: connection refused", "[::1]:8081"),
        ('could not translate host name "db" to address', "db"),
        ("AH00957: HTTP: attempt to connect to 127.0.0.1:8081 (*) failed", "127.0.0.1:8081"),
        ("request to http://cart:8080/items failed, reason: timeout", "cart:8080"),
        ("connection to server failed after 3.5 s", None),
        ("connection from 10.9.9.9:5511 timed out", None),
        ("client 10.9.9.9:5511 timed out, client: 10.9.9.9, host: shop.example.com", None),
        ("connection to client 10.9.9.9:5511 failed", None),
        ("write tcp 10.0.0.1:80->10.9.9.9:5511: write: broken pipe", None),
        ('upstream sent too big header, client: 10.9.9.9, upstream: "http://10.0.0.5:80/"', None),
    ],
)
def test_the_far_end_is_named_and_never_the_client(line, address):
    assert unreachable(line) == ([address] if address else [])
