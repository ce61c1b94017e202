"""The map of services: for each its instances, hosts, logs, runbooks and dependencies. It needs no Prometheus."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from opsagent.config.loading import Config
from opsagent.config.prometheus import ServiceSettings
from opsagent.core.deadline import Deadline
from opsagent.core.readings import Entity
from opsagent.map.cache import best_catalog
from opsagent.map.conventions import folded, words_of
from opsagent.map.records import Catalog, Service

_LEARNING_SECONDS = 5
_MOST_FILES, _DEEPEST = 5000, 3
_LOG_NAME = re.compile(r"(.+?)\.(?:log|jsonl|ndjson|out|err)|([^.]+)")
# Parts of a file's name that say which of a service's logs it is, and not whose.
_KIND_OF_LOG = set(
    "access error errors err out stdout stderr app application server service main current debug json log logs".split()
)
_SYSTEM_LOGS = Path("/var/log")


@dataclass(frozen=True)
class MappedService:
    entity: Entity
    instances: list[str]
    hosts: list[Entity]
    logs: list[Path]
    """Files or patterns, without rotated copies. They are its own: none is given rather than another's."""
    log_sources: list[str]
    """Names in `logs.sources`."""
    depends_on: list[str]
    used_by: list[str]


class ServiceMap:
    """Each part is read when it is first needed."""

    def __init__(self, config: Config, deadline: Deadline, catalog: Catalog | None = None) -> None:
        self._config, self._deadline = config, deadline
        self.catalog = catalog or best_catalog(config, deadline.within(_LEARNING_SECONDS))

    @property
    def names(self) -> list[str]:
        return sorted(self._everything.services)

    def find(self, name: str) -> MappedService:
        """Raises InvalidCallError, which names near matches."""
        if not (service := self._everything.service(name)):
            raise self._everything.unknown(name)
        return MappedService(
            service.entity,
            service.instances,
            self.catalog.hosts_of(service),
            self._settings(service.name).logs or self._logs.get(service.name, []),
            [
                source
                for source, about in self._config.settings.logs.sources.items()
                if {folded(one.removesuffix(".service")) for one in about.units or [source]}
                == {folded(service.name)}
                or folded(source) == folded(service.name)
            ],
            self.depends_on(service.name),
            [other for other in self.catalog.services if service.name in self.depends_on(other)],
        )

    def depends_on(self, name: str) -> list[str]:
        needed = self._settings(name).depends_on
        return [found.name if (found := self.catalog.service(one)) else one for one in needed]

    def runbooks(self, name: str) -> list[tuple[str, Path]]:
        """The title and path of the user's own that have the service in their name, title, folder or keywords."""
        from opsagent.clients.runbooks.library import load_library

        spellings = {other: f" {' '.join(words_of(other))} " for other in [*self.names, name]}
        longer = [text for text in spellings.values() if spellings[name] in text and text != spellings[name]]

        def names_it(text: str) -> bool:
            spaced = f" {' '.join(words_of(text))} "
            return spellings[name] in spaced and not any(other in spaced for other in longer)

        return [
            (one.title, one.path)
            for one in load_library(self._config, self._deadline).runbooks
            if not one.bundled
            and any(map(names_it, [one.title, one.path.parent.name, *one.names, *one.keywords]))
        ]

    def entities(self) -> list[Entity]:
        """Every name that a question may hold: services, hosts, jobs, instances, and metrics last."""
        catalog = self.catalog
        # The system's own files, such as auth.log and messages, would make services of everyday words.
        of_the_system = {
            name for name, paths in self._logs.items() if all(one.parent == _SYSTEM_LOGS for one in paths)
        }
        services = self._everything.services
        return [
            *(
                one.entity
                for name, one in services.items()
                if name in catalog.services or name not in of_the_system
            ),
            *catalog.host_entities.values(),
            *(Entity("job", job) for job in catalog.jobs),
            *(Entity("instance", instance) for instance in catalog.hosts),
            *(Entity("metric", metric) for metric in catalog.metrics),
        ]

    def _settings(self, name: str) -> ServiceSettings:
        return self._corrections.get(folded(name), ServiceSettings())

    @cached_property
    def _corrections(self) -> dict[str, ServiceSettings]:
        return {folded(name): one for name, one in self._config.settings.prometheus.catalog.services.items()}

    @cached_property
    def _everything(self) -> Catalog:
        """With the services that are known only by a log, or as another's dependency."""
        needed = [name for one in self._corrections.values() for name in one.depends_on]
        more = {name: Service(name) for name in [*needed, *self._logs] if not self.catalog.service(name)}
        return replace(self.catalog, services=self.catalog.services | more)

    @cached_property
    def _logs(self) -> dict[str, list[Path]]:
        claimed = {path for one in self._corrections.values() for path in one.logs}
        found: dict[str, list[Path]] = {}
        for root in self._config.settings.logs.allow:
            for path in islice(_files(root), _MOST_FILES):
                if path not in claimed and (owner := self._owner(path, root)):
                    found.setdefault(owner, []).append(path)
        return found

    def _owner(self, path: Path, root: Path) -> str | None:
        """checkout.log, checkout-error.log, checkout.web-1.log and checkout/app.log are checkout's."""
        if not (match := _LOG_NAME.fullmatch(path.name)):
            return None
        stem = folded(match[1] or match[2])
        parts = stem.split("-")
        for count in range(len(parts), 0, -1):
            rest = parts[count:]
            is_a_kind = all(part in _KIND_OF_LOG or part.isdigit() for part in rest)
            if (is_a_kind or "-".join(rest) in self._host_names) and (
                service := self.catalog.service("-".join(parts[:count]))
            ):
                return service.name
        folders = [one.name for one in path.parents if one.is_relative_to(root)]
        if service := next(filter(None, map(self.catalog.service, folders)), None):
            return service.name
        while parts and (parts[-1] in _KIND_OF_LOG or parts[-1].isdigit()):
            parts.pop()
        if not match[1]:
            return None
        # app.log in a folder of logs is the log of `app`, for want of a better name.
        return "-".join(parts) or next(
            (folded(one) for one in folders if folded(one) not in _KIND_OF_LOG), stem
        )

    @cached_property
    def _host_names(self) -> set[str]:
        return set(map(folded, self.catalog.host_entities))


def known_entities(config: Config, deadline: Deadline) -> list[Entity]:
    """For recognising names in a question. It never fails, and with a warm catalogue it asks no server."""
    return ServiceMap(config, deadline).entities()


def _files(root: Path) -> Iterator[Path]:
    if os.path.isfile(root):
        yield root
    for folder, inside, names in os.walk(root):
        inside[:] = sorted(inside) if len(Path(folder).relative_to(root).parts) < _DEEPEST else []
        yield from (Path(folder, name) for name in sorted(names))
