"""The runs of a sentence's own words that a parameter could be."""

import re
from collections.abc import Callable, Iterator

from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.words import CHINESE, terms

_TOKEN = re.compile(r"[一-鿿]|[^\W一-鿿][^\s,;?!\"()一-鿿，。？！：、（）]*(?<![.:'])")
_MOST_TOKENS = 60
_SHORTEST_CHINESE, _LONGEST_CHINESE = 2, 8


def spans(phrase: Phrase, most_words: int, is_filler: Callable[[str], bool]) -> list[str]:
    """Each starts and ends with a word that carries meaning and is no filler. The shortest come first."""
    text = phrase.text
    tokens = list(_TOKEN.finditer(text))[:_MOST_TOKENS]
    solid = [_is_solid(text, token, is_filler) for token in tokens]
    found = []
    for first, last in _pairs(len(tokens)):
        span = re.sub(r"'s$", "", text[tokens[first].start() : tokens[last].end()])
        chinese = len(CHINESE.findall(span))
        fits = last - first + 1 - chinese <= most_words and chinese <= max(_LONGEST_CHINESE, 3 * most_words)
        if solid[first] and solid[last] and fits and (chinese == 0 or len(span) >= _SHORTEST_CHINESE):
            if most_words > 2 or all(solid[first:last]):
                found.append(span)
    return sorted(dict.fromkeys(found), key=len)


def _pairs(count: int) -> Iterator[tuple[int, int]]:
    return ((first, last) for first in range(count) for last in range(first, count))


def _is_solid(text: str, token: re.Match[str], is_filler: Callable[[str], bool]) -> bool:
    if CHINESE.match(token[0]):
        pairs = [text[at : at + 2] for at in (token.start() - 1, token.start()) if at >= 0]
        pairs = [pair for pair in pairs if len(CHINESE.findall(pair)) == 2]
        return any(terms(pair) == [pair] for pair in pairs) and not any(map(is_filler, pairs))
    words = terms(token[0])
    return bool(re.search(r"\d", token[0])) or not all(map(is_filler, words))
