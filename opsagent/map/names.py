"""What labels usually name, and what the words in the name of an application's own metric tell."""

import re
from collections.abc import Collection, Iterable, Mapping
from functools import lru_cache

from opsagent.clients.prometheus.promql import label_name, quote

SERVICE_LABELS = (
    "service", "service_name", "service.name", "svc", "microservice", "app", "application", "app_name",
    "app_kubernetes_io_name", "k8s_app", "workload", "job",
)  # fmt: skip
"""The surest first."""
HOST_LABELS = ("node", "nodename", "hostname", "host_name", "host.name", "kubernetes_node")
WORKLOAD_LABELS = ("deployment", "statefulset", "daemonset", "cronjob")
NAMESPACE_LABELS = ("namespace", "kubernetes_namespace", "k8s_namespace_name", "k8s.namespace.name")
SCOPE_LABELS = {
    "cluster": ("cluster", "k8s_cluster_name"),
    "environment": ("env", "environment", "deployment_environment"),
}
"""One name under two values of these, or in two namespaces, is two things."""
PEER_LABELS = (
    "dependency", "upstream", "backend", "peer", "peer_service", "target", "target_service", "destination", "dst",
    "downstream", "remote", "client_name", "server_address", "net_peer_name", "exported_service", "service", "host",
)  # fmt: skip
"""On the metrics of a program's own calls, they name what it called."""
# What a Deployment adds to a pod's name, what a DaemonSet or a Job does, and a StatefulSet's ordinal.
_POD_ENDING = (
    r"-([0-9b-df-hj-np-tv-xz]{6,10}|(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{4,10})-(?!\d{1,3}$)[a-z0-9]{1,5}$"
    r"|-(?=[a-z]*\d|[^aeiou]+$)[a-z0-9]{5}$|-(\d+|[a-z])$"
)
_PADDING = {"service", "svc", "server", "srv", "app", "daemon", "py", "js", "jar", "exe"}
_ROLES = {"worker", "workers", "api", "web", "backend", "consumer"}
_SERVED = {"request", "requests", "req", "reqs", "rq", "handled", "handling", "response", "responses"}
_PROTOCOLS = {"http", "grpc", "rpc", "api", "server", "downstream"}
_WORK = {"call", "calls", "job", "jobs", "task", "tasks", "query", "queries", "transactions", "processed"}
CALLING_WORDS = {"client", "outbound", "outgoing", "external", "upstream", "dependency", "backend", "remote"}
_OUTGOING = CALLING_WORDS | {"db", "sql", "database", "cache", "dns", "pool"}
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


@lru_cache(maxsize=20_000)
def folded(name: str) -> str:
    """The same for `Order Service`, `order_service` and `order-service`."""
    return "-".join(re.findall(r"[^\W_]+", name.casefold()))


@lru_cache(maxsize=20_000)
def bare(name: str) -> str:
    """The same for `order`, `order-service`, `OrderService` and `order.py`."""
    words = folded(name).split("-")
    kept = "".join(word for word in words if word not in _PADDING) or "".join(words)
    return re.sub(r"(?<=..)(service|svc)$", "", kept)


def stem(name: str) -> str:
    """The same for `payment` and `payments`, and for `mysql` and `mysqld`."""
    return re.sub(r"(?<=.{4})d?s?$", "", bare(name))


def spellings_of(name: str) -> set[str]:
    """The stems by which a process or a log may go: `mailer-worker`'s may be `mailer`, but not the reverse."""
    return {
        stem(name),
        stem("-".join(word for word in folded(name).split("-") if word not in _ROLES) or name),
    }


def is_of_a_cron_job(pod: str) -> bool:
    """Such a pod is meant to end. Its name has the minute that it was due."""
    return bool(re.search(r"-\d{8}-[a-z0-9]{5}$", pod))


def means_all(name: str) -> bool:
    return name.strip().lower() in ("all", "*")


def workload_of(pod: str) -> str:
    return re.sub(_POD_ENDING, "", pod)


def scope_labels(labels: Collection[str], namespace: Iterable[str] = NAMESPACE_LABELS) -> dict[str, str]:
    """Which of these labels give the cluster, the environment and the namespace."""
    choices = {**SCOPE_LABELS, "namespace": namespace}
    return {
        key: found[0]
        for key, names in choices.items()
        if (found := [name for name in names if name in labels])
    }


def scope_of(labels: Mapping[str, str]) -> dict[str, str]:
    """Where an exporter's own label clashes with its target's, Prometheus renames it `exported_...`."""
    named = scope_labels(labels, ("exported_namespace", *NAMESPACE_LABELS))
    return {key: labels[label] for key, label in named.items()}


def serving_rank(metric: str) -> int:
    """How surely a counter or a timer is about the requests that a service answers. 0 where it is not."""
    words = set(words_of(metric))
    if words & (_OUTGOING | _NOT_A_REQUEST | FAILED_WORDS):
        return 0
    return (
        1
        + 4 * bool(words & _SERVED or {"server", "duration"} <= words)
        + 2 * bool(words & _PROTOCOLS)
        + bool(words & _WORK)
    )


def family(metric: str) -> str:
    """A histogram's or a summary's name, from that of one of its parts."""
    stem, _, part = metric.rpartition("_")
    return stem if part in ("bucket", "sum", "count") else metric


def is_timer(metric: str) -> bool:
    return bool(_TIMED.intersection(words_of(metric)))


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
    runtime = words & {"go", "python", "jvm", "nodejs", "dotnet", "exporter", "otel"}
    return bool(words & {"info", "version", "build"}) and not runtime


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
