"""Finds the words of a section of the word files in running text."""

import re
from functools import cache

from opsagent.language import vocabulary


def whole(pattern: str) -> str:
    """Whole words only, where a language has spaces. The end of "isn't" counts as a word."""
    return rf"(?:(?<![a-z])|(?![a-z])|(?=n['’]t)){pattern}(?:(?![a-z])|(?<![a-z]))"


def edged(section: str) -> str:
    return whole(vocabulary.pattern(section))


@cache
def cue(section: str, then: str = "") -> re.Pattern[str]:
    """`then` is a pattern that must follow."""
    return re.compile(edged(section) + then, re.IGNORECASE)
