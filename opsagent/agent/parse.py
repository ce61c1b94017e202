"""Reads a model's reply as calls, an answer, or something to correct. It never guesses a value."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace

from opsagent.agent.intents import (
    NO_TOOL,
    Answer,
    Calls,
    Intent,
    Malformed,
    Unable,
    named_call,
    read_value,
    read_verdict,
)
from opsagent.agent.literals import CUT_OFF, Literal, UnreadableError, find_literals
from opsagent.agent.sections import Section, split_sections, unwrap
from opsagent.models.reasoning import without_reasoning
from opsagent.records import Call

__all__ = ["Answer", "Calls", "Malformed", "Unable", "parse"]

MAX_REPLY_CHARS = 200_000
_FORMS = (
    'Reply with a call, {"reason": "...", "tool": "NAME", "params": {...}}, or with your answer, '
    '{"answer": "..."}.'
)
_NEITHER = "The reply holds neither a call nor an answer."
_ACTION = re.compile(
    r"""[`*"'\[]*+ (?P<name>(?i:final\ answer|n/a)|[\w.-]++) [`*"'\]]*+ [ \t]*+
    (?: (?:[:：]|(?=\{)) (?P<input>.*) | \(\s*+(?P<inside>\{.*\})?\s*\)\s*+(?:\n.*)? | \r?\n.* | )""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_PROTOCOL = re.compile(
    r"""[{,]\s*+["'“]?(?:tool|tool_name|tool_calls|action_input|answer|final_answer|unable)["'”]?\s*+[:：]
    | </?tool_call> | \[TOOL_CALLS\] | <function= | <invoke\ name= | <｜tool""",
    re.VERBOSE,
)
_NAMED = re.compile(r"""["'](?:name|action)["']\s*+:\s*+["']([\w.-]++)""")
_MORE_FIELDS = re.compile(r"""\s*+,\s*+["']\w++["']\s*+:|["']\s*+[,}]""")
_VERDICT_LINE = re.compile(r"^\**verdict\**[:：][* ]*+(ok|warning|critical|unknown)[*. \r]*+$", re.I | re.M)


def parse(text: str, tools: Collection[str] = ()) -> Calls | Answer | Unable | Malformed:
    """`tools` are the known names, which tell a call from advice or a JSON sample in an answer."""
    try:
        if len(text) > MAX_REPLY_CHARS:
            raise UnreadableError(f"The reply is over the limit of {MAX_REPLY_CHARS:,} characters.")
        return _read(without_reasoning(text.removeprefix("\ufeff")), tools)
    except UnreadableError as error:
        return Malformed(f"{error} Nothing was run. {_FORMS}")


def _read(text: str, tools: Collection[str]) -> Calls | Answer | Unable:
    sections = split_sections(text)
    intents = list(_intents(sections, tools))
    thought = _thought(sections)
    # An answer beside a call was written without the call's result.
    if calls := {repr((i.tool, i.params)): i for i in intents if isinstance(i, Call)}:
        return Calls(list(calls.values()), thought)
    ending = next((i for i in reversed(intents) if not isinstance(i, Call)), None)
    if ending is None:
        return _plain_answer(text, sections, tools)
    if isinstance(ending, Answer):
        if any(
            _is_whole(ending.text, literal) and read_value(literal.value, tools, False)
            for literal in find_literals(ending.text)
        ):
            raise UnreadableError("The answer must be words for the user, not a call.")
        return replace(ending, thought=ending.thought or thought)
    return ending


def _intents(sections: list[Section], tools: Collection[str]) -> Iterator[Intent]:
    """Up to the first result that the model made up for a call: what follows rests on it."""
    called = answering = False
    strict = any(section.label in ("thought", "input", "pause") for section in sections)
    for section, following in zip(sections, [*sections[1:], Section("", "", 0, [])], strict=False):
        if called and section.label in ("observation", "result", "pause", "answer"):
            return
        answering |= section.label == "answer"
        if section.label == "input":
            continue
        opens = section is sections[0]
        line = _line_call(section, following, tools, (strict or opens) and not answering)
        if (
            line is None
            and section.label == "action"
            and strict
            and not answering
            and not section.literals
            and unwrap(section.text).lower() not in NO_TOOL
        ):
            raise UnreadableError("The Action line does not name one tool and its input.")
        for intent in [line] if line else _written_as_json(section, tools):
            if called and not isinstance(intent, Call):
                return
            if intent:
                called |= isinstance(intent, Call)
                yield intent


def _line_call(section: Section, following: Section, tools: Collection[str], expected: bool) -> Intent | None:
    match = _ACTION.fullmatch(unwrap(section.text)) if section.label in ("action", "tag") else None
    if (
        not match
        or match["name"].lower() in NO_TOOL
        or (section.label == "tag" and "<parameter" in section.text)
    ):
        return None
    name = match["name"].rstrip(".")
    if not (name in tools or expected or section.label == "tag" or (not tools and "_" in name)):
        return None
    given = match["input"] or match["inside"] or ""
    if following.label == "input":
        if given.strip():
            raise UnreadableError("The Action has two inputs.")
        given = following.text
    elif not given and unwrap(section.text[section.text.index(name) + len(name) :]).startswith("{"):
        given = section.text[section.text.index("{") :]
    return named_call(name, given if name.lower() == "final answer" else _input(given), tools)


def _input(text: str) -> object:
    """An object, or else the text up to the first blank line."""
    text = unwrap(text)
    literal = next(find_literals(text), None)
    if literal and literal.start == 0 and not literal.problem and not _MORE_FIELDS.match(text, literal.end):
        return literal.value
    text = unwrap(re.split(r"\n[ \t\r]*+\n|\n```", text, maxsplit=1)[0].removesuffix("PAUSE"))
    return None if text.lower() in NO_TOOL else text


def _written_as_json(section: Section, tools: Collection[str]) -> Iterator[Intent | None]:
    """None stands for other JSON, which after a call is a made-up result."""
    text, position = section.text, 0
    for literal, following in zip(section.literals, [*section.literals[1:], None], strict=False):
        if literal.problem:
            _refuse_broken(text, literal, following.start if following else len(text), tools)
            continue
        tagged = section.label in ("action", "tag")
        intents = read_value(literal.value, tools, tagged or _is_whole(text, literal))
        if intents and _MORE_FIELDS.match(text, literal.end):
            raise UnreadableError("The JSON goes on after its closing brace.")
        yield from intents or [None]
    del position


def _refuse_broken(text: str, literal: Literal, end: int, tools: Collection[str]) -> None:
    """Braces that are not JSON are common in an answer. Only an attempt at the protocol is refused."""
    part = text[literal.start : end]
    quoted = re.match(r"""[\[\s]*+\{\s*+(?:["'“]|\Z)""", part)
    opens = literal.start < 40 and not unwrap(text[: literal.start])
    if (
        _PROTOCOL.search(part)
        or any(name in tools for name in _NAMED.findall(part))
        or (quoted and (opens or literal.problem == CUT_OFF))
    ):
        raise UnreadableError(literal.problem)


def _is_whole(text: str, literal: Literal) -> bool:
    around = len(text) - (literal.end - literal.start)
    return around < 60 and not unwrap(text[: literal.start]) and not unwrap(text[literal.end :])


def _thought(sections: list[Section]) -> str:
    for section in sections[:2]:
        if section.label == "thought" or (section is sections[0] and not section.label):
            return unwrap(section.text[: section.literals[0].start] if section.literals else section.text)
    return ""


def _plain_answer(text: str, sections: list[Section], tools: Collection[str]) -> Answer:
    labels = [section.label for section in sections]
    thought = ""
    if "answer" in labels:
        thought = _thought(sections)
        sections = sections[labels.index("answer") :]
        end = next((s.start for s in sections if s.label in ("thought", "pause")), None)
        text = text[sections[0].start : end]
    elif {"thought", "input", "pause"} & set(labels) or labels[:1] == ["observation"]:
        raise UnreadableError(_NEITHER)
    bare = unwrap(text)
    function = re.fullmatch(r"\[?([\w.-]++)(?:\(.*\)|:?\s*+\{.*\})\]?", bare, re.DOTALL)
    if (
        any(section.label == "tag" for section in sections)
        or not re.search(r"\w", bare)
        or (function and function[1] in tools)
        or (
            "answer" not in labels
            and any(not lit.problem and _is_whole(text, lit) for lit in find_literals(text))
        )
    ):
        raise UnreadableError(_NEITHER)
    verdict = _VERDICT_LINE.search(text)
    words = _VERDICT_LINE.sub("", text).strip() or text.strip()
    return Answer(words, read_verdict(verdict[1]) if verdict else None, thought)
