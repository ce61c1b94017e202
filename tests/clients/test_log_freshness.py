"""A fresh error is counted, or the result is partial, however its time is written and wherever it lies."""

import gzip
import os
import zipfile
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil import tz

from opsagent.clients.logs.stamps import Clock

FORMS = ["%Y-%m-%d %H:%M:%S", "%b %e %H:%M:%S", "%Y/%m/%d %H:%M:%S", "%H:%M:%S"]


def ago(minutes, zone="UTC"):
    return (datetime.now(UTC) - timedelta(minutes=minutes)).astimezone(ZoneInfo(zone))


@pytest.fixture
def fresh(logs, configure, call):
    def search(text, zone="UTC", written=0, path="app.log"):
        configure(timezone=zone)
        (logs / "app.log").write_text(text + "\n")
        os.utime(logs / "app.log", (ago(written).timestamp(),) * 2)
        return call("search_logs", path=str(logs / path), since="15m")

    return search


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("host", ["Asia/Shanghai", "America/New_York", "Asia/Kolkata"])
def test_a_log_in_utc_is_read_so_on_any_host(fresh, host, form):
    step = fresh(f"{ago(90):{form}} ERROR old\n{ago(2):{form}} ERROR new", host, written=2)
    assert (step.values["errors"], step.partial, "taken as UTC" in step.observation) == (1, False, True)


def test_a_log_in_the_hosts_zone_stays_so(fresh):
    old, new = (f"{ago(minutes, 'Asia/Shanghai'):%F %T}" for minutes in (8 * 60 + 2, 1))
    step = fresh(f"{old} INFO up\n{old} ERROR old\n{new} INFO up", "Asia/Shanghai")
    assert (step.values["errors"], step.partial) == (0, False)
    assert not fresh(f"{old} ERROR old", "Asia/Shanghai", written=8 * 60 + 2).partial


@pytest.mark.parametrize("writer", ["America/Los_Angeles", "Asia/Tokyo"])
def test_a_log_in_a_third_zone_is_partial(fresh, writer):
    step = fresh(f"{ago(2, writer):%F %T} ERROR new")
    assert (step.partial, "with no zone" in step.warnings[0]) == (True, True)


def test_two_zones_in_one_file_are_partial(fresh):
    local = f"{ago(3, 'Asia/Shanghai'):%F %T} INFO up"
    assert fresh(f"{local}\n{ago(2):%F %T} ERROR new\n{local}", "Asia/Shanghai").partial


@pytest.mark.parametrize("zone", [ZoneInfo("Europe/Berlin"), tz.gettz("Europe/Berlin")])
@pytest.mark.parametrize("form", [*FORMS, "%F %T %Z"])
@pytest.mark.parametrize("hour", [0, 1])
def test_the_hour_that_comes_twice(zone, form, hour):
    now = datetime(2026, 10, 25, hour, 30, tzinfo=UTC)
    written = now - timedelta(minutes=5)
    line = f"{written.astimezone(zone):{form}} ERROR new".encode()
    assert Clock(now.astimezone(zone)).time(line) == written.timestamp()


@pytest.mark.parametrize(
    "line",
    [
        "job of OLD failed at NEW ERROR no stock",
        "[OLD] [NEW] ERROR no stock",
        "OLD NEW ERROR no stock",
        'created="OLD" ts=NEW level=error msg=x',
        'created="OLD" ts=EPOCH level=error msg=x',
        f"[build OLD] {'x' * 150} NEW something failed",
        '{"order":{"date":"OLD"},"time":"NEW","level":"error"}',
        '{"date":"OLD","ts":EPOCH,"level":"error"}',
        '{"due":"OLD","logged":"NEW","level":"error"}',
    ],
)
@pytest.mark.parametrize("days", [0.1001, 3, 900])
def test_an_older_date_earlier_in_the_line(line, days):
    new = datetime(2026, 3, 1, 10, tzinfo=UTC)
    line = line.replace("OLD", f"{new - timedelta(days):%F %T}").replace("NEW", f"{new:%FT%TZ}")
    line = line.replace("EPOCH", f"{new.timestamp():.0f}")
    assert Clock(new + timedelta(minutes=2)).time(line.encode()) == pytest.approx(new.timestamp(), abs=1)


@pytest.mark.parametrize(
    "line",
    [
        "2026-03-01T01:00:00Z ERROR locked until 2026-03-01T09:58:07Z",
        '{"time":"2026-03-01T01:00:00Z","msg":"locked until 2026-03-01T09:58:07Z"}',
        '10.0.0.1 - - [01/Mar/2026:01:00:00 +0000] "GET /?to=2026-03-01T09:58:07Z HTTP/1.1" 500 1',
        "2026-03-01T01:00:00.1Z stdout F 2026-03-01 09:00:00 ERROR in another zone",
    ],
)
def test_a_later_time_in_the_message_makes_no_line_fresh(line):
    now = datetime(2026, 3, 1, 10, tzinfo=UTC)
    assert Clock(now).time(line.encode()) == now.replace(hour=1).timestamp()


def test_a_crash_long_after_the_last_stamp_is_as_old_as_the_file(fresh):
    crash = "thread 'main' panicked at src/a.rs:2:5:\nno stock"
    step = fresh(f"{ago(300):%FT%TZ} INFO up\n{crash}\n{ago(200):%FT%TZ} INFO up\n{crash}", written=3)
    assert step.values["fatal"] == 1


def pack(path, text):
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a/", "")
            archive.writestr("a/first.log", f"{ago(3):%FT%TZ} INFO no newline")
            archive.writestr("a/second.log", text)
    else:
        path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())


ROTATED = "app.1.log app-1.log app_2.log app.log.1.zip app.log-1 app.log.bak app.old.log app.log.gz"
ROTATED += " app-2026-03-01T10-00-00.000.log.gz app.2026-03-01.0.log app.log.2026-03-01_10 app-1.zip"


@pytest.mark.parametrize("name", ROTATED.split())
def test_a_rotated_file_is_read_however_it_is_named(logs, fresh, name):
    pack(logs / name, f"{ago(2):%FT%TZ} ERROR new\n")
    pack(logs / "app-worker.log", f"{ago(2):%FT%TZ} ERROR of another program\n")
    step = fresh(f"{ago(1):%FT%TZ} INFO up")
    assert (step.values["errors"], step.partial) == (1, False)


@pytest.mark.parametrize(
    ("name", "encoding", "errors"),
    [
        ("ERRORLOG", "utf-16", 1),
        ("ERRORLOG", "utf-16-le", 0),
        ("b.log", "utf-16-be", 0),
        ("b", "utf-32-be", 0),
    ],
)
def test_wide_text_in_a_folder_is_read_or_named(logs, fresh, name, encoding, errors):
    (logs / name).write_text(f"{ago(2):%FT%TZ} ERROR 没有库存\r\n", encoding=encoding)
    (logs / "wtmp").write_bytes(bytes(range(32)) * 9)
    step = fresh(f"{ago(1):%FT%TZ} INFO up", path=".")
    assert (step.values["errors"], step.partial) == (errors, not errors)
    assert [warning.split()[0] for warning in step.warnings] == ([] if errors else [name])


@pytest.mark.parametrize("head", [b"PK\x03\x04", b"7z\xbc\xaf", b"\x01\x02"])
@pytest.mark.parametrize("path", [".", "app.log"])
def test_an_archive_that_cannot_be_read_is_named(logs, fresh, head, path):
    (logs / "app.log.1.zip").write_bytes(head + bytes(range(32)) * 9)
    step = fresh(f"{ago(1):%FT%TZ} INFO up", path=path)
    assert (step.partial, "app.log.1.zip" in step.warnings[0]) == (True, True)
