"""The names that Prometheus knows, for whoever must recognise one in a question."""

from collections.abc import Callable
from datetime import datetime, timedelta
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from opsagent.config.endpoint import Endpoint
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError

if TYPE_CHECKING:
    from opsagent.sources.prometheus.client import Prometheus

T = TypeVar("T")
_RECENT = timedelta(days=7)
_SECONDS = 2
_MOST_LABELS = 12


class Index:
    """It reads no samples. Where Prometheus fails it knows nothing, and the call that follows tells why."""

    def __init__(self, endpoint: Endpoint, deadline: Deadline, now: datetime) -> None:
        self._endpoint, self._deadline = endpoint, deadline
        self._window = now - _RECENT, now
        self.labels, self.instances = cache(self._labels), cache(self._instances)

    def hosts(self) -> list[str]:
        """Short names and nodenames."""

        def read(prometheus: "Prometheus") -> list[str]:
            from opsagent.sources.fleet.directory import Directory

            return Directory.read(prometheus, *self._window).askable()

        return self._read(read, [])

    def metrics(self) -> list[str]:
        return self._read(lambda prometheus: self._get(prometheus, "label/__name__/values"), [])

    def _labels(self, metric: str) -> dict[str, list[str]]:
        """Each label's values, but for the instance's."""

        def read(prometheus: "Prometheus") -> dict[str, list[str]]:
            names = self._get(prometheus, "labels", metric)
            plain = [name for name in names if name.isidentifier() and name not in ("__name__", "instance")]
            return {
                name: self._get(prometheus, f"label/{name}/values", metric) for name in plain[:_MOST_LABELS]
            }

        return self._read(read, {})

    def _instances(self, metric: str, host: str) -> list[str]:
        """The metric's instances on a host, whatever their ports."""

        def read(prometheus: "Prometheus") -> list[str]:
            from opsagent.sources.fleet.directory import Address, Directory

            found = Directory.read(prometheus, *self._window, metric).matching(host)
            addresses = {Address.parse(instance).name for instance in found}
            its = self._get(prometheus, "label/instance/values", metric)
            if Address.parse(host).port:
                return [instance for instance in its if instance in found]
            return [instance for instance in its if Address.parse(instance).name in addresses]

        return self._read(read, [])

    def _get(self, prometheus: "Prometheus", path: str, metric: str = "") -> list[str]:
        start, end = (f"{moment.timestamp():.3f}" for moment in self._window)
        return (
            prometheus.get(path, {"start": start, "end": end} | ({"match[]": metric} if metric else {})) or []
        )

    def _read(self, read: Callable[["Prometheus"], T], nothing: T) -> T:
        if not self._endpoint.url:
            return nothing
        from opsagent.sources.prometheus.client import Prometheus

        try:
            with Prometheus(self._endpoint, self._deadline.within(_SECONDS)) as prometheus:
                return read(prometheus)
        except OpsagentError:
            return nothing
