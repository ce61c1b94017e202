"""The whole map, or one thing with its neighbours, as `opsagent map` and /api/map give it."""

from dataclasses import replace

from opsagent.clients.prometheus.client import Prometheus
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.readings import Json
from opsagent.map.cache import load_map
from opsagent.map.records import Link, Thing
from opsagent.map.surroundings import Surroundings


def surroundings(config: Config, deadline: Deadline, name: str = "") -> Surroundings:
    """A Prometheus that fails is an error here, since a map without it would look complete."""
    if not config.settings.prometheus.url:
        return Surroundings(config, deadline)
    with Prometheus(config.settings.prometheus, deadline) as prometheus:
        return Surroundings(config, deadline, load_map(config, prometheus, naming=name))


def picture(known: Surroundings, name: str = "") -> Json:
    # A workload that nothing measures is known by its links alone.
    ends = {end for link in known.calls for end in (link.source, link.target)}
    unmeasured = [
        Thing("service", end) for end in sorted(ends - {thing.name for thing in known.system.things})
    ]
    system = replace(known.system, things=[*known.system.things, *unmeasured])
    things = [*known.services, *unmeasured, *(thing for thing in system.things if thing.kind != "service")]
    links = [*known.calls, *(link for thing in things for link in _placing(thing))]
    chosen = list(dict.fromkeys(thing.whole for thing in system.find(name))) if name else things
    if name:
        if not chosen:
            raise system.unknown(name, "service", "host")
        names = {thing.name for thing in chosen}
        links = [link for link in links if names & {link.source, link.target}]
        near = {end for link in links for end in (link.source, link.target)}
        things = [
            *chosen,
            *(thing for thing in things if thing.name in near - names and thing.kind != "exporter"),
        ]
    parts = list({part.entity.label: part for thing in chosen for part in thing.parts()}.values())
    links += [Link(part.name, part.whole.name, "part_of", _source(part)) for part in parts]
    entities = {thing.entity for thing in chosen}
    return {
        "things": [_thing(thing) for thing in (*things, *parts)],
        "links": [
            {"from": link.source, "to": link.target, "kind": link.kind, "seen_in": link.seen_in}
            for link in links
        ],
        "gaps": [
            {"name": gap.subject.name, "why": gap.why} for gap in system.gaps() if gap.subject in entities
        ],
        "warnings": [*system.problems, *known.warnings],
    }


def _placing(thing: Thing) -> list[Link]:
    return [
        Link(thing.name, host, "runs_on", _source(thing)) for host in thing.hosts if thing.kind == "service"
    ]


def _source(thing: Thing) -> str:
    anchors = [name for view in thing.views for name in view.convention.anchors]
    return "up" if "up" in anchors and thing.members else next(iter(anchors), "")


def _thing(thing: Thing) -> Json:
    return {
        "kind": thing.kind,
        "name": thing.name,
        "type": thing.type or None,
        "within": thing.within.name if thing.within else None,
        "aliases": thing.aliases,
        "quantities": thing.quantities,
    }
