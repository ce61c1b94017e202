"""Numbers written in words."""

import re

from opsagent.language.vocabulary import any_of, filled, languages, meanings, words


def _values(part: str, language: str | None = None) -> dict[str, int]:
    return {word: int(value) for word, value in meanings(f"numerals.{part}", language).items()}


def _shapes(language: str) -> list[str]:
    digits = _values("digits", language)
    parts = {
        name: any_of(word for word, value in digits.items() if least <= value <= most)
        for name, least, most in (("ONES", 1, 9), ("SMALL", 0, 19), ("TENS", 20, 90))
    }
    parts["SCALE"] = any_of(_values("places", language) | _values("groups", language))
    return [filled(shape, parts) for shape in words("numerals.shapes", language)]


_DIGITS, _PLACES, _GROUPS = _values("digits"), _values("places"), _values("groups")
MULTIPLIERS = _PLACES | _GROUPS | _values("compounds")
WORDS = "|".join(shape for language in languages() for shape in _shapes(language))


def read_words(text: str) -> tuple[float, float]:
    """The value of a match of WORDS, and the last place that it states."""
    whole, *fraction = re.split(any_of(words("numerals.point")), text.lower())
    total = group = digit = 0
    for word in _words(whole):
        if word in _DIGITS:
            digit += _DIGITS[word]
        elif word in _PLACES:
            group, digit = group + (digit or 1) * _PLACES[word], 0
        elif word in _GROUPS:
            total, group, digit = total + (group + digit or 1) * _GROUPS[word], 0, 0
    decimals = "".join(str(_DIGITS[word]) for word in _words("".join(fraction)))
    return float(f"{total + group + digit}.{decimals}"), 10.0 ** -len(decimals)


def _words(text: str) -> list[str]:
    return re.findall(any_of([*_DIGITS, *_PLACES, *_GROUPS]), text)
