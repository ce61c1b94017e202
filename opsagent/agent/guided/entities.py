"""The things that a sentence names: hosts, days, paths, queries, names and numbers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from opsagent.language import times
from opsagent.language.figures import figures_in

Kind = Literal["query", "quoted", "url", "path", "date", "duration", "clock", "host", "name", "number"]


@dataclass(frozen=True)
class Entity:
    kind: Kind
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
_WORD = r"(?<![\w./-])[A-Za-z][\w@]*(?:[-.:]\w+)*"
_PATH = r"(?<![\w)/%])(?:~|\.{1,2})?/(?:[A-Za-z_.*][\w.*@+/-]*(?<!\.)|(?=[?？,.]|$| (?![\d(])|[一-鿿]))"
_FILE = r"(?<![\w/])[\w./-]+\.(?:log|txt|out|err|gz|json|csv)(?:\.\d+)?\b"
_QUOTED = r"""(?<!\w)(?:"([^"]+)"|'([^']+)'|`([^`]+)`)(?!\w)|[“「《‘]([^”」》’]+)[”」》’]"""


def entities_in(text: str, hosts: Iterable[str] = ()) -> list[Entity]:
    """In order, and without overlaps. A host that is one of `hosts` is given as it is spelt there."""
    known = {_plain(name): name for name in hosts}
    found: list[Entity] = []
    taken = bytearray(len(text))
    for entity in _candidates(text, known):
        if not any(taken[entity.start : entity.end]):
            taken[entity.start : entity.end] = b"\1" * (entity.end - entity.start)
            found.append(entity)
    return sorted(found, key=lambda entity: entity.start)


def _plain(host: str) -> str:
    """People leave out the hyphen of db-1."""
    return re.sub(r"(?<=[a-z])[-_](?=\d)", "", host.lower())


def _candidates(text: str, known: dict[str, str]) -> Iterator[Entity]:
    def each(kind: Kind, matches: Iterable[re.Match[str]]) -> Iterator[Entity]:
        return (Entity(kind, match[0], *match.span()) for match in matches)

    def find(pattern: str) -> Iterator[re.Match[str]]:
        return re.finditer(pattern, text, re.ASCII)

    for match in find(_QUOTED):
        # Between braces, it is a label's value in a query.
        if text.count("{", 0, match.start()) == text.count("}", 0, match.start()):
            inside = match[match.lastindex or 0]
            whole = [one for one in entities_in(inside, known.values()) if one.text == inside]
            kind = whole[0].kind if whole and whole[0].kind in ("query", "path", "name") else "quoted"
            yield Entity(kind, inside, *match.span())
    yield from each("url", find(r"\bhttps?://[!-~]+(?<![?.,)])"))
    yield from each("query", (match for match in find(_FORMULA) if _is_query(match[0])))
    yield from each("path", [*find(_PATH), *find(_FILE)])
    yield from each("host", find(_IP))
    yield from each("date", times.find_dates(text))
    yield from each("clock", find(r"(?<![\w:])[0-2]?\d:[0-5]\d\b"))
    yield from each("duration", times.find_durations(text))
    for match in find(_WORD):
        word = match[0]
        if name := known.get(_plain(word)):
            yield Entity("host", name, *match.span())
        elif re.fullmatch(rf"{_METRIC}\w*|[A-Z]+[a-z\d]*(?:[A-Z]+[a-z\d]+)+[A-Z]*|[A-Z]+-\d{{2,}}", word):
            yield Entity("name", word, *match.span())
        elif re.fullmatch(
            r"[A-Za-z]+-[\w.:-]*\d[\w.:-]*|[A-Za-z]{2,}\d+|[\w-]{2,}(?:\.[\w-]{2,})+(?::\d+)?", word
        ):
            yield Entity("host", word, *match.span())
    for figure in figures_in(text, every_word=True):
        if not figure.readings and figure.text.lower() not in ("one", "一"):
            yield Entity("number", figure.text, *figure.span)


def _is_query(text: str) -> bool:
    """A formula over metrics, as opposed to arithmetic, a bare name or a remark in brackets."""
    metric = re.search(rf"\b{_METRIC}|\bup\b|[a-z]\{{", text)
    return bool(metric and re.search(r"\w[({\[]|(?:by|without) \(|[+*/<>]|==| - | offset ", text))


def without(text: str, entities: Sequence[Entity]) -> str:
    for entity in sorted(entities, key=lambda entity: -entity.start):
        text = f"{text[: entity.start]} {text[entity.end :]}"
    return " ".join(text.split())
