"""The words that carry a sentence's meaning, and how far a question shares them with other texts."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from functools import cache

from opsagent.language.glossary import STATES, SUBJECTS, TOPICS
from opsagent.language.times import either

CHINESE = re.compile(r"[一-鿿]")
FUNCTION_WORDS = frozenset(
    """a about also am an and any anything are as at be been being but by can check could d did do does doing
    for from get give got had has have hey hi how hows i if in is it its just know let like ll look looking looks
    m me much my need now of on or our please pls plz quick re really right rn s see show so some tell than
    thanks that the their them then there these they this those thx to u us ve want was we were what whats when
    where which who will with would you your currently current
    according ago many across again all among atm both cant dont exactly find go going gone hello help im into kindly
    lately maybe moment not off ok okay only out over recently see sorry still such thing thru till til too under
    until very via went whos without yet""".split()
)
_CHINESE_FUNCTION_WORDS = (
    "请问|请|帮我|帮忙|一下|查询|查看|看看|告诉我|现在|目前|当前|多少|什么|怎么样|如何|是否|是不是|有没有|分别|情况"
    "|[的了吗呢吧啊是在有我你查看和跟与里]"
)


def stem(word: str) -> str:
    """Enough to join plurals and tenses, in a way that needs no dictionary."""
    word = re.sub(r"(?<=\w{2})ies$", "y", word.lower())
    return re.sub(r"(?<=\w{3})(?:ing|ed|es|(?<![su])s|e)$", "", word)


@cache
def _synonyms() -> dict[str, str]:
    lines = [line.split(", ") for line in f"{SUBJECTS}{STATES}{TOPICS}".splitlines() if line]
    return {stem(word): stem(line[0].replace(" ", "")) for line in lines for word in line if " " not in word}


@cache
def _scanner() -> re.Pattern[str]:
    known = either(word for word in _synonyms() if CHINESE.match(word) and len(word) > 1)
    chinese = rf"(?P<known>{known})|{_CHINESE_FUNCTION_WORDS}|(?P<other>[一-鿿])"
    return re.compile(rf"{chinese}|(?P<word>(?i:on[- ]call)|[^\W\d_一-鿿]+)")


def located_terms(text: str) -> list[tuple[str, int, int]]:
    """Stems, with synonyms as one. Chinese has no spaces, so of its other words each pair of characters."""
    found, synonyms = [], _synonyms()
    matches = list(_scanner().finditer(text))
    lone = {match.start() for match in matches if match.lastgroup == "other"}
    for match in matches:
        start, word = match.start(), re.sub("[- ]", "", match[0].lower())
        if match.lastgroup == "other":
            if start + 1 in lone:
                found.append((text[start : start + 2], start, start + 2))
            elif start - 1 not in lone:
                found.append((synonyms.get(word, word), *match.span()))
        elif match.lastgroup and word not in FUNCTION_WORDS:
            found.append((synonyms.get(stem(word), stem(word)), *match.span()))
    return found


def terms(text: str) -> list[str]:
    return [term for term, _, _ in located_terms(text)]


def overlap(question: str, texts: Mapping[str, str]) -> dict[str, float]:
    """For each text, the weight of the words that it shares with the question. Rare words weigh most."""
    known = {name: set(terms(text)) for name, text in texts.items()}
    spread = Counter(term for words in known.values() for term in words)
    asked = set(terms(question))
    return {
        name: sum(math.log(1 + len(texts) / spread[term]) for term in asked & words)
        for name, words in known.items()
    }
