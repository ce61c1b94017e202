"""Finds objects by name, in whichever namespace they are."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TypeVar

from opsagent.clients.kubernetes.kubectl import APIS, Kubectl, KubectlError, plural, resource_name, scope_flag
from opsagent.clients.kubernetes.resources import Resource, spell_labels
from opsagent.clients.kubernetes.survey import no_namespace
from opsagent.core.errors import AmbiguousError, InvalidCallError, suggest
from opsagent.core.text import first_few

T = TypeVar("T")
_SHORT = {"po": "Pod", "svc": "Service", "deploy": "Deployment", "sts": "StatefulSet", "ds": "DaemonSet"}
_SHORT |= {
    "rs": "ReplicaSet",
    "cj": "CronJob",
    "no": "Node",
    "ing": "Ingress",
    "pvc": "PersistentVolumeClaim",
}
_KINDS = _SHORT | {spelling: kind for kind in APIS for spelling in (kind.lower(), plural(kind))}


def split_name(text: str) -> tuple[str | None, str]:
    """The kind, where it is written as in `deploy/checkout`, and a name that kubectl can't take for a flag."""
    prefix, _, name = text.strip().rpartition("/")
    kind = _KINDS.get(prefix.lower().partition(".")[0])
    if (prefix and not kind) or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.:@-]{0,252}", name):
        raise InvalidCallError(f"{text[:80]!r} is no name. Write it as checkout, or as deployment/checkout.")
    return kind, name


def in_scopes(kubectl: Kubectl, namespace: str, read: Callable[[str], list[T]]) -> tuple[list[T], list[str]]:
    """All that `read` gives, and a warning where some namespaces are denied."""
    found, warnings = kubectl.across(namespace, read)
    return [one for part in found.values() for one in part], warnings


def fetch(kubectl: Kubectl, kinds: str, namespace: str, *flags: str) -> tuple[list[Resource], list[str]]:
    found, warnings = in_scopes(
        kubectl, namespace, lambda scope: kubectl.get(kinds, scope_flag(scope), *flags)
    )
    allowed = kubectl.settings.namespaces
    # An object of the whole cluster comes back once for each namespace.
    distinct = {(one.namespace, one.ref): one for one in found}.values()
    return [
        one for one in distinct if one.kind != "Namespace" or not allowed or one.name in allowed
    ], warnings


def check_namespace(kubectl: Kubectl, namespace: str) -> None:
    """The API lists nothing, with no error, in a namespace that does not exist."""
    if namespace:
        with suppress(KubectlError):
            known = [Resource("Namespace", one) for one in kubectl.each("Namespace")]
            if all(one.name != namespace for one in known):
                raise no_namespace(kubectl, namespace, known)


def locate(kubectl: Kubectl, kinds: Sequence[str], text: str, namespace: str) -> Resource:
    """The one object with this name, of the first of these kinds that has it."""
    kind, name = split_name(text)
    if kind and kind not in kinds:
        raise InvalidCallError(f"This takes a {' or '.join(kinds)}, not a {kind}.")
    kinds = [kind] if kind else kinds
    found = named(kubectl, [resource_name(one) for one in kinds], name, namespace)
    return only(sorted(found, key=lambda one: kinds.index(one.kind)))


def named(kubectl: Kubectl, kinds: list[str], name: str, namespace: str) -> list[Resource]:
    """At least one. `kinds` are as kubectl takes them."""
    flag = f"--field-selector=metadata.name={name}"
    refusal = None
    try:
        found, narrowed = fetch(kubectl, ",".join(kinds), namespace, flag)
    except KubectlError as error:
        if error.reason != "Forbidden":
            raise
        found, narrowed, refusal = [], [], error
    # The account may be denied only kinds that the object is not.
    for kind in kinds if not found and (refusal or narrowed) and len(kinds) > 1 else []:
        with suppress(KubectlError):
            found += fetch(kubectl, kind, namespace, flag)[0]
    if found:
        return found
    if refusal:
        raise refusal
    check_namespace(kubectl, namespace)
    listed, _ = in_scopes(
        kubectl,
        namespace,
        lambda scope: kubectl.run("get", ",".join(kinds), scope_flag(scope), "--output=name").split(),
    )
    known = {one.decode().rpartition("/")[2] for one in listed}
    what = ", ".join(kind.partition(".")[0] for kind in kinds)
    where = f" in {namespace}" if namespace else ""
    raise InvalidCallError(
        " ".join([f"None of the {what}{where} is named {name}.", suggest(name, known), *narrowed])
    )


def only(found: list[Resource]) -> Resource:
    if len(spaces := sorted({one.namespace for one in found})) > 1:
        raise AmbiguousError(
            f"There is a {found[0].name} in each of {first_few(spaces, 10)}. Give the namespace."
        )
    return found[0]


def pods_of(kubectl: Kubectl, owner: Resource) -> list[Resource]:
    if owner.kind == "Pod":
        return [owner]
    scope = scope_flag(owner.namespace)
    if owner.kind == "CronJob":
        jobs = [one for one in kubectl.get("jobs.batch", scope) if one.controller == ("CronJob", owner.name)]
        return pods_of(kubectl, max(jobs, key=lambda job: job.metadata["creationTimestamp"])) if jobs else []
    selector = owner.spec.get("selector") or {}
    if owner.kind == "Service":
        selector = {"matchLabels": selector}
    terms = [spell_labels(selector.get("matchLabels") or {})]
    for rule in selector.get("matchExpressions") or []:
        bare = {"Exists": rule["key"], "DoesNotExist": f"!{rule['key']}"}.get(rule["operator"])
        terms.append(bare or f"{rule['key']} {rule['operator'].lower()} ({','.join(rule['values'])})")
    labels = ",".join(filter(None, terms))
    return kubectl.get("pods", scope, f"--selector={labels}") if labels else []
