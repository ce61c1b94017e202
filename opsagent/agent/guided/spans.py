"""The runs of a sentence's own words that a parameter could be."""

import re
from collections.abc import Callable
from itertools import combinations_with_replacement

from opsagent.language.words import CHINESE, located_terms

_TOKEN = re.compile(r"[一-鿿]|[^\W一-鿿][^\s,;?!\"()一-鿿，。？！：、（）]*(?<![.:'])")
_MOST_TOKENS = 60
_PROPER_NAME = re.compile(r"\b[A-Z][a-zà-ÿ]+(?: [A-Z][a-zà-ÿ]+)+")
_BREAK = re.compile(r"[,;?，？]| (?:and|is|was|are|does|did|on|for) ")
LONGEST_NAME, _LONGEST_CHINESE = 6, 8


def spans(text: str, most_words: int, is_filler: Callable[[str], bool]) -> list[str]:
    """Each starts and ends with a word that carries meaning and is no filler. The shortest come first."""
    tokens = list(_TOKEN.finditer(text))[:_MOST_TOKENS]
    located = located_terms(text)
    fillers = {at for term, start, end in located if is_filler(term) for at in range(start, end)}
    meant = {at for _, start, end in located for at in range(start, end)} - fillers
    edges = [
        n for n, token in enumerate(tokens) if meant & {*range(*token.span())} or re.search(r"\d", token[0])
    ]
    is_a_name = most_words <= LONGEST_NAME
    # "Mount Fuji" is not to be cut in two, nor a Chinese word.
    names = [match.span() for match in _PROPER_NAME.finditer(text) if match.start()]
    wholes = names + [
        (start, end) for term, start, end in located if term.isascii() and CHINESE.match(text, start)
    ]
    found = [text[start:end] for start, end in names if is_a_name]
    for first, last in combinations_with_replacement(edges, 2):
        start, end = tokens[first].start(), tokens[last].end()
        span = text[start:end].removesuffix("'s")
        chinese = len(CHINESE.findall(span))
        fits = last - first + 1 - chinese <= most_words and chinese <= max(_LONGEST_CHINESE, 3 * most_words)
        cuts = any(before < at < after for before, after in wholes for at in (start, end))
        if fits and not cuts and not (chinese == len(span) == 1) and not (is_a_name and _BREAK.search(span)):
            found.append(span)
    # In a Chinese sentence, a name in Latin letters is the name.
    latin = [span for span in found if is_a_name and not CHINESE.search(span)]
    return sorted(dict.fromkeys(latin or found), key=len)
