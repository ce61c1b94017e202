"""An object as it may be shown: without the places where secret values sit, and without bookkeeping."""

from typing import Any

from opsagent.clients.kubernetes import addresses
from opsagent.clients.kubernetes.resources import Resource
from opsagent.core.masking import MASK, names_a_secret
from opsagent.core.readings import Json

_BOOKKEEPING = frozenset(
    """apiVersion managedFields uid resourceVersion generateName containerID imageID images hostIPs podIPs
    terminationMessagePath terminationMessagePolicy lastProbeTime lastHeartbeatTime lastUpdateTime
    enableServiceLinks preemptionPolicy blockOwnerDeletion""".split()
)


def outline(one: Resource) -> Json:
    data = {key: value for key, value in one.data.items() if key not in ("kind", "metadata")}
    metadata = {
        key: one.metadata.get(key) for key in ("labels", "ownerReferences", "finalizers", "annotations")
    }
    if one.kind == "Secret":
        # Tools of deployment copy a whole secret into its annotations, under names of their own.
        return {"type": data.get("type"), "keys": list(data.get("data") or {}), "labels": one.labels}
    status = {"status": data.pop("status", None)}
    shown: Json = _trimmed(data | status | metadata)
    return shown


def _trimmed(value: Any, key: str = "") -> Any:
    if key in ("command", "args") and isinstance(value, list):
        # On one line, so that masking sees `--password` beside its value.
        return " ".join(map(str, value))
    if isinstance(value, list):
        return [_trimmed(item, key) for item in value]
    if not isinstance(value, dict):
        return value
    if key == "annotations":
        # A JSON annotation is most often a copy of the object, with its environment.
        return {name: text for name, text in value.items() if not str(text).lstrip().startswith(("{", "["))}
    if key in ("binaryData", "stringData"):
        return list(value)
    if "value" in value and (key in ("env", "httpHeaders") or names_a_secret(str(value.get("name")))):
        address = addresses.parse(str(value.get("name")), str(value["value"]))
        shown = (
            MASK if not address else str(address) if str(address) == value["value"] else f"a URL of {address}"
        )
        return {"name": value.get("name"), "value": shown}
    kept = {name: _trimmed(item, name) for name, item in value.items() if name not in _BOOKKEEPING}
    # An empty selector means "all", so it stays.
    return {
        name: item for name, item in kept.items() if item not in (None, [], {}) or name.endswith("Selector")
    }
