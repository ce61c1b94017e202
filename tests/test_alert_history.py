import time

import pytest

from opsagent.core.deadline import Deadline
from opsagent.sources.alerts.history import resolved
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
