"""What a diagnosis asks the cluster only once it has a suspicion: logs, the names of secrets, endpoints."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property

from opsagent.clients.kubernetes.kubectl import PLAIN, Kubectl, resource_name, scope_flag
from opsagent.clients.kubernetes.resources import Resource, dig
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.clients.kubernetes.survey import AT_ONCE
from opsagent.core.errors import DeadlineError, ToolError

MAX_LOGS = 24
_LOG_LINES = 400
_LOG_SECONDS = 5


class Inquiry:
    def __init__(self, kubectl: Kubectl, snapshot: Snapshot) -> None:
        self._kubectl = kubectl
        self._snapshot = snapshot
        self._logs: dict[tuple[Resource, str, bool], list[str]] = {}
        self.unanswered: dict[str, str] = {}
        """What could not be looked up, and why."""

    def log(self, pod: Resource, container: str, previous: bool = False) -> list[str]:
        """The last lines. One pod stands for all of its workload."""
        key = (self._snapshot.workload(pod), container, previous)
        if key not in self._logs:
            self._logs[key] = []
            if len(self._logs) > MAX_LOGS:
                self.unanswered["more logs"] = f"only those of {MAX_LOGS} containers are read in one call"
            else:
                self._logs[key] = self._read_log(pod, container, previous)
        return self._logs[key]

    def read_ahead(self, wanted: Iterable[tuple[Resource, str, bool]]) -> None:
        """Fetch logs side by side."""
        distinct = {(self._snapshot.workload(one[0]), *one[1:]): one for one in wanted}
        with ThreadPoolExecutor(AT_ONCE) as pool:
            list(pool.map(lambda one: self.log(*one), list(distinct.values())[:MAX_LOGS]))

    def _read_log(self, pod: Resource, container: str, previous: bool) -> list[str]:
        # The API waits a long time for a kubelet that is gone.
        kubectl = Kubectl(self._kubectl.config, self._kubectl.deadline.within(_LOG_SECONDS))
        try:
            data = kubectl.log(pod, container, previous, f"--tail={_LOG_LINES}", "--limit-bytes=2000000")
        except (ToolError, DeadlineError) as error:
            self.unanswered.setdefault("logs", str(error))
            return []
        return data.decode(errors="replace").splitlines()

    def masked(self, line: str) -> str:
        """Before a line is cut to size, since half a secret would no longer be known as one."""
        return self._kubectl.config.redactor.text(line[:4000])

    def lacks_secret(self, namespace: str, name: str) -> bool:
        return self._secrets is not None and (namespace, name) not in self._secrets

    @cached_property
    def _secrets(self) -> set[tuple[str, str]] | None:
        """As a table, for which the API sends names and no values."""
        found = set()
        for scope in self._snapshot.scopes:
            try:
                table = self._kubectl.run("get", "secrets", scope_flag(scope), "--no-headers", PLAIN).decode()
            except (ToolError, DeadlineError) as error:
                self.unanswered["secrets"] = str(error)
                return None
            for row in map(str.split, table.splitlines()):
                found.add((scope, row[0]) if scope else (row[0], row[1]))
        return found

    def is_served(self, namespace: str, name: str) -> bool | None:
        """Whether a service has a ready endpoint. None where that can't be told."""
        snapshot = self._snapshot
        service = snapshot.find("Service", namespace, name)
        if service and service.spec.get("type") == "ExternalName":
            return None
        if service and service.spec.get("selector"):
            takes_all = service.spec.get("publishNotReadyAddresses")
            return any(
                pod.status.get("podIP") if takes_all else pod.is_ready for pod in snapshot.pods(service)
            )
        if snapshot.lacks("Service", namespace, name):
            return False
        allowed = self._kubectl.settings.namespaces
        if not allowed or namespace in allowed:
            with suppress(ToolError, DeadlineError):
                selector = f"--selector=kubernetes.io/service-name={name}"
                slices = self._kubectl.get(resource_name("EndpointSlice"), scope_flag(namespace), selector)
                endpoints = [one for part in slices for one in part.data.get("endpoints") or []]
                return any(dig(one, "conditions", "ready") is not False for one in endpoints)
        return None
