"""Which words name things that are counted, as in `8 servers`. A count has no unit."""

import re
from collections.abc import Sequence
from difflib import get_close_matches

from opsagent.core.errors import InvalidCallError
from opsagent.language import vocabulary
from opsagent.tools.builtin.calculator import quantities
from opsagent.tools.builtin.calculator.arithmetic import FUNCTIONS


def is_familiar(word: str) -> bool:
    return bool(re.fullmatch(f"{vocabulary.pattern('calculator.counted')}s?", word, re.IGNORECASE))


def counted(units: Sequence[str], target: str) -> list[str]:
    """Of the units that follow numbers, and the one asked for, the words that are counts."""
    first = [word for text in units for word in re.findall(r"^[^\W\d]+", text) if word != "per"]
    nouns = {_singular(word) for word in first if is_familiar(word) or _is_noun(word)}
    # Elsewhere only what is counted already, as in 12 shards * 5 GB/shard: 5 GB/dya is a slip.
    words = quantities.words_in(*units, target)
    return [
        word
        for word in words
        if is_familiar(word) or (_singular(word) in nouns and not quantities.is_unit(word))
    ]


def _singular(word: str) -> str:
    return re.sub(r"(?<=..)(?:ies|y|e?s|e)$", "", word.lower())


def _is_noun(word: str) -> bool:
    is_arithmetic = re.fullmatch(f".|{vocabulary.pattern('calculator.arithmetic')}", word, re.IGNORECASE)
    if quantities.is_unit(word) or is_arithmetic or word.lower() in FUNCTIONS:
        return False
    if near := get_close_matches(word.lower(), vocabulary.words("calculator.often_misspelt"), 1, 0.8):
        raise InvalidCallError(
            f"{word!r} is not a known unit. Did you mean {near[0]}? If it is a count, leave the word out."
        )
    return True
