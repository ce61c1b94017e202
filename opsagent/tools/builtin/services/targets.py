"""The targets tool."""

from collections import Counter
from datetime import datetime

from opsagent.analysis.health.targets import LOOKED_BACK_DAYS, Target, read_targets
from opsagent.analysis.health.wording import clock, counted, moment
from opsagent.clients.prometheus.client import Prometheus
from opsagent.clients.prometheus.promql import equals, select
from opsagent.core.errors import InvalidCallError, suggest
from opsagent.core.readings import Entity, Finding, Gap, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import first_few, one_line
from opsagent.language.amounts import span
from opsagent.map.cache import load_map
from opsagent.map.names import means_all
from opsagent.map.reading import STALE_SECONDS, Reader
from opsagent.map.system import SystemMap
from opsagent.tools.context import Context
from opsagent.tools.gaps import with_gaps
from opsagent.tools.series_report import with_warnings

_LEAD_TARGETS, _ROWS, _MOST_READINGS = 3, 20, 500


def targets(context: Context, job: str = "", state: str = "down") -> Result:
    now, name = context.config.now(), "" if means_all(job) else job.strip()
    with Prometheus(context.config.settings.prometheus, context.deadline) as prometheus:
        catalog = load_map(context.config, prometheus, naming=name)
        found, gaps = read_targets(Reader(prometheus, catalog), _scope(catalog, name), now)
    told = _Told(catalog, now)
    gaps += [
        Gap(told.entity(target), f"the figures are stale, by {span(age // 60 * 60)}")
        for target in found
        if (age := now.timestamp() - target.sampled) > STALE_SECONDS
    ]
    service = catalog.service(name)
    if service and service.exported_by and "exporter" not in name:
        unproven = [target for target in found if target.is_up and not target.reports_on]
        gaps += [Gap(told.entity(target), "only the exporter is known to be up") for target in unproven]
    return with_warnings(with_gaps(_report(told, name, state, found), gaps), prometheus)


def _scope(catalog: SystemMap, name: str) -> str:
    if not name or name in catalog.jobs:
        return name and equals("job", name)
    if things := catalog.named(name):
        return things[0].selector or equals("job", name)
    known = {*catalog.jobs, *(thing.name for thing in catalog.things)}
    raise InvalidCallError(f"No job, service or host {name!r} is known. {suggest(name, known)}")


class _Told:
    def __init__(self, catalog: SystemMap, now: datetime) -> None:
        self.catalog, self.now = catalog, now

    def entity(self, target: Target) -> Entity:
        job, instance = target.key
        service, host = self.catalog.service_of(target.labels), self.catalog.host_of.get(instance)
        within = service.entity if service else Entity("job", job)
        return Entity("instance", instance, within, (host,) if host else ())

    def name(self, target: Target) -> str:
        job, instance = target.key
        host = self.catalog.host_of.get(instance, "")
        return f"{instance} (job {job}{f', on {host}' * (host not in instance)})"

    def down(self, target: Target) -> str:
        if thing := target.reports_on:
            by = "its probe" if thing.kind == "endpoint" else f"its exporter {self.name(target)}"
            return f"{thing.name} is down, as {by} reports."
        text = f"{self.name(target)} is down"
        if target.last_up:
            text += f" since {clock(target.last_up, self.now)} ({span(round(self.now.timestamp() - target.last_up))})"
        text += f", and has not been up in {LOOKED_BACK_DAYS} days" * target.never_up
        return f"{text}: {one_line(target.error, 200).rstrip('.')}." if target.error else f"{text}."

    def finding(self, target: Target) -> Finding:
        job, instance = target.key
        metric = target.reports_on.signals("up")[0].measure.metrics[0] if target.reports_on else "up"
        return Finding(
            self.entity(target),
            "service_down" if target.reports_on else "target_down",
            self.down(target),
            at=moment(target.last_up, self.now) if target.last_up else None,
            confirm=select(metric, equals("job", job), equals("instance", instance)),
        )

    def next_calls(self, down: list[Target]) -> list[Call]:
        calls = {}
        for target in down[:_LEAD_TARGETS]:
            if service := self.catalog.service_of(target.labels):
                calls[service.name] = Call(
                    "service_health", {"service": service.name}, "Whether it still serves"
                )
                calls[f"{service.name} logs"] = Call(
                    "search_logs", {"service": service.name}, "Its last words"
                )
            if host := self.catalog.host_of.get(target.key[1]):
                around = (
                    {"around": moment(target.last_up, self.now).isoformat(timespec="seconds")}
                    if target.last_up
                    else {}
                )
                calls[host] = Call(
                    "what_changed", {"subject": host, **around}, "What changed as it went down"
                )
        return list(calls.values())[:5]


def _report(told: _Told, name: str, state: str, found: list[Target]) -> Result:
    of = f" of {name}" if name else ""
    if not found:
        text = f"Prometheus has no current data on any target{of}. That does not mean that they are up."
        return Result(text, status="empty", subject=name, partial=True)
    down = sorted((one for one in found if not one.is_up), key=lambda one: (-(one.last_up or 0), one.key))
    up = sorted((one for one in found if one.is_up), key=lambda one: one.key)
    if down:
        share = f"{len(down):,} of {counted(len(found), 'target')}{of}"
        lead = [f"{share} {'is' if len(down) == 1 else 'are'} down, and {len(up):,} up."]
        lead += map(told.down, down[:_LEAD_TARGETS])
        if name and down[0].reports_on:
            lead[:2] = lead[1], lead[0]
    else:
        lead = [f"All {len(found):,} targets{of} are up." if len(found) > 1 else f"The 1 target{of} is up."]
    oldest = min(target.sampled for target in found)
    listed = {"down": down, "up": up, "all": [*down, *up]}[state]
    rows = [f"{told.name(one)} is up." if one.is_up else told.down(one) for one in listed[:_ROWS]]
    rows += [f"... and {len(listed) - _ROWS:,} more."] * (len(listed) > _ROWS)
    if state == "down" and len(down) <= _LEAD_TARGETS:
        rows = []
    rows += ["The server gives no scrape errors."] * (
        not any(one.error for one in down) and any(not one.reports_on for one in down)
    )
    every, answering = Counter(one.key[0] for one in found), Counter(one.key[0] for one in up)
    jobs = sorted(every, key=lambda job: (answering[job] - every[job], job))
    rows.append(
        f"Up by job: {first_few([f'{job} {answering[job]} of {every[job]}' for job in jobs], _ROWS)}."
    )
    service, at = told.catalog.service(name) or told.catalog.host(name), moment(oldest, told.now)
    subject = (service.entity if service else Entity("job", name)) if name else None
    counts = {"targets_down": len(down), "targets_up": len(up), "targets": len(found)}
    readings = [
        Reading(subject, quantity, count, statistic="count", at=at) for quantity, count in counts.items()
    ]
    readings += [
        Reading(told.entity(one), "time_down", round(told.now.timestamp() - one.last_up), "seconds", at=at)
        for one in down[:_MOST_READINGS]
        if one.last_up
    ]
    hosts = [told.catalog.host_of.get(one.key[1]) for one in down[:_ROWS]]
    return Result(
        "\n".join([" ".join(lead), "", *rows]),
        named=dict(zip(("down", "up", "targets"), readings, strict=False)),
        subject=name or "all targets",
        readings=readings,
        entities=[
            *map(told.entity, listed[:_ROWS]),
            *(host.entity for name in hosts if name and (host := told.catalog.host(name))),
        ],
        findings=[told.finding(one) for one in down[:_ROWS]],
        next_calls=told.next_calls(down),
    )
