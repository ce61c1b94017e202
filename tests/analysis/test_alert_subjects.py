from datetime import UTC, datetime, timedelta
from urllib.parse import quote

import pytest

from opsagent.analysis.alerts.firing import Alert, Alerts
from opsagent.analysis.alerts.report import observe
from opsagent.analysis.alerts.rules import threshold

NOW = datetime(2024, 10, 1, 3, 0, tzinfo=UTC)
STATE_METRICS = "job=kube-state-metrics service=kube-state-metrics instance=10.42.0.7:8443"
ITS_POD = "pod=kube-state-metrics-5d-x namespace=monitoring"


def alert(labels, name="A", **more):
    return Alert({"alertname": name, **dict(pair.split("=", 1) for pair in labels.split())}, **more)


@pytest.mark.parametrize(
    ("labels", "subjects"),
    [
        ("node=w3 instance=10.42.0.7:8443", "node w3, host w3"),
        (f"node=w3 {STATE_METRICS} {ITS_POD}", "node w3, host w3"),
        (f"{STATE_METRICS} {ITS_POD} deployment=cart namespace=shop", "deployment shop:cart, namespace shop"),
        (f"{STATE_METRICS} pod=cart-7d-x namespace=shop", "pod shop:cart-7d-x, namespace shop"),
        (f"{STATE_METRICS} pod=pg-exporter-1 namespace=db", "pod db:pg-exporter-1, namespace db"),
        (f"{STATE_METRICS} {ITS_POD} exported_pod=a exported_namespace=b", "pod b:a, namespace b"),
        (f"{STATE_METRICS} job_name=backup namespace=db", "job db:backup, namespace db"),
        ("job=node-exporter pod=node-exporter-x namespace=monitoring instance=w1:9100", "host w1"),
        ("job=node instance=db-1:9100 mountpoint=/data", "mount db-1:/data, host db-1"),
        ("job=checkout instance=web-2:8080", "service checkout, host web-2"),
        ("job=cart instance=10.42.1.9:80 pod=cart-1 namespace=a", "pod a:cart-1, service cart, namespace a"),
        ("job=blackbox instance=https://example.com/", "endpoint https://example.com/"),
        ("job=node instance=localhost:9101", "host localhost:9101"),
        ("job=node-exporter", "service node-exporter"),
        ("", ""),
    ],
)
def test_the_subject_is_not_the_exporter(labels, subjects):
    assert ", ".join(f"{one.kind} {one.label}" for one in alert(labels).subjects()) == subjects


@pytest.mark.parametrize(
    ("expression", "limit"),
    [
        ("rate(bad[5m]) / rate(all[5m]) > 0.03", (3, "percent")),
        ("(free / size * 100 < 5 and writable == 1)", (5, "percent")),
        ("rate(t_sum[5m]) / rate(t_count[5m]) > 0.5", (0.5, None)),
        ('depth{path="/a"} >= 1e3', (1000, None)),
        ("a > 2 * b", None),
        ("a > 1 or b > 2", None),
        ("absent(up)", None),
        ("", None),
    ],
)
def test_a_rules_threshold(expression, limit):
    assert threshold(expression) == limit


def test_an_alert_is_a_symptom_and_its_threshold_only_a_limit():
    began, link = NOW - timedelta(minutes=10), f"/graph?g0.expr={quote('bad / all > 0.03')}"
    result = observe(
        Alerts("x", [alert("service=checkout", "Errors", started=began, generator_url=link)]), NOW
    )
    assert result.text.startswith("1 alert is firing: Errors on checkout.")
    assert [(one.subject.name, one.role, one.at) for one in result.findings] == [
        ("checkout", "symptom", began)
    ]
    assert [(one.value, one.statistic) for one in result.readings if one.unit == "percent"] == [(3, "limit")]
    assert (result.readings[0].quantity, result.readings[0].value) == ("alerts_firing", 1)


@pytest.mark.parametrize("beat", [alert("severity=none", "Beat"), alert("severity=critical", "Watchdog")])
def test_a_heartbeat_is_no_trouble_and_counts_only_by_name(beat):
    result = observe(Alerts("x", [beat]), NOW)
    assert (result.values, result.findings, result.next_calls) == ({"firing": 0, "critical": 0}, [], [])
    assert beat.name in result.text
    assert observe(Alerts("x", [beat]), NOW, beat.name).values["firing"] == 1
