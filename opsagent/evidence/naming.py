"""Which readings a wording names. A reading must account for the wording's names and its telling words."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from opsagent.evidence.names import answers_to, is_telling, looks_like_name, tokens_in
from opsagent.evidence.readings import NOT_MEASURED, Described
from opsagent.language.concepts import concepts, is_known, located_concepts, modifiers, role
from opsagent.language.words import stem

_NAMES_TOLD = 5


@dataclass(frozen=True)
class Wording:
    names: frozenset[str]
    words: frozenset[str]
    """The concepts of all but the names."""


class Fit(NamedTuple):
    """How well a reading answers to a wording. More is better, the first field first."""

    shared: int
    aimed: int
    """The words that pick out its subject, as "root" does among disks."""
    exact: bool
    """Its quantity says nothing more than was asked."""
    present: bool


def read_wording(text: str, known: Sequence[Described]) -> Wording:
    """A token is a name by its shape, or because a reading or a call goes by it."""
    spellings = frozenset().union(*(one.names | one.origin.scope for one in known))
    in_quantities = frozenset().union(*(one.words for one in known))
    names, places = set(), set[int]()
    for token, start, end in tokens_in(text):
        if (token in spellings and is_telling(token)) or (
            looks_like_name(token) and token not in in_quantities
        ):
            names.add(token)
            places.update(range(start, end))
    words = {word for word, start, _ in located_concepts(text) if start not in places}
    return Wording(frozenset(names), frozenset(words))


def unconfirmed(one: Described, wording: Wording) -> list[str]:
    """The first few names that nothing ties to the reading."""
    return _lacking(
        wording.names, one.names | one.scope | (frozenset() if one.names else one.origin.described)
    )


@lru_cache(maxsize=256)
def _lacking(names: frozenset[str], spellings: frozenset[str]) -> list[str]:
    return sorted(islice((name for name in names if not answers_to(name, spellings)), _NAMES_TOLD))


def is_unheard_of(subject: str, one: Described) -> bool:
    """Whether a subject in plain words, such as `gateway`, is nowhere in the reading, its call or its tool."""
    telling = {word for word in concepts(subject) if not is_known(word)}
    origin = one.origin
    heard = one.words | one.subject_words | origin.context | origin.example_words
    return bool(telling) and not telling & (heard | concepts(" ".join(one.names | one.scope)))


def is_about(one: Described, wording: Wording) -> bool:
    """A reading with no subject at all may be anybody's, unless its call was for another."""
    return not unconfirmed(one, wording) or not (one.names or _was_aimed(one))


def _was_aimed(one: Described) -> bool:
    return any(map(is_telling, one.origin.scope))


def fit(one: Described, wording: Wording) -> Fit | None:
    """None, where the reading is of something else."""
    own, context, vague = one.words, one.origin.context, role("vague")
    if own & role("labels") - wording.words or not is_about(one, wording):
        return None
    asked = wording.words - (one.subject_words - own) - vague
    # `cpu: 42%` is how much is used, and so is what "Is the CPU under 80%?" asks.
    usage = {"used"} if one.reading.unit == "percent" or not own & modifiers() else set()
    depth = {"depth"} if wording.words & role("counted") else set()
    missing = asked - own - ({"used", "ok"} if not own & modifiers() - {"used"} else {"ok"})
    extra = own - wording.words - one.subject_words - vague - usage - depth
    other_kind = own & modifiers() - wording.words - role("statistics")
    if missing & modifiers() and (other_kind or missing & modifiers() - context or not one.is_unnamed):
        return None
    if missing & role("resources") and (own & role("resources") or missing & role("resources") - context):
        return None
    # What has no name of its own is what its tool's description says.
    if missing - (context if one.is_unnamed else set()) and any(map(is_known, extra - role("statistics"))):
        return None
    # A word that nothing explains may be the name of another queue, or host, than the one that was read.
    strange = missing - context
    has_other_subject = (one.names or _was_aimed(one)) and not (
        wording.names or wording.words & one.subject_words - vague - role("resources")
    )
    if strange and (extra - role("statistics") or (has_other_subject and strange - role("counted"))):
        return None
    shared = len(asked & own)
    if asked and not shared and ((extra - role("statistics") and not one.is_unnamed) or not asked & context):
        return None
    aimed = {word for word in wording.words & one.subject_words - own if word == "root" or not is_known(word)}
    return Fit(shared, len(aimed), not extra - role("statistics"), one.reading.statistic == "now")


def best(
    known: Sequence[Described], wording: Wording, usable: Callable[[Described], bool] = lambda one: True
) -> list[tuple[Described, Fit]]:
    """The measurements that fit best. One that is known to be the subject's beats one that may be."""
    measured = (one for one in known if one.reading.statistic not in NOT_MEASURED)
    fits = [(one, found) for one in measured if (found := fit(one, wording))]
    most = max((found.shared for _, found in fits), default=0)
    fits = [(one, found) for one, found in fits if found.shared == most and usable(one)]
    fits = [(one, found) for one, found in fits if not unconfirmed(one, wording)] or fits
    top = max((found for _, found in fits), default=None)
    return [(one, found) for one, found in fits if found == top]


def as_worded(fitting: list[Described], text: str) -> list[Described]:
    """Of quantities that are one concept, as `critical` and `warning` are, those that the text spells out."""

    def stems(text: str) -> set[str]:
        return {stem(word.removesuffix("s")) for word in re.findall(r"[^\W_]+", text)}

    asked = stems(text)
    shared = {name: len(stems(name) & asked) for name in {one.reading.quantity for one in fitting}}
    most: dict[object, int] = {}
    for one in fitting:
        kind = one.words, one.reading.subject, id(one.origin)
        most[kind] = max(most.get(kind, 0), shared[one.reading.quantity])
    return [
        one
        for one in fitting
        if shared[one.reading.quantity] == most[one.words, one.reading.subject, id(one.origin)]
    ]
