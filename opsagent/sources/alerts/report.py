"""Alerts in words. Whoever can send an alert chooses its text, so each piece is kept short and on one line."""

from datetime import datetime

from opsagent.core.records import Result
from opsagent.core.text import first_few, one_line
from opsagent.language.amounts import span
from opsagent.sources.alerts.firing import Alert, Alerts, grouped

LEAD_GROUPS = 3
DETAIL_GROUPS = 30
DETAIL_ALERTS = 5
"""Of each name."""
NAME_CHARS = 100


def observe(alerts: Alerts, now: datetime, name: str = "", host: str = "") -> Result:
    """`name` and `host` say that the alerts were narrowed to them."""
    groups = grouped(alerts.firing)
    # With many names, each gets a line, so that none is lost to the labels of another.
    details = [_group(group, now, in_full=len(groups) <= LEAD_GROUPS) for group in groups[:DETAIL_GROUPS]]
    if len(groups) > DETAIL_GROUPS:
        details.append(f"... and {len(groups) - DETAIL_GROUPS} more names")
    lead = " ".join([_firing(groups, alerts.source, name, host), *_not_counted(alerts)])
    return Result(
        "\n".join([lead, "", *details]).strip(),
        values={"firing": len(alerts.firing), "critical": sum(alert.rank == 0 for alert in alerts.firing)},
        subject=alerts.source,
        warnings=alerts.warnings,
        partial=bool(alerts.warnings),
    )


def _firing(groups: list[list[Alert]], source: str, name: str, host: str) -> str:
    place = f" on {one_line(host, NAME_CHARS)}" if host else ""
    if not groups:
        subject = f"{one_line(name, NAME_CHARS)} is not" if name else "No alerts are"
        return f"{subject} firing{place} in {source}."
    count = sum(map(len, groups))
    return f"{count} {'alert is' if count == 1 else 'alerts are'} firing{place}: {headlines(groups)}."


def headlines(groups: list[list[Alert]]) -> str:
    more = f"; and {sum(map(len, groups[LEAD_GROUPS:]))} more" if groups[LEAD_GROUPS:] else ""
    return "; ".join(map(_headline, groups[:LEAD_GROUPS])) + more


def _not_counted(alerts: Alerts) -> list[str]:
    states = {"silenced or inhibited": alerts.muted, "pending, and not yet firing": alerts.pending}
    return [
        f"{len(some)} {'is' if len(some) == 1 else 'are'} {state}." for state, some in states.items() if some
    ]


def _headline(group: list[Alert]) -> str:
    """`DiskFull (critical) on db-1, db-2 and 3 more`."""
    first = group[0]
    places = list(dict.fromkeys(one_line(alert.instance, NAME_CHARS) for alert in group if alert.instance))
    text = one_line(first.name, NAME_CHARS)
    text += f" ({one_line(first.severity, 20)})" if first.severity else ""
    return f"{text} on {first_few(places, 2)}" if places else text


def _group(group: list[Alert], now: datetime, in_full: bool) -> str:
    if not in_full:
        return _line(group, now, 100)
    lines = []
    for alert in group[:DETAIL_ALERTS]:
        lines.append(_line([alert], now, 300))
        if labels := _pairs(alert.labels, "alertname", "severity"):
            lines.append(f"  labels: {one_line(labels, 300)}")
        if alert is group[0]:
            notes = ((key, text) for key, text in alert.annotations.items() if text != alert.summary)
            lines += [f"  {one_line(key, 40)}: {one_line(text, 300)}" for key, text in list(notes)[:5]]
    if rest := group[DETAIL_ALERTS:]:
        lines.append(f"- and {len(rest)} more: {_headline(rest)}")
    return "\n".join(lines)


def _line(group: list[Alert], now: datetime, summary_chars: int) -> str:
    first = group[0]
    line = f"- {_headline(group)}" + (f", {len(group)} alerts" if group[1:] else "")
    if first.started:
        seconds = max(0, round((now - first.started).total_seconds()))
        line += f", since {first.started.astimezone(now.tzinfo):%Y-%m-%d %H:%M} ({span(seconds)})"
    line += ", silenced or inhibited" if first.muted else ""
    return line + (f": {one_line(first.summary, summary_chars)}" if first.summary else "")


def _pairs(labels: dict[str, str], *shown: str) -> str:
    return ", ".join(f"{key}={text}" for key, text in sorted(labels.items()) if key not in shown)
