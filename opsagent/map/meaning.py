"""What a series is about, from its labels, and what it measures, from its name."""

import re
from dataclasses import dataclass

from opsagent.clients.prometheus.addresses import Address
from opsagent.clients.prometheus.promql import Outline
from opsagent.core.readings import Entity

# Outermost first. Any other label is a kind of its own, inside these.
_KINDS = {
    "cluster": "cluster", "namespace": "namespace", "job": "job", "service": "service",
    "service_name": "service", "service.name": "service", "app": "service", "application": "service",
    "instance": "host", "host": "host", "hostname": "host", "nodename": "host", "node": "node", "pod": "pod",
    "container": "container", "mountpoint": "mount", "alertname": "alert",
}  # fmt: skip
_ORDER = {label: place for place, label in enumerate(_KINDS)}
_SAID_BY_THE_MOUNT = ("device", "fstype", "device_error")
_UNITS = (
    "seconds milliseconds microseconds nanoseconds minutes hours days bytes percent ratio celsius".split()
)
_ABBREVIATED = {"ms": "milliseconds", "us": "microseconds", "sec": "seconds", "percentage": "percent"}
_RATES = {"rate", "irate", "deriv"}
_KEEP_THE_UNIT = _RATES | set(
    "sum min max avg topk bottomk quantile abs ceil floor round sort sort_desc clamp clamp_min clamp_max "
    "label_replace label_join increase delta idelta histogram_quantile avg_over_time min_over_time "
    "max_over_time last_over_time quantile_over_time".split()
)


@dataclass(frozen=True)
class Measure:
    quantity: str
    unit: str | None


def measure_of_name(metric: str) -> Measure:
    """`pg_replication_lag_seconds` measures pg_replication_lag in seconds."""
    words = re.split(r"[_.:]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", metric).lower())
    if len(words) > 1 and words[-1] in ("total", "sum", "bucket"):
        words.pop()
    unit = _ABBREVIATED.get(words[-1], words[-1])
    if unit in _UNITS and len(words) > 1:
        return Measure("_".join(words[:-1]), unit)
    return Measure("_".join(words), None)


def measure_of_query(outline: Outline, labels: dict[str, str]) -> Measure:
    """The unit is the metric's own, as the text gives the figure. After arithmetic, none can be told."""
    metrics = [labels["__name__"]] if "__name__" in labels else outline.metrics
    functions = set(outline.functions)
    if len(metrics) != 1 or functions - _KEEP_THE_UNIT or set(outline.operators) - {"offset", "@"}:
        return Measure("value", None)
    named = measure_of_name(metrics[0])
    if part := labels.get("histogram"):
        return Measure(f"{named.quantity}_{part}", named.unit if part == "sum" else None)
    if "histogram_quantile" in functions:
        return named
    unit = None if metrics[0].endswith("_bucket") else named.unit
    if functions & _RATES:
        return Measure(f"{named.quantity}_rate", f"{unit}_per_second" if unit else "per_second")
    return Measure(named.quantity, unit)


def subjects_of(all_labels: list[dict[str, str]]) -> list[Entity | None]:
    """One for each series. An instance is called by its host, unless two of them would then be confused."""
    by_host = [_subject(labels, whole_instance=False) for labels in all_labels]
    names = {subject.label if subject else "" for subject in by_host}
    if len(names) == len(all_labels):
        return by_host
    whole = [_subject(labels, whole_instance=True) for labels in all_labels]
    return whole if len({subject.label if subject else "" for subject in whole}) > len(names) else by_host


def _subject(labels: dict[str, str], whole_instance: bool) -> Entity | None:
    left_out = ("__name__", "histogram", *(_SAID_BY_THE_MOUNT if "mountpoint" in labels else ()))
    subject = None
    for label in sorted(labels.keys() - left_out, key=lambda key: (_ORDER.get(key, len(_ORDER)), key)):
        value = labels[label]
        if label == "instance":
            host = Address.parse(value)
            kind, name = ("instance", value) if whole_instance else ("host", host.short)
            if "://" in value and not whole_instance:
                kind, name = "endpoint", host.name
            aliases = tuple(one for one in dict.fromkeys([host.short, host.name, value]) if one != name)
            subject = Entity(kind, name, subject, aliases)
        elif not (subject and subject.name == value and label in _KINDS):
            subject = Entity(_KINDS.get(label, label), value, subject)
    return subject
