"""Why a claim has no volume."""

from collections.abc import Iterator
from dataclasses import replace

from opsagent.analysis.kubernetes.problem import Problem, Rank
from opsagent.clients.kubernetes.resources import Resource, dig, quantity, selects, spell_selector
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.core.readings import Json
from opsagent.core.text import one_line

_PROVISIONING_SECONDS = 120


def claim_names(pod: Resource) -> list[str]:
    return [*_named_claims(pod), *(f"{pod.name}-{one['name']}" for one in _volumes(pod, "ephemeral"))]


def _named_claims(pod: Resource) -> list[str]:
    """Those that must be there already. The claim of an ephemeral volume is made after its pod."""
    return [one["persistentVolumeClaim"]["claimName"] for one in _volumes(pod, "persistentVolumeClaim")]


def _volumes(pod: Resource, source: str) -> list[Json]:
    return [one for one in pod.spec.get("volumes") or [] if source in one]


def pod_claim_problem(snapshot: Snapshot, pod: Resource) -> Problem | None:
    for name in claim_names(pod):
        if snapshot.lacks("PersistentVolumeClaim", pod.namespace, name) and name in _named_claims(pod):
            why = f"can't be scheduled: claim {name} does not exist"
            return Problem(
                pod, "missing_claim", why, [f"spec.volumes names {name}"], pod.command(f"get pvc {name}")
            )
        claim = snapshot.find("PersistentVolumeClaim", pod.namespace, name)
        if claim and (problem := _claim_problem(snapshot, claim)):
            why = f"can't be scheduled: claim {name} is unbound, as {problem.why}"
            return replace(problem, subject=pod, why=why, affected=[claim], confirm=claim.describe_command)
    return None


def storage_problems(snapshot: Snapshot) -> Iterator[Problem]:
    """Of claims that no pod waits for, and of volumes."""
    waiting = [pod for pod in snapshot.all("Pod") if not pod.spec.get("nodeName")]
    awaited = {(pod.namespace, name) for pod in waiting for name in claim_names(pod)}
    for claim in snapshot.all("PersistentVolumeClaim"):
        if (claim.namespace, claim.name) not in awaited and (problem := _claim_problem(snapshot, claim)):
            yield replace(problem, why=f"it is unbound, as {problem.why}", demoted=Rank.SUSPECT)
    for volume in snapshot.all("PersistentVolume"):
        if volume.status.get("phase") == "Failed" and snapshot.covers(
            dig(volume.spec, "claimRef", "namespace")
        ):
            why = f"it could not be reclaimed: {one_line(volume.status.get('message', ''), 200)}"
            yield Problem(volume, "volume_failed", why, ["status.phase: Failed"])


def _claim_problem(snapshot: Snapshot, claim: Resource) -> Problem | None:
    phase = claim.status.get("phase")
    if phase == "Bound" or claim.is_leaving:
        return None
    events = snapshot.events(claim, "ProvisioningFailed", "FailedBinding", "VolumeMismatch")
    found = ("claim_unbound", "its volume is gone") if phase == "Lost" else _reason(snapshot, claim)
    if not found and events:
        found = "claim_unbound", f'the cluster says "{one_line(events[0].message, 200)}"'
    if not found:
        return None
    evidence = [f"{claim.ref} status.phase: {phase}", *(one.evidence for one in events[:1])]
    return Problem(claim, *found, evidence, since=claim.created)


def _reason(snapshot: Snapshot, claim: Resource) -> tuple[str, str] | None:
    name = claim.spec.get("storageClassName") or ""
    storage_class = snapshot.find("StorageClass", "", name)
    if "PersistentVolume" in snapshot.unread or (name and "StorageClass" in snapshot.unread):
        return None
    if storage_class and not claim.spec.get("volumeName"):
        chosen = dig(claim.metadata, "annotations", "volume.kubernetes.io/selected-node")
        if storage_class.data.get("volumeBindingMode") == "WaitForFirstConsumer" and not chosen:
            return None
        if (provisioner := storage_class.data.get("provisioner")) != "kubernetes.io/no-provisioner":
            is_late = snapshot.age(claim.created) > _PROVISIONING_SECONDS
            if is_late and not snapshot.events(claim, "ProvisioningFailed"):
                return "claim_unbound", f"the provisioner {provisioner} has made no volume for it"
            return None
    volumes = [
        one
        for one in snapshot.all("PersistentVolume")
        if claim.spec.get("volumeName") in (None, "", one.name)
    ]
    if name and not storage_class and all(one.spec.get("storageClassName") != name for one in volumes):
        return "missing_storage_class", f"storage class {name} does not exist"
    if not volumes:
        return "claim_unbound", "there is no volume for it, and nothing that would make one"
    # The volume of its class that comes nearest is the one that was meant; of two as near, one that is free.
    nearest = min(
        (_mismatches(claim, volume) for volume in volumes),
        key=lambda found: ("claim_class_mismatch" in found, len(found), "claim_volume_taken" in found),
    )
    if len(nearest) > 2:
        return "claim_unbound", "no volume comes near what it asks for"
    return next(iter(nearest.items()), None)


def _mismatches(claim: Resource, volume: Resource) -> dict[str, str]:
    found, asks, has = {}, claim.spec, volume.spec
    if (theirs := has.get("storageClassName") or "none") != (ours := asks.get("storageClassName") or "none"):
        found["claim_class_mismatch"] = (
            f"it asks for storage class {ours}, and volume {volume.name} has {theirs}"
        )
    if not selects(selector := asks.get("selector") or {}, volume.labels):
        found["claim_selector_mismatch"] = (
            f"its selector {spell_selector(selector)} does not match volume {volume.name}"
        )
    size, capacity = dig(asks, "resources", "requests", "storage"), dig(has, "capacity", "storage")
    if quantity(size) > quantity(capacity):
        found["claim_too_large"] = (
            f"it asks for {size}, and the capacity of volume {volume.name} is {capacity}"
        )
    if modes := sorted(set(asks.get("accessModes") or []) - set(has.get("accessModes") or [])):
        found["claim_access_mode"] = f"it asks for access mode {modes[0]}, which volume {volume.name} lacks"
    holder = has.get("claimRef") or {}
    if volume.status.get("phase") == "Released":
        found["claim_volume_taken"] = (
            f"volume {volume.name} is released, and still reserved for an earlier claim"
        )
    elif holder and (holder.get("namespace"), holder.get("name")) != (claim.namespace, claim.name):
        found["claim_volume_taken"] = f"volume {volume.name} already belongs to claim {holder.get('name')}"
    return found
