"""How instrumentation libraries and proxies name things. Names are judged by their words, not listed whole."""

import re
from collections.abc import Collection, Mapping

from opsagent.clients.prometheus.promql import label_name, quote

SERVICE_LABELS = (
    "service", "service_name", "service.name", "svc", "microservice", "app", "application", "app_name",
    "app_kubernetes_io_name", "k8s_app", "workload", "job",
)  # fmt: skip
"""The surest first."""
HOST_LABELS = ("node", "nodename", "hostname", "host_name", "host.name", "kubernetes_node")
# A proxy reports on the services behind it. By the start of its metrics' names, the labels that name them.
_BEHIND_A_PROXY = {
    "envoy_cluster_": ("envoy_cluster_name", "cluster_name"),
    "istio_": ("destination_canonical_service", "destination_service_name", "destination_workload"),
    "nginx_ingress_": ("exported_service", "service", "ingress"),
    "nginx_vts_upstream_": ("upstream",),
    "traefik_service_": ("exported_service", "service"),
    "haproxy_backend_": ("proxy", "backend"),
    "kong_": ("exported_service", "service"),
}
_PLATFORM = re.compile(
    r"(go|process|python|nodejs|jvm|dotnet|promhttp|scrape|node|kube|container|machine|probe|net_conntrack"
    r"|otelcol|pg|mysql|redis|logback|log4j2|hikaricp|executor|system|prometheus(?!_http))[_.]|ALERTS|.*:"
)
EXPORTER_JOB = re.compile(
    r"nodes?$|.*(node.?exporter|blackbox|cadvisor|kubelet|kube-state|pushgateway)", re.I
)
_SERVED = {"request", "requests", "req", "reqs", "rq", "handled", "handling", "response", "responses"}
_PROTOCOLS = {"http", "grpc", "rpc", "api", "server", "downstream"}
_WORK = {"call", "calls", "job", "jobs", "task", "tasks", "query", "queries", "transactions", "processed"}
_OUTGOING = {"client", "outbound", "outgoing", "external", "db", "sql", "database", "cache", "dns", "pool"}
_NOT_A_REQUEST = {
    "bytes", "size", "length", "active", "inflight", "flight", "progress", "pending", "retry", "retries", "msg",
    "started", "created", "cx", "connect", "connection", "connections", "gc", "wait", "max", "admin",
}  # fmt: skip
FAILED_WORDS = {"error", "errors", "failed", "failure", "failures", "exceptions", "timeout", "timeouts"}
_TIMED = {"duration", "latency", "latencies", "seconds", "milliseconds", "microseconds", "ms", "time"}
_STATUS_WORDS = ("code", "status", "statuscode", "outcome", "result", "success", "error", "class", "rc")
_ROUTE_WORDS = ("route", "handler", "uri", "path", "url", "view", "operation", "action", "endpoint", "method")
# gRPC's codes that blame the server, as OpenTelemetry's conventions list them: by name, and by number.
_GRPC_FAULTS = "(?i)unknown|deadline_?exceeded|unimplemented|internal|unavailable|data_?loss"
_GRPC_FAULT_NUMBERS = "2|4|12|13|14|15"
_FAULTS = "(?i)err|.*(error|fail|exception|timeout|timed_out|unavailable).*"
_NOT_THE_SERVERS_FAULT = "(?i)(client|user|no)_?error"
_SUCCESSES = r"(?i)(status_code_)?(ok|unset)|succe(ss(ful)?|eded)|done|completed?|sent|processed|delivered"


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def folded(name: str) -> str:
    """The same for `Order Service`, `order_service` and `order-service`."""
    return "-".join(re.findall(r"[^\W_]+", name.casefold()))


def serving_rank(metric: str) -> int:
    """How surely a counter or a timer is about the requests that a service answers. 0 where it is not."""
    words = set(words_of(metric))
    if _PLATFORM.match(metric) or words & (_OUTGOING | _NOT_A_REQUEST | FAILED_WORDS):
        return 0
    if "upstream" in words and not metric.startswith(tuple(_BEHIND_A_PROXY)):
        return 0
    return (
        1
        + 4 * bool(words & _SERVED or {"server", "duration"} <= words)
        + 2 * bool(words & _PROTOCOLS)
        + bool(words & _WORK)
    )


def is_timer(metric: str) -> bool:
    return bool(_TIMED.intersection(words_of(metric)))


def unstated_time_unit(metric: str) -> str:
    """Envoy's timers, and OpenTelemetry's from before its stable conventions, are in milliseconds."""
    old_otel = re.fullmatch(r"(http|rpc)[_.]server[_.]duration", metric)
    return "milliseconds" if old_otel or metric.startswith("envoy_") else "seconds"


def behind_label(metric: str, labels: Collection[str]) -> str | None:
    known = next((names for start, names in _BEHIND_A_PROXY.items() if metric.startswith(start)), ())
    return next((name for name in known if name in labels), None)


def behind_labels() -> list[str]:
    return [name for names in _BEHIND_A_PROXY.values() for name in names]


def is_status_label(label: str) -> bool:
    return any(word in _STATUS_WORDS for word in words_of(label)[-1:])


def failures(values: Mapping[str, Collection[str]]) -> tuple[str, str]:
    """From the values seen of each status label: the best label, and the matcher for failed requests."""
    found = []
    for label, seen in values.items():
        words = words_of(label)

        def some(pattern: str, seen: Collection[str] = seen) -> bool:
            return any(re.fullmatch(pattern, value) for value in seen)

        if "grpc" in words:
            # Istio gives HTTP requests this label too, but empty. Its HTTP code comes first.
            found.append((1, label, _GRPC_FAULT_NUMBERS if some(r"\d+") else _GRPC_FAULTS))
        elif some(r"[1-5](\d\d|xx|XX)"):
            found.append((0, label, "5.."))
        elif "class" in words and some("[1-5]"):
            found.append((0, label, "5"))
        elif words[-1] in ("success", "error") and some("(?i)true|false"):
            found.append((3, label, "(?i)false" if words[-1] == "success" else "(?i)true"))
        elif "OK" in seen and not some(r"(?i).*(error|fail).*") and words[-1] == "code":
            found.append((1, label, _GRPC_FAULTS))
        elif some(_SUCCESSES) or some(_FAULTS):
            found.append((2, label, _FAULTS))
    if not found:
        return "", ""
    _, label, pattern = min(found)
    but = f",{label_name(label)}!~{quote(_NOT_THE_SERVERS_FAULT)}" if pattern == _FAULTS else ""
    return label, f"{label_name(label)}=~{quote(pattern)}{but}"


def counted_once(metric: str, values: Mapping[str, Collection[str]]) -> str:
    """Matchers that leave out the totals which some exporters add, and a mesh's second report of a request."""
    matchers = [f'{label_name(label)}!="total"' for label, seen in values.items() if "total" in seen]
    matchers += ['host!="*"'] * metric.startswith("nginx_vts_server")
    matchers += ['reporter!="source"'] * metric.startswith("istio_")
    matchers += ['envoy_http_conn_manager_prefix!="admin"'] * metric.startswith("envoy_http_")
    return ",".join(matchers)


def route_label(labels: Mapping[str, str]) -> str:
    """One whose value is a path comes first: Kubernetes' `endpoint` is a port's name, and `method` may be GET."""

    def is_route(label: str) -> bool:
        last = "".join(words_of(label)[-1:])
        if last == "method":
            return not labels[label].isupper() and labels[label] not in ("get", "post", "put", "delete")
        return (
            last in _ROUTE_WORDS
            and label != "metrics_path"
            and (label != "endpoint" or "/" in labels[label] or "pod" not in labels)
        )

    return min(filter(is_route, labels), key=lambda label: ("/" not in labels[label], label), default="")


def may_hold_version(metric: str) -> bool:
    """Not a runtime's or an exporter's own version."""
    words = set(words_of(metric))
    runtime = words & {
        "go",
        "python",
        "jvm",
        "nodejs",
        "dotnet",
        "node",
        "kube",
        "exporter",
        "otel",
        "cadvisor",
    }
    return metric == "pg_static" or (bool(words & {"info", "version", "build"}) and not runtime)


def version_metric_order(metric: str) -> tuple[bool, bool, int, str]:
    """Of several on one instance, the first is likeliest to have the program's own version."""
    return "build" not in metric, "info" not in metric, len(metric), metric


def version_label(labels: Collection[str]) -> str:
    """A version, or else a release, tag or commit."""
    named = ("version", "service_version", "service.version", "app_version", "short_version")
    runtime = {
        "go",
        "python",
        "java",
        "jvm",
        "sdk",
        "runtime",
        "os",
        "protocol",
        "http",
        "scope",
        "api",
        "tls",
    }
    others = sorted(
        one for one in labels if words_of(one)[-1:] == ["version"] and not runtime & set(words_of(one))
    )
    return next(
        (one for one in (*named, *others, "tag", "revision", "commit", "git_sha") if one in labels), ""
    )
