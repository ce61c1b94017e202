"""Numbers written in words, in English and Chinese."""

import re

from opsagent.language.times import either

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
    " seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_DIGITS = {
    **{word: n for n, word in enumerate(_SMALL.split())},
    **{word: 10 * n for n, word in enumerate(_TENS.split(), 2)},
    **{word: n for n, word in enumerate("零一二三四五六七八九")},
    "两": 2,
}
_PLACES = {"十": 10, "百": 100, "千": 1000, "hundred": 100, "dozen": 12}
_GROUPS = {
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
    "万": 10**4,
    "亿": 10**8,
}
MULTIPLIERS = _PLACES | _GROUPS | {"百万": 10**6, "千万": 10**7, "万亿": 10**12}

_ONES = either(_SMALL.split()[1:10])
_BELOW_100 = rf"(?:(?:{either(_TENS.split())})(?:[- ](?:{_ONES})\b)?|{either(_SMALL.split())})\b"
_SCALE = rf"(?:{either(word for word in MULTIPLIERS if word.isascii())})\b"
WORDS = (
    rf"(?i:(?:{_BELOW_100}|a(?= {_SCALE}))(?: {_SCALE}(?: (?:and )?{_BELOW_100})?){{0,6}}"
    rf"(?: point(?: (?:zero|{_ONES})\b){{1,6}})?)"
    r"|[零一二两三四五六七八九十][零一二两三四五六七八九十百千万亿]{0,20}(?:点[零一二三四五六七八九]{1,6})?"
)


def read_words(text: str) -> tuple[float, float]:
    """The value of a match of WORDS, and the last place that it states."""
    whole, *fraction = re.split("point|点", text.lower())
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
    return re.findall(r"[a-z]+|[一-鿿]", text)
