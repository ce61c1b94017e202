"""Reads the custom resources of whatever operators the cluster has."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from opsagent.clients.kubernetes.kubectl import Kubectl, KubectlError, scope_flag
from opsagent.clients.kubernetes.resources import Resource, dig
from opsagent.core.errors import DeadlineError, ToolError
from opsagent.core.readings import Json

_SECONDS = 10
_KINDS_PER_RUN = 25
_RUNS_AT_ONCE = 2
# Kubernetes' own groups have no dot, or are one word before k8s.io. That of vertical autoscalers only looks so.
_BUILT_IN = re.compile(r"\w+(\.\w+|\.(?!autoscaling)(\w+|rbac\.authorization|\w+\.apiserver)\.k8s\.io)?")
# There is one of these for each pod or scan, and they say nothing of health.
_BULKY = re.compile(r"\w*reports\.|cilium(endpoint|identit)")


def custom_resources(kubectl: Kubectl, scopes: list[str]) -> tuple[list[Resource], str]:
    """Those that have a status, without their specs, and why any could not be read."""
    # With a limit of its own, so that a slow operator leaves time for the diagnosis.
    kubectl = Kubectl(kubectl.config, kubectl.deadline.within(min(_SECONDS, kubectl.deadline.remaining / 2)))
    failures: list[str] = []

    def printed(*arguments: str) -> bytes:
        """Where one kind fails, kubectl still prints the others."""
        try:
            return kubectl.run(*arguments)
        except (ToolError, DeadlineError) as error:
            failures.append(str(error))
            return error.output if isinstance(error, KubectlError) else b""

    def read(names: list[str], scope: str) -> list[Resource]:
        items = []
        with suppress(ValueError):
            items = json.loads(printed("get", ",".join(names), scope_flag(scope), "--output=json"))["items"]
        return [_thinned(item) for item in items if item.get("status")]

    # Discovery needs no rights. What can't be watched, such as metrics, is no stored object.
    within = [] if scopes == [""] else ["--namespaced=true"]
    known = printed("api-resources", "--verbs=list,watch", "--output=name", *within).decode().split()
    if known:
        failures.clear()  # an extension that is down, which is mostly the metrics server
    names = [name for name in known if not _BUILT_IN.fullmatch(name) and not _BULKY.match(name)]
    runs = [
        (names[n : n + _KINDS_PER_RUN], scope)
        for n in range(0, len(names), _KINDS_PER_RUN)
        for scope in scopes
    ]
    with ThreadPoolExecutor(_RUNS_AT_ONCE) as pool:
        found = [resource for part in pool.map(lambda run: read(*run), runs) for resource in part]
    return found, min(failures, default="")


def _thinned(item: Json) -> Resource:
    kept = {key: item.get(key) for key in ("apiVersion", "metadata", "status")}
    for key in ("managedFields", "annotations"):
        item["metadata"].pop(key, None)
    return Resource(item["kind"], kept | {"spec": {"suspend": dig(item, "spec", "suspend") is True}})
