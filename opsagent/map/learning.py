"""Learns the catalogue from the server, in a fixed number of requests whose replies the server has aggregated."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from opsagent.clients.prometheus.addresses import Address
from opsagent.clients.prometheus.client import Prometheus
from opsagent.clients.prometheus.promql import by, equals, in_groups
from opsagent.config.prometheus import CatalogSettings
from opsagent.core.errors import ToolError
from opsagent.map import conventions
from opsagent.map.hosts import Directory
from opsagent.map.meaning import measure_of_name
from opsagent.map.recognising import Labels, Survey, recognise
from opsagent.map.records import Catalog, Metric, MetricType

REACH = timedelta(days=1)
"""How far back the catalogue looks."""
_HELP_CHARS = 200


def learn(prometheus: Prometheus, settings: CatalogSettings, at: datetime) -> Catalog:
    metrics = read_metrics(prometheus, at)
    labels = prometheus.index("labels", at - REACH, at)
    naming = [settings.service_label, *conventions.SERVICE_LABELS, *conventions.behind_labels()]
    owners = ["__name__", *(label for label in naming if label and label in labels)]
    statuses = list(filter(conventions.is_status_label, labels))

    def ask(aggregate: str, names: Iterable[str], earlier: bool = True) -> list[Labels]:
        found = []
        for group in in_groups(names):
            selector = f"{{{equals('__name__', *group)}}}"
            # Two glances further back find a service that has been silent for hours, at little cost.
            glances = f" or {selector} offset 6h or {selector} offset 23h" * earlier
            found += prometheus.query(f"{aggregate.format(f'last_over_time({selector}[1h]){glances}')}", at)
        return [series.labels for series in found]

    def one_each(*more: str) -> str:
        return f"topk{by([*owners, *more])}(1, {{}})"

    counters = _candidates(metrics, settings)
    survey = Survey(
        metrics,
        targets=ask("{}", ["up"], earlier=False),
        examples=ask(one_each("instance"), counters),
        statuses=ask(f"count{by([*owners, *statuses])}({{}})", counters),
    )
    infos = [
        name for name, one in metrics.items() if one.type == "gauge" and conventions.may_hold_version(name)
    ]
    versions = {
        one["__name__"]: label
        for one in [*survey.targets, *ask("topk by (__name__) (1, {})", infos, earlier=False)]
        if (label := conventions.version_label(one))
    }
    directory = _directory(prometheus, at)
    services = recognise(survey, settings, set(directory.nodenames))
    for service in services.values():
        if service.requests:
            # Without metadata, only this tells that a name such as envoy_cluster_upstream_rq is a counter.
            if about := metrics.get(service.requests.metric):
                metrics[service.requests.metric] = replace(about, type="counter")
            if label := conventions.version_label(service.requests.labels):
                versions[service.requests.metric] = label
    return Catalog(
        at.timestamp(),
        metrics,
        services,
        sorted({one["job"] for one in survey.targets if "job" in one}),
        _hosts([*survey.examples, *survey.targets], directory),
        list(directory.nodenames),
        versions,
        settings.service_label,
    )


def read_metrics(prometheus: Prometheus, at: datetime) -> dict[str, Metric]:
    names = set(prometheus.index("label/__name__/values", at - REACH, at))
    described: dict[str, list[dict[str, str]]] = {}
    with suppress(ToolError):  # not every store keeps types and help texts
        told = prometheus.get("metadata")
        described = {
            name: about
            for name, about in (told.items() if isinstance(told, dict) else ())
            if isinstance(about, list) and all(isinstance(one, dict) for one in about)
        }
    families = {name[:-6] for name in names if name.endswith("_count") and f"{name[:-6]}_sum" in names}
    families |= {name[:-7] for name in names if name.endswith("_bucket")}
    metrics = {}
    for name in sorted(names | families):
        stem = re.sub(r"_(bucket|sum|count|total)$", "", name)
        is_part = stem in families and not name.endswith("_total")
        about = (
            described.get(name) or (described.get(stem) if is_part or stem not in names else None) or [{}]
        )[0]
        kind: MetricType = "gauge"
        if name in families:
            kind = "histogram" if f"{name}_bucket" in names else "summary"
        elif (
            is_part
            or about.get("type") == "counter"
            or (name.endswith("_total") and about.get("type") != "gauge")
        ):
            kind = "counter"
        unit = measure_of_name(name).unit or about.get("unit") or None
        if is_part and name.endswith(("_count", "_bucket")):
            unit = None
        elif not unit and name in families and conventions.is_timer(name):
            unit = conventions.unstated_time_unit(name)
        metrics[name] = Metric(kind, unit, about.get("help", "")[:_HELP_CHARS])
    return metrics


def _candidates(metrics: dict[str, Metric], settings: CatalogSettings) -> list[str]:
    """The counters that may count a service's requests or failures. A timer is looked at through its count."""
    named = {name for one in settings.services.values() for name in (one.requests, one.latency_family)}
    found = []
    for name, metric in metrics.items():
        stem, _, part = name.rpartition("_")
        if metric.type in ("histogram", "summary"):
            if name in named or (conventions.is_timer(name) and conventions.serving_rank(name)):
                found.append(f"{name}_count")
        elif name in named or not (part in ("bucket", "sum", "count") and stem in metrics):
            words = conventions.words_of(name)
            rank = conventions.serving_rank(
                "_".join(one for one in words if one not in conventions.FAILED_WORDS)
            )
            # Where a store keeps no types, a counter without `_total` passes for a gauge.
            counts = metric.type == "counter" or (
                not metric.help and rank > 4 and words[-1] in ("rq", "xx", "requests", "count")
            )
            if name in named or (rank and counts and not metric.unit and ":" not in name):
                found.append(name)
    return found


def _directory(prometheus: Prometheus, at: datetime) -> Directory:
    """With hosts that have gone silent, but not the address that a host has left."""
    recent = Directory.read(prometheus, at - timedelta(hours=1), at).nodenames
    earlier = Directory.read(prometheus, at - REACH, at).nodenames
    taken = set(recent.values()) - {""}
    silent = {instance: name for instance, name in earlier.items() if name not in taken}
    return Directory(recent | silent)


def _hosts(seen: list[Labels], directory: Directory) -> dict[str, str]:
    machines = {Address.parse(instance).name: name for instance, name in directory.names.items()}
    machines |= {name.lower(): name for name in directory.names.values()}
    addresses = {Address.parse(one["instance"]) for one in seen if "instance" in one}
    domains: dict[str, set[str]] = {}
    for address in addresses:
        domains.setdefault(address.short, set()).update({address.name} - {address.short})
    hosts = {}
    for labels in seen:
        instance = labels.get("instance", "")
        address = Address.parse(instance)
        # web-1.eu and web-1.us are two hosts.
        short = address.short if len(domains.get(address.short, ())) < 2 else address.name
        if named := next(filter(None, map(labels.get, conventions.HOST_LABELS)), ""):
            hosts[instance] = machines.get(named.lower(), named)
        elif instance and "://" not in instance and (address.name in machines or "pod" not in labels):
            hosts[instance] = machines.get(address.name) or machines.get(short, short)
    return {instance: host for instance, host in hosts.items() if instance} | directory.names
