"""The k8s_get and k8s_describe tools."""

import re

import yaml

from opsagent.clients.kubernetes import lookup
from opsagent.clients.kubernetes.events import ClusterEvent
from opsagent.clients.kubernetes.kubectl import Kubectl, KubectlError, plural
from opsagent.clients.kubernetes.outline import outline
from opsagent.clients.kubernetes.resources import WORKLOADS, Resource, counted
from opsagent.clients.kubernetes.states import state
from opsagent.core.errors import InvalidCallError
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import first_few
from opsagent.tools.builtin.kubernetes import call_on, cluster
from opsagent.tools.context import Context

_ROWS = 30
_MAX_READ = 600
"""Objects whose readings are kept, the unwell first."""
_EVENTS = 5


def k8s_get(context: Context, kind: str, name: str = "", namespace: str = "", selector: str = "") -> Result:
    with cluster(context) as kubectl:
        if name and selector:
            raise InvalidCallError("Give either name or selector, not both.")
        if name:
            found, warnings = _named(kubectl, kind, name, namespace), list[str]()
        else:
            found, warnings = lookup.fetch(kubectl, _kind(kind), namespace, f"--selector={selector}")
        if not found:
            lookup.check_namespace(kubectl, namespace)
    is_spaced = not found or any(one.namespace for one in found)
    scope = Entity("namespace", namespace) if namespace and is_spaced else None
    where = (f"in namespace {namespace}" if scope else "in the cluster") + f" matching {selector}" * bool(
        selector
    )
    if not found:
        wider = [Call("k8s_get", {"kind": kind}, "look everywhere")] if namespace or selector else []
        text = f"Found no {kind} {where}."
        return Result(text, status="empty", warnings=warnings, partial=bool(warnings), next_calls=wider)
    states = {one: state(one) for one in found}
    found.sort(key=lambda one: (states[one].is_well, -one.restarts))
    unwell = [one for one in found if not states[one].is_well]
    noun = plural(found[0].kind) if len({one.kind for one in found}) == 1 else "objects"
    totals = {
        "count": Reading(scope, noun, len(found), statistic="count"),
        "not_ready": Reading(scope, "not_ready", len(unwell)),
    }
    each = [reading for one in found[:_MAX_READ] for reading in states[one].readings(one).values()]
    rows = [f"{one.title}: {states[one].words}." for one in found[:_ROWS]]
    if len(found) == 1:
        text, readings = rows[0], each
    else:
        names = first_few([one.name for one in unwell or found], 5)
        lead = f"There are {len(found):,} {noun} {where}{f', {len(unwell):,} not ready' if unwell else ''}: {names}."
        more = [f"Not shown: {counted(len(found) - _ROWS, 'other')}."] * (len(found) > _ROWS)
        text, readings = "\n".join([lead, "", *rows, *more]), [*totals.values(), *each]
    return Result(
        text,
        subject=f"{noun} {where}",
        warnings=warnings,
        partial=bool(warnings),
        readings=readings,
        named=totals,
        entities=[one.entity for one in found[:_MAX_READ]],
        next_calls=[call for one in unwell[:2] for call in _why(one)],
    )


def k8s_describe(context: Context, kind: str, name: str, namespace: str = "") -> Result:
    with cluster(context) as kubectl:
        one = lookup.only(_named(kubectl, kind, name, namespace))
        events, warnings = _events(kubectl, one)
    now = state(one)
    shown = context.config.redactor.data(outline(one))
    body = yaml.safe_dump(shown, default_flow_style=None, sort_keys=False, allow_unicode=True, width=4000)
    detail = [*warnings, *(event.evidence for event in events[:_EVENTS]), body.rstrip()]
    node = [Entity("node", one.spec["nodeName"])] if one.kind == "Pod" and one.spec.get("nodeName") else []
    return Result(
        f"{one.title}: {now.words}.\n\n" + "\n".join(detail),
        subject=one.title,
        warnings=warnings,
        named=now.readings(one),
        entities=[one.entity, *node],
        next_calls=[] if now.is_well else _why(one),
    )


def _kind(text: str) -> str:
    kind = "".join(text.lower().split())
    if not re.fullmatch(r"[a-z][a-z0-9.-]*", kind):
        raise InvalidCallError(f"{text[:80]!r} is no kind. Give one, such as pods, deployments or nodes.")
    return kind


def _named(kubectl: Kubectl, kind: str, name: str, namespace: str) -> list[Resource]:
    return lookup.named(kubectl, [_kind(kind)], lookup.split_name(name)[1], namespace)


def _events(kubectl: Kubectl, about: Resource) -> tuple[list[ClusterEvent], list[str]]:
    if not about.namespace and kubectl.settings.namespaces:
        return [], []
    fields = f"involvedObject.kind={about.kind},involvedObject.name={about.name}"
    try:
        events = list(map(ClusterEvent.from_api, kubectl.each("Event", about.namespace, fields)))
    except KubectlError as error:
        return [], [f"Could not check its events: {error}"]
    events = [one for one in events if one.is_of(about)]
    return sorted(events, key=lambda event: (event.is_warning, event.last), reverse=True), []


def _why(one: Resource) -> list[Call]:
    if one.kind not in (*WORKLOADS, "Pod", "Node", "PersistentVolumeClaim"):
        return [call_on("k8s_events", one, f"what happened to {one.name}")]
    logs = [call_on("k8s_logs", one, f"what {one.name} logged before it ended", previous=True)] * bool(
        one.restarts
    )
    return [call_on("k8s_problems", one, f"why {one.name} is not ready"), *logs]
