from contextlib import suppress
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.core.text import shorten
from opsagent.language import amounts, times, units

# A Sunday, on which the clocks went forward at 02:00.
NOW = datetime(2025, 3, 30, 3, 30, tzinfo=ZoneInfo("Europe/Berlin"))
TODAY = NOW.date()


@pytest.mark.parametrize(
    ("text", "seconds"),
    {
        "90": 90,
        "1h30m": 5400,
        "2 hours": 7200,
        "last hour": 3600,
        "half an hour": 1800,
        "过去两小时": 7200,
    }.items(),
)
def test_durations(text, seconds):
    assert times.parse_duration(text) == seconds


@pytest.mark.parametrize(
    ("text", "day"),
    [
        *(
            (text, "2024-10-01")
            for text in ("2024/10/1", "20241001", "Oct 1st, 2024", "1 October", "10月1号")
        ),
        ("25.12.2024", "2024-12-25"),
        ("Feb 29", "2024-02-29"),
        ("Yesterday", "2025-03-29"),
        ("3 days ago", "2025-03-27"),
        ("3 days back", "2025-03-27"),
        ("last sunday", "2025-03-23"),
        ("上周五", "2025-03-21"),
    ],
)
def test_dates(text, day):
    assert times.parse_date(text, TODAY).isoformat() == day


@pytest.mark.parametrize(
    ("text", "moment"),
    {
        "now-1h": "2025-03-30T01:30:00+01:00",
        "-5m": "2025-03-30T03:25:00+02:00",
        "10 minutes ago": "2025-03-30T03:20:00+02:00",
        "1727740800": "2024-10-01T02:00:00+02:00",
        "1727740800000": "2024-10-01T02:00:00+02:00",
        "2024-10-01T12:00:00Z": "2024-10-01T14:00:00+02:00",
        "2024-10-01 12:00": "2024-10-01T12:00:00+02:00",
        "14:30": "2025-03-29T14:30:00+01:00",
        "yesterday at 3pm": "2025-03-29T15:00:00+01:00",
        "12:15 AM": "2025-03-30T00:15:00+01:00",
    }.items(),
)
def test_times(text, moment):
    assert times.parse_time(text, NOW).isoformat() == moment


@pytest.mark.parametrize("text", ["soonish", "", "-5", "25:00", "2024-02-30", "now-999999999y"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(ValueError, match="is not a time; write one like"):
        times.parse_time(text, NOW)


def test_an_ambiguous_date_is_not_guessed():
    with pytest.raises(ValueError, match="could be day/month or month/day"):
        times.parse_date("01/02/2024", TODAY)


def test_dates_are_found_in_a_sentence_but_not_in_names():
    found = times.find_dates("查询10.1.2.2024和db-20241001在2024-10-01的CPU, and yesterday's")
    assert [match[0] for match in found] == ["2024-10-01", "yesterday"]


@given(st.integers(0, 10**11))
def test_a_formatted_duration_reads_back(milliseconds):
    text = times.format_duration(milliseconds / 1000)
    assert times.parse_duration(text) == pytest.approx(milliseconds / 1000, abs=1e-6)


@given(st.dates(date(1000, 1, 1)), st.sampled_from(["%F", "%d %B %Y", "%b %d, %Y", "%Y年%m月%d日"]))
def test_a_written_date_reads_back(day, form):
    assert times.parse_date(day.strftime(form), TODAY) == day


@given(st.integers(1, 10**8))
def test_seconds_ago_are_real_seconds(seconds):
    assert NOW.timestamp() - times.parse_time(f"now-{seconds}s", NOW).timestamp() == seconds


PIECES = "now - + 0 1 29 2024 999999999 . : / T Z h d y pm ago last feb monday 年 月 天 前 半 ٣".split()


@given(st.lists(st.sampled_from([*PIECES, " "]), max_size=8).map("".join) | st.text(max_size=20))
def test_any_text_is_read_or_refused(text):
    with suppress(ValueError):
        assert times.parse_duration(text) >= 0
    with suppress(ValueError):
        assert isinstance(times.parse_date(text, TODAY), date)
    with suppress(ValueError):
        assert isinstance(times.parse_time(text, NOW).utcoffset(), timedelta)


def test_amounts():
    assert [amounts.number(n) for n in (3.0, 1234.567, 0.000123456)] == ["3", "1234.57", "0.000123"]
    assert [amounts.size(n) for n in (0, 100, 1536, 10 << 30)] == [
        "0 bytes",
        "100 bytes",
        "1.5 KiB",
        "10 GiB",
    ]
    assert [amounts.span(n) for n in (1, 90, 86400)] == ["1 second", "1.5 minutes", "1 day"]
    assert [amounts.percent(n) for n in (41.23, 100)] == ["41.2%", "100%"]


@given(st.text(), st.integers(1, 200), st.integers(0, 10**9))
def test_shortened_text_fits(text, limit, skipped):
    assert len(shorten(text * 20, limit, skipped)) <= limit


@pytest.mark.parametrize("unit", ["year", "month", "week"])
def test_a_unit_has_one_length_everywhere(unit, call):
    seconds = call("calculator", expression=f"1 {unit} to seconds").values["value"]
    assert times.parse_duration(f"1 {unit}") == units.seconds_in(unit) == seconds


def test_a_years_number_is_no_duration():
    assert [found[0] for found in times.find_durations("2024年10月1日，过去1年")] == ["过去1年"]
