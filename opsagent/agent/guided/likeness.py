"""How alike two texts are in meaning, from 0 to 1."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Protocol

from opsagent.language.words import terms


class Embed(Protocol):
    def __call__(self, texts: list[str], *, keep: bool = False) -> Any:
        """One unit vector for each text, as the rows of a NumPy array. `keep` stores them for later runs."""
        ...


class Likeness:
    """Compares texts with a fixed set of references. Without `embed`, shared words stand in for meaning."""

    def __init__(self, references: Iterable[str], embed: Embed | None) -> None:
        self._index = {text: n for n, text in enumerate(dict.fromkeys(references))}
        self._embed = embed
        texts = list(self._index)
        self._references: Any = embed(texts, keep=True) if embed else [set(terms(text)) for text in texts]
        self._rows: dict[str, list[float]] = {}

    def prepare(self, texts: Iterable[str]) -> None:
        """Many texts at once cost little more than one."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._rows]:
            if self._embed:
                rows = (self._embed(new) @ self._references.T).tolist()
            else:
                asked = (set(terms(text)) for text in new)
                rows = [[_by_words(one, other) for other in self._references] for one in asked]
            self._rows |= zip(new, rows, strict=True)

    def to(self, text: str, references: Sequence[str]) -> list[float]:
        self.prepare([text])
        row = self._rows[text]
        return [row[self._index[reference]] for reference in references]


def _by_words(one: set[str], other: set[str]) -> float:
    """On the scale of an embedder, which finds even unrelated sentences a little alike."""
    return 0.3 + 0.7 * len(one & other) / (math.sqrt(len(one) * len(other)) or 1)
