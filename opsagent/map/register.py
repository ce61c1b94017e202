"""The things found so far while a map is learnt, under each of their names."""

from collections import defaultdict
from collections.abc import Iterable

from opsagent.map.names import bare, folded, spellings_of, stem
from opsagent.map.records import EARLIER, Labels, Thing
from opsagent.map.system import fits


class Register:
    def __init__(self) -> None:
        self.things: list[Thing] = []
        self._by_stem: dict[tuple[str, str], dict[Thing, None]] = defaultdict(dict)

    def get(self, kind: str, name: str, scope: Labels) -> Thing:
        """The one of just this name, which is made if there is none."""
        if found := _the_one([thing for thing in self._near(kind, name, scope) if thing.name == name], scope):
            return found
        thing = Thing(kind, name, scope=dict(scope), seen=EARLIER)
        self.things.append(thing)
        self._index(thing, name)
        return thing

    def find(self, kind: str, name: str, scope: Labels, roughly: bool = False) -> Thing | None:
        """By a name or an alias. `roughly`, `orders` is also found by `order` and `orders-worker` by `orders`."""
        near = self._near(kind, name, scope)
        exact = [thing for thing in near if thing.name == name]
        spelt = [thing for thing in near if folded(name) in map(folded, thing.names)]
        if kind != "service":
            return _the_one(exact or spelt, scope)
        padded = [thing for thing in near if bare(name) in map(bare, thing.names)]
        return _the_one(exact or spelt or padded or (near if roughly else []), scope)

    def alias(self, thing: Thing, names: Iterable[str]) -> None:
        for name in names:
            if name and name not in thing.names:
                thing.aliases.append(name)
                self._index(thing, name)

    def finished(self) -> list[Thing]:
        """Namesakes are told apart by as much of their scope as differs, as in `staging/checkout`."""
        namesakes: dict[tuple[str, str], list[Thing]] = defaultdict(list)
        for thing in self.things:
            namesakes[thing.kind, thing.name].append(thing)
        for group in (group for group in namesakes.values() if len(group) > 1):
            keys = ("cluster", "environment", "namespace")
            differing = [key for key in keys if len({thing.scope.get(key) for thing in group}) > 1]
            for thing in group:
                thing.aliases.append(thing.name)
                thing.name = "/".join([*filter(None, map(thing.scope.get, differing)), thing.name])
        return sorted(self.things, key=lambda thing: (thing.kind, thing.name))

    def _index(self, thing: Thing, name: str) -> None:
        for spelling in spellings_of(name):
            self._by_stem[thing.kind, spelling][thing] = None

    def _near(self, kind: str, name: str, scope: Labels) -> list[Thing]:
        return [thing for thing in self._by_stem.get((kind, stem(name)), ()) if fits(thing.scope, scope)]


def _the_one(things: list[Thing], scope: Labels) -> Thing | None:
    if len(things) > 1:
        things = [thing for thing in things if thing.scope == scope]
    return things[0] if len(things) == 1 else None
