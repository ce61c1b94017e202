"""What a reply can ask for, and the ways in which models spell each as a JSON object."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, get_args

from opsagent.core.records import Call, Verdict, as_text
from opsagent.models.protocol.literals import UnreadableError, find_literals

_NAME_KEYS = ("tool", "tool_name", "action", "function", "name")
_PARAMS_KEYS = ("params", "parameters", "arguments", "args", "action_input", "tool_input", "input")
_REASON_KEYS = ("reason", "thought", "thoughts", "reasoning", "explanation")
_ANSWER_KEYS = ("answer", "final_answer")
_WRAPPER_KEYS = ("tool_calls", "tool_call", "function_call", "calls", "function", "action", "tool")
_PREMATURE_KEYS = (*_ANSWER_KEYS, "verdict", "unable", "observation")
"""Beside a call, these were written without its result."""
_ALL_KEYS = {*_PARAMS_KEYS, *_REASON_KEYS, *_WRAPPER_KEYS, *_PREMATURE_KEYS}
_ENDING_TOOLS = ("final_answer", "finalanswer", "answer", "final", "finish", "respond", "unable")
NO_TOOL = ("", "none", "null", "n/a")


@dataclass(frozen=True)
class Calls:
    calls: list[Call]
    thought: str = ""
    """What the model wrote before the calls. Each call has its own reason."""


@dataclass(frozen=True)
class Answer:
    text: str
    verdict: Verdict | None = None
    thought: str = ""
    composed: bool = False
    """Put together by code from the steps, and not written by a model."""
    unsure: bool = False


@dataclass(frozen=True)
class Unable:
    why: str


@dataclass(frozen=True)
class Malformed:
    hint: str
    """The text of the corrective turn."""


Intent = Call | Answer | Unable


def read_value(value: Any, tools: Collection[str], alone: bool) -> list[Intent]:
    """Nothing, where the value is mere data. Unless it stands `alone`, it may be a sample in an answer."""
    if isinstance(value, list):
        items = [read_value(item, tools, alone) for item in value]
        if any(items) and not all(items):
            raise UnreadableError("Each item of the array must be a call.")
        return [intent for item in items for intent in item]
    if not isinstance(value, dict):
        return []
    if call := _call(value, tools, alone):
        return [call]
    for key in _WRAPPER_KEYS:
        if wrapped := read_value(value.get(key), tools, alone):
            return wrapped
    return _ending(value) if alone or value.keys() <= _ALL_KEYS else []


def named_call(name: str, given: Any, tools: Collection[str], reason: str = "") -> Intent:
    """The call, unless it is an ending dressed as one."""
    params = _params(given)
    if not _is_ending(name, tools):
        return Call(name, params, reason)
    fields = {"answer": params} if isinstance(params, str) else params
    # Its one text may go by any name.
    texts = [value for key, value in fields.items() if key not in ("verdict", *_REASON_KEYS)]
    fields = {"reason": reason} | ({"answer": texts[0]} if len(texts) == 1 else {}) | fields
    return Unable(_answer({"answer": _reason(fields)} | fields).text) if name == "unable" else _answer(fields)


def read_verdict(value: object) -> Verdict | None:
    word = str(value).strip().lower()
    return next((verdict for verdict in get_args(Verdict) if verdict == word), None)


def _is_ending(name: str, tools: Collection[str]) -> bool:
    return name not in tools and name.lower().replace(" ", "_") in _ENDING_TOOLS


def _call(fields: dict[str, Any], tools: Collection[str], alone: bool) -> Intent | None:
    key = next((key for key in _NAME_KEYS if isinstance(fields.get(key), str)), None)
    if key is None or (name := fields[key].strip().removeprefix("functions.")).lower() in NO_TOOL:
        return None
    holders = [holder for holder in _PARAMS_KEYS if holder in fields]
    beside = {k: v for k, v in fields.items() if k not in (key, *holders, *_REASON_KEYS)}
    if holders or beside.get("type") in ("function", "tool_call", "tool_use"):
        beside = {k: v for k, v in beside.items() if k not in ("id", "type", "index")}
    meant: object
    if key.startswith("tool"):
        meant = alone or holders or not beside or name in tools or not tools or _reason(fields)
    elif name in tools:
        meant = holders or not beside or (alone and not beside.keys() & _ANSWER_KEYS)
    else:  # keys such as "name" and "args" are common in other JSON
        meant = holders and (alone or not (beside or isinstance(fields[holders[0]], list)))
    if not meant:
        return None
    if len(holders) > 1:
        raise UnreadableError(f"The call has both {holders[0]!r} and {holders[1]!r}.")
    given = _params(fields[holders[0]]) if holders else {}
    if _is_ending(name, tools):
        given = ({"answer": given} if isinstance(given, str) else given) | beside
    else:
        given = _with_beside(given, {k: v for k, v in beside.items() if k not in _PREMATURE_KEYS})
    return named_call(name, given, tools, _reason(fields))


def _with_beside(given: dict[str, Any] | str, beside: dict[str, Any]) -> dict[str, Any] | str:
    """Parameters beside the name count too: without its `host`, a call would read another machine."""
    if not beside:
        return given
    if isinstance(given, str) or any(given.get(key, value) != value for key, value in beside.items()):
        raise UnreadableError('Give each parameter once, inside "params".')
    return given | beside


def _ending(fields: dict[str, Any]) -> list[Intent]:
    if any(fields.get(key) not in (None, "") for key in _ANSWER_KEYS):
        return [_answer(fields)]
    why = _reason(fields) if fields.get("unable") is True else fields.get("unable")
    if isinstance(why, str) and why.strip():
        return [Unable(why.strip())]
    if fields.keys() <= _ALL_KEYS and fields.keys() & {"tool", "unable", "verdict", *_ANSWER_KEYS}:
        raise UnreadableError("The JSON names no tool and has no answer.")
    if fields.keys() == {"reason", "params"}:
        raise UnreadableError("The call names no tool.")
    return []


def _params(given: Any) -> dict[str, Any] | str:
    if isinstance(given, dict):
        return given
    if given in (None, []):
        return {}
    if isinstance(given, list):
        raise UnreadableError('"params" must be an object of names and values.')
    text = as_text(given).strip()
    # A PromQL selector also opens with a brace, but has no colon after its first word.
    if not re.match(r"""\{\s*+(?:\}|\Z|\w++\s*+:|["'][^"']*+(?:\Z|["']\s*+(?::|\Z)))""", text):
        return text or {}
    literal = next(find_literals(text))
    if literal.problem or literal.end < len(text):
        raise UnreadableError(literal.problem or "Text follows the parameters' closing brace.")
    return dict(literal.value)


def _answer(fields: dict[str, Any]) -> Answer:
    given = next((fields[key] for key in _ANSWER_KEYS if fields.get(key) not in (None, "")), "")
    lines = given if isinstance(given, list) else [given]
    text = "\n".join(map(as_text, lines)).strip()
    if not text or any(isinstance(line, dict | list) for line in lines):
        raise UnreadableError("The answer must be text.")
    return Answer(text, read_verdict(fields.get("verdict")), _reason(fields))


def _reason(fields: dict[str, Any]) -> str:
    return next((fields[key].strip() for key in _REASON_KEYS if isinstance(fields.get(key), str)), "")
