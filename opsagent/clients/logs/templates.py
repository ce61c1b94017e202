"""Learns where the entries of a pattern hold a name or an id, so that the next one need not be read.

A template is an entry's words without those in the open slots. A slot opens once one pattern has had many different
words in it. A word that could change the level never fits a slot.
"""

import re
import string
from collections.abc import Callable, Iterator
from functools import cache
from operator import itemgetter

from opsagent.clients.logs.fields import NOTHING
from opsagent.clients.logs.formats import LEVELS
from opsagent.clients.logs.tally import Pattern
from opsagent.language import vocabulary

Words = list[bytes]
_Pick = Callable[[Words], tuple[bytes, ...]]

_MANY = 12
_MOST_WORDS = 200
_MOST_LAYOUTS = 24
"""For one number of words. Each is tried in turn."""
_BETWEEN = re.sub("[-_]", "", string.punctuation).encode()
_AS_SPACES = bytes.maketrans(_BETWEEN, b" " * len(_BETWEEN))
_DECIDING = frozenset(
    case(name).encode() for name in (*LEVELS, *NOTHING) for case in (str, str.upper, str.title)
)


def words_of(entries: list[bytes]) -> Iterator[Words]:
    """Without digits. Each list ends in the same mark, so that some word is always fixed."""
    text = b" \1\0".join([*entries, b""]).translate(_AS_SPACES, b"0123456789")
    return map(bytes.split, text.split(b"\0")[:-1])


class Templates:
    def __init__(self) -> None:
        self.size = 0
        """About how many bytes they take."""
        self._seen: dict[tuple[Pattern, int], list[set[bytes]]] = {}
        self._layouts: dict[int, dict[tuple[int, ...], tuple[_Pick, _Pick, dict[object, Pattern]]]] = {}

    def find(self, words: Words, figures: bytes) -> Pattern | None:
        """`figures` are those digits of the entry that matter, such as its HTTP status."""
        if layouts := self._layouts.get(len(words)):
            for fixed, opened, known in reversed(layouts.values()):
                if (pattern := known.get((figures, fixed(words)))) and _fit(opened(words), pattern):
                    return pattern
        return None

    def learn(
        self, words: Words, figures: bytes, pattern: Pattern, may_vary: Callable[[set[bytes]], bool]
    ) -> None:
        """From an entry that was read. `may_vary` tells whether it would be of the pattern without some words."""
        if len(words) > _MOST_WORDS:
            return
        if (pattern, len(words)) not in self._seen:
            self._seen[pattern, len(words)] = [set() for _ in words]
            self.size += 250 * len(words)
        seen = self._seen[pattern, len(words)]
        for word, others in zip(words, seen, strict=True):
            if len(others) < _MANY and word not in others:
                others.add(word)
                self.size += len(word) + 100
        slots = tuple(n for n, others in enumerate(seen) if len(others) == _MANY)
        varying = tuple(words[n] for n in slots)
        if not slots or not _fit(varying, pattern) or not may_vary(set(varying)):
            return
        layouts = self._layouts.setdefault(len(words), {})
        if slots not in layouts:
            if len(layouts) == _MOST_LAYOUTS:
                del layouts[next(iter(layouts))]
            # With the last word once more, since itemgetter gives a tuple only for two or more.
            kept = (n for n in range(len(words)) if n not in slots)
            layouts[slots] = itemgetter(*kept, -1), itemgetter(*slots, -1), {}
        fixed, _, known = layouts[slots]
        known[figures, fixed(words)] = pattern
        self.size += sum(map(len, words)) + 45 * len(words) + 200


def _fit(words: tuple[bytes, ...], pattern: Pattern) -> bool:
    return _DECIDING.isdisjoint(words) and (pattern.stated or not _telling().search(b" ".join(words).lower()))


@cache
def _telling() -> re.Pattern[bytes]:
    """Every run of letters in the patterns by which a level is guessed."""
    sources = " ".join(vocabulary.pattern(f"logs.{kind}") for kind in ("fatal", "error", "warning"))
    runs = re.findall(r"[a-z]{3,}|[^\0-\x7f]+", re.sub(r"\\.", " ", sources).lower())
    return re.compile(vocabulary.any_of(set(runs)).encode())
