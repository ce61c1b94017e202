"""The things in a sentence that their shape gives away: queries, paths, times, names and numbers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from opsagent.language import times
from opsagent.language.figures import figures_in

Shape = Literal[
    "promql", "quoted", "url", "path", "date", "duration", "clock", "address", "camel", "snake", "number", "word"
]  # fmt: skip
"""An `address` is like db-1, 10.0.0.1 or shop.example.com. A `word` is a name that only a catalogue can tell."""


@dataclass(frozen=True)
class Span:
    shape: Shape
    text: str
    start: int
    end: int


_BRACKETS = r"""(?:\{(?:"[^"]*"|[^{}"])*\}|\[\d+[a-z][\w:]*\])"""
_ARGUMENTS = r"\((?:[^()]|\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\))*\)"
_GROUPING = rf"(?: ?(?:by|without|on|ignoring|group_left) ?{_ARGUMENTS})"
_METRIC = r"[a-z][a-z\d]*(?:[_:]\w+)+"
_FUNCTION = rf"\b[a-z_]++(?:{_GROUPING} ?{_ARGUMENTS}|{_ARGUMENTS}{_GROUPING}?)"
_TERM = rf"(?:{_FUNCTION}|\b[\w:]++{_BRACKETS}++|{_ARGUMENTS})"
_OPERAND = rf"(?:{_TERM}|\b{_METRIC}|\bup\b|\b\d[\d.e]*+)(?: offset \d+[a-z])?"
_FORMULA = rf"{_OPERAND}(?: ?(?:[-+*/^]|[=!<>]=|[<>]){_GROUPING}? ?{_OPERAND})*"
_IP = r"(?<![\w.])\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?(?!\.?\d)"
WORD = r"(?<![\w./-])[A-Za-z][\w@]*(?:[-.:]\w+)*"
_PATH = r"(?<![\w)/%])(?:~|\.{1,2})?/(?:[A-Za-z_.*][\w.*@+/-]*(?<!\.)|(?=[?？,.]|$| (?![\d(])|[^\x00-\x7f]))"
_FILE = r"(?<![\w/])[\w./-]+\.(?:log|txt|out|err|gz|json|csv)(?:\.\d+)?\b"
_QUOTED = r"""(?<!\w)(?:"([^"]+)"|'([^']+)'|`([^`]+)`)(?!\w)|[“「《‘]([^”」》’]+)[”」》’]"""
# Replies with that status, and no seconds.
_STATUS = r"[45]0\d(?:s|ing)\b"
_NAMES: dict[Shape, str] = {
    "snake": rf"{_METRIC}\w*",
    "camel": r"[A-Z]+[a-z\d]*(?:[A-Z]+[a-z\d]+)+[A-Z]*|[A-Z]+-\d{2,}",
    # But p95 and k8s are words.
    "address": r"[A-Za-z]\w*-[\w.:-]*\d[\w.:-]*|[A-Za-z]{2,}\d+|[\w-]{2,}(?:\.[\w-]{2,})+(?::\d+)?",
}


def spans_in(text: str) -> list[Span]:
    """In order, and without overlaps."""
    found: list[Span] = []
    taken = bytearray(len(text))
    for span in _candidates(text):
        if not any(taken[span.start : span.end]):
            taken[span.start : span.end] = b"\1" * (span.end - span.start)
            found.append(span)
    return sorted(found, key=lambda span: span.start)


def shape_of(text: str) -> Shape | None:
    """None, unless the whole text is one span."""
    return next((span.shape for span in spans_in(text) if span.text == text), None)


def _candidates(text: str) -> Iterator[Span]:
    def each(shape: Shape, matches: Iterable[re.Match[str]]) -> Iterator[Span]:
        return (Span(shape, match[0], *match.span()) for match in matches)

    def find(pattern: str) -> Iterator[re.Match[str]]:
        return re.finditer(pattern, text, re.ASCII)

    for match in find(_QUOTED):
        # Between braces, it is a label's value in a query.
        if text.count("{", 0, match.start()) == text.count("}", 0, match.start()):
            inside = match[match.lastindex or 0]
            shape = shape_of(inside)
            yield Span(shape if shape in ("promql", "path") else "quoted", inside, *match.span())
    yield from each("url", find(r"\bhttps?://[!-~]+(?<![?.,)])"))
    yield from each("promql", (match for match in find(_FORMULA) if _is_query(match[0])))
    yield from each("path", [*find(_PATH), *find(_FILE)])
    yield from each("address", find(_IP))
    yield from each("date", times.find_dates(text))
    yield from each("clock", find(r"(?i)(?<![\w:])(?:[0-2]?\d:[0-5]\d(?: ?[ap]m)?|[01]?\d ?[ap]m)\b"))
    yield from each("duration", (one for one in times.find_durations(text) if not re.match(_STATUS, one[0])))
    for match in find(WORD):
        for shape, pattern in _NAMES.items():
            if re.fullmatch(pattern, match[0]):
                yield Span(shape, match[0], *match.span())
    for figure in figures_in(text, every_word=True):
        is_a_pronoun = figure.value == 1 and not any(map(str.isdigit, figure.text))
        if not (figure.readings or is_a_pronoun or re.match(_STATUS, text[figure.span[0] :])):
            yield Span("number", figure.text, *figure.span)


def _is_query(text: str) -> bool:
    """A formula over metrics, as opposed to arithmetic, a bare name or a remark in brackets."""
    metric = re.search(rf"\b{_METRIC}|\bup\b|[a-z]\{{", text)
    return bool(metric and re.search(r"\w[({\[]|(?:by|without) \(|[+*/<>]|==| - | offset ", text))
