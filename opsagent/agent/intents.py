"""What a reply can ask for, and the ways in which models spell each as a JSON object."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, get_args

from opsagent.agent.literals import UnreadableError, find_literals
from opsagent.records import Call, Verdict, as_text

_NAME_KEYS = ("tool", "tool_name", "action", "function", "name")
_PARAMS_KEYS = ("params", "parameters", "arguments", "args", "action_input", "tool_input", "input")
_REASON_KEYS = ("reason", "thought", "reasoning")
_ANSWER_KEYS = ("answer", "final_answer")
_WRAPPER_KEYS = ("tool_calls", "tool_call", "function_call", "calls", "function", "action", "tool")
_ANSWER_TOOLS = ("final_answer", "finalanswer", "answer", "final", "finish", "respond")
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


@dataclass(frozen=True)
class Unable:
    why: str


@dataclass(frozen=True)
class Malformed:
    hint: str
    """The text of the corrective turn."""


Intent = Call | Answer | Unable


def read_value(value: Any, tools: Collection[str], alone: bool) -> list[Intent]:
    """Nothing, where the value is mere data. One that is not `alone` may be a sample that an answer quotes."""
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
    if any(value.get(key) not in (None, "") for key in _ANSWER_KEYS):
        return [_answer(value)]
    if isinstance(why := value.get("unable"), str) and why.strip():
        return [Unable(why.strip())]
    return []


def named_call(name: str, given: Any, tools: Collection[str], reason: str = "") -> Intent:
    """The call, unless it is an answer dressed as one."""
    name = name.strip().removeprefix("functions.")
    params = _params(given)
    word = name.lower().replace(" ", "_")
    if name in tools or word not in (*_ANSWER_TOOLS, "unable"):
        return Call(name, params, reason)
    fields = {"answer": params} if isinstance(params, str) else params
    texts = [value for key, value in fields.items() if key not in ("verdict", *_REASON_KEYS)]
    fields = {"reason": reason} | ({"answer": texts[0]} if len(texts) == 1 else {}) | fields
    return Unable(_answer({"answer": _reason(fields)} | fields).text) if word == "unable" else _answer(fields)


def read_verdict(value: object) -> Verdict | None:
    word = str(value).strip().lower()
    return next((verdict for verdict in get_args(Verdict) if verdict == word), None)


def _call(fields: dict[str, Any], tools: Collection[str], alone: bool) -> Intent | None:
    key = next((key for key in _NAME_KEYS if isinstance(fields.get(key), str)), None)
    if key is None or (name := fields[key].strip()).lower() in NO_TOOL:
        return None
    holders = [holder for holder in _PARAMS_KEYS if holder in fields]
    beside = {k: v for k, v in fields.items() if k not in (key, *holders, *_REASON_KEYS)}
    answers = any(fields.get(answer) for answer in _ANSWER_KEYS)
    if key.startswith("tool"):
        meant = alone or holders or not beside or name in tools or not tools or _reason(fields)
    elif name in tools:
        meant = holders or (not answers and (alone or not beside))
    else:  # these keys are common in other JSON
        meant = "action_input" in holders or (holders and (alone or _reason(fields) or "_" in name))
    if not meant:
        return None
    if len(holders) > 1:
        raise UnreadableError(f"The call has both {holders[0]!r} and {holders[1]!r}.")
    given = _params(fields[holders[0]]) if holders else {}
    return named_call(name, _merge(given, beside, name, tools, bool(holders)), tools, _reason(fields))


def _merge(given: Any, beside: dict[str, Any], name: str, tools: Collection[str], held: bool) -> Any:
    """Parameters written beside the name count too: without its `host`, a call would read another machine."""
    envelope = ["id", "type", "index"] if held else []
    if name.lower().replace(" ", "_") not in _ANSWER_TOOLS or name in tools:
        envelope += [*_ANSWER_KEYS, "verdict", "unable", "observation"]
    elif isinstance(given, str):
        given = {"answer": given}
    beside = {key: value for key, value in beside.items() if key not in envelope}
    if not beside:
        return given
    if isinstance(given, str) or any(given.get(key, value) != value for key, value in beside.items()):
        raise UnreadableError('Give each parameter once, inside "params".')
    return given | beside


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
