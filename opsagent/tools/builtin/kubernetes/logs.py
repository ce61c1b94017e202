"""The k8s_logs tool."""

from dataclasses import replace
from datetime import datetime
from io import BytesIO

from opsagent.clients.kubernetes import lookup
from opsagent.clients.kubernetes.kubectl import LostLogError
from opsagent.clients.kubernetes.resources import WORKLOADS, Resource, dig, moment
from opsagent.clients.kubernetes.states import state
from opsagent.core.errors import InvalidCallError, suggest
from opsagent.core.masking import Redactor
from opsagent.core.readings import Json
from opsagent.core.records import Result
from opsagent.core.text import one_line
from opsagent.tools.builtin.kubernetes import call_on, cluster
from opsagent.tools.context import Context
from opsagent.tools.logs.digest import digest

MAX_LINES = 50_000


def k8s_logs(
    context: Context,
    name: str,
    namespace: str = "",
    container: str = "",
    previous: bool = False,
    since: str = "",
    pattern: str = "",
) -> Result:
    with cluster(context, f"Could not read the logs of {name}") as kubectl:
        owner = lookup.locate(kubectl, ("Pod", *WORKLOADS, "ReplicaSet", "Service"), name, namespace)
        why = [call_on("k8s_problems", owner, f"why {owner.name} is unwell")]
        if not (pods := lookup.pods_of(kubectl, owner)):
            return Result(f"{owner.title} has no pod, so there is no log.", status="empty", next_calls=why)
        pod = max(pods, key=_interest)
        container = _container(pod, container)
        status = next((one for one in pod.container_statuses if one["name"] == container), {})
        if not _has_run(status):
            text = f"{pod.title} has no log, since container {container} has not started: {state(pod).words}."
            return Result(text, status="empty", entities=[pod.entity], next_calls=why)
        if previous and not status.get("lastState"):
            text = f"Container {container} of {pod.title} has not restarted, so it has no previous log."
            now = call_on("k8s_logs", pod, "read its present log", container=container)
            return Result(text, status="empty", entities=[pod.entity], next_calls=[now])
        flags = [f"--tail={MAX_LINES}", *[f"--since-time={since}"] * bool(since)]
        try:
            data = kubectl.log(pod, container, previous, *flags)
        except LostLogError:
            # A node keeps one ended run of a container, which between two runs is the present one.
            if not previous or not dig(status, "state", "terminated"):
                raise
            data, previous = kubectl.log(pod, container, False, *flags), False
    earlier_end = moment(dig(status, "lastState", "terminated", "finishedAt"))
    is_late = bool(since and not previous and earlier_end and earlier_end > datetime.fromisoformat(since))
    is_cut = data.count(b"\n") >= MAX_LINES
    label = f"The {'previous ' * previous}log of pod {pod.name} in {pod.namespace}"
    label += f", container {container}," if len(pod.containers) > 1 else ""
    if pattern:
        data, label = _matching(data, pattern, context.config.redactor), f'{label} filtered by "{pattern}"'
    result = digest(BytesIO(data), label, context.config, context.deadline)
    warnings = [f"Only the last {MAX_LINES:,} lines were read."] * is_cut
    warnings += [f"Container {container} restarted in that time, and only its last run was read."] * is_late
    warnings += [f"Only the least healthy of the {len(pods)} pods of {owner.name} was read."] * (
        len(pods) > 1
    )
    # The reader gives short text that states no time or level as it stands, with no lead.
    last = one_line(result.text.rstrip().rpartition("\n")[2], 200)
    lead = "" if "errors" in result.values else f'{label} ends with "{last}".\n\n'
    restarted = status.get("lastState") and not previous and dig(status, "state", "running")
    before = (
        [call_on("k8s_logs", pod, "it restarted", container=container, previous=True)] if restarted else []
    )
    return replace(
        result,
        text=lead + result.text,
        warnings=[*result.warnings, *warnings],
        partial=result.partial or is_cut or is_late,
        readings=[replace(one, subject=pod.entity) for one in result.readings],
        entities=[pod.entity, owner.entity],
        findings=[replace(one, subject=pod.entity) for one in result.findings],
        next_calls=[*before, *([] if state(pod).is_well else why)],
    )


def _has_run(status: Json) -> bool:
    return bool(status.get("lastState") or (status and not dig(status, "state", "waiting")))


def _interest(pod: Resource) -> tuple[bool, bool, int, str]:
    has_log = any(map(_has_run, pod.container_statuses))
    return has_log, not state(pod).is_well, pod.restarts, pod.metadata.get("creationTimestamp", "")


def _container(pod: Resource, asked: str) -> str:
    """The one asked for, else the one in trouble, else the pod's default."""
    names = [one["name"] for one in pod.containers]
    if asked and asked not in names:
        raise InvalidCallError(f"Pod {pod.name} has no container {asked[:80]!r}. {suggest(asked, names)}")
    unwell = [
        one
        for one in pod.container_statuses
        if _has_run(one) and not one.get("ready") and not pod.is_done(one)
    ]
    worst: Json = max(unwell, key=lambda one: one.get("restartCount", 0), default={})
    default = dig(pod.metadata, "annotations", "kubectl.kubernetes.io/default-container")
    return str(asked or worst.get("name") or (default if default in names else names[0]))


def _matching(data: bytes, pattern: str, redactor: Redactor) -> bytes:
    """The lines that match once masked too, or a count could confirm a guess at a secret."""
    wanted = [one for one in pattern.casefold().split("|") if one]

    def matches(line: str) -> bool:
        return any(one in line.casefold() for one in wanted)

    found = redactor.text("".join(filter(matches, data.decode(errors="replace").splitlines(keepends=True))))
    return "".join(filter(matches, found.splitlines(keepends=True))).encode()
