"""Certificates that are about to expire."""

import math
from datetime import timedelta

from opsagent.analysis.risks.records import Looked, Risk, Search, named
from opsagent.analysis.series.forecast import Forecast
from opsagent.analysis.series.points import DAY
from opsagent.clients.prometheus.addresses import Address
from opsagent.clients.prometheus.client import Series
from opsagent.clients.prometheus.promql import select
from opsagent.core.readings import Entity, Reading
from opsagent.core.text import one_line
from opsagent.language.amounts import span

_NAME_LABELS = (
    "domain",
    "cn",
    "subject_CN",
    "common_name",
    "dnsnames",
    "host",
    "name",
    "secret_name",
    "target",
)
_A_UNIX_TIME = 1e9
"""A smaller value is the time that is left."""


def look(metric: str, search: Search) -> Looked:
    # A probe that fails leaves a gap, and the expiry stays what it was.
    found = search.prometheus.query(f"last_over_time({select(metric)}[15m])", search.now)
    # An exporter writes 0 for a certificate that has not been issued.
    found = [
        one
        for one in found
        if search.wants(one.labels) and math.isfinite(one.value) and (one.value or "days" in metric)
    ]
    left = [(one, _seconds_left(metric, one.value, search)) for one in found]
    soonest = sorted((pair for pair in left if pair[1] <= search.within), key=lambda pair: -pair[1])
    # Several probes, or a chain's several certificates, may have one name.
    risks = {risk.subject: risk for risk in (_risk(metric, *pair, search) for pair in soonest)}
    return Looked(list(risks.values()), len(found))


def _seconds_left(metric: str, value: float, search: Search) -> float:
    if value > _A_UNIX_TIME:
        return value - search.now.timestamp()
    return value * DAY if "days" in metric else value


def _risk(metric: str, series: Series, seconds: float, search: Search) -> Risk:
    name = next(filter(None, map(series.labels.get, _NAME_LABELS)), "")
    if not name:
        subject = search.subject_of(series.labels, metric)
        name = Address.parse(subject.name).name if subject.kind == "endpoint" else named(subject)
    subject, expiry = Entity("certificate", one_line(name, 253)), search.now + timedelta(seconds=seconds)
    when = f"expires in {span(seconds)}" if seconds > 0 else "has expired"
    left = max(0.0, seconds)
    return Risk(
        subject,
        "certificate_expiring" if seconds > 0 else "certificate_expired",
        f"The certificate of {subject.name} {when}, on {expiry:%Y-%m-%d %H:%M}",
        metric,
        series.labels,
        series.name,
        [Reading(subject, "time_left", left, "seconds", "forecast", expiry)],
        Forecast("runs_out" if left else "reached", left, left, left),
    )
