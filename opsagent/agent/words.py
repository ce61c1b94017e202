"""The words that carry a sentence's meaning, and how far a question shares them with each tool."""

import math
import re
from collections import Counter
from collections.abc import Mapping

from opsagent.tools.spec import Tool

CHINESE = re.compile(r"[一-鿿]")
FUNCTION_WORDS = frozenset(
    """a about also am an and any anything are as at be been being but by can check could d did do does doing
    for from get give got had has have hey hi how hows i if in is it its just know let like ll look looking looks
    m me much my need now of on or our please pls plz quick re really right rn s see show so some tell than
    thanks that the their them then there these they this those thx to u us ve want was we were what whats when
    where which who will with would you your currently current""".split()
)
_CHINESE_FUNCTION_WORDS = re.compile(
    r"请问|请|帮我|帮忙|一下|查询|查看|看看|告诉我|现在|目前|当前|多少|什么|怎么样|如何|是否|[的了吗呢吧啊是在有我你查看]"
)


def stem(word: str) -> str:
    """Enough to join plurals and tenses, in a way that needs no dictionary."""
    word = re.sub(r"(?<=\w{2})ies$", "y", word.lower())
    return re.sub(r"(?<=\w{3})(?:ing|ed|es|(?<!s)s|e)$", "", word)


def terms(text: str) -> list[str]:
    """Stems, and for Chinese, which has no spaces, each pair of characters."""
    found = []
    for word in re.findall(r"[一-鿿]+|[^\W\d_一-鿿]+", _CHINESE_FUNCTION_WORDS.sub(" ", text.lower())):
        if CHINESE.match(word):
            found += [word[at : at + 2] for at in range(max(1, len(word) - 1))]
        elif word not in FUNCTION_WORDS:
            found.append(stem(word))
    return found


def overlap(question: str, tools: Mapping[str, Tool]) -> dict[str, float]:
    """For each tool, the weight of the words that it shares with the question. Rare words weigh most."""
    known = {
        name: set(terms(" ".join([name, tool.description, *(example.ask for example in tool.examples)])))
        for name, tool in tools.items()
    }
    spread = Counter(term for words in known.values() for term in words)
    asked = set(terms(question))
    return {
        name: sum(math.log(1 + len(tools) / spread[term]) for term in asked & words)
        for name, words in known.items()
    }
