import json
import math
import random
from datetime import UTC
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench import nab
from opsagent.sources.series.trends import describe, summarise, thin
from tests.support.needs import outside_data

START = 1_727_740_800  # 2024-10-01 00:00 UTC


def series(shape, count=240, noise=1.0, seed=0):
    """A point a minute."""
    rng = random.Random(seed)
    return [(START + 60 * n, shape(n) + rng.gauss(0, noise)) for n in range(count)]


def kinds(trend):
    return [event.kind for event in trend.events]


def test_statistics_and_the_time_of_the_peak_in_the_users_zone():
    trend = summarise([(START + 120, 3), (START, 1), (START + 60, 8)])
    assert trend.values() == pytest.approx({"min": 1, "mean": 4, "max": 8, "last": 3})
    assert "max 8 at 2024-10-01 08:01, last 3" in describe(trend, ZoneInfo("Asia/Shanghai"))


def test_values_that_are_not_finite_are_counted_and_kept_out():
    trend = summarise([(START, 1), (START + 1, math.nan), (START + 2, math.inf), (START + 3, 3)])
    assert trend.values() == {"min": 1, "mean": 2, "max": 3, "last": 3}
    assert "2 NaN or infinite" in describe(trend, UTC)


@pytest.mark.parametrize("points", [[], [(START, math.nan)]])
def test_no_data_is_not_zero(points):
    assert summarise(points).values() == {}
    assert "no usable values" in describe(summarise(points), UTC)


def test_a_repeated_timestamp_counts_once():
    assert summarise([(START, 1), (START, 5), (START + 60, 7)]).mean == 6


@pytest.mark.parametrize("at", [10, 100, 123, 232])
def test_a_level_shift_is_placed_exactly(at):
    trend = summarise(series(lambda n: 20 if n < at else 60))
    assert [(event.kind, event.at) for event in trend.events] == [("shift", START + 60 * at)]


@pytest.mark.parametrize(("value", "kind"), [(90, "spike"), (0, "dip")])
@pytest.mark.parametrize("at", [0, 77, 239])
def test_a_departure_is_one_event(value, kind, at):
    trend = summarise(series(lambda n: value if n in (at, at + 1) else 40))
    assert (kinds(trend), trend.direction) == ([kind], "steady")


@pytest.mark.parametrize("count", [2, 5, 8, 12, 30, 240])
def test_a_ramp_rises_and_has_no_events(count):
    trend = summarise(series(lambda n: 10 + n, count, noise=0))
    assert (trend.direction, trend.events) == ("rising", [])


def test_a_leak_that_starts_half_way_is_no_shift():
    trend = summarise(series(lambda n: 10 + max(0, n - 120) / 2, noise=0.1), ceiling=100)
    assert "shift" not in kinds(trend)
    assert trend.seconds_to_limit == pytest.approx(61 * 60, rel=0.05)


def test_noise_is_seldom_an_event_and_never_a_forecast():
    trends = [summarise(series(lambda n: 50, noise=5, seed=seed), ceiling=100) for seed in range(100)]
    assert sum(bool(trend.events) for trend in trends) <= 5
    assert {(trend.direction, trend.seconds_to_limit) for trend in trends} == {("steady", None)}


def test_a_gap_is_named():
    points = series(lambda n: 5, noise=0)
    assert "No data for 1 hour after 2024-10-01 00:59" in describe(summarise(points[:60] + points[119:]), UTC)


def test_time_until_full_follows_the_rise_since_a_clean_up():
    trend = summarise(series(lambda n: 90 if n < 80 else 30 + (n - 80) / 4, noise=0.1), ceiling=100)
    assert trend.values()["seconds_until_full"] == pytest.approx(121 * 60, rel=0.05)
    assert "Full in about 2 hours" in describe(trend, UTC)


def test_a_steady_fall_heads_to_zero_but_a_step_down_does_not():
    assert "Zero in about 1 hour" in describe(summarise(series(lambda n: 299 - n, noise=0)), UTC)
    assert summarise(series(lambda n: 80 if n < 180 else 20)).seconds_to_limit is None


def test_a_habit_is_no_incident_but_a_burst_is():
    habit = summarise(series(lambda n: 90 if n % 30 == 7 else 10))
    burst = summarise(series(lambda n: 90 if n % 10 == 7 and n > 190 else 10))
    assert "Recurring spikes" in describe(habit, UTC)
    assert "about every 30 minutes" in describe(habit, UTC)
    assert "5 spikes" in describe(burst, UTC)
    assert habit.score < 3 < burst.score


@pytest.mark.parametrize("shape", [lambda n: 80 if n == 99 else 50, lambda n: 50 + n / 8])
def test_the_outlier_ranks_first_whatever_the_scale_of_the_others(shape):
    others = [summarise(series(lambda n, k=k: 50 * k, noise=k, seed=k)).score for k in range(1, 200)]
    assert summarise(series(shape)).score > max(others)


def test_thinning_keeps_the_ends_and_the_extremes():
    points = series(lambda n: {1234: 500, 4321: -500}.get(n, 0), 10_000)
    kept = thin(points)
    assert len(kept) <= 120
    assert {points[0], points[1234], points[4321], points[-1]} <= set(kept)


@given(st.lists(st.floats(), max_size=90), st.none() | st.floats(1, 100))
def test_any_values_give_strict_json(values, ceiling):
    points = [(START + 60 * (n - n % 7 // 6), value) for n, value in enumerate(values)]
    trend = summarise(points, ceiling=ceiling)
    json.dumps([trend.values(), thin(points)], allow_nan=False)
    assert describe(trend, UTC)
    assert trend.score >= 0


def test_nab_windows_are_touched_and_the_control_only_recurs():
    results = {name: (trend, hits) for name, trend, hits in nab.results(outside_data("nab"))}
    assert sum(sum(hits) for _, hits in results.values()) >= 10
    control, _ = results["ec2_cpu_utilization_c6585a.csv"]
    assert [(event.kind, event.recurring) for event in control.events] == [("spike", True)]
