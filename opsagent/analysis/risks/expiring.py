"""Certificates that are about to expire."""

import math
from datetime import timedelta

from opsagent.analysis.levels import named
from opsagent.analysis.risks.gauges import Gauge
from opsagent.analysis.risks.records import Looked, Risk, Search
from opsagent.analysis.series.forecast import Forecast
from opsagent.clients.prometheus.addresses import Address
from opsagent.clients.prometheus.client import Series
from opsagent.core.readings import Entity, Reading
from opsagent.core.text import one_line
from opsagent.language.amounts import span

_NAME_LABELS = "domain cn subject_CN common_name dnsnames host name secret_name target".split()
_NEAR_SECONDS = 900


def look(gauge: Gauge, search: Search) -> Looked:
    query = left = search.promql(gauge.signal)
    if "last_over_time" not in left:
        # A probe that fails no longer gives the date. Where it stopped as the certificate ran out, that is why.
        def last(what: str, window: str) -> str:
            return f"last_over_time(({what})[{window}])"

        dated = f"({left}) + time()"
        expired = f"{last(dated, '1d:5m')} - time() and abs({last(left, '1d:5m')}) < {_NEAR_SECONDS}"
        query = f"({left}) or ({last(dated, '15m:1m')} - time()) or ({expired})"
    found = [one for one in search.ask(query) if math.isfinite(one.value) and search.wants(one.labels, gauge)]
    soonest = sorted((one for one in found if one.value <= search.within), key=lambda one: -one.value)
    # Several probes, or a chain's several certificates, may have one name.
    risks = {risk.subject: risk for risk in (_risk(gauge, series, search) for series in soonest)}
    return Looked(list(risks.values()), len(found))


def _risk(gauge: Gauge, series: Series, search: Search) -> Risk:
    seconds, name = series.value, next(filter(None, map(series.labels.get, _NAME_LABELS)), "")
    if not name:
        subject = search.subject_of(gauge, series.labels)
        name = subject.name if subject.kind == "endpoint" else named(subject)
    name = Address.parse(name).name if " " not in name else name
    subject, expiry = Entity("certificate", one_line(name, 253)), search.now + timedelta(seconds=seconds)
    when = f"expires in {span(seconds)}" if seconds > 0 else "has expired"
    left = max(0.0, seconds)
    return Risk(
        subject,
        "certificate_expiring" if seconds > 0 else "certificate_expired",
        f"The certificate of {subject.name} {when}, on {expiry:%Y-%m-%d %H:%M}",
        gauge.used_metrics,
        series.labels,
        search.promql(gauge.signal, series.labels),
        [Reading(subject, "time_left", left, "seconds", "forecast", expiry)],
        Forecast("runs_out" if left else "reached", left, left, left),
    )
