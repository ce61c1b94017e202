"""Which of a Prometheus' metrics can run out, pile up, expire or count restarts. Only their names are read."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from opsagent.analysis.fleet import measures
from opsagent.clients.prometheus.promql import select
from opsagent.map.meaning import measure_of_name

MOST_OF_A_KIND = 20
"""Metrics that are found by the shape of their names. It bounds the number of queries."""
_USED = frozenset(
    {"used", "usage", "open", "active", "current", "allocated", "connected", "in", "use", "inuse"}
)
_LIMIT = frozenset({"max", "maximum", "limit", "capacity"})
_QUEUE = re.compile(r"(?:^|[_:])(?:queued?|backlog|lag|pending|waiting|messages_ready|unacked)(?:$|[_:])")
_NO_DEPTH = re.compile(
    r"_(?:total|count|sum|bucket|created|info|capacity|limit|max|bytes|consumers|reason|waiting)$|timestamp|_time_|offset"
)
_CERTIFICATE = re.compile(r"(?=.*(?:cert|ssl|tls|x509))(?=.*(?:expir(?:y|e|es|ation)(?:_|$)|not_after))")
_NO_EXPIRY = re.compile(r"_(?:total|count|sum|bucket|created)$|last_chain")
# By a word of the metric's name: what it is called, and its quantity.
_KINDS = {
    "fds": "file_descriptors", "filefd": "file_descriptors", "files": "file_descriptors", "memory": "memory",
    "connections": "connections", "conntrack": "tracked_connections", "inodes": "inodes", "volume": "disk",
}  # fmt: skip


@dataclass(frozen=True)
class Gauge:
    resource: str
    """Such as disk, memory or connections."""
    metric: str
    query: str
    """With `{WHERE}` in each selector, for matchers."""
    limited: bool = True
    """It is a percentage of a limit. Otherwise it is an amount, and only its growth can be judged."""
    unit: str | None = "percent"
    free: str = ""
    """A cheaper query with the same labels, of the amount that is left."""

    def where(self, matchers: str) -> str:
        return _filled(self.query, matchers)

    def room(self, matchers: str, offset: str = "") -> str:
        """Something positive that shrinks as the gauge gets worse, for choosing among thousands of series."""
        otherwise = f"101 - ({self.query})" if self.limited else f"1 / (({self.query}) + {self.least_growth})"
        return f"({_filled(self.free or otherwise, matchers, offset)})"

    @property
    def least_growth(self) -> float:
        """A queue that went from 1 to 4 has quadrupled, and is nothing."""
        return {"milliseconds": 10_000, "bytes": 100 << 20}.get(self.unit or "", 10)


def _filled(query: str, matchers: str, offset: str = "") -> str:
    earlier = f" offset {offset}" if offset else ""
    return re.sub(r"\{WHERE([^}]*)\}", lambda found: f"{{{matchers}{found[1]}}}{earlier}", query)


def _plain(name: str) -> str:
    """Prometheus 3 keeps the dots of OpenTelemetry's names."""
    return name.replace(".", "_")


def _of(metric: str, *matchers: str) -> str:
    return select(metric, "WHERE", *matchers).replace(
        f'{{__name__="{metric}",WHERE', f'{{WHERE,__name__="{metric}"'
    )


def _share(used: str, limit: str, by: str, *matchers: str) -> str:
    return f"100 * sum by ({by}) ({_of(used, *matchers)}) / sum by ({by}) ({_of(limit, *matchers)} > 0)"


def gauges(names: Collection[str]) -> tuple[list[Gauge], list[str]]:
    """Those to search, and the metrics that were left out for being past MOST_OF_A_KIND."""
    known = [one for one in _known() if one.metric in names]
    taken = {one.metric for one in known}
    pairs = [one for one in _pairs(names) if one.metric not in taken]
    queues = [
        Gauge("queue", name, _of(name), False, measure_of_name(name).unit)
        for name in sorted(names, key=lambda name: (len(name), name))
        if _QUEUE.search(_plain(name)) and not _NO_DEPTH.search(_plain(name))
    ]
    left_out = [one.metric for some in (pairs, queues) for one in some[MOST_OF_A_KIND:]]
    return [*known, *pairs[:MOST_OF_A_KIND], *queues[:MOST_OF_A_KIND]], left_out


def _known() -> Iterator[Gauge]:
    """Those whose limit has an unlike name, or other labels."""
    mounts = f"WHERE,{measures.filesystems('')}"
    for resource, metric, used in (
        ("disk", measures.DISK_METRIC, measures.disk_used(mounts)),
        ("inodes", "node_filesystem_files_free", measures.inodes_used(mounts)),
    ):
        yield Gauge(resource, metric, used, free=f"min by (instance, mountpoint) ({metric}{{{mounts}}})")
    yield Gauge(
        "memory", measures.MEMORY_METRIC, measures.memory_used("WHERE"), free=measures.memory_free("WHERE")
    )
    used, by = "container_memory_working_set_bytes", "namespace, pod, container"
    limits = (
        _of("kube_pod_container_resource_limits", 'resource="memory"'),
        _of("container_spec_memory_limit_bytes"),
    )
    limit = " or ".join(f"max by ({by}, name) ({one} > 0)" for one in limits)
    working = _of(used, 'container!=""')
    yield Gauge("memory", used, f"100 * max by ({by}) ({working}) / max by ({by}) ({limit})")
    target = "job, instance, namespace, pod, service, application"
    heap = _share("jvm_memory_used_bytes", "jvm_memory_max_bytes", target, 'area="heap"')
    yield Gauge("heap", "jvm_memory_used_bytes", heap)
    for used, limit in (
        ("pg_stat_activity_count", "pg_settings_max_connections"),
        ("mysql_global_status_threads_connected", "mysql_global_variables_max_connections"),
        ("redis_connected_clients", "redis_config_maxclients"),
    ):
        yield Gauge("connections", used, _share(used, limit, target))
    yield Gauge(
        "memory", "process_resident_memory_bytes", _of("process_resident_memory_bytes"), False, "bytes"
    )


def _pairs(names: Collection[str]) -> Iterator[Gauge]:
    """`process_open_fds` and `process_max_fds`: two names that differ only in saying "used" and "limit"."""
    words = {
        name: frozenset(_plain(name).split("_")) for name in sorted(names, key=lambda name: (len(name), name))
    }
    limits = {parts - _LIMIT - _USED: name for name, parts in words.items() if parts & _LIMIT}
    paired = set()
    # One that says "used" is a better partner than one that says nothing.
    for name, parts in sorted(words.items(), key=lambda pair: not pair[1] & _USED):
        limit = limits.get(parts - _USED)
        resource = next((_KINDS[word] for word in _plain(name).split("_")[::-1] if word in _KINDS), "")
        # Micrometer's `_max` is the largest value seen, and no limit.
        is_a_peak = f"{name}_count" in names or "seconds" in parts
        if limit and limit not in paired and not is_a_peak and "virtual" not in parts:
            paired.add(limit)
            resource = resource or "_".join(word for word in _plain(name).split("_") if word not in _USED)
            yield Gauge(resource, name, f"100 * {_of(name)} / ({_of(limit)} > 0)")


def certificates(names: Collection[str]) -> list[str]:
    fitting = (one for one in names if _CERTIFICATE.match(_plain(one)) and not _NO_EXPIRY.search(_plain(one)))
    return sorted(fitting)[:MOST_OF_A_KIND]


def restart_counts(names: Collection[str]) -> list[str]:
    """Counters of restarts, and the start time that changes with each."""
    fitting = (
        name for name in names if re.search(r"restarts?(?:_total|_count)$|^process_start_time_seconds$", name)
    )
    return sorted(fitting)[:MOST_OF_A_KIND]
