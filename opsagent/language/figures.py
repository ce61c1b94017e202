"""Finds the figures in a text: amounts with their units, and dates, clock times and addresses as wholes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from opsagent.language.numerals import MULTIPLIERS, WORDS, read_words
from opsagent.language.times import MONTHS, either
from opsagent.language.units import COUNT, UNITS, seconds_in
from opsagent.language.vocabulary import any_of, meanings, pattern, words

Parts = tuple[int | None, ...]


@dataclass(frozen=True)
class Figure:
    text: str
    """As written."""
    span: tuple[int, int]
    value: float = 0.0
    unit: str = ""
    """A key of UNITS, COUNT or nothing; for a whole, `date`, `time` or `address` (versions too)."""
    precision: float = 1.0
    """The last place that is written, in the figure's unit: 0.1 for `3.2 GB`."""
    readings: tuple[Parts, ...] = ()
    """The ways to read a whole, such as (year, month, day), with None for a part that it leaves out."""


# One character for one, so that spans hold. The full-width comma stays: it never groups digits.
_NARROW = str.maketrans("０１２３４５６７８９％．−\u00a0\u202f\u2009‑", "0123456789%.-   -")
_MONTH = rf"(?P<month>(?i:{either([*MONTHS, 'sept', *(name[:3] for name in MONTHS)])})(?<!may))\b\.?"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?(?![\d%]|[.:]\d)"
_YEAR = r"(?P<year>[12]\d{3})(?!\d)"
_HALF_DAY = r"(?P<half>(?i:[ap]m\b|[ap]\.m\.))"
_PERIOD = rf"(?:(?P<period>{any_of(meanings('figures.periods'))}) ?)?"
_LETTERS = "".join(words("letters"))
"""Of the scripts that set no space between a word and a figure."""
_NUMBER = r"(?:\d{1,3}(?:,\d{3})+(?!\d)|\d{1,3}(?:_\d{3})+|\d+)(?:\.\d+)?|(?<![\w.])\.\d+"
_UNIT = either(name if not name.isascii() or name == "%" else rf"{name}(?![a-z])" for name in UNITS)
_MULTIPLIER = either(
    rf"{name}\b" if name.isascii() else f"{name}(?!{pattern('figures.multiplied_units')})"
    for name in MULTIPLIERS
)
_HEX = r"[0-9a-fA-F]"

# At each place the first that matches is taken. What matches `skip` holds no figure.
_TOKENS = [
    ("skip", rf"(?m:^)[ \t>#*-]{{0,12}}\(?\d{{1,2}}(?:[.)](?=[\s*{_LETTERS}])|[、）])"),
    ("skip", r"[(（]\d[)）]|(?<=[\s:：；，。])\d[)）、](?!\d)(?=\s?[^\W\d])|(?i:step |#)\d\b(?![.%]\d)|24/7"),
    (
        "skip",
        rf"{pattern('figures.ordinals')}|\[\^?\d\]|(?:UTC|GMT) ?[-+]\d\d?(?::?\d\d)?",
    ),
    ("date", rf"{_YEAR}(?P<s>[-/.])(?P<month>[01]?\d)(?P=s)(?P<day>[0-3]?\d)(?!\d|\.\d)T?"),
    ("date", rf"(?P<either>[0-3]?\d)(?P<s>[-/.])(?P<other>[0-3]?\d)(?P=s){_YEAR}"),
    *(("date", shape.replace("{year}", _YEAR)) for shape in words("figures.dates")),
    ("date", rf"{_DAY}(?: of |[ /-])?{_MONTH}(?:,?[ /-]{_YEAR})?"),
    ("date", rf"{_MONTH} {{1,2}}{_DAY}(?:,? {_YEAR})?"),
    ("date", rf"{_MONTH},? {_YEAR}"),
    ("address", r"\d{1,9}(?:\.\d{1,9}){2,}"),
    # What stands before a version, as in v1.28.3 and nginx/1.24.0, and a protocol's name.
    ("skip", r"[A-Za-z]{1,20}[-/]?(?=\d{1,9}\.\d{1,9}\.\d)|HTTP/\d(?:\.\d)?"),
    (
        "address",
        rf"(?:{_HEX}{{1,4}}:){{5,7}}{_HEX}{{1,4}}|(?:{_HEX}{{1,4}}:){{1,6}}(?::{_HEX}{{1,4}}){{1,6}}\b",
    ),
    (
        "time",
        rf"{_PERIOD}(?P<hour>[0-2]?\d)[:：](?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d)(?:[.,]\d+)?)?(?![\d%])"
        rf"(?: ?{_HALF_DAY}|(?(second)[-+]\d\d:?\d\d))?",
    ),
    ("time", rf"(?P<hour>[01]?\d) ?{_HALF_DAY}"),
    *(("time", shape.replace("{period}", _PERIOD)) for shape in words("figures.times")),
    ("skip", rf"{_HEX}{{8}}(?:-{_HEX}{{4,12}}){{4}}|0x{_HEX}+|\d+(?:st|nd|rd|th|xx|XX)\b"),
    ("skip", r"(?=\d+[a-f]+\d)(?!\d+e\d{1,3}\b)[0-9a-f]{6,}\b"),
    (
        "amount",
        rf"(?:(?P<percent>{pattern('figures.percent_before')}) ?)?"
        rf"(?:(?P<sign>(?<![^\s(\[=:：`*{_LETTERS}])-)?(?P<number>{_NUMBER})"
        rf"(?:(?:[eE]| ?[×x] ?10\^)(?P<exponent>[-+]?\d{{1,3}})(?!\d))?"
        rf"(?: ?(?P<times>{_MULTIPLIER}))?|(?P<words>{WORDS}))"
        rf"(?:(?:[*`]{{0,2}}(?: (?![A-Za-z]\d))?|-){pattern('figures.more_before_unit')}?"
        rf"(?P<unit>(?i:per cent|{_UNIT})))?",
    ),
    # Names and paths, with the digits inside them. In `CPU87%` the digits are no part of the name.
    (
        "skip",
        rf"(?:(?<![^\s(`'\"={_LETTERS}])/[A-Za-z][!#-'+\--9@-Z_a-z]*|[A-Za-z]\w*+(?:[-.]\w++)*+)(?!%)|[A-Za-z]+",
    ),
]
_COUNTED = re.compile(rf"[*`]{{0,2}}{pattern('figures.counted')}")
# Words that make a small number a measurement: "eight cores" is one, and "two things" is not.
_MEASURED = re.compile(pattern("figures.measured"))
# A key that ends in its unit, before a bare number: `"latency_ms": `, `heap_bytes=`.
_KEY = re.compile(r"_(ms|seconds|bytes|[kmg]i?b|percent|pct|ratio)\"?(?:: ?|=)$")
_WITHIN_DURATION = re.compile(rf",? {{0,2}}{pattern('figures.within_duration')}?")


@cache
def _scanner() -> re.Pattern[str]:
    """All the tokens as one pattern. Group names must differ, so each gets its token's number."""
    tokens = (re.sub(r"\(\?(P[<=]|\()", rf"\g<0>t{n}_", token) for n, (_, token) in enumerate(_TOKENS))
    return re.compile("|".join(f"(?P<t{n}>{token})" for n, token in enumerate(tokens)), re.ASCII)


def figures_in(text: str, *, every_word: bool = False) -> list[Figure]:
    """In order. Small numbers in words ("one of them") count only with a unit, or with `every_word`."""
    narrow = text.translate(_NARROW)
    figures: list[Figure] = []
    for figure in _scan(narrow, every_word):
        if figure.unit == "time" and narrow.endswith(("day, ", "days, ", "days,  "), 0, figure.span[0]):
            figure = as_duration(figure)  # as `uptime` prints it
        if figures and _continues(figures[-1], figure, narrow):
            figure = _joined(figures.pop(), figure)
        figures.append(figure)
    return [replace(figure, text=text[slice(*figure.span)]) for figure in figures]


def implied_by(text: str) -> list[str]:
    """The figures that its words stand for, as "half" does for 50%."""
    lowered = text.lower()
    return [figures for word, figures in meanings("claims.implied").items() if word in lowered]


def _scan(text: str, every_word: bool) -> Iterator[Figure]:
    for match in _scanner().finditer(text):
        n = int((match.lastgroup or "")[1:])
        kind, prefix = _TOKENS[n][0], f"t{n}_"
        if kind == "skip":
            continue
        groups = {
            name[len(prefix) :]: part
            for name, part in match.groupdict().items()
            if part and name.startswith(prefix)
        }
        if kind != "amount":
            end = match.end() - (match[0].endswith(("T", ".")) and not match[0].endswith("m."))
            yield Figure("", (match.start(), end), unit=kind, readings=_readings(kind, match[0], groups))
            continue
        figure = _amount(match, groups)
        loose = figure.unit in ("", COUNT, *words("figures.loose_units")) and not _MEASURED.match(
            text, match.end()
        )
        vague = figure.value == 1 or (figure.value <= 10 and loose)
        if every_word or "words" not in groups or figure.unit in ("%", "percent") or not vague:
            yield figure


def _amount(match: re.Match[str], groups: dict[str, str]) -> Figure:
    if "words" in groups:
        value, precision = read_words(groups["words"])
    else:
        digits, exponent = groups["number"].replace(",", ""), int(groups.get("exponent", 0))
        times = MULTIPLIERS.get(groups.get("times", ""), 1)
        value = float(f"{groups.get('sign', '')}{digits}e{exponent}") * times
        precision = float(f"1e{exponent - len(digits.partition('.')[2])}") * times
    unit = "%" if "percent" in groups else groups.get("unit", "").lower().replace(" ", "")
    if unit in words("figures.year_units") and value > 999:
        unit = ""
    if not unit and (key := _KEY.search(match.string[max(0, match.start() - 12) : match.start()])):
        unit = "" if key[1] == "ratio" and value > 1 else key[1]
    if not unit and precision >= 1 and _COUNTED.match(match.string, match.end()):
        unit = COUNT
    return Figure("", match.span(), value, unit, precision)


def _readings(kind: str, text: str, groups: dict[str, str]) -> tuple[Parts, ...]:
    def part(name: str) -> int | None:
        return int(groups[name]) if name in groups else None

    if kind == "address":
        return (tuple(int(piece or "0", 16) for piece in re.split("[.:]", text)),)
    if kind == "time":
        hour, half = int(groups["hour"]), groups.get("half", groups.get("period", "")).lower()
        if half:
            hour = hour % 12 + (12 if meanings("figures.periods").get(half, half).startswith("p") else 0)
        return ((hour, part("minute"), part("second")),)
    if "either" in groups:
        return (part("year"), part("either"), part("other")), (part("year"), part("other"), part("either"))
    name = groups["month"][:3].lower()
    month = int(name) if name.isdigit() else [full[:3] for full in MONTHS].index(name) + 1
    return ((part("year"), month, part("day")),)


def as_duration(clock: Figure) -> Figure:
    hours, minutes, seconds = (part or 0 for part in clock.readings[0])
    return Figure("", clock.span, hours * 3600 + minutes * 60 + seconds, "s")


def _continues(first: Figure, second: Figure, text: str) -> bool:
    """Whether the two are terms of one duration, such as `3 hours and 53 minutes`."""
    larger, smaller = seconds_in(first.unit), seconds_in(second.unit)
    adjacent = _WITHIN_DURATION.fullmatch(text, first.span[1], second.span[0])
    return (
        bool(adjacent) and first.precision == 1 and 0 < smaller < larger and second.value * smaller < larger
    )


def _joined(first: Figure, second: Figure) -> Figure:
    value = first.value * seconds_in(first.unit) / seconds_in(second.unit) + second.value
    return replace(second, span=(first.span[0], second.span[1]), value=value)
