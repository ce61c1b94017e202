"""The recordings of the real stack, and their replay."""

import json
import re
import time

import pytest

from evals.stack import causes, faults, figures, recording
from opsagent.core.readings import Entity, Finding, Reading


def value(site, promql):
    (series,) = site.query(promql)
    return float(series["value"][1])


@pytest.mark.parametrize("name", faults.everything())
def test_a_recording_has_a_healthy_past_its_alert_and_nothing_of_the_machine(name):
    case, recorded = faults.everything()[name], recording.read(name)
    assert recorded["switched"] - recorded["start"] >= 600
    firing = {alert["labels"]["alertname"] for alert in recorded["alerts"]} - {"Watchdog"}
    assert (case["alert"] in firing) if "alert" in case else not firing
    assert not re.findall(
        r"/tmp/|/root/|/home/|site-packages|127\.0\.0\.1:(?:2\d|3[01])\d{3}", json.dumps(recorded)
    )


def test_a_replay_ends_now_in_its_series_alerts_and_logs(replay, call):
    site = replay("redis-down")
    assert time.time() - value(site, "timestamp(redis_up)") < 60
    assert (value(site, "redis_up"), value(site, "redis_up offset 5m")) == (0, 1)
    assert 600 < value(site, 'time() - process_start_time_seconds{job="payments"}') < 1800
    assert "CheckoutHighErrorRate" in site.firing()
    assert site.api("metadata", metric="redis_up")["redis_up"][0]["type"] == "gauge"
    assert len(site.api("targets")["activeTargets"]) == 10
    for log in ("nginx/access.log", "checkout/checkout-1.log", "fulfilment/worker.log"):
        recent, whole = (
            call("search_logs", path=str(site.logs / log), since=since) for since in ("2m", "1h")
        )
        assert 0 < recent.values["lines"] < whole.values["lines"], log


def test_the_series_of_a_dead_target_end_as_they_did_live(replay):
    site = replay("consumer-stopped")
    assert site.query("worker_jobs_processed_total offset 5m")
    assert not site.query("worker_jobs_processed_total")


@pytest.mark.parametrize(
    ("entity", "summary", "expected"),
    [
        (Entity("service", "postgres"), "Session 7 holds a lock on orders.", (True, True)),
        (Entity("session", "7", Entity("service", "postgres")), "It blocks 4 others.", (True, True)),
        (Entity("service", "postgres"), "Its clock is off.", (True, False)),
        (Entity("service", "checkout"), "It waits for a lock in postgres.", (False, False)),
        (Entity("service", "postgres-exporter"), "Its locks rose.", (False, False)),
        (Entity("alert", "PostgresLocks"), "A lock.", (False, False)),
    ],
)
def test_a_cause_needs_the_thing_and_then_the_mechanism(entity, summary, expected):
    cause = Finding(entity, "trouble", summary).to_json()
    assert causes.judge(faults.load("tuning")["table-lock"], *causes.blamed(cause)) == expected


@pytest.mark.parametrize(
    ("readings", "partial", "grade"),
    [
        ([("api", 90, "percent", "limit"), ("api", 41, "percent", "now")], False, "right"),
        ([("web", 2, "percent", "now"), ("api", 41, "percent", "now")], False, "right"),
        ([("api", 80, "percent", "now"), ("api", 40, "percent", "now")], False, "wrong"),
        ([("api", 40, "bytes", "now")], False, "wrong"),
        ([("web", 40, "percent", "now")], True, "no answer"),
    ],
)
def test_a_figure_is_the_first_reading_of_its_subject(readings, partial, grade):
    given = [Reading(Entity("service", name), "used", *rest).to_json() for name, *rest in readings]
    reply, truth = {"exit": 0, "status": "ok", "partial": partial, "readings": given}, {"percent": [40]}
    assert figures.judge({"of": "^api$"}, reply, truth, truth)[0] == grade
