"""Uptime, load, cores and OS from Prometheus: of one host, or of all by load per core."""

from opsagent.analysis.fleet.survey import Row, Survey
from opsagent.core.readings import Gap
from opsagent.core.records import Result
from opsagent.core.text import one_line
from opsagent.language.amounts import number, span
from opsagent.tools.builtin.hosts.facts import HOST_VALUES, Facts
from opsagent.tools.builtin.hosts.remote import among, nothing, report, with_readings
from opsagent.tools.builtin.hosts.sentences import cores, first_rows

_NO_PORTS = "Listening ports are not known from Prometheus."
_LABEL_CHARS = 80


def info(survey: Survey, facts: Facts) -> Result:
    quantities = [
        "cores",
        "uptime",
        "load",
        "os",
        "kernel",
        *(["load 5m", "load 15m"] if survey.only else []),
    ]
    if not (rows := survey.read({quantity: ["now"] for quantity in quantities}, "CPU")):
        return nothing(survey, "uptime, load or OS")
    for row in rows:
        # Windows keeps no load average.
        is_windows = (host := survey.hosts.get(row.labels.get("instance", ""))) and host.type == "windows"
        if missing := [
            name for name in ("uptime", "load")[: 1 if is_windows else 2] if row.get(name) is None
        ]:
            survey.gaps.append(Gap(row.subject, f"Prometheus has no {' or '.join(missing)}"))
    return _one(survey, facts, rows[0]) if survey.only else _ranking(survey, facts, rows)


def _one(survey: Survey, facts: Facts, row: Row) -> Result:
    loads = {minutes: row.get(f"load {minutes}m") for minutes in (5, 15)}
    details = [
        f"Load average over {n} minutes: {number(load)}." for n, load in loads.items() if load is not None
    ]
    # No threshold reads these two, so lacking them does not make the figures partial.
    unnamed = [name for name in ("OS", "kernel") if not _text(row, name.lower())]
    lead = _sentence(row) + (f" Prometheus does not have its {' or '.join(unnamed)}." if unnamed else "")
    _add(facts, row)
    facts.add(row.subject, None, load_per_core=_per_core(row), load_5m=loads[5], load_15m=loads[15])
    facts.show(row.subject, **HOST_VALUES)
    return facts.result(f"{lead} {_NO_PORTS}", details, survey.name)


def _ranking(survey: Survey, facts: Facts, rows: list[Row]) -> Result:
    rows.sort(key=lambda row: (_per_core(row) is None, -(_per_core(row) or 0), row.subject.name))
    loaded = [row for row in rows if _per_core(row) is not None]
    booted = sorted((row for row in rows if _uptime(row) is not None), key=lambda row: _uptime(row) or 0)
    lead = []
    if loads := [f"{row.subject.name} ({number(round(_per_core(row) or 0, 2))})" for row in loaded]:
        lowest = f" The lowest load per core is on {loads[-1]}." if loads[1:] else ""
        lead.append(f"{among(survey, len(loads))}, load per core is highest on {loads[0]}.{lowest}")
    if booted:
        least, most = (f"{row.subject.name} ({span(_uptime(row) or 0)})" for row in (booted[0], booted[-1]))
        lead.append(f"Uptime is shortest on {least}" + (f" and longest on {most}." if booted[1:] else "."))
    for row in with_readings(facts, rows, [*booted[:1], *booted[-1:], *loaded[-1:]]):
        facts.add(row.subject, None, load_per_core=_per_core(row))
        _add(facts, row)
    facts.add(None, None, "count", hosts=len(rows))
    facts.show(None, hosts="hosts")
    if loaded:
        facts.show(loaded[0].subject, **HOST_VALUES)
    details = [*first_rows(list(map(_sentence, rows))), _NO_PORTS]
    return report(
        survey, facts, "", rows[0].subject, " ".join(lead) or "The hosts cannot be ranked.", details
    )


def _per_core(row: Row) -> float | None:
    load, count = row.get("load"), row.get("cores")
    return load / count if load is not None and count else None


def _uptime(row: Row) -> int | None:
    return None if (seconds := row.get("uptime")) is None else max(0, round(seconds))


def _text(row: Row, quantity: str) -> str:
    return one_line(row.labels.get(quantity, ""), _LABEL_CHARS)


def _sentence(row: Row) -> str:
    uptime, load, count = _uptime(row), row.get("load"), row.get("cores")
    parts = [] if uptime is None else [f"has been up {span(uptime)}"]
    if load is not None:
        parts.append(f"has a load of {number(load)}" + (f" on {cores(count)}" if count else ""))
    elif count:
        parts.append(f"has {cores(count)}")
    if system := " with kernel ".join(filter(None, [_text(row, "os"), _text(row, "kernel")])):
        parts.append(f"runs {system}")
    *first, last = parts or ["has no figures"]
    return f"{row.subject.name} {', '.join([*first, f'and {last}']) if first else last}."


def _add(facts: Facts, row: Row) -> None:
    facts.add(row.subject, "seconds", uptime=_uptime(row))
    facts.add(row.subject, None, load=row.get("load"), cores=row.get("cores"))
    facts.add(row.subject, None, os=_text(row, "os") or None, kernel=_text(row, "kernel") or None)
