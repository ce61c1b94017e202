"""The alerting rules. Prometheus evaluates them live; their past is worked out from the same state."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evals.shop.layout import CERTIFICATE_DAYS, DAY, HOSTS, QUEUES, SERVICES, instance

HOLD_SECONDS = 120
_FAILURES = {
    "envoy": ("envoy_http_downstream_rq_xx", 'envoy_response_code_class="5"'),
    "client": ("http_requests_total", 'code=~"5.."'),
    "micrometer": ("http_server_requests_seconds_count", 'outcome="SERVER_ERROR"'),
    "otel": ("http_server_duration_milliseconds_count", 'http_status_code=~"5.."'),
    "grpc": ("grpc_server_handled_total", 'grpc_code!="OK"'),
    "summary": ("mailer_jobs_total", 'result="failed"'),
}
_RULES = {
    "TargetDown": ("warning", "up == 0", "{{ $labels.instance }} cannot be scraped"),
    "DatabaseDown": ("critical", "pg_up == 0 or redis_up == 0", "{{ $labels.job }} does not answer"),
    "DiskAlmostFull": (
        "warning",
        "max by (instance, mountpoint) (1 - node_filesystem_avail_bytes / node_filesystem_size_bytes) > 0.85",
        "{{ $labels.mountpoint }} on {{ $labels.instance }} is over 85% full",
    ),
    "QueueBacklog": ("warning", "max by (queue) (queue_depth) > 2000", "{{ $labels.queue }} is backing up"),
    "CertificateExpiring": (
        "warning",
        "probe_ssl_earliest_cert_expiry - time() < 7 * 86400",
        "The certificate of {{ $labels.instance }} expires within a week",
    ),
}


@dataclass(frozen=True)
class Alert:
    labels: dict
    holds: Callable


def rules():
    listed = [(name, expr, {"severity": level}, summary) for name, (level, expr, summary) in _RULES.items()]
    for name, service in SERVICES.items():
        if service.routes:
            metric, failed = _FAILURES[service.convention]
            expr = f"sum(rate({metric}{{{failed}}}[5m])) / sum(rate({metric}[5m])) > 0.05"
            labels = {"severity": "critical", "service": name}
            listed.append(("HighErrorRate", expr, labels, f"Over 5% of {name}'s requests fail"))
    written = [
        {
            "alert": name,
            "expr": expr,
            "for": f"{HOLD_SECONDS}s",
            "labels": labels,
            "annotations": {"summary": text},
        }
        for name, expr, labels, text in listed
    ]
    return {"groups": [{"name": "shop", "interval": "2s", "rules": written}]}


def possible(state, targets):
    def alert(name, holds, **labels):
        return Alert({"alertname": name, "severity": _RULES.get(name, ["critical"])[0], **labels}, holds)

    for target in targets:
        yield alert("TargetDown", lambda t, target=target: ~target.scraped(t), **target.labels)
    for name, service in SERVICES.items():
        if service.routes:
            yield alert("HighErrorRate", lambda t, name=name: _failing(state, name, t), service=name)
        else:
            where = {"job": name, "instance": instance(name, service.hosts[0])}
            yield alert("DatabaseDown", lambda t, name=name: ~state.running(name, t), **where)
    for host, about in HOSTS.items():
        for mount in about.disks:
            yield alert(
                "DiskAlmostFull",
                lambda t, h=host, m=mount: (state.disk_percent(h, m, t) > 85) & state.scraped("node", h, t),
                instance=instance("node", host),
                mountpoint=mount,
            )
    for queue in QUEUES:
        yield alert(
            "QueueBacklog",
            lambda t, q=queue: (state.queue_depth(q, t) > 2000) & state.scraped("mailer", "app-2", t),
            queue=queue,
        )
    for domain in CERTIFICATE_DAYS:
        where = {"job": "blackbox", "instance": f"https://{domain}"}
        yield alert("CertificateExpiring", lambda t, d=domain: state.expiry(d) - t < 7 * DAY, **where)


def _failing(state, name, t):
    about = SERVICES[name]
    seen = np.array([state.scraped(name, host, t) for host in about.hosts])
    percents = np.array([state.error_percent(name, host, t) for host in about.hosts])
    busy = state.requests(name, next(iter(about.routes)), t) > 0
    return busy & ((percents * seen).sum(0) > 5 * seen.sum(0))
