"""Runs kubectl, which brings the user's contexts, proxies and credential plugins with it."""

import json
import re
import subprocess
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cached_property
from typing import TypeVar
from urllib.parse import urlencode

from opsagent.clients.kubernetes.resources import Resource, dig
from opsagent.config.kubernetes import NAMESPACE
from opsagent.config.loading import Config
from opsagent.core import process
from opsagent.core.deadline import Deadline
from opsagent.core.errors import DeadlineError, DeniedError, InvalidCallError, ToolError
from opsagent.core.readings import Json
from opsagent.core.text import first_few, one_line

T = TypeVar("T")
_PAGE = 1000
# A kuberc file can give `get` another format by default.
PLAIN = "--output="
# The kubelet has sent its status by the time that it finds a log gone, so its error comes as the log.
_LOST_LOG = re.compile(
    rb"(unable to retrieve container logs for|failed to (try resolving symlinks in path|open log file)) .*\n?"
)
_MAX_BYTES = 256 << 20
# Each kind that is read by name here, with the path of its API.
APIS = {
    kind: api
    for api, kinds in {
        "api/v1": "Pod Event Service ConfigMap ServiceAccount PersistentVolumeClaim ResourceQuota "
        "Node Namespace PersistentVolume",
        "apis/apps/v1": "Deployment ReplicaSet StatefulSet DaemonSet",
        "apis/batch/v1": "Job CronJob",
        "apis/autoscaling/v2": "HorizontalPodAutoscaler",
        "apis/policy/v1": "PodDisruptionBudget",
        "apis/discovery.k8s.io/v1": "EndpointSlice",
        "apis/networking.k8s.io/v1": "Ingress NetworkPolicy IngressClass",
        "apis/resource.k8s.io/v1": "ResourceClaim ResourceClaimTemplate",
        "apis/storage.k8s.io/v1": "StorageClass",
        "apis/coordination.k8s.io/v1": "Lease",
        "apis/admissionregistration.k8s.io/v1": "ValidatingWebhookConfiguration MutatingWebhookConfiguration",
    }.items()
    for kind in kinds.split()
}


class KubectlError(ToolError):
    """kubectl failed. `reason` is the API's own word, such as Forbidden, where the API answered."""

    def __init__(self, said: str, output: bytes = b"") -> None:
        self.output = output
        # Lines such as `E1227 ...` repeat the error once for each try at discovery.
        lines = [line for line in said.splitlines() if not re.match(r"[EWI]\d{4} |Warning:|\s*$", line)]
        super().__init__(one_line(" ".join(lines) or said, 400))
        reason = re.search(r"Error from server \((\w+)\)", said)
        self.reason = reason[1] if reason else "Forbidden" * (" is forbidden: User " in said)


class LostLogError(KubectlError):
    """The node has cleaned the container or its log away."""


def plural(kind: str) -> str:
    return re.sub("ys$", "ies", kind.lower() + ("es" if kind.endswith("s") else "s"))


def resource_name(kind: str) -> str:
    """With its group, since a custom resource may have the same plural."""
    return ".".join([plural(kind), *APIS[kind].split("/")[1:-1]])


def scope_flag(namespace: str) -> str:
    return f"--namespace={namespace}" if namespace else "--all-namespaces"


class Kubectl:
    def __init__(self, config: Config, deadline: Deadline) -> None:
        self.config = config
        self.settings = config.settings.kubernetes
        self.deadline = deadline

    def run(self, *arguments: str) -> bytes:
        # No --request-timeout: with it, kubectl ignores a pod's service account. The deadline ends it instead.
        chosen = {"kubeconfig": self.settings.kubeconfig, "context": self.settings.context}
        argv = [self.settings.kubectl, *(f"--{flag}={value}" for flag, value in chosen.items() if value)]
        output, said = bytearray(), process.Capture()
        with process.started([*argv, *arguments], self.config.child_env) as child:
            for stream, chunk in process.chunks(child, self.deadline):
                (output.extend if stream is child.stdout else said.add)(chunk)
                if len(output) > _MAX_BYTES:
                    raise ToolError(f"kubectl printed over {_MAX_BYTES >> 20} MiB. Name a namespace.")
            with suppress(subprocess.TimeoutExpired):
                child.wait(self.deadline.remaining)
            code = child.returncode
        if code is None or self.deadline.expired:
            raise DeadlineError("the API did not answer in time")
        if code:
            raise KubectlError(said.text or f"kubectl exited with {code}", bytes(output))
        return bytes(output)

    def json(self, *arguments: str) -> Json:
        try:
            data = json.loads(self.run(*arguments))
        except ValueError:
            data = None
        if not isinstance(data, dict):
            raise KubectlError("kubectl printed something other than a JSON object")
        return data

    def get(self, *arguments: str) -> list[Resource]:
        data = self.json("get", *arguments, "--output=json")
        if "items" not in data and "metadata" not in data:
            raise KubectlError("kubectl printed JSON that is no API object")
        return [Resource(one.get("kind", ""), one) for one in data.get("items", [data]) or []]

    def log(self, pod: Resource, container: str, previous: bool, *flags: str) -> bytes:
        chosen = [f"--container={container}", f"--previous={previous}", *flags]
        data = self.run("logs", pod.name, scope_flag(pod.namespace), *chosen)
        if _LOST_LOG.fullmatch(data):
            raise LostLogError(f"the node no longer has that log ({data.decode(errors='replace').strip()})")
        return data

    def each(self, kind: str, namespace: str = "", fields: str = "") -> Iterator[Json]:
        """A page at a time: `get -o json` decodes a whole list, and takes many times its size in memory."""
        path = "/".join(["", APIS[kind], *(["namespaces", namespace] if namespace else []), plural(kind)])
        query = {"limit": str(_PAGE)} | ({"fieldSelector": fields} if fields else {})
        while True:
            try:
                page = self.json("get", f"--raw={path}?{urlencode(query)}", PLAIN)
                if "items" not in page:
                    raise KubectlError("the API's reply is no list")
            except KubectlError as error:
                if "continue" in query or error.reason == "Forbidden":
                    raise
                # --raw drops the path of a server behind a proxy, as in https://host/k8s/clusters/one.
                found = self.get(resource_name(kind), scope_flag(namespace), f"--field-selector={fields}")
                yield from (one.data for one in found)
                return
            yield from page.pop("items") or []
            if not (more := dig(page, "metadata", "continue")):
                return
            query["continue"] = more

    def scopes(self, namespace: str) -> list[str]:
        """The namespaces to read for a call. An empty name stands for all of them."""
        allowed = self.settings.namespaces
        if not namespace:
            return list(dict.fromkeys(allowed)) or [""]
        if not re.fullmatch(NAMESPACE, namespace):
            raise InvalidCallError(f"{namespace!r} is no namespace: use lower-case letters, digits and -.")
        if allowed and namespace not in allowed:
            raise DeniedError(
                f"Could not check {namespace}: kubernetes.namespaces allows only {', '.join(allowed)}."
            )
        return [namespace]

    def across(self, namespace: str, read: Callable[[str], T]) -> tuple[dict[str, T], list[str]]:
        """What `read` gives in each scope that the account may read, and a warning of the rest."""
        found: dict[str, T] = {}
        denied: dict[str, KubectlError] = {}
        for scope in self.scopes(namespace):
            try:
                found[scope] = read(scope)
            except KubectlError as error:
                if error.reason != "Forbidden":
                    raise
                denied[scope] = error
        if not denied:
            return found, []
        first = next(iter(denied.values()))
        if "" in denied and (home := self.home_namespace):
            return {home: read(home)}, [f"Could not check namespaces other than {home}: {first}"]
        if not found:
            raise first
        return found, [f"Could not check namespace {first_few(list(denied), 5)}: {first}"]

    @cached_property
    def _current(self) -> Json:
        with suppress(KubectlError):
            contexts = self.json("config", "view", "--minify", "--output=json").get("contexts")
            return contexts[0] if contexts else {}
        return {}

    @property
    def context(self) -> str:
        return self.settings.context or self._current.get("name") or "in-cluster"

    @property
    def home_namespace(self) -> str:
        """The context's own, which is often all that a developer's account may read."""
        return dig(self._current, "context", "namespace") or ""
