import re
import time
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode, urlsplit
from urllib.request import urlopen

import pytest
import responses

from opsagent.analysis.alerts.history import resolved
from opsagent.clients.prometheus.client import Prometheus
from opsagent.core.deadline import Deadline
from tests.support import services

DEPENDENCIES = {"web": {"depends_on": ["api"]}, "api": {"depends_on": ["db"]}}


@pytest.fixture(scope="module")
def server():
    """Its URL, and the time that the minutes below count back from."""
    now = int(time.time())

    def fired(name, labels, *stretches):
        points = [(now - age, 1) for start, end in stretches for age in range(60 * start, 60 * end - 1, -30)]
        return {f'ALERTS{{alertname="{name}",alertstate="firing",{labels}}}': points}

    history = {
        'up{job="node",instance="db-1:9100"}': [(now - age, 1) for age in range(13 * 3600, -1, -60)],
        **fired("Errors", 'service="web"', (302, 270)),
        **fired("Down", 'service="db"', (300, 275)),
        **fired("Slow", 'service="search"', (301, 290)),
        **fired("Load", 'instance="db-1:9100"', (200, 195), (192, 185), (170, 165), (30, 0)),
        **fired("Old", 'instance="mail-1:9100"', (780, 600)),
        **fired("Watchdog", 'severity="none"', (780, 0)),
        'ALERTS{alertname="Soon",alertstate="pending"}': [(now - 600, 1)],
    }
    with services.prometheus(history) as url:
        yield url, now


@pytest.fixture
def config(server, configure):
    return configure(prometheus={"url": server[0], "catalog": {"services": DEPENDENCIES}})


def test_alerts_that_began_together_along_a_dependency_are_one_incident(server, config, call):
    step = call("alert_history")
    assert (step.values, step.partial) == ({"fired": 6, "incidents": 5, "still_firing": 1}, False)
    [outage] = [one for one in step.findings if one.affected]
    assert (outage.subject.name, outage.affected, outage.cause) == ("db", ("web",), "alert_resolved")
    assert outage.at.timestamp() == server[1] - 302 * 60
    assert "Watchdog" not in step.observation and "Soon" not in step.observation
    assert "Old on mail-1:9100 from before" in step.observation


def test_flapping_is_counted_and_a_later_firing_is_apart(config, call):
    step = call("alert_history", name="load")
    assert sorted(one.value for one in step.readings if one.quantity == "times_fired") == [1, 3]
    assert step.values == {"fired": 2, "incidents": 2, "still_firing": 1}


def test_a_long_window_loses_no_short_alert_and_says_where_there_is_no_data(config, call):
    step = call("alert_history", since="30d")
    assert (step.values["fired"], step.values["still_firing"]) == (6, 1)
    assert step.partial and "no data for about" in step.lead


def test_a_misspelt_name_is_no_quiet_night(config, call):
    step = call("alert_history", name="Erors")
    assert (step.status, step.values) == ("empty", {}) and "Did you mean Errors?" in step.lead


def test_a_resolved_alert_has_its_labels_and_times(server, config):
    [alert] = resolved(config.settings, Deadline.after(30), config.now(), "down")
    assert alert.labels == {"alertname": "Down", "service": "db"}
    assert [server[1] - one.timestamp() for one in (alert.started, alert.ended)] == [300 * 60, 275 * 60]
    assert resolved(config.settings, Deadline.after(30), config.now(), "Load") == []


def test_a_prometheus_that_recorded_nothing_could_not_check(configure, call):
    with services.prometheus() as url:
        configure(prometheus={"url": url})
        step = call("alert_history")
    assert (step.status, step.values) == ("empty", {}) and step.lead.startswith("Could not check")


@pytest.fixture
def aligning(server, configure):
    """Thanos' query frontend moves a range's start and end back to multiples of the step."""

    def forward(request):
        path, params = urlsplit(request.url).path, dict(request.params)
        if path.endswith("query_range"):
            params |= {
                key: int(params[key]) - int(params[key]) % int(params["step"]) for key in ("start", "end")
            }
        with urlopen(f"{server[0]}{path}?{urlencode(params, doseq=True)}") as reply:
            return 200, {}, reply.read()

    with responses.RequestsMock() as web:
        web.add_callback("GET", re.compile("http://127.0.0.1:1/"), forward)
        yield configure(prometheus={"url": "http://127.0.0.1:1", "catalog": {"services": DEPENDENCIES}})


@pytest.mark.parametrize("since", ["12h", "2d", "7d", "30d"])
def test_a_frontend_that_aligns_ranges_does_not_end_an_alert_that_still_fires(aligning, call, since):
    step = call("alert_history", since=since)
    assert (step.values["fired"], step.values["still_firing"]) == (6, 1)
    assert step.partial == (since != "12h")


def test_a_range_reaches_its_end_though_a_frontend_aligns_it(server, aligning):
    end = datetime.fromtimestamp(server[1] // 60 * 60 - 1, UTC)
    start = end - timedelta(hours=3)
    with Prometheus(aligning.settings.prometheus, Deadline.after(10)) as prometheus:
        [series] = prometheus.query_range("timestamp(up)", start, end, 3600)
    times = [time for time, _ in series.points]
    assert (len(times), times[0] >= start.timestamp(), times[-1]) == (4, True, end.timestamp())
    assert series.value > end.timestamp() - 60
