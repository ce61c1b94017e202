"""The one way that texts are ranked against a query. Each search says what counts as having a term."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)


def scores(hits: Iterable[Mapping[Key, float]], total: int) -> dict[Key, float]:
    """`hits` has, for each term, how well it fits each of the `total` texts that have it. Rare terms weigh most."""
    found: dict[Key, float] = {}
    for fits in hits:
        for key, fit in fits.items():
            found[key] = found.get(key, 0) + fit * math.log(1 + total / len(fits))
    return found
