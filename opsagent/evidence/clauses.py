"""Tells what each figure of a text is about, from its clause. It reads answers and tools' texts alike.

Where the wording leaves the subject open it gives none, so that a right answer is not contradicted.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise

from opsagent.evidence.directory import Directory
from opsagent.language.concepts import concepts, role
from opsagent.language.cues import cue, edged
from opsagent.language.figures import Figure

_SENTENCE_END = re.compile(r"\n|[.!?](?=\s|$)|[。！？]")
_LONGEST_CLAUSE = 300
_SIDES = frozenset({"used", "free", "idle"})


@dataclass(frozen=True)
class About:
    names: frozenset[str] = frozenset()
    words: frozenset[str] = frozenset()
    """The concepts that say what was measured."""
    row: frozenset[str] = frozenset()
    """Every name and concept of the event, for a time."""
    limit: bool = False
    """Of a fact, that it is a threshold. Of a claim, that it may mean one."""
    earlier: bool = False
    """The same, for a value that is not the present one."""


@dataclass
class _Clause:
    text: str
    start: int
    opener: str
    """The mark or the word that stands before it."""
    names: list[tuple[str, int, int]]
    words: frozenset[str]
    figures: list[Figure] = field(default_factory=list)

    @property
    def named(self) -> list[str]:
        return [name for name, _, _ in self.names]

    @property
    def is_aside(self) -> bool:
        return self.opener in ("(", "（")


def sentences(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    for match in _SENTENCE_END.finditer(text):
        yield start, match.start()
        start = match.end()
    yield start, len(text)


@cache
def _clause_end() -> re.Pattern[str]:
    return re.compile(rf"[;，；()（）—]|,(?!\d)| - |(?<!-){edged('claims.clause_ends')}(?!-)", re.IGNORECASE)


@cache
def _list_join() -> re.Pattern[str]:
    return re.compile(rf"[,，/&]|{edged('claims.list_joins')}", re.IGNORECASE)


class Reader:
    def __init__(self, text: str, figures: Sequence[Figure], directory: Directory) -> None:
        self._text, self._directory = text, directory
        self._figures = list(figures)
        self._starts = [one.span[0] for one in figures]
        self.abouts: dict[tuple[int, int], About] = {}
        """By each figure's span."""
        self._read()

    def _read(self) -> None:
        heading: list[str] = []
        header: list[str] = []
        last: list[str] = []
        at = 0
        for line in self._text.split("\n"):
            if line.lstrip().startswith("|"):
                header = header or line.split("|")
                self._table_row(line, at, header)
            else:
                header = []
                under = heading if re.match(r"\s|[-*•] |\d\. ", line) else []
                for start, end in sentences(line):
                    follows = cue("claims.pronouns").match(line[start:end].lstrip())
                    last = self._sentence(at + start, at + end, last if follows else under) or last * (
                        start == end
                    )
                is_heading = re.fullmatch(r"#.*|\*\*[^*]*\*\*:?|.*[:：]", line.strip()) and not self._within(
                    at, at + len(line)
                )
                if is_heading or (line.strip() and not under):
                    heading = [name for name, _, _ in self._directory.names_in(line)] if is_heading else []
                self._widen_row(at, at + len(line))
            at += len(line) + 1

    def _within(self, start: int, end: int) -> list[Figure]:
        return self._figures[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def _clause(self, start: int, end: int, opener: str = "") -> _Clause:
        text = self._text[start : min(end, start + _LONGEST_CLAUSE)]
        names, rest = self._directory.names_in(text), list(text)
        for _, first, stop in names:
            rest[first:stop] = " " * (stop - first)
        figures = self._within(start, start + len(text))
        for figure in figures:
            first, stop = (place - start for place in figure.span)
            rest[first:stop] = " " * len(rest[first:stop])
        return _Clause(text, start, opener, names, concepts("".join(rest)), figures)

    def _table_row(self, line: str, at: int, header: list[str]) -> None:
        cells, start = [], at
        for text in line.split("|"):
            cells.append(self._clause(start, start + len(text)))
            start += len(text) + 1
        labels = [cell for cell in cells if cell.names or not cell.figures]
        for cell, title in zip(cells, header, strict=False):
            names = {
                *(name for one in labels for name in one.named),
                *(one[0] for one in self._directory.names_in(title)),
            }
            words = concepts(title).union(cell.words, *(one.words for one in labels[:2]))
            for figure in cell.figures:
                self.abouts[figure.span] = About(frozenset(names), words, words | names, True, True)

    def _sentence(self, start: int, end: int, carried: list[str]) -> list[str]:
        """Returns its names, which an "It" after it may stand for."""
        clauses, opener, at = [], "", start
        for cut in [*_clause_end().finditer(self._text, start, end), None]:
            if self._text[at : cut.start() if cut else end].strip():
                clauses.append(self._clause(at, cut.start() if cut else end, opener))
            opener, at = (cut[0], cut.end()) if cut else ("", end)
        earlier = bool(cue("claims.earlier").search(self._text, start, end))
        every = list(dict.fromkeys([*carried, *(name for one in clauses for name in one.named)]))
        listed: list[str] = []
        for n, clause in enumerate(clauses):
            before, after = clauses[n - 1] if n else None, clauses[n + 1] if clauses[n + 1 : n + 2] else None
            # "db-1 and db-2 are at ..." is one list, and so is "CPU and memory are at ...".
            goes_on = bool(before and not before.figures and len(before.text.split()) <= 3)
            ends_in_name = before and before.names and not before.text[before.names[-1][2] :].strip()
            listed = [*(listed if ends_in_name and before and not before.figures else [])[-8:], *clause.named]
            words = clause.words
            if before and (goes_on or (clause.is_aside and not words & role("measured"))):
                words |= before.words - (_SIDES if clause.is_aside else set())
            for figure in clause.figures:
                names = self._names(figure, clause, after, listed, carried)
                row = (
                    words
                    | names
                    | (after.words.union(after.named) if after and not words and not names else set())
                )
                limit = bool(
                    cue("claims.limit_words").search(
                        self._text, (before or clause).start, clause.start + len(clause.text)
                    )
                )
                self.abouts[figure.span] = About(
                    names, _near(words, clause, figure), frozenset(row), limit, earlier
                )
            if clause.names:
                carried = [*carried[-8:], *listed] if clause.is_aside else listed
            elif cue("claims.others").search(clause.text):
                carried = []
        self._pair_up(clauses)
        return every

    def _names(
        self, figure: Figure, clause: _Clause, after: _Clause | None, listed: list[str], carried: list[str]
    ) -> frozenset[str]:
        place = figure.span[0] - clause.start
        others = [match.start() for match in cue("claims.others").finditer(clause.text)]
        if clause.names:
            # In "87% is more than db-2 has", the name is not the figure's.
            apart = {
                name
                for name, at, _ in clause.names
                if any(min(at, place) < one < max(at, place) for one in others)
            }
            return frozenset() if apart else frozenset(listed)
        if after and after.is_aside and after.names and not after.words:
            return frozenset([*after.named, *carried])
        return frozenset() if others else frozenset(carried)

    def _pair_up(self, clauses: list[_Clause]) -> None:
        """In "a and b are at 1% and 2%", each figure is the name's that has its place."""
        names = [(name, one.start + at, one.start + end) for one in clauses for name, at, end in one.names]
        if len(names) < 2 or not all(self._is_listed(left[2], right[1]) for left, right in pairwise(names)):
            return
        if not set.intersection(*(self._directory.classes([name]) for name, _, _ in names)):
            return
        lists: list[list[tuple[Figure, _Clause]]] = []
        for clause in clauses:
            for figure in clause.figures:
                # An address is a name and a figure at once.
                if figure.readings or names[0][1] <= figure.span[0] < names[-1][2]:
                    continue
                if not lists or not self._is_listed(lists[-1][-1][0].span[1], figure.span[0]):
                    lists.append([])
                lists[-1].append((figure, clause))
        for figures in lists:
            # In "22% CPU and 61% memory" the list is of quantities.
            measured = {one.words & role("measured") for _, one in figures} - {frozenset()}
            is_alike = len(measured) < 2 or all(words <= figures[0][1].words for words in measured)
            if len(figures) == len(names) and is_alike and len({one.unit for one, _ in figures} - {""}) < 2:
                for (name, _, _), (figure, _) in zip(names, figures, strict=True):
                    self.abouts[figure.span] = replace(self.abouts[figure.span], names=frozenset([name]))

    def _is_listed(self, start: int, end: int) -> bool:
        """Whether only a comma or an "and", with markup and a word at most, lies between two items."""
        between = self._text[start:end]
        rest, joins = _list_join().subn(" ", between)
        return bool(joins) and len(re.findall(r"\w+", rest)) <= 1 and not re.search(r"[;:()]", rest)

    def _widen_row(self, start: int, end: int) -> None:
        """A line with one time, as a log's is, is all about that time."""
        clocks = [one for one in self._within(start, end) if one.unit == "time" and one.span in self.abouts]
        if len(clocks) == 1:
            line, about = self._clause(start, end), self.abouts[clocks[0].span]
            self.abouts[clocks[0].span] = replace(about, row=about.row.union(line.words, line.named))


def _near(words: frozenset[str], clause: _Clause, figure: Figure) -> frozenset[str]:
    """In "Nearly full: 1 GB", the gigabyte is not what is used."""
    before = clause.text[: figure.span[0] - clause.start]
    label, colon, _ = before.rpartition(":")
    return (
        words - _SIDES | (concepts(clause.text[len(label) :]) & _SIDES)
        if colon and len(label.split()) > 2
        else words
    )
