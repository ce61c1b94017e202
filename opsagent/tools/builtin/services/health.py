"""The service_health tool."""

from dataclasses import replace
from datetime import datetime

from opsagent.analysis.fleet.view import means_all
from opsagent.analysis.health.checkup import date_symptoms, examine
from opsagent.analysis.health.report import Report
from opsagent.analysis.health.signals import Signals
from opsagent.analysis.health.wording import clock, counted, moment, parse_moment
from opsagent.clients.prometheus.client import Prometheus
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import first_few
from opsagent.language.amounts import span
from opsagent.language.times import parse_duration
from opsagent.map.cache import load_catalog
from opsagent.map.records import Catalog, Service
from opsagent.map.service_map import ServiceMap
from opsagent.tools.context import Context
from opsagent.tools.series_report import with_warnings

_LEAD_FINDINGS, _ROWS, _SUGGESTED = 3, 15, 6


def service_health(context: Context, service: str = "", window: str = "5m", at: str = "") -> Result:
    now = context.config.now()
    when, name = parse_moment(at, now), "" if means_all(service) else service.strip()
    with Prometheus(context.config.settings.prometheus, context.deadline) as prometheus:
        catalog = load_catalog(context.config, prometheus, when, name)
        visit = _Visit(
            prometheus, catalog, ServiceMap(context.config, context.deadline, catalog), window, when, now
        )
        result = visit.one(name) if name else visit.every()
    return with_warnings(result, prometheus)


class _Visit:
    def __init__(
        self,
        prometheus: Prometheus,
        catalog: Catalog,
        services: ServiceMap,
        window: str,
        at: datetime,
        now: datetime,
    ) -> None:
        self._prometheus, self._catalog, self._map, self._window = prometheus, catalog, services, window
        self._at, self._now = at.timestamp(), now
        self._past = {} if at == now else {"at": at.isoformat(timespec="seconds")}
        length = span(parse_duration(window)).removeprefix("1 ")
        self._when = f"in the {length} to {clock(self._at, now)}" if self._past else f"over the last {length}"

    def _reports(self, services: list[Service]) -> list[Report]:
        found = examine(self._prometheus, self._catalog, services, self._window, self._at) if services else []
        return [Report(self._catalog, checkup, self._window, self._at, self._now) for checkup in found]

    def one(self, name: str) -> Result:
        service = self._catalog.service(name)
        if not service and name not in self._map.names:
            if host := self._catalog.host(name):
                there = [
                    one.name for one in self._catalog.services.values() if host in self._catalog.hosts_of(one)
                ]
                text = f"{host.name} is a host, not a service. It runs {first_few(there, 8) or 'no known service'}."
                calls = [self._health(one, f"It runs on {host.name}") for one in there[:_SUGGESTED]]
                return Result(text, status="empty", entities=[host], next_calls=calls)
            raise self._catalog.unknown(name)
        service = service or Service(name)
        [report] = self._reports([service])
        checkup = report.checkup
        date_symptoms(self._prometheus, self._catalog, checkup, self._at)
        findings, gaps = report.findings(), report.gaps()
        failing = self._failing_dependencies(report)
        lead = [f"{service.name} has {report.figures()} {self._when}."] * bool(report.figures())
        lead += [finding.summary for finding in [*findings, *failing[:1]]]
        if not findings:
            lead.append(self._all_clear(report))
        readings = report.readings(in_detail=True)
        values = {
            one.quantity + f"_{one.statistic}" * (one.quantity == "latency"): one.value
            for one in readings
            if one.subject == service.entity and one.statistic != "before" and not isinstance(one.value, str)
        }
        signals = Signals(self._catalog, service, self._window)
        queries = [
            signals.requests(),
            signals.error_percent(),
            signals.latency(checkup.now.statistic or "mean"),
        ]
        details = [*report.against_before(), *(f"PromQL: {query}" for query in queries if query)]
        unseen = checkup.outage == "no_data"
        return Result(
            "\n".join([" ".join(filter(None, [*lead, report.versions(), *gaps])), "", *details]).strip(),
            {} if unseen else values | {"problems": len(findings)},
            "empty" if unseen else "ok",
            service.name,
            warnings=gaps,
            partial=bool(gaps) or unseen,
            readings=readings,
            entities=[service.entity, *report.parts(), *self._catalog.hosts_of(service)],
            findings=[*failing, *findings],
            next_calls=self._next_calls(report, findings, failing)[:_SUGGESTED],
        )

    def _all_clear(self, report: Report) -> str:
        checkup = report.checkup
        if not checkup.service.requests:
            return f"{report.name} is up on {counted(len(checkup.answering), 'instance')}."
        if not checkup.baselines:
            return "There are no earlier figures to compare with."
        return f"That is no worse than at {clock(checkup.baselines[0].at, self._now)}."

    def _failing_dependencies(self, report: Report) -> list[Finding]:
        """They would explain trouble that every instance has."""
        symptoms = report.checkup.symptoms
        widespread = {one.quantity for one in symptoms if one.label != "instance"} - {"request_rate"}
        needed = map(self._catalog.service, self._map.depends_on(report.name)) if widespread else ()
        found = []
        for other in self._reports([one for one in needed if one]):
            is_down = other.checkup.outage == "service_down"
            if is_down or widespread & {one.quantity for one in other.checkup.symptoms}:
                first = other.findings()[0]
                summary = f"{report.name} depends on {other.name}, and {first.summary}"
                cause = "dependency_down" if is_down else "dependency_failing"
                found.append(
                    replace(
                        first,
                        subject=other.checkup.service.entity,
                        cause=cause,
                        summary=summary,
                        role="cause",
                    )
                )
        return found

    def _health(self, name: str, reason: str) -> Call:
        return Call("service_health", {"service": name, **self._past}, reason)

    def _next_calls(self, report: Report, findings: list[Finding], failing: list[Finding]) -> list[Call]:
        name, checkup = report.name, report.checkup
        if not findings:
            return []
        began = min((one.at.timestamp() for one in findings if one.at), default=self._at)
        # An hour on either side of a recent onset is what what_changed looks at by default.
        around = moment(began, self._now).isoformat(timespec="seconds")
        is_recent = self._now.timestamp() - began < 2700
        since = moment(min(began - 600, self._at - 3600 * (began == self._at)), self._now).isoformat(
            timespec="seconds"
        )
        calls = [self._health(one.subject.name, f"{name} depends on it") for one in failing[:2]]
        if checkup.down or checkup.outage == "no_data":
            calls.append(Call("targets", {"job": name}, "Since when, and with what error"))
        calls += [
            Call(
                "what_changed",
                {"subject": name} | ({} if is_recent else {"around": around}),
                "What changed when it began",
            ),
            Call("search_logs", {"service": name, "since": since}, "What its logs say"),
        ]
        if checkup.outage == "no_data" and checkup.now.sampled > 0:
            calls.append(
                Call(
                    "service_health",
                    {"service": name, "window": "30m", **self._past},
                    "Its samples are sparse",
                )
            )
        hosts = [one for one in report.parts() if one.kind == "host"] or self._catalog.hosts_of(
            checkup.service
        )
        for host in [one.name for one in hosts if self._catalog.has_vital_signs(one.name) and not self._past][
            :1
        ]:
            calls.append(Call("query_cpu_usage", {"host": host}, f"{name} runs there"))
            calls.append(Call("query_mem_usage", {"host": host}, f"{name} runs there"))
        return [*calls, Call("runbook", {"query": name}, "What to do about it")]

    def every(self) -> Result:
        reports = self._reports(list(self._catalog.services.values()))
        # One with neither requests nor a target is only a name, such as that of a database somewhere else.
        reports = [one for one in reports if one.checkup.service.requests or one.checkup.answering]
        if not reports:
            text = "Prometheus has no series that name a service. Set prometheus.catalog.service_label if it should."
            return Result(text, status="empty", next_calls=[Call("targets", {}, "What is scraped")])
        troubled = [one for one in reports if one.checkup.is_troubled]
        findings = [finding for one in troubled for finding in one.findings()]
        if troubled:
            names = first_few([one.name for one in troubled], 6)
            verb = "has" if len(troubled) == 1 else "have"
            lead = [
                f"{len(troubled):,} of {counted(len(reports), 'service')} {verb} a problem {self._when}: {names}."
            ]
            lead += [one.findings()[0].summary for one in troubled[:_LEAD_FINDINGS]]
        else:
            lead = [f"None of {counted(len(reports), 'service')} shows a problem {self._when}."]
            lead += [f"{one.name} has {one.figures()}." for one in reports[:1] if one.figures()]
        # Of the rest, only that they are up is known, which the rows say.
        gaps = [gap for one in reports if one.checkup.service.requests for gap in one.gaps()][:3]
        rows = [
            f"{one.name}: {one.figures() or self._standing(one)}. {one.versions()}".strip()
            for one in reports[:_ROWS]
        ]
        rows += [f"... and {len(reports) - _ROWS:,} more, worst first."] * (len(reports) > _ROWS)
        entities: list[Entity] = [one.checkup.service.entity for one in reports]
        readings = [reading for one in reports for reading in one.readings(in_detail=False)]
        counts = {"services": len(reports), "problems": len(troubled)}
        return Result(
            "\n".join([" ".join([*lead, *gaps]), "", *rows]),
            dict(counts),
            subject="all services",
            warnings=gaps,
            partial=bool(gaps),
            readings=[
                *readings,
                *(Reading(None, name, count, statistic="count") for name, count in counts.items()),
            ],
            entities=entities,
            findings=findings[:50],
            next_calls=[
                self._health(one.name, "Where its trouble is, and since when") for one in troubled[:4]
            ]
            + [Call("what_changed", {"around": self._past["at"]} if self._past else {}, "What changed")]
            * bool(troubled),
        )

    def _standing(self, report: Report) -> str:
        return report.checkup.outage.replace("_", " ") or "up, with no request metrics"
