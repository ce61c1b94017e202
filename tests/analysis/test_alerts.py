import socket
import time
from datetime import UTC, datetime, timedelta

import pytest
import requests
import responses
from hypothesis import given
from hypothesis import strategies as st

from bench.runbooks import rules as real_rules
from opsagent.analysis.alerts.firing import Alert
from opsagent.clients.prometheus.promql import watched
from tests.support import services
from tests.support.needs import free_port, outside_data


def rule(name, severity, **more):
    labels = {"severity": severity, "instance": "db-1:9100"}
    return {
        "alert": name,
        "expr": "vector(1) > 0",
        "labels": labels,
        "annotations": {"summary": f"{name}!"},
        **more,
    }


@pytest.fixture(scope="module")
def servers():
    """Four rules fire, of which one is silenced and one inhibited. A fifth is pending."""
    rules = [
        rule("Slow", "warning"),
        rule("Broken", "critical"),
        rule("Hushed", "critical"),
        rule("Minor", "info"),
    ]
    rules.append(rule("Soon", "critical", **{"for": "1h"}))
    config = {
        "route": {"receiver": "nobody"},
        "receivers": [{"name": "nobody"}],
        "inhibit_rules": [{"source_matchers": ["alertname=Broken"], "target_matchers": ["severity=info"]}],
    }
    with (
        services.alertmanager(config) as manager,
        services.prometheus(rules={"groups": [{"name": "all", "rules": rules}]}, alertmanager=manager) as url,
    ):
        now = datetime.now(UTC)
        silence = {
            "matchers": [{"name": "alertname", "value": "Hushed", "isRegex": False}],
            "startsAt": now.isoformat(),
            "endsAt": (now + timedelta(hours=1)).isoformat(),
            "createdBy": "test",
            "comment": "test",
        }
        requests.post(f"{manager}/api/v2/silences", json=silence, timeout=30).raise_for_status()

        def states():
            return sorted(
                one["status"]["state"] for one in requests.get(f"{manager}/api/v2/alerts", timeout=30).json()
            )

        services.wait_for(lambda: states() == ["active"] * 2 + ["suppressed"] * 2, "the alerts")
        yield {"prometheus": {"url": url}, "alertmanager": {"url": manager}}


def test_alertmanager_gives_the_worst_first_without_the_muted(servers, configure, call):
    configure(**servers)
    step = call("alerts")
    assert step.lead == (
        "2 alerts are firing: Broken (critical) on db-1:9100; Slow (warning) on db-1:9100. "
        "2 are silenced or inhibited."
    )
    assert step.values == {"firing": 2, "critical": 1}
    assert "Broken!" in step.observation and "Hushed" not in step.observation


def test_the_muted_are_shown_when_asked_for(servers, configure, call):
    configure(**servers)
    step = call("alerts", silenced=True)
    assert step.values["firing"] == 4
    assert "silenced or inhibited: Hushed!" in step.observation


def test_prometheus_stands_in_and_pending_is_not_firing(servers, configure, call):
    configure(prometheus=servers["prometheus"])
    step = call("alerts")
    assert step.values["firing"] == 4
    assert step.lead.endswith("1 is pending, and not yet firing.")


def test_a_name_narrows_and_a_wrong_one_still_shows_what_fires(servers, configure, call):
    configure(**servers)
    assert call("alerts", name="slow").values["firing"] == 1
    step = call("alerts", name="Slwo")
    assert step.values["firing"] == 0
    assert step.lead.startswith("Slwo is not firing in Alertmanager. 2 alerts are firing")


def test_a_host_narrows_and_a_quiet_one_still_shows_what_fires_elsewhere(servers, configure, call):
    configure(**servers)
    assert call("alerts", host="db-1").lead.startswith("2 alerts are firing on db-1: Broken")
    assert call("alerts", host="db-1", name="Slow").values["firing"] == 1
    assert call("alerts", host="all").values["firing"] == 2
    step = call("alerts", host="db-10")
    assert step.values == {"firing": 0, "critical": 0}
    assert step.lead.startswith(
        "No alerts are firing on db-10 in Alertmanager. 2 are firing elsewhere: Broken"
    )
    assert "2 alerts are firing" in call("alerts", host="db-10", name="Slow").lead


def test_a_host_is_matched_whole_in_any_of_its_labels(configure, call):
    labels = [
        {"instance": "db-1.prod:9100"},
        {"instance": "db-10:9100"},
        {"instance": "10.0.0.10:8080", "node": "DB-1"},
        {"instance": "[fd00::1]:9100"},
        {"nodename": socket.gethostname()},
        {},
    ]
    counts = {"db-1": 2, "db-1.test": 1, "db": 0, "db-10:9187": 0, "10.0.0.1": 0, "10.0.0.10": 1}
    counts |= {"fd00::1": 1, "localhost": 1, ".*": 0}
    with services.alertmanager() as url:
        posted = [{"labels": {"alertname": "A", **one}} for one in labels]
        requests.post(f"{url}/api/v2/alerts", json=posted, timeout=30).raise_for_status()
        configure(alertmanager={"url": url})
        assert {host: call("alerts", host=host).values["firing"] for host in counts} == counts


def test_no_source_is_an_error_and_never_no_alerts(call):
    step = call("alerts")
    assert (step.status, step.values) == ("error", {})
    assert "alertmanager.url" in step.observation


def test_a_failing_alertmanager_is_an_error_though_prometheus_answers(servers, configure, call):
    for url, cause in (
        (f"http://127.0.0.1:{free_port()}", "cannot reach"),
        (servers["prometheus"]["url"], "404"),
    ):
        configure(prometheus=servers["prometheus"], alertmanager={"url": url})
        step = call("alerts")
        assert (step.status, step.values) == ("error", {})
        assert cause in step.observation


def test_a_prometheus_without_rules_cannot_show_that_all_is_well(configure, call):
    with services.prometheus() as url:
        configure(prometheus={"url": url})
        step = call("alerts")
    assert step.partial and "no alerting rules" in step.warnings[0]


def test_an_empty_alertmanager_is_no_quiet_night_if_prometheus_fires_or_is_down(servers, configure, call):
    down = {"url": f"http://127.0.0.1:{free_port()}"}
    with services.alertmanager() as url:
        for prometheus, told in ((servers["prometheus"], "firing in Prometheus: "), (down, "cannot reach")):
            configure(alertmanager={"url": url}, prometheus=prometheus)
            step = call("alerts")
            assert step.partial and told in step.lead
        with responses.RequestsMock(passthru_prefixes=("http://127.0.0.1",)) as queries_only:
            queries_only.get(f"{servers['prometheus']['url']}/api/v1/alerts", status=404)
            configure(alertmanager={"url": url}, prometheus=servers["prometheus"])
            # This one scrapes nothing, and that alone is held against it.
            step = call("alerts")
            assert ([gap.subject.kind for gap in step.gaps], len(step.warnings)) == (["source"], 1)


def test_a_rule_that_fails_to_evaluate_cannot_show_that_all_is_well(configure, call):
    clash = 'label_replace(vector(1), "severity", "a", "", "") or label_replace(vector(1), "severity", "b", "", "")'
    rules = [
        rule("Watchdog", "none"),
        rule("Clash", "critical", expr=clash),
        rule("Fine", "info", expr="up < 0"),
    ]
    history = {"up": [(time.time() - age, 1) for age in range(7200, 0, -60)]}
    with services.prometheus(history, rules={"groups": [{"name": "all", "rules": rules}]}) as url:
        services.wait_for(
            lambda: services.api(url, "rules")["groups"][0]["rules"][1]["health"] == "err", "it"
        )
        configure(prometheus={"url": url})
        for step in (call("alerts"), call("alert_history", since="1h")):
            assert step.partial and "fails to evaluate Clash" in step.lead
        fine, misspelt = (call("alert_history", since="1h", name=name) for name in ("fine", "Fnie"))
    assert (fine.status, fine.values["fired"], fine.partial) == ("ok", 0, False)
    assert (misspelt.status, misspelt.values) == ("empty", {}) and "Did you mean Fine?" in misspelt.lead


def test_an_alert_from_prometheus_began_when_it_fired_and_not_when_it_became_pending(configure, call):
    rules = {"groups": [{"name": "all", "rules": [rule("Late", "warning", **{"for": "1s"})]}]}
    with services.prometheus(rules=rules) as url:
        [held] = services.wait_for(
            lambda: [one for one in services.api(url, "alerts")["alerts"] if one["state"] == "firing"], "it"
        )
        configure(prometheus={"url": url})
        [found] = call("alerts").findings
    assert found.at.timestamp() == int(datetime.fromisoformat(held["activeAt"]).timestamp()) + 1


def test_a_quiet_night_and_then_a_storm(configure, call):
    with services.alertmanager() as url:
        configure(alertmanager={"url": url})
        quiet = call("alerts")
        storm = [{"labels": {"alertname": f"Noise{n % 200}", "instance": f"web-{n}"}} for n in range(2000)]
        storm[1234]["labels"] |= {"alertname": "TheOne", "severity": "critical"}
        requests.post(f"{url}/api/v2/alerts", json=storm, timeout=30).raise_for_status()
        step = call("alerts")
    assert (quiet.status, quiet.values["firing"], quiet.partial) == ("ok", 0, False)
    assert step.lead.startswith("2000 alerts are firing: TheOne (critical) on web-1234; ")
    assert step.observation.endswith("171 more names")


def test_an_alert_from_a_webhook():
    item = {"status": "firing", "labels": {"alertname": "A"}, "startsAt": "2024-10-01T03:00:00.123456789Z"}
    assert Alert.from_json(item).started == datetime(2024, 10, 1, 3, 0, 0, 123456, UTC)
    assert Alert.from_json(item | {"startsAt": "0001-01-01T00:00:00Z", "annotations": None}).started is None


@pytest.mark.parametrize(
    "item", [[], {}, {"labels": "a"}, {"labels": {"a": 1}}, {"labels": {"a": "b"}, "startsAt": 5}]
)
def test_what_is_no_alert_is_refused(item):
    with pytest.raises(ValueError, match="alert"):
        Alert.from_json(item)


@pytest.mark.parametrize(
    ("expression", "quantity"),
    [
        ("up == 0", "up"),
        ("(a / b) * 100 >= bool 90", "(a / b) * 100"),
        ("0.9 * 1e2 < a <= 100", "a"),
        ('(a{x!="y > z) or"} < 5 AND on (i) b == 0)', 'a{x!="y > z) or"}'),
        ("# why > what\na > on(i) group_left(j) b unless c", "a"),
        ("(a > 1 and b) or (a < -1)", "a"),
        ("a > 1 or b > 1", "a > 1 or b > 1"),
        ("count(up == 0) by (job) > 2", "count(up == 0) by (job)"),
        ("job:errors_or:rate5m > 1", "job:errors_or:rate5m"),
        ('absent(up{job="a#b"})', 'absent(up{job="a#b"})'),
    ],
)
def test_the_threshold_is_stripped(expression, quantity):
    assert watched(expression) == quantity


def test_what_real_rules_watch_is_valid_promql(servers):
    for real in real_rules(outside_data("alert-rules").parent):
        query = {"query": watched(real["expr"])}
        assert requests.get(f"{servers['prometheus']['url']}/api/v1/query", query, timeout=30).ok, query


@given(st.lists(st.sampled_from([*"()[]{}\"'`\\<>=! a1", " or ", " and ", "on"])).map("".join))
def test_any_expression_is_only_cut(expression):
    assert watched(expression) in expression
