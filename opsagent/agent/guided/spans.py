"""The runs of a sentence's own words that a parameter could be."""

import re
from collections.abc import Callable, Iterator

from opsagent.agent.guided.phrases import Phrase
from opsagent.agent.words import CHINESE, located_terms

_TOKEN = re.compile(r"[一-鿿]|[^\W一-鿿][^\s,;?!\"()一-鿿，。？！：、（）]*(?<![.:'])")
_MOST_TOKENS = 60
_SHORTEST_CHINESE, _LONGEST_CHINESE = 2, 8


def spans(phrase: Phrase, most_words: int, is_filler: Callable[[str], bool]) -> list[str]:
    """Each starts and ends with a word that carries meaning and is no filler. The shortest come first."""
    text = phrase.text
    tokens = list(_TOKEN.finditer(text))[:_MOST_TOKENS]
    located = located_terms(text)
    fillers = {at for term, start, end in located if is_filler(term) for at in range(start, end)}
    meant = {at for _, start, end in located for at in range(start, end)} - fillers
    solid = [
        not meant.isdisjoint(range(*token.span())) or bool(re.search(r"\d", token[0])) for token in tokens
    ]
    found = []
    for first, last in _pairs(len(tokens)):
        span = re.sub(r"'s$", "", text[tokens[first].start() : tokens[last].end()])
        chinese = len(CHINESE.findall(span))
        fits = last - first + 1 - chinese <= most_words and chinese <= max(_LONGEST_CHINESE, 3 * most_words)
        if solid[first] and solid[last] and fits and (chinese == 0 or len(span) >= _SHORTEST_CHINESE):
            if most_words > 2 or all(solid[first:last]):
                found.append(span)
    # In a Chinese sentence, a name in Latin letters is the name.
    latin = [span for span in found if not CHINESE.search(span)] if most_words <= 6 else []
    return sorted(dict.fromkeys(latin or found), key=len)


def _pairs(count: int) -> Iterator[tuple[int, int]]:
    return ((first, last) for first in range(count) for last in range(first, count))
