"""Which files and stores hold the logs of a service, of a host, or of everything."""

import os
from dataclasses import dataclass
from pathlib import Path

from opsagent.clients.logs.origins import Scope
from opsagent.clients.logs.places import Places
from opsagent.config.loading import Config
from opsagent.config.logs import LogSettings, LogSource
from opsagent.core.deadline import Deadline
from opsagent.core.errors import InvalidCallError, suggest
from opsagent.core.readings import Entity

_JOURNAL = Path("/var/log/journal")
"""Where logs.allow covers this, the journal may be read without a source of its own."""


@dataclass
class Selection(Places):
    unknown: InvalidCallError | None = None
    """To raise if no store knows the name either."""


def select(config: Config, deadline: Deadline, service: str, host: str, source: str) -> Selection:
    from opsagent.clients.machine import is_this_machine, machine_name
    from opsagent.map.surroundings import Surroundings

    settings = config.settings.logs
    stores = dict([named_source(source, settings)]) if source else dict(settings.sources)
    if source and not service and not host:
        return Selection([], {name: (one, Scope()) for name, one in stores.items()})
    known = Surroundings(config, deadline)
    found, own = Selection([] if source else list(settings.allow), {}), []
    if host:
        found.is_here = is_this_machine(host)
        mapped = known.measured.host(host)
        found.host = mapped.entity if mapped else Entity("host", machine_name() if found.is_here else host)
        found.hosts = [found.host]
        if known.measured.host_of and not found.is_here and not mapped:
            found.unknown = known.measured.unknown(host, "host")
    if service:
        things = known.system.named(service, "service") or [
            part.whole for part in known.system.parts_named(service)
        ]
        found.service = things[0].entity if len(things) == 1 else Entity("service", service)
        found.unknown = found.unknown if things else known.system.unknown(service, "service")
        found.hosts = found.hosts or [
            place.entity for thing in things for place in known.system.hosts_of(thing)
        ]
        own = [name for thing in things for name in known.log_sources(thing)]
        logs = list(dict.fromkeys(path for thing in things for path in known.logs(thing)))
        found.files = [] if source else logs
        if not found.files and not stores and os.path.isdir(_JOURNAL):
            stores = _with_journal(settings)
    else:
        found.owners = {
            path: thing.entity for thing in known.system.of_kind("service") for path in known.logs(thing)
        }
    for name, one in stores.items():
        is_local = found.is_here and one.type == "journald"
        found.stores[name] = (
            one,
            Scope(None if name in own else found.service, None if is_local else found.host),
        )
    return found


def named_source(asked: str, settings: LogSettings) -> tuple[str, LogSource]:
    """By its name, or else by its type where only one has it."""
    sources = _with_journal(settings)
    names = [name for name, source in sources.items() if asked.lower() in (name.lower(), source.type)]
    if asked not in sources and len(names) != 1:
        raise InvalidCallError(f"There is no log source {asked!r} in logs.sources. {suggest(asked, sources)}")
    name = asked if asked in sources else names[0]
    return name, sources[name]


def _with_journal(settings: LogSettings) -> dict[str, LogSource]:
    configured = any(source.type == "journald" for source in settings.sources.values())
    if configured or not any(map(_JOURNAL.is_relative_to, settings.allow)):
        return settings.sources
    return {"journald": LogSource(type="journald"), **settings.sources}
