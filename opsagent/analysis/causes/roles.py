"""The calls that are likely where no source shows any: fronts call services, and services call stores."""

from collections.abc import Iterable, Iterator

from opsagent.map.names import words_of
from opsagent.map.records import Thing
from opsagent.map.system import fits

_FRONT_WORDS = {"gateway", "proxy", "ingress", "edge", "lb", "elb", "alb", "balancer", "client", "remote"}
_STORE_WORDS = {"db", "database", "sql", "table", "cache", "store"}
_FRONT, _SERVICE, _STORE = 0, 1, 2


def is_a_store(thing: Thing) -> bool:
    """A database, a cache or a broker, which services call and which calls none of them."""
    return any(view.convention.thing.port for view in thing.views) and not thing.signal("requests")


def _tier(thing: Thing) -> int:
    """By its convention where it has one, and otherwise by its name."""
    words = set(words_of(thing.name))
    if is_a_store(thing):
        return _STORE
    if thing.kind == "endpoint" or words & _FRONT_WORDS or (thing.exported_by and thing.signal("requests")):
        return _FRONT
    return _STORE if words & _STORE_WORDS else _SERVICE


def likely_calls(things: Iterable[Thing], seen: list[tuple[Thing, Thing]]) -> Iterator[tuple[Thing, Thing]]:
    """To things that nothing is seen to call. `orders` is also taken to stand before `orders-worker`."""
    tiers = {thing: _tier(thing) for thing in things if thing.kind in ("service", "endpoint")}
    called = {callee for _, callee in seen}
    for callee in (thing for thing in tiers if thing not in called):
        for caller, tier in tiers.items():
            extends = (
                callee.name.startswith(caller.name) and not callee.name[len(caller.name) :][:1].isalnum()
            )
            is_above = tier < tiers[callee] or (tier == tiers[callee] and extends and caller is not callee)
            if is_above and fits(caller.scope, callee.scope) and (callee, caller) not in seen:
                yield caller, callee
