"""Why a container that did start keeps dying, or never becomes ready."""

import re

from opsagent.analysis.kubernetes import probes, testimony
from opsagent.analysis.kubernetes.problem import Problem, Rank
from opsagent.clients.kubernetes.inquiry import Inquiry
from opsagent.clients.kubernetes.resources import Resource, counted, dig, moment
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.readings import Json
from opsagent.core.text import one_line

_SETTLING_SECONDS = 120
"""How long a container may take to become ready, and must stay up to count as recovered."""
_RECENT_SECONDS = 900
# What a program exits with when it is told to stop, or killed for not stopping.
_STOPPED = (0, 2, 130, 137, 143)


def last_death(pod: Resource, status: Json) -> Json | None:
    """How the container last ended, unless that was the end of its work."""
    if ended := dig(status, "state", "terminated"):
        return None if pod.is_done(status) else ended
    is_looping = dig(status, "state", "waiting", "reason") in ("CrashLoopBackOff", "RunContainerError")
    return dig(status, "lastState", "terminated") or ({} if is_looping else None)


def wants_previous(status: Json) -> bool:
    """A container that has just ended still has its own log."""
    return "terminated" not in (status.get("state") or {})


def crash_problem(snapshot: Snapshot, inquiry: Inquiry, pod: Resource, status: Json) -> Problem | None:
    if (death := last_death(pod, status)) is None:
        return None
    began, ended = moment(death.get("startedAt")), moment(death.get("finishedAt"))
    lived = (ended - began).total_seconds() if began and ended else 0
    running = dig(status, "state", "running")
    uptime = snapshot.age(moment(running.get("startedAt")) or ended) if running is not None else 0
    if uptime > _RECENT_SECONDS:
        return None
    restarts = status.get("restartCount", 0)
    has_settled = uptime > max(_SETTLING_SECONDS, min(2 * lived, _RECENT_SECONDS / 2))
    problem = _killed(snapshot, pod, status, death, lived)
    if running is not None and status.get("ready"):
        is_oom = problem and problem.cause == "oom_killed"
        if not is_oom and (has_settled or restarts < (1 if problem else 3)):
            return None
        problem = problem or Problem(
            pod, "restarting", f"is up, but container {status['name']} keeps restarting"
        )
        is_chance = restarts < 2 and problem.cause in ("liveness_probe_failing", "probe_too_early")
        problem.demoted = Rank.RISK if has_settled or is_chance else None
    elif running is not None and (has_settled or (restarts < 2 and not problem)):
        return None
    problem = problem or _exited(inquiry, pod, status, death)
    how = f"{death.get('reason', 'Error')}, exit code {death.get('exitCode', 'unknown')}"
    problem.evidence.insert(
        0, f"{pod.ref} container {status['name']} ended ({how}); {counted(restarts, 'restart')}"
    )
    problem.crashed = status["name"]
    return problem


def _killed(snapshot: Snapshot, pod: Resource, status: Json, death: Json, lived: float) -> Problem | None:
    """Where the kernel, the runtime or the kubelet ended it, and not the program itself."""
    container, name = pod.container(status["name"]), status["name"]
    said = death.get("message") or dig(status, "state", "waiting", "message") or ""
    if death.get("reason") == "StartError" and not said:
        said = next((one.message for one in snapshot.events(pod, "Failed")), "")
    if death.get("reason") == "OOMKilled" or "OOM-killed" in said:
        own, shared = (dig(one, "resources", "limits", "memory") for one in (container, pod.spec))
        where = f"at {'its' if own else 'the pod-level'} memory limit of {own or shared}"
        where = where if own or shared else "with no memory limit set, so the node ran out"
        return Problem(pod, "oom_killed", f"runs out of memory: container {name} was OOM-killed {where}")
    if death.get("reason") in ("StartError", "ContainerCannotRun") or "executable file not found" in said:
        return Problem(pod, "bad_command", f"can't run container {name}: {one_line(said[-200:], 200)}")
    kills = " ".join(one.message for one in snapshot.events(pod, "Killing") if one.container in ("", name))
    was_stopped = death.get("exitCode", 0) in _STOPPED
    began = moment(death.get("startedAt"))
    for kind in ("liveness", "startup"):
        failed, was_killed = probes.failures(snapshot, pod, name, kind), f"failed {kind} probe" in kills
        # The kubelet soon rations a pod's events, so the kills of a quick loop go on after their events stop.
        if began and not (was_killed and was_stopped):
            failed = [one for one in failed if one.last >= began]
        if not failed or not (probe := container.get(f"{kind}Probe")):
            continue
        often = sum(one.count for one in failed) >= probe.get("failureThreshold", 3)
        if was_killed or (often and was_stopped):
            commonest = max(failed, key=lambda one: one.count)
            problem = probes.killing_problem(pod, container, kind, commonest.message, lived)
            problem.evidence.append(commonest.evidence)
            return problem
    return None


def _exited(inquiry: Inquiry, pod: Resource, status: Json, death: Json) -> Problem:
    name, previous = status["name"], wants_previous(status)
    logged, line = testimony.read((*inquiry.log(pod, name, previous), *death.get("message", "").splitlines()))
    # It may have started again since its state was read, and then the run that failed is the one before.
    if not logged and not previous and status.get("lastState"):
        earlier = testimony.read(tuple(inquiry.log(pod, name, True)))
        if earlier[0]:
            (logged, line), previous = earlier, True
    role = pod.role(name)
    does = "has failed" if pod.is_finished else "keeps crashing"
    cause = testimony.from_spec(pod, pod.container(name), logged) or logged
    code = f" with code {death['exitCode']}" if "exitCode" in death else ""
    what = testimony.says(cause, pod) if cause else f"exits{code}"
    quote = testimony.quote(inquiry.masked(line)) if logged or not cause else ""
    why = f"{does}: {role and f'{role} '}container {name} {what}" + (
        f'; its log says "{quote}"' if quote else ""
    )
    confirm = pod.command(f"logs {pod.name} -c {name}{' --previous' * previous}")
    evidence = [f"log: {one_line(inquiry.masked(line), 400)}"] if line else []
    plain = "init_failed" if role == "init" else "job_failed" if pod.is_finished else "crash_loop"
    return Problem(pod, cause or plain, why, evidence, confirm)


def readiness_problem(snapshot: Snapshot, inquiry: Inquiry, pod: Resource, status: Json) -> Problem | None:
    running, container = dig(status, "state", "running"), pod.container(status["name"])
    kind = "startup" if status.get("started") is False and "startupProbe" in container else "readiness"
    failed = probes.failures(snapshot, pod, status["name"], kind)
    if running is None or status.get("ready") or not (failed or f"{kind}Probe" in container):
        return None
    probe = container.get(f"{kind}Probe") or {}
    overdue = snapshot.age(moment(running.get("startedAt")) or pod.created) - probes.allowance(probe)
    tries = sum(one.count for one in failed) / probe.get("failureThreshold", 3)
    said = failed[0].message if failed else ""
    problem = probes.misaimed(pod, container, kind, said)
    # A program that is still starting refuses connections too, so only a wrong answer counts at once.
    if problem and (problem.cause != "probe_wrong_port" or tries >= 1 or overdue > 0):
        problem.why = f"is not ready: {problem.why}"
    elif overdue > _SETTLING_SECONDS or (
        tries >= (4 if "refused" in said else 1) and not _is_replacing(snapshot, pod)
    ):
        # Any failed probe is a connection that failed, which says nothing of a dependency.
        answer = [] if re.search("refused|timeout|no route", said) else [said]
        cause, line = testimony.read((*inquiry.log(pod, status["name"])[-50:], *answer))
        cause = cause and (testimony.from_spec(pod, container, cause) or cause)
        why = f"is not ready: the {kind} probe of container {status['name']} fails"
        if cause:
            why += f', and it {testimony.says(cause, pod)} ("{testimony.quote(inquiry.masked(line))}")'
            problem = Problem(pod, cause, why, [f"log: {one_line(inquiry.masked(line), 400)}"])
        else:
            problem = Problem(
                pod, "readiness_probe_failing", why + (f" ({one_line(said, 160)})" if said else "")
            )
    else:
        return None
    problem.evidence += [one.evidence for one in failed[:1]] or [f"{pod.ref} is running, and not ready"]
    return problem


def _is_replacing(snapshot: Snapshot, pod: Resource) -> bool:
    """Whether pods of an earlier revision still serve, as they do while a new one warms up."""
    revisions = [one for one in snapshot.children(snapshot.workload(pod)) if one.kind == "ReplicaSet"]
    return any(one.replicas[0] for one in revisions if one is not snapshot.parent(pod))
