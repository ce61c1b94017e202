"""Cuts a question where one request may end and the next begin."""

import re
from dataclasses import dataclass
from itertools import islice

from opsagent.agent.guided.combining import DIFFERENCE
from opsagent.agent.guided.phrases import NEW_QUESTION, Phrase

_JOINT = re.compile(
    r"(?i)(?:\s*+(?:[,;?!&，；？！。、\n]|\.(?!\S)|(?<![\d)] )(?<![\d)])[+/](?=\s*[a-z一-鿿])(?![a-z]\b)"
    r"|\b(?:and|also|then|as well as|along with|(?<!\d )plus(?! \d))\b"
    r"|以及|还有(?![多几没])|另外|顺便|并且|然后|[和与及]))++\s*+"
)
_HOST = r"(?:host|server|machine|box|node)"
_DESCRIBED_HOST = re.compile(
    rf"(?i)\b(?:on|of|for|does|is) (?P<one>(?:the|whatever|whichever) (?:{_HOST} (?:with|that|which|where|has|is|runs"
    rf"|running|hosting|using|the)\b[^,;?]+|\w+est {_HOST}\b))"
    r"|(?P<other>[^，。？,]*(?:最[^，。？,]{1,4}|所在|运行[^，。？,]{1,24})的(?:那台)?(?:主机|机器|服务器|节点))(?!是|有哪)"
)
_MOST_PIECES = 40


@dataclass(frozen=True)
class Piece:
    start: int
    end: int
    opens: bool
    """It starts a sentence or a question of its own, where others only go on with a list."""


def cut(question: Phrase) -> list[Piece]:
    text = question.text
    kept = [(entity.start, entity.end) for entity in question.entities]
    kept += [match.span() for match in re.finditer(r"\([^()]*\)", text)]
    pieces, start, opens = [], 0, True
    blanked = _blanked(text, kept)
    if DIFFERENCE.search(text):
        # The two sides of a comparison are items of a list.
        blanked = re.sub(r"\bthan\b|比", lambda word: "," * len(word[0]), blanked)
    for joint in islice(_JOINT.finditer(blanked), _MOST_PIECES):
        pieces.append(Piece(start, joint.start(), opens))
        start = joint.end()
        opens = bool(re.search(r"[.?!？！。\n]", joint[0]) or NEW_QUESTION.match(text, start))
    return [piece for piece in [*pieces, Piece(start, len(text), opens)] if piece.end > piece.start]


def described_host(text: str) -> tuple[str, str] | None:
    """For "memory on the host with the most CPU": the question that finds the host, and the rest."""
    if not (match := _DESCRIBED_HOST.search(text)):
        return None
    clause = re.sub(r"(?i)^\w+ ", "which ", match["one"]) if match["one"] else f"{match['other']}是哪台"
    return clause, f"{text[: match.start()]} {text[match.end() :]}".strip()


def _blanked(text: str, spans: list[tuple[int, int]]) -> str:
    characters = list(text)
    for start, end in spans:
        # A digit stays, since it tells `3 + x` from `cpu + memory`.
        characters[start:end] = ["0" if text[start].isdigit() else "_"] * (end - start)
    return "".join(characters)
