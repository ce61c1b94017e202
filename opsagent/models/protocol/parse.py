"""Reads a model's reply as calls, an answer, or something to correct. It never guesses a value."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import zip_longest

from opsagent.core.records import Call
from opsagent.models.protocol.action_lines import read_action
from opsagent.models.protocol.intents import (
    Answer,
    Calls,
    Intent,
    Malformed,
    Unable,
    read_value,
    read_verdict,
)
from opsagent.models.protocol.literals import CUT_OFF, Literal, UnreadableError, find_literals
from opsagent.models.protocol.sections import Section, split_sections, unwrap
from opsagent.models.reasoning import without_reasoning

__all__ = ["Answer", "Calls", "Malformed", "Unable", "first_value", "parse"]

MAX_REPLY_CHARS = 200_000
MAX_CALLS = 64
_FORMS = (
    'Reply with a call, {"reason": "...", "tool": "NAME", "params": {...}}, or with your answer, '
    '{"answer": "..."}.'
)
_NEITHER = "The reply holds neither a call nor an answer."
_LONGEST_WRAPPING = 60
_LINE_FORM_LABELS = ("thought", "input", "pause")
"""Labels that no ordinary answer has."""
_PROTOCOL_KEY = re.compile(
    r"""[{,]\s*+["'“]?(?:tool|tool_name|tool_calls|action_input|answer|final_answer|unable)["'”]?\s*+[:：]"""
)
_NAME_FIELD = re.compile(r"""["'](?:name|action)["']\s*+:\s*+["']([\w.-]++)""")
_CALL_WITHOUT_BRACES = re.compile(
    r"""\A["'](?:reason|tool|answer)["']\s*+: | ^tool:.*+\n(?:params|arguments): | (?<!`)</tool_call>""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)
_VERDICT_LINE = re.compile(r"(?im)^\**+verdict\**+[:：][* ]*+(ok|warning|critical|unknown)[*. \r]*+$")


def parse(text: str, tools: Collection[str] = ()) -> Calls | Answer | Unable | Malformed:
    """`tools` are the known names, which tell a call from advice or a JSON sample in an answer."""
    try:
        if len(text) > MAX_REPLY_CHARS:
            raise UnreadableError(f"The reply is over the limit of {MAX_REPLY_CHARS:,} characters.")
        return _read(without_reasoning(text.removeprefix("\ufeff")), tools)
    except UnreadableError as error:
        return Malformed(f"{error} Nothing was run. {_FORMS}")


def first_value(text: str) -> object:
    """The reply's first JSON, if any. A server that holds no reply to a schema may wrap it in words."""
    return next((one.value for one in find_literals(without_reasoning(text[:MAX_REPLY_CHARS]))), None)


def _read(text: str, tools: Collection[str]) -> Calls | Answer | Unable:
    sections = split_sections(text)
    intents = list(_intents(sections, tools))
    # An answer beside a call was written without the call's result. A call written twice runs once.
    if calls := {repr((call.tool, call.params)): call for call in intents if isinstance(call, Call)}:
        if len(calls) > MAX_CALLS:
            raise UnreadableError(f"The reply is over the limit of {MAX_CALLS} calls.")
        return Calls(list(calls.values()), _thought(sections))
    endings = [intent for intent in intents if not isinstance(intent, Call)]
    ending = endings[-1] if endings else _plain_answer(text, sections, tools)
    if isinstance(ending, Unable):
        return ending
    if read_value(_whole_value(ending.text), tools, alone=False):
        raise UnreadableError("The answer must be words for the user, not more JSON.")
    return replace(ending, thought=ending.thought or _thought(sections)) if endings else ending


def _intents(sections: list[Section], tools: Collection[str]) -> Iterator[Intent]:
    """Up to the first result that the model made up for a call: what follows rests on it."""
    called = False
    line_form = any(section.label in _LINE_FORM_LABELS for section in sections)
    for section, following in zip_longest(sections, sections[1:]):
        if called and section.label in ("observation", "result", "pause", "answer"):
            return
        line_form &= section.label != "answer"  # from here on, an Action line may be advice
        action = read_action(section, following, tools, expected=line_form, alone=len(sections) == 1)
        for intent in [action] if action else _written_as_json(section, tools):
            if called and not isinstance(intent, Call):
                return
            if intent:
                called = isinstance(intent, Call)
                yield intent


def _written_as_json(section: Section, tools: Collection[str]) -> Iterator[Intent | None]:
    """None stands for other JSON, which after a call is a made-up result."""
    text = section.text
    for literal, following in zip_longest(section.literals, section.literals[1:]):
        if not literal.problem:
            intents = read_value(literal.value, tools, section.label == "tag" or _is_whole(text, literal))
            if intents:
                literal.check_closed(text)
                yield from intents
            else:
                yield None
        elif _tries_protocol(text, literal, following.start if following else len(text), tools):
            raise UnreadableError(literal.problem)


def _tries_protocol(text: str, broken: Literal, end: int, tools: Collection[str]) -> bool:
    """As opposed to the braces of PromQL, a template or a shortened sample, which are common in an answer."""
    part = text[broken.start : end]
    if _PROTOCOL_KEY.search(part) or any(name in tools for name in _NAME_FIELD.findall(part)):
        return True
    like_json = re.match(r"""[\[\s]*+\{\s*+(?:["'“]|\Z)""", part)
    opens_reply = broken.start < _LONGEST_WRAPPING and not unwrap(text[: broken.start])
    return bool(like_json) and (opens_reply or broken.problem == CUT_OFF)


def _is_whole(text: str, literal: Literal) -> bool:
    around = len(text) - (literal.end - literal.start)
    return around < _LONGEST_WRAPPING and not unwrap(text[: literal.start]) + unwrap(text[literal.end :])


def _whole_value(text: str) -> object:
    literal = next(find_literals(text), None)
    return literal.value if literal and _is_whole(text, literal) else None


def _thought(sections: list[Section]) -> str:
    thoughts = [section for section in sections[:2] if section.label in ("", "thought")]
    return "\n".join(unwrap(s.text[: s.literals[0].start] if s.literals else s.text) for s in thoughts)


def _plain_answer(text: str, sections: list[Section], tools: Collection[str]) -> Answer:
    labels = [section.label for section in sections]
    thought = ""
    if "answer" in labels:
        first = labels.index("answer")
        end = next((s.start for s in sections[first:] if s.label in _LINE_FORM_LABELS), None)
        thought, text = _thought(sections[:first]), text[sections[first].text_start : end].strip()
    elif (
        set(labels) & set(_LINE_FORM_LABELS)
        or labels[:1] == ["observation"]
        or _whole_value(text) is not None
    ):
        raise UnreadableError(_NEITHER)
    bare = unwrap(text)
    function = re.fullmatch(r"(?s)\[?([\w.-]++)(?:\(.*\)|:?\s*+\{.*\})\]?", bare)
    like_a_call = "tag" in labels or _CALL_WITHOUT_BRACES.search(bare) or (function and function[1] in tools)
    if like_a_call or not bare.strip("[]{}`. \n"):
        raise UnreadableError(_NEITHER)
    if verdict := _VERDICT_LINE.search(text):
        return Answer(_VERDICT_LINE.sub("", text).strip() or text, read_verdict(verdict[1]), thought)
    return Answer(text, None, thought)
