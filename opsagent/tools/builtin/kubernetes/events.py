"""The k8s_events tool."""

import re
from datetime import datetime

from opsagent.clients.kubernetes import lookup
from opsagent.clients.kubernetes.events import ClusterEvent
from opsagent.clients.kubernetes.resources import counted
from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import one_line
from opsagent.tools.builtin.kubernetes import call_on, cluster
from opsagent.tools.context import Context

_ROWS = 14
# What Kubernetes adds to a workload's name for its replica sets, jobs and pods: no vowels, so no word.
_GENERATED = r"(-[0-9bcdfghj-np-tv-xz]+){1,2}"
_CHANGES = {"ScalingReplicaSet": "replicas_changed", "SuccessfulRescale": "replicas_changed"}
_CHANGES |= {"NodeNotSchedulable": "node_cordoned", "Rebooted": "node_rebooted"}


def k8s_events(context: Context, namespace: str = "", name: str = "", since: str = "") -> Result:
    name = lookup.split_name(name)[1] if name else ""
    with cluster(context) as kubectl:
        events, warnings = lookup.in_scopes(
            kubectl, namespace, lambda scope: list(map(ClusterEvent.from_api, kubectl.each("Event", scope)))
        )
        if not events:
            lookup.check_namespace(kubectl, namespace)
    start, zone = datetime.fromisoformat(since) if since else None, context.config.zone
    events = [
        one for one in events if (not name or _is_about(one, name)) and (not start or one.last >= start)
    ]
    events.sort(key=lambda one: (one.is_warning, one.last), reverse=True)
    where = f"for {name} " * bool(name) + (f"in namespace {namespace}" if namespace else "in the cluster")
    where += f" since {start:%Y-%m-%d %H:%M}" if start else ""
    if not events:
        return Result(
            f"Found no events {where}. Events expire, usually after an hour, so this does not show that all is well.",
            status="empty",
            warnings=warnings,
            partial=bool(warnings),
            next_calls=[
                Call("k8s_problems", {"namespace": namespace} if namespace else {}, "check the state itself")
            ],
        )

    def row(event: ClusterEvent) -> str:
        times = f", {event.count:,} times" if event.count > 1 else ""
        when = f"{event.last.astimezone(zone):%Y-%m-%d %H:%M:%S}"
        return f"{event.reason} on {event.subject.title} at {when}{times}: {one_line(event.message, 160)}"

    warned = [one for one in events if one.is_warning]
    lead = f"Found {counted(len(events), 'event')} {where}, with {counted(len(warned), 'warning')}."
    lead += f" The newest{' warning' * bool(warned)} is {row(events[0])}"
    # Replicas report the same thing, so one row stands for each reason on each workload.
    groups: dict[tuple[str, ...], ClusterEvent] = {}
    for one in events:
        groups.setdefault((one.namespace, re.sub(f"{_GENERATED}$", "", one.name), one.reason), one)
    shown = list(groups.values())[:_ROWS]
    rows = [f"{'Warning' if one.is_warning else 'Normal'} {row(one)}" for one in shown]
    rows += [f"Not shown: {counted(len(events) - len(shown), 'older or like event')}."] * (
        len(events) > len(shown)
    )
    scope = Entity("namespace", namespace) if namespace else None
    totals = {
        "events": Reading(scope, "events", len(events), statistic="count"),
        "warnings": Reading(scope, "warnings", len(warned), statistic="count"),
    }
    each = [Reading(one.subject.entity, one.reason, one.count, None, "count", one.last) for one in shown]
    return Result(
        "\n".join([lead, "", *warnings, *rows]),
        subject=f"events {where}",
        warnings=warnings,
        partial=bool(warnings),
        readings=[*totals.values(), *each],
        named=totals,
        entities=[one.subject.entity for one in shown],
        findings=[_change(one) for one in groups.values() if one.reason in _CHANGES][:_ROWS],
        next_calls=[call_on("k8s_problems", one.subject, "find the cause") for one in warned[:1]],
    )


def _is_about(event: ClusterEvent, name: str) -> bool:
    suffix = f"({_GENERATED})?" if event.kind in ("Pod", "ReplicaSet", "Job") else ""
    return bool(re.fullmatch(re.escape(name) + suffix, event.name))


def _change(event: ClusterEvent) -> Finding:
    about = event.subject
    subject = Entity(about.kind, about.name, about.entity.within)
    summary = f"{about.title}: {one_line(event.message, 200)}."
    return Finding(
        subject,
        _CHANGES[event.reason],
        summary,
        "change",
        event.last,
        (event.evidence,),
        (),
        about.describe_command,
    )
