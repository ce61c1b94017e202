"""A runbook, quoted: its own words, headings and order, with each cut marked where it falls.

`Quote` is the data, `render` gives it as text and `entries` as JSON. A step holds its quotes as readings.
"""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from opsagent.clients.runbooks.blocks import Block, Code, background, parse, with_headings
from opsagent.clients.runbooks.claims import may_restrict
from opsagent.core.readings import Entity, Json, Reading
from opsagent.core.records import Step
from opsagent.core.text import first_few, one_line

_CUT_CHARS = 120
"""Of the words that say what a cut left out."""


@dataclass(frozen=True)
class Quote:
    title: str
    file: str
    """As `opsagent runbook` takes it."""
    blocks: tuple[Block, ...]
    url: str = ""
    """The alert's link to it."""
    exact: bool = True
    """It was named. Otherwise it only shares words with a symptom."""

    @property
    def name(self) -> str:
        links = ", ".join(filter(None, [self.file, self.url]))
        return f"{'Runbook' if self.exact else 'Closest runbook'}: {self.title} ({links})"

    @property
    def rest(self) -> str:
        """The command that shows all of it."""
        return f"opsagent runbook {shlex.quote(self.file)}"

    @property
    def is_cut(self) -> bool:
        return any(block.kind == "cut" for block in self.blocks)

    @property
    def body(self) -> str:
        text = ""
        for block in self.blocks:
            text = f"{text.rstrip()}\n\n{_mark(block)}\n\n" if block.kind == "cut" else text + block.source
        ending = f"\n\nRead all of it before you act: {self.rest}" if self.is_cut else ""
        return text.rstrip().lstrip("\n") + ending

    def within(self, chars: int) -> "Quote":
        """With a body of at most `chars` characters, where that leaves room to say that it is cut."""
        quote, room = self, chars
        while (excess := len(quote.body) - chars) > 0 and room >= 0:
            if quote is not self:
                room -= max(excess, 20)
            quote = replace(self, blocks=_marked(self.blocks, _kept(self.blocks, room)))
        return quote

    def to_readings(self, entity: Entity) -> list[Reading]:
        told = []
        for is_cut, blocks in groupby(self.blocks, lambda block: block.kind == "cut"):
            told.append(("left_out" if is_cut else "instructions", "".join(block.source for block in blocks)))
        told += [("file", self.file), ("url", self.url), ("match", "" if self.exact else "closest")]
        return [Reading(entity, name, text) for name, text in told if text]


def quotes_in(steps: Iterable[Step]) -> list[Quote]:
    """The runbooks to follow: those that were found for the alerts, or else those that were looked up later."""
    found = [step for step in steps if step.tool == "runbook" and step.status == "ok"]
    quotes: dict[tuple[str, str], Quote] = {}
    for step in [step for step in found if not step.turn] or found:
        for quote in _held_by(step):
            quotes.setdefault((quote.file, quote.title), quote)
    return list(quotes.values())


def render(quotes: Sequence[Quote], chars: int | None = None) -> str:
    """Each under its name. They share `chars`, but their names and the way to the rest are always given."""
    texts = []
    for quote in quotes:
        shown = quote if chars is None else quote.within(chars // len(quotes) - len(quote.name) - 10)
        texts.append(f"{quote.name}\n\n{shown.body}")
    return "\n\n-----\n\n".join(texts)


def entries(quotes: Sequence[Quote]) -> list[Json]:
    """Items for a report's `next_steps`. One read alone still names its runbook and the headings above it."""
    items = []
    for quote in quotes:
        about: Json = {"command": None, "runbook": quote.title, "under": []}
        items.append(about | {"kind": "runbook", "text": quote.name, "file": quote.file, "url": quote.url})
        for block, above in with_headings(quote.blocks):
            place = about | {"under": [outer.heading for outer in above if outer is not block]}
            if block.kind == "heading":
                items.append(place | {"kind": "heading", "text": block.heading})
            elif block.kind == "cut":
                items.append(about | {"kind": "cut", "text": _mark(block)})
            for piece in block.pieces:
                if isinstance(piece, Code):
                    items.append(place | {"kind": "code", "text": piece.text, "command": piece.command})
                else:
                    items.append(place | {"kind": "prose", "text": piece.rstrip().lstrip("\n")})
        if quote.is_cut:
            items.append(
                about | {"kind": "cut", "text": "Read all of it before you act:", "command": quote.rest}
            )
    return items


def _mark(cut: Block) -> str:
    return f"[Left out: {cut.source}]"


def _held_by(step: Step) -> list[Quote]:
    quotes = []
    for entity, group in groupby(step.readings, lambda reading: reading.subject):
        readings, blocks = list(group), list[Block]()
        told = {reading.quantity: str(reading.value) for reading in readings}
        for reading in readings:
            if reading.quantity == "instructions":
                blocks += parse(str(reading.value))
            elif reading.quantity == "left_out":
                blocks.append(Block("cut", str(reading.value)))
        if entity and blocks:
            file = told.get("file", entity.name)
            quotes.append(Quote(entity.name, file, tuple(blocks), told.get("url", ""), "match" not in told))
    # An earlier release stored only the text.
    return quotes or [Quote(step.subject, step.subject, tuple(parse(step.observation)))]


def _kept(blocks: Sequence[Block], room: int) -> set[int]:
    """The places of the blocks that fit: warnings from the background, then the steps, then more background."""
    placed, flags = list(with_headings(blocks)), background(blocks)
    places = {id(block): place for place, block in enumerate(blocks)}
    kept: set[int] = set()

    def keep(wanted: Iterable[int], share: int) -> int:
        """Stops at the first that does not fit, since a later step may be unsafe without it."""
        used = 0
        for place in wanted:
            block, above = placed[place]
            if block.kind == "heading":
                continue  # it comes with the first block under it
            needed = {place, *(places[id(outer)] for outer in above)} - kept
            size = sum(len(blocks[other].source) for other in needed)
            if used + size > share:
                break
            kept.update(needed)
            used += size
        return used

    before = [place for place, flag in enumerate(flags) if flag]
    warnings = [place for place in before if may_restrict(blocks[place].source)]
    room -= keep(sorted(warnings, key=lambda place: len(blocks[place].source)), room // 4)
    room -= keep((place for place, flag in enumerate(flags) if not flag), room)
    keep(before, room)
    # A heading with nothing under it, such as a warning written as one, stays with what follows it.
    for place in reversed(range(len(blocks) - 1)):
        if blocks[place].kind == blocks[place + 1].kind == "heading" and place + 1 in kept:
            kept.add(place)
    return {place for place in kept if blocks[place].kind != "cut"}


def _marked(blocks: Sequence[Block], kept: set[int]) -> tuple[Block, ...]:
    """The blocks that are kept, with a cut in place of each stretch of the others."""
    shown: list[Block] = []
    for is_kept, group in groupby(enumerate(with_headings(blocks)), lambda item: item[0] in kept):
        stretch = [placed for _, placed in group]
        if is_kept:
            shown += [block for block, _ in stretch]
            continue
        first, above = stretch[0]
        names = [f'"{one_line(block.heading, 40)}"' for block, _ in stretch if block.kind == "heading"]
        if first.kind != "heading":
            names.insert(0, f'more of "{one_line(above[-1].heading, 40)}"' if above else "some of its text")
        what = one_line(first_few(names, 3), _CUT_CHARS) if kept else "all of it"
        shown.append(Block("cut", what))
    return tuple(shown)
