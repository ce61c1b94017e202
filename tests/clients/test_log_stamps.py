import io
from datetime import UTC, datetime, timedelta, timezone
from unittest.mock import patch
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.clients.logs import blocks, entries
from opsagent.clients.logs.stamps import Clock

NOW = datetime(2025, 1, 10, 12, tzinfo=ZoneInfo("Asia/Shanghai"))
MOMENTS = st.datetimes(datetime(2002, 1, 1), datetime(2032, 1, 1)).map(lambda m: m.replace(microsecond=0))
ZONES = st.integers(-48, 56).map(lambda quarters: timezone(timedelta(minutes=15 * quarters)))

WITH_OFFSET = [
    lambda m: f"{m.isoformat()} INFO x",
    lambda m: f"{m:%Y-%m-%d %H:%M:%S.123456 %z} x",
    lambda m: f'10.0.0.1 - - [{m:%d/%b/%Y:%H:%M:%S %z}] "GET / HTTP/1.1" 200 1',
    lambda m: f"level=info ts={m.astimezone(UTC):%FT%T}.5Z msg=x",
    lambda m: f'{{"msg":"due 2001-01-01 00:00:00","time":"{m.isoformat()}"}}',
    lambda m: f'{{"level":30,"time":{m.timestamp():.0f}123}}',
    lambda m: f'{{"timeMillis":{m.timestamp():.0f}123,"level":"INFO"}}',
    lambda m: f'{{"instant":{{"epochSecond":{m.timestamp():.0f},"nanoOfSecond":1}}}}',
    lambda m: f"type=SYSCALL msg=audit({m.timestamp():.0f}.123:45): x",
]
LOCAL = ["%Y-%m-%d %H:%M:%S,123 x", "%Y/%m/%d %H:%M:%S [error] x", "[%a %b %d %H:%M:%S.123456 %Y] x"]
LOCAL += ["1:M %d %b %Y %H:%M:%S.123 * x", "%b %d, %Y %I:%M:%S %p x"]


def read(line):
    return Clock(NOW).time(line.encode())


@given(MOMENTS, ZONES, st.sampled_from(WITH_OFFSET))
def test_a_stated_offset_is_followed(moment, zone, form):
    moment = moment.replace(tzinfo=zone)
    assert read(form(moment)) == moment.timestamp()


@given(MOMENTS, st.sampled_from(LOCAL))
def test_without_an_offset_the_configured_zone_holds(moment, form):
    assert read(moment.strftime(form)) == moment.replace(tzinfo=NOW.tzinfo).timestamp()


@given(st.integers(-3600, 360 * 86400), st.sampled_from(["%b %e %H:%M:%S db-1 x", "W%m%d %H:%M:%S.000001 x"]))
def test_without_a_year_the_latest_past_one_holds(age, form):
    moment = NOW - timedelta(seconds=age)
    assert read(moment.strftime(form)) == moment.timestamp()


@pytest.mark.parametrize(
    "line", ["2024-13-45 12:00:00 x", "2024-10-01 25:00:00", "took 12:00:00", "id 1727784000"]
)
def test_what_is_no_time_gives_none(line):
    assert read(line) is None


@given(
    st.from_regex(r"[IE]?\d{2,4}[-/ ]?(\d\d|Feb)[-/ ]\d{1,4}[T :]\d\d:\d\d:\d\d(Z| PM|[+-]\d{2,4})?")
    | st.text()
)
def test_no_line_breaks_the_readers(line):
    line = line.encode(errors="replace").decode()
    assert read(line) is None or read(line) > -86400
    assert entries.read(line).level in entries.Level


@given(st.lists(st.sampled_from([b"", b"a", b"12:00:00 b", b"\tat c", b"d" * 70])), st.integers(1, 50))
def test_blocks_hold_each_line_once_in_either_direction(lines, step):
    data = b"\n".join(lines)
    with patch.multiple(blocks, BLOCK_BYTES=32, _LOOKAHEAD=4):
        forwards = list(blocks.forwards(data[n : n + step] for n in range(0, len(data), step)))
        backwards = [block for _, block in blocks.backwards(io.BytesIO(data), len(data)) if block][::-1]
    for found in (forwards, backwards):
        assert b"".join(found) == data
        assert all(block.endswith(b"\n") for block in found[:-1])
