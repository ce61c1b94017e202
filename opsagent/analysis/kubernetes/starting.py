"""Why a pod that has a node can't start its containers."""

import re
from collections.abc import Iterator

from opsagent.analysis.kubernetes.nodes import RUNTIME_DOWN
from opsagent.analysis.kubernetes.problem import Problem, first_match
from opsagent.clients.kubernetes.inquiry import Inquiry
from opsagent.clients.kubernetes.resources import Resource, dig
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.readings import Json
from opsagent.core.text import one_line

_PULLING = (
    "ErrImagePull",
    "ImagePullBackOff",
    "InvalidImageName",
    "ErrImageNeverPull",
    "RegistryUnavailable",
)
_PULL_FAILURES = {
    "registry_unreachable": r"no such host|dial tcp|i/o timeout|server misbehaving|x509|TLS handshake",
    "image_pull_denied": r"unauthorized|\b40[13] |denied|forbidden|authenticat|authoriz|no basic auth",
    "image_not_found": r"not ?found|manifest unknown|invalid ?(reference|image ?name)|not present|match for platform",
}
_CONFIGURING = ("CreateContainerConfigError", "CreateContainerError")
_MISSING = {"Secret": ("missing_secret", "secret"), "ConfigMap": ("missing_config_map", "config map")}
_RETRY_SECONDS = 60
"""Mounts and sandboxes often fail once or twice in a normal start."""


def waiting_problem(snapshot: Snapshot, inquiry: Inquiry, pod: Resource, status: Json) -> Problem | None:
    """Of a container that the kubelet has tried, and failed, to make."""
    waiting = dig(status, "state", "waiting") or {}
    reason = waiting.get("reason")
    if reason not in (*_PULLING, *_CONFIGURING):
        return None
    events = [
        one
        for one in snapshot.events(pod, "Failed", "InspectFailed")
        if one.container in ("", status["name"])
    ]
    messages = [waiting.get("message", ""), *(one.message for one in events)]
    if reason in _PULLING:
        problem = _image(snapshot, pod, status["name"], [*messages, reason])
    else:
        said = next(filter(None, messages), reason)
        problem = (
            _reported_missing(pod, said)
            or missing_reference(snapshot, inquiry, pod)
            or Problem(pod, "container_config", f"can't start: {one_line(said, 200)}")
        )
    shown = f"{pod.ref} container {status['name']} is waiting: {reason} {messages[0]}".strip()
    problem.evidence += [
        shown,
        *(one.evidence for one in sorted(events, key=lambda one: -len(one.message))[:1]),
    ]
    return problem


def _image(snapshot: Snapshot, pod: Resource, container: str, messages: list[str]) -> Problem:
    image = next((one.get("image", "") for one in pod.containers if one["name"] == container), "")
    # Without the image's own name, which may hold any word.
    causes = ((first_match(_PULL_FAILURES, said.replace(image, "")), said) for said in messages)
    cause, said = next((one for one in causes if one[0]), (None, max(messages, key=len)))
    ending = one_line(": ".join(said.split(": ")[-2:]), 160)
    secrets = ", ".join(one.get("name", "") for one in pod.spec.get("imagePullSecrets") or [])
    unusable = snapshot.events(pod, "FailedToRetrieveImagePullSecret")
    login = f"pull secret {secrets} {'does not exist' if unusable else 'was refused'}"
    why = {
        "registry_unreachable": f"the registry of image {image} can't be reached ({ending})",
        "image_pull_denied": f"the registry denied the pull of image {image}: "
        f"{login if secrets else 'there is no pull secret'}, or the image's name is wrong",
        "image_not_found": f"image {image} was not found, so its name or tag is wrong",
    }.get(cause or "", f"image {image} can't be pulled ({ending})")
    return Problem(pod, cause or "image_pull_failed", f"can't start: {why}")


def creating_problem(snapshot: Snapshot, inquiry: Inquiry, pod: Resource) -> Problem | None:
    """Of a pod that has not got as far as a container."""
    events = snapshot.events(
        pod, "FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox", "NetworkNotReady"
    )
    problem = missing_reference(snapshot, inquiry, pod) or _missing_account(snapshot, pod)
    if not events:
        return problem
    event, said = events[0], one_line(events[0].message, 250)
    if re.search(RUNTIME_DOWN, event.message) and (node := snapshot.find("Node", "", pod.spec["nodeName"])):
        problem = Problem(node, "container_runtime_down", "its container runtime is down")
    elif "OOM-killed" in event.message:
        problem = Problem(pod, "oom_killed", "can't start: its memory limit is too low even for that")
    problem = problem or _reported_missing(pod, event.message)
    if not problem and (event.count > 2 or snapshot.age(pod.created) > _RETRY_SECONDS):
        is_volume = event.reason in ("FailedMount", "FailedAttachVolume")
        problem = Problem(
            pod, "volume_mount_failed" if is_volume else "pod_network_failed", f"can't start: {said}"
        )
    if problem:
        problem.evidence.append(event.evidence)
    return problem


def _missing_account(snapshot: Snapshot, pod: Resource) -> Problem | None:
    """One that was deleted after the pod was admitted, so that its token can't be mounted."""
    name = pod.spec.get("serviceAccountName") or "default"
    if name == "default" or not snapshot.lacks("ServiceAccount", pod.namespace, name):
        return None
    why, confirm = f"can't start: service account {name} does not exist", f"get serviceaccount {name}"
    return Problem(
        pod, "missing_service_account", why, [f"spec.serviceAccountName: {name}"], pod.command(confirm)
    )


def _reported_missing(pod: Resource, said: str) -> Problem | None:
    """From the kubelet's words, which need no right to read secrets."""
    if match := re.search(r'(secret|configmap)s? "([\w.-]+)" not found', said):
        return _missing(pod, "Secret" if match[1] == "secret" else "ConfigMap", match[2], "")
    if match := re.search(r"couldn't find key (\S+) in (Secret|ConfigMap) [\w-]+/([\w.-]+)", said):
        return _missing(pod, match[2], match[3], match[1])
    return None


def missing_reference(snapshot: Snapshot, inquiry: Inquiry | None, pod: Resource) -> Problem | None:
    """Secrets are looked up only with an inquiry."""
    for kind, name, key in _references(pod):
        if kind == "Secret":
            is_missing, key = bool(inquiry and inquiry.lacks_secret(pod.namespace, name)), ""
        elif found := snapshot.find(kind, pod.namespace, name):
            is_missing = bool(key) and key not in found.data["data"]
        else:
            # Kubernetes puts this one in each namespace by itself, a moment after it is made.
            is_missing, key = snapshot.lacks(kind, pod.namespace, name) and name != "kube-root-ca.crt", ""
        if is_missing:
            problem = _missing(pod, kind, name, key)
            problem.evidence.append(f"{pod.ref} refers to {kind}/{name}, and not as optional")
            return problem
    return None


def _missing(pod: Resource, kind: str, name: str, key: str) -> Problem:
    cause, noun = _MISSING[kind]
    what = f"key {key} of {noun} {name}" if key else f"{noun} {name}"
    confirm = pod.command(f"{'describe' if key else 'get'} {kind.lower()} {name}")
    return Problem(pod, cause, f"can't start: {what} does not exist", confirm=confirm)


def _references(pod: Resource) -> Iterator[tuple[str, str, str]]:
    """The kind, name and key of each secret and config map that the pod can't do without."""
    volumes = pod.spec.get("volumes") or []
    holders = [*volumes, *(source for one in volumes for source in dig(one, "projected", "sources") or [])]
    for container in pod.containers:
        holders += container.get("envFrom") or []
        holders += [one["valueFrom"] for one in container.get("env") or [] if one.get("valueFrom")]
    for holder in holders:
        for field, target in holder.items():
            if field.startswith(("secret", "configMap")) and not target.get("optional"):
                kind = "Secret" if field.startswith("secret") else "ConfigMap"
                yield kind, target.get("name") or target.get("secretName", ""), target.get("key", "")
