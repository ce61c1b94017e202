"""What a text says is measured, as concepts: `ram usage`, `memory_used` and their Chinese are all the same."""

import re
from functools import cache, lru_cache

from opsagent.language import vocabulary
from opsagent.language.words import stem, terms

_LONGEST_PHRASE = 3
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")


@cache
def role(*names: str) -> frozenset[str]:
    """The concepts that play any of these parts, such as `faults`. The word files list them under `roles`."""
    return frozenset(concept for name in names for concept in vocabulary.words(f"roles.{name}"))


def modifiers() -> frozenset[str]:
    """Each makes a quantity another one: free memory is not used memory, nor failed logins all logins."""
    return role("delays", "faults", "merits", "statistics") | {"used", "idle"}


def is_known(concept: str) -> bool:
    return concept in vocabulary.table("concepts")


@cache
def _by_stem() -> dict[str, str]:
    return {stem(word): concept for word, concept in reversed(vocabulary.meanings("concepts").items())}


@cache
def _scanner() -> re.Pattern[str]:
    unspaced = vocabulary.any_of(word for word in vocabulary.meanings("concepts") if not word.isascii())
    other = rf"(?:(?!{unspaced})[^\W\x00-\x7f])+"
    return re.compile(rf"{unspaced}|[A-Za-z\d]+|{other}")


def located_concepts(text: str) -> list[tuple[str, int, int]]:
    """In order. A word that names no concept stands for itself, and one that only links others is left out."""
    listed, tokens = vocabulary.meanings("concepts"), list(_scanner().finditer(text))
    words = [token[0].lower() for token in tokens]
    found, at = [], 0
    while at < len(tokens):
        sizes = range(min(_LONGEST_PHRASE, len(tokens) - at), 0, -1)
        size = next((size for size in sizes if " ".join(words[at : at + size]) in listed), 0)
        named = [listed[" ".join(words[at : at + size])]] if size else _of_word(tokens[at][0])
        start, at = tokens[at].start(), at + (size or 1)
        found += [(concept, start, tokens[at - 1].end()) for concept in named if concept != "filler"]
    return found


@lru_cache(maxsize=4096)
def _of_word(word: str) -> list[str]:
    if len(pieces := _CAMEL.split(word)) > 1:
        return [concept for concept, _, _ in located_concepts(" ".join(pieces))]
    if known := _by_stem().get(stem(word)) or _by_stem().get(stem(stem(word))):
        return [known]
    if any(map(str.isdigit, word)):
        return [word.lower()]
    return [_by_stem().get(term, term) for term in terms(word)]


@lru_cache(maxsize=4096)
def concepts(text: str) -> frozenset[str]:
    return frozenset(concept for concept, _, _ in located_concepts(text))
