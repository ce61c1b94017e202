"""Uptime, load, cores and OS from Prometheus: of one host, or of all by load per core."""

from dataclasses import dataclass

from opsagent.analysis.fleet import measures
from opsagent.analysis.fleet.view import Key, View, key_of, some
from opsagent.core.records import Result
from opsagent.core.text import one_line
from opsagent.language.amounts import number, span
from opsagent.tools.builtin.hosts.remote import Survey, among, nothing, with_readings
from opsagent.tools.builtin.hosts.sentences import cores, first_rows

_NO_PORTS = "Listening ports are not known from Prometheus."
_LABEL_CHARS = 80


@dataclass(frozen=True)
class Host:
    name: str
    instance: str
    uptime: float | None
    load1: float | None
    cores: float | None
    system: str
    kernel: str

    @property
    def load_per_core(self) -> float | None:
        return self.load1 / self.cores if self.load1 is not None and self.cores else None

    @property
    def missing(self) -> list[str]:
        figures = {"uptime": self.uptime, "load": self.load1, "core count": self.cores}
        return [name for name, value in figures.items() if value is None]

    @property
    def sentence(self) -> str:
        facts = [] if self.uptime is None else [f"has been up {span(self.uptime)}"]
        if self.load1 is not None:
            facts.append(
                f"has a load of {number(self.load1)}" + (f" on {cores(self.cores)}" if self.cores else "")
            )
        elif self.cores:
            facts.append(f"has {cores(self.cores)}")
        if self.system or self.kernel:
            facts.append(f"runs {' with kernel '.join(filter(None, [self.system, self.kernel]))}")
        return f"{self.name} {', '.join(facts[:-1])}{', and ' * (len(facts) > 1)}{facts[-1]}."


def info(survey: Survey) -> Result:
    view = survey.view
    hosts = _read(view)
    # After the reading, which would otherwise leave out a host that sends no load.
    survey.check_freshness(measures.LOAD_METRIC)
    if not hosts:
        return nothing(view, "uptime, load or OS")
    return _ranking(survey, hosts) if view.is_fleet else _one(survey, hosts[0])


def _read(view: View) -> list[Host]:
    def labels(metric: str, *names: str) -> dict[Key, str]:
        return {
            key_of(series): text
            for series in view.prometheus.query(measures.newest(metric, view.where))
            if (text := one_line(" ".join(series.labels.get(name, "") for name in names), _LABEL_CHARS))
        }

    uptimes, loads, counts = (
        view.read(measure(view.where)) for measure in (measures.uptime, measures.load, measures.cores)
    )
    systems, kernels = labels("node_os_info", "pretty_name"), labels("node_uname_info", "sysname", "release")
    return [
        Host(
            view.name(key[0]),
            key[0],
            round(uptimes[key]) if key in uptimes else None,
            loads.get(key),
            counts.get(key),
            systems.get(key, ""),
            kernels.get(key, ""),
        )
        for key in sorted({*uptimes, *loads, *counts, *systems, *kernels})
    ]


def _one(survey: Survey, host: Host) -> Result:
    view = survey.view
    load5, load15 = (view.read_one(measures.load(view.where, minutes)) for minutes in (5, 15))
    details = [
        f"Load average over {n} minutes: {number(one)}."
        for n, one in ((5, load5), (15, load15))
        if one is not None
    ]
    # No threshold reads these two, so lacking them does not make the figures partial.
    unnamed = [name for name, text in (("OS", host.system), ("kernel", host.kernel)) if not text]
    lead = host.sentence + (f" Prometheus does not have its {' or '.join(unnamed)}." if unnamed else "")
    gaps = [f"Prometheus has no {' or '.join(host.missing)} for {host.name}."] if host.missing else []
    values = _values(host) | {"load5": load5, "load15": load15}
    _add(survey, host)
    survey.facts.add(survey.host(host.instance), None, load_5m=load5, load_15m=load15)
    return survey.facts.result(f"{lead} {_NO_PORTS}", details, values, view.subject, [*gaps, *view.missing])


def _ranking(survey: Survey, hosts: list[Host]) -> Result:
    view = survey.view
    hosts.sort(key=lambda host: (host.load_per_core is None, -(host.load_per_core or 0)))
    lead, values = [], {}
    if loads := [
        f"{one.name} ({number(round(load, 2))})" for one in hosts if (load := one.load_per_core) is not None
    ]:
        lowest = f" The lowest load per core is on {loads[-1]}." if loads[1:] else ""
        lead.append(f"{among(survey, len(loads))}, load per core is highest on {loads[0]}.{lowest}")
        values = _values(hosts[0])
    if uptimes := sorted((host.uptime, host.name) for host in hosts if host.uptime is not None):
        least, most = (f"{name} ({span(seconds)})" for seconds, name in (uptimes[0], uptimes[-1]))
        lead.append(f"Uptime is shortest on {least}" + (f" and longest on {most}." if uptimes[1:] else "."))
    lacking = [f"{host.name} ({', '.join(host.missing)})" for host in hosts if host.missing]
    gaps = [f"Figures are missing for {some(lacking)}."] if lacking else []
    rows = [*first_rows([host.sentence for host in hosts]), _NO_PORTS]
    opening = " ".join(lead) or "The hosts cannot be ranked."
    by_key = {(host.instance, ""): host for host in hosts}
    extremes = [name for _, name in uptimes[:1] + uptimes[-1:]] + [
        one.name for one in hosts[: len(loads)][-1:]
    ]
    for key in with_readings(survey, list(by_key), [key for key in by_key if by_key[key].name in extremes]):
        _add(survey, by_key[key])
    survey.facts.add(None, None, "count", hosts=len(hosts))
    survey.suggest_next("", survey.host(hosts[0].instance))
    return survey.facts.result(
        opening, rows, values | {"hosts": len(hosts)}, view.subject, [*gaps, *view.missing]
    )


def _add(survey: Survey, host: Host) -> None:
    facts, entity = survey.facts, survey.host(host.instance)
    # The figure that the lead is about comes first.
    if survey.view.is_fleet:
        facts.add(entity, None, load_per_core=host.load_per_core)
    facts.add(entity, "seconds", uptime=host.uptime)
    facts.add(
        entity, None, load=host.load1, cores=host.cores, os=host.system or None, kernel=host.kernel or None
    )
    if not survey.view.is_fleet:
        facts.add(entity, None, load_per_core=host.load_per_core)


def _values(host: Host) -> dict[str, float | None]:
    return {
        "uptime_seconds": host.uptime,
        "load1": host.load1,
        "cores": host.cores,
        "load_per_core": host.load_per_core,
    }
