"""The k8s_problems tool."""

from opsagent.analysis.kubernetes.crashes import wants_previous
from opsagent.analysis.kubernetes.problem import Problem, Rank
from opsagent.analysis.kubernetes.ranking import diagnose
from opsagent.clients.kubernetes.inquiry import Inquiry
from opsagent.clients.kubernetes.kubectl import APIS, Kubectl, plural
from opsagent.clients.kubernetes.lookup import split_name
from opsagent.clients.kubernetes.resources import WORKLOADS, Resource, counted, dig
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.clients.kubernetes.survey import CUSTOM, OF_CLUSTER, survey
from opsagent.core.errors import InvalidCallError, ToolError, suggest
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import first_few, one_line
from opsagent.tools.builtin.kubernetes import call_on, cluster
from opsagent.tools.context import Context

_NAMEABLE = (
    *WORKLOADS,
    "Service",
    "Pod",
    "Node",
    "Ingress",
    "PersistentVolumeClaim",
    "HorizontalPodAutoscaler",
)
_MAX_FINDINGS = 200


def k8s_problems(context: Context, namespace: str = "", name: str = "") -> Result:
    with cluster(context) as kubectl:
        snapshot, narrowed = survey(kubectl, namespace)
        asked = _asked(snapshot, name) if name else []
        inquiry = Inquiry(kubectl, snapshot)
        problems = diagnose(snapshot, inquiry, asked)
    subject, where = _scope(snapshot, asked)
    pods = [pod for pod in _pods(snapshot, asked) if not pod.is_finished and not pod.is_leaving]
    counts = {
        "problems": len(problems),
        "outages": sum(one.rank <= Rank.SYMPTOM for one in problems),
        "pods_ready": sum(pod.is_ready for pod in pods),
        "pods": len(pods),
    }
    unread = {plural(kind): why for kind, why in snapshot.unread.items()}
    warnings = [*narrowed, *_unchecked(unread), *_unchecked(inquiry.unanswered)]
    partial = bool(narrowed) or _is_missed(kubectl, snapshot)
    tally = f"{counts['pods_ready']:,} of {counted(len(pods), 'pod')} ready"
    if problems:
        lead = f"{_summary(problems[0])} Found {counted(len(problems), 'problem')} {where}, with {tally}."
    elif warnings:
        lead = f"Could not check everything {where}. What could be read shows nothing wrong, with {tally}."
    else:
        lead = f"Found no problems {where}, with {tally}."
    room = context.config.settings.tools.page_chars - len(lead) - len(" ".join(warnings)) - 200
    detail = [*warnings, *_details(problems, room), *_notes(snapshot)]
    is_empty = not problems and not pods and not snapshot.workloads
    return Result(
        "\n\n".join(filter(None, [lead, "\n".join(detail)])),
        status="empty" if is_empty else "ok",
        subject=subject.label if subject else "the cluster",
        warnings=warnings,
        partial=partial,
        named={quantity: Reading(subject, quantity, count) for quantity, count in counts.items()},
        entities=_entities(problems, asked),
        findings=[one.finding(_summary(one)) for one in problems[:_MAX_FINDINGS]],
        next_calls=_next_calls(problems) or _wider(namespace, asked, is_empty),
        verbatim=[one.finding("").confirm for one in problems[:1]],
    )


def _asked(snapshot: Snapshot, text: str) -> list[Resource]:
    """By its name; else by its application's label, as the start of a name, or as the owner of a pod now gone."""
    kind, name = split_name(text.lower())
    known = [one for each in ([kind] if kind else _NAMEABLE) for one in snapshot.all(each)]
    apps = snapshot.workloads if kind in (None, "Pod") else []

    def is_labelled(one: Resource) -> bool:
        labels = dig(one.template, "metadata", "labels") or {}
        return name in (labels.get("app"), labels.get("app.kubernetes.io/name"))

    owners = [one for one in apps if name.startswith(f"{one.name}-") and _is_generated(name[len(one.name) :])]
    custom = [resource for resource in snapshot.custom if resource.name == name and not kind]
    if found := (
        [one for one in known if one.name == name]
        or list(filter(is_labelled, apps))
        or sorted(owners, key=lambda one: len(one.name))[-1:]
        or [one for one in apps if one.name.startswith(name) or name in one.name.split("-")]
    ):
        return found + custom
    if custom:
        return custom
    if snapshot.find("Namespace", "", name) and snapshot.covers(name):
        raise InvalidCallError(f"{name} is a namespace. Give it as the parameter 'namespace'.")
    if unread := [plural(each) for each in _NAMEABLE if each in snapshot.unread]:
        raise ToolError(f"{name} is not among what was read, which leaves out {', '.join(unread)}.")
    names = {one.name for one in known if one.kind != "Pod" or kind}
    raise InvalidCallError(f"Nothing {_scope(snapshot, [])[1]} is named {name}. {suggest(name, names)}")


def _is_generated(suffix: str) -> bool:
    """Kubernetes makes the ends of names from digits and consonants, so that they spell no word."""
    return not set(suffix) & set("aeiouy")


def _scope(snapshot: Snapshot, asked: list[Resource]) -> tuple[Entity | None, str]:
    if asked:
        names = list(dict.fromkeys(one.title.removeprefix(f"{one.kind} ") for one in asked))
        return asked[0].entity, f"for {first_few(names, 3)}"
    if len(snapshot.scopes) > 1:
        return None, f"in the namespaces {first_few(snapshot.scopes, 5)}"
    scope = snapshot.scopes[0]
    return (Entity("namespace", scope), f"in namespace {scope}") if scope else (None, "in the cluster")


def _pods(snapshot: Snapshot, asked: list[Resource]) -> list[Resource]:
    if not asked:
        return snapshot.all("Pod")
    nodes = {one.name for one in asked if one.kind == "Node"}
    hosted = [pod for pod in snapshot.all("Pod") if pod.spec.get("nodeName") in nodes]
    return list(dict.fromkeys([*hosted, *(pod for one in asked for pod in snapshot.pods(one))]))


def _is_missed(kubectl: Kubectl, snapshot: Snapshot) -> bool:
    """No account is expected to read every operator's objects, nor one kept to some namespaces the whole cluster."""
    excused = (CUSTOM, *(OF_CLUSTER if kubectl.settings.namespaces else ()))
    return any(kind not in excused or "forbidden" not in why.lower() for kind, why in snapshot.unread.items())


def _unchecked(failures: dict[str, str]) -> list[str]:
    if not failures:
        return []
    return [f"Could not check {first_few(list(failures), 8)}: {one_line(next(iter(failures.values())), 220)}"]


def _summary(problem: Problem) -> str:
    return f"{problem.subject.title}: {problem.why.rstrip('.')}."


def _details(problems: list[Problem], room: int) -> list[str]:
    shown: list[str] = []
    for number, problem in enumerate(problems, 1):
        finding = problem.finding(_summary(problem))
        lines = [f"{number}. [{finding.cause}] {finding.summary}"]
        if number <= 3:
            lines += [f"   {one_line(one, 250)}" for one in finding.evidence[:2]]
            lines.append(f"   Confirm: {finding.confirm}")
        if (room := room - len(entry := "\n".join(lines)) - 1) < 0:
            return [*shown, f"Not shown: {counted(len(problems) - len(shown), 'more problem')}."]
        shown.append(entry)
    return shown


def _notes(snapshot: Snapshot) -> list[str]:
    """States of nodes that hurt none of these pods."""
    down = [one.name for one in snapshot.all("Node") if one.condition("Ready") and not one.is_ready]
    cordoned = [one.name for one in snapshot.all("Node") if one.spec.get("unschedulable")]
    notes = {"Nodes that are not ready": down, "Cordoned nodes": cordoned}
    return [f"{what}: {first_few(names, 3)}." for what, names in notes.items() if names]


def _entities(problems: list[Problem], asked: list[Resource]) -> list[Entity]:
    """The pods that crash come first, since theirs are the logs that people ask for."""
    pods = [pod for one in sorted(problems, key=lambda one: not one.crashed) for pod in one.pods[:3]]
    return [one.entity for one in dict.fromkeys([*pods[:30], *(one.subject for one in problems), *asked])]


def _next_calls(problems: list[Problem]) -> list[Call]:
    calls = []
    for problem in problems[:3]:
        subject, pod = problem.subject, next(iter(problem.pods), None)
        if pod and problem.crashed:
            status = next((one for one in pod.container_statuses if one["name"] == problem.crashed), {})
            reason = f"what {pod.name} logged before it crashed"
            calls.append(
                call_on("k8s_logs", pod, reason, container=problem.crashed, previous=wants_previous(status))
            )
        elif pod and pod.status.get("phase") == "Running" and subject.kind != "Node":
            calls.append(call_on("k8s_logs", pod, f"what {pod.name} logs"))
        if subject.kind in APIS:
            calls.append(
                call_on("k8s_describe", subject, f"how {subject.name} is set up", kind=subject.kind.lower())
            )
            calls.append(call_on("k8s_events", subject, f"what happened to {subject.name}"))
    return calls[:5]


def _wider(namespace: str, asked: list[Resource], is_empty: bool) -> list[Call]:
    if asked and asked[0].kind in (*WORKLOADS, "Service", "Pod"):
        return [call_on("k8s_logs", asked[0], "its objects are well, but its log may show errors")]
    return [Call("k8s_problems", {}, "look in every namespace")] if namespace and is_empty else []
