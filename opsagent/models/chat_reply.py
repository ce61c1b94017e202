"""Turns the body of a successful Chat Completions response into a Reply."""

import re
from typing import Any

from opsagent.core.errors import ModelError
from opsagent.core.records import to_json
from opsagent.core.text import one_line
from opsagent.models.base import Message, Prompt, Reply
from opsagent.models.choices import read_choice
from opsagent.models.reasoning import without_reasoning

# Servers that cut a prompt do so near 2,048 tokens or above, so a lower count shows no cut.
_SMALLEST_CONTEXT = 2000


class NoReplyError(ModelError):
    """The response is a success with nothing to read in it. Another try may give something."""


def read_reply(body: Any, prompt: Prompt) -> Reply:
    choice = _at(body, "choices", 0)
    message, finish = _at(choice, "message"), _at(choice, "finish_reason")
    if finish == "content_filter":
        raise ModelError("the server's content filter withheld the reply. Reword the question.")
    if finish in ("error", "abort", "insufficient_system_resource"):
        raise NoReplyError(f"the server broke off its reply ({finish}). Try again, or see the server's log.")
    if not isinstance(message, dict):
        raise NoReplyError(
            "the server's reply is not a chat completion. Check model.base_url, which for most servers ends in /v1."
        )
    text = _text(message)
    if not text.strip():
        raise _why_empty(message, finish)
    prompt_tokens = _count(body, "usage", "prompt_tokens")
    reply = Reply(
        text,
        prompt_tokens=prompt_tokens,
        cached_tokens=_count(body, "usage", "prompt_tokens_details", "cached_tokens")
        or _count(body, "usage", "prompt_cache_hit_tokens"),
        completion_tokens=_count(body, "usage", "completion_tokens"),
        cut_off=finish == "length",
        warnings=_cut_warnings(prompt.messages, prompt_tokens),
    )
    if not prompt.choices:
        return reply
    if chosen := read_choice(prompt, reply, _at(choice, "logprobs")):
        return chosen
    raise NoReplyError(
        f"the model chose none of {', '.join(prompt.choices)}: {one_line(text, 100)} "
        "Set model.harness to free, or use a server that can hold a reply to a schema."
    )


def _at(value: Any, *path: str | int) -> Any:
    try:
        for key in path:
            value = value[key]
    except (LookupError, TypeError):
        return None
    return value


def _count(body: Any, *path: str) -> int:
    count = _at(body, *path)
    return count if isinstance(count, int) and 0 < count < 1 << 40 else 0


def _text(message: dict[str, Any]) -> str:
    content = message.get("content")
    parts = [_at(part, "text") for part in content] if isinstance(content, list) else [content]
    text = "".join(part for part in parts if isinstance(part, str))
    native = message.get("tool_calls")
    functions = [_at(call, "function") for call in native] if isinstance(native, list) else []
    # The arguments stay the text that they were, so that the reader of replies judges them like any other.
    calls = [
        {"reason": without_reasoning(text), "tool": function["name"], "params": function.get("arguments")}
        for function in functions or [message.get("function_call")]
        if isinstance(_at(function, "name"), str)
    ]
    return to_json(calls[0] if len(calls) == 1 else calls) if calls else text


def _why_empty(message: dict[str, Any], finish: object) -> ModelError:
    if refusal := message.get("refusal"):
        return ModelError(f"the model refused: {one_line(str(refusal), 300)} Reword the question.")
    if finish == "length":
        return NoReplyError(
            "the model's reply is empty: it reached its token limit first, probably while thinking. "
            "Raise model.max_tokens."
        )
    return NoReplyError("the model's reply is empty. Try again, or set another model.name.")


def _cut_warnings(sent: list[Message], tokens: int) -> list[str]:
    """Text takes 3 to 5 bytes a token. Far more, or a count that stops at a power of two, shows a cut."""
    size = sum(
        len(re.sub(r"(\W)\1{3,}", r"\1", message["content"]).encode(errors="replace")) for message in sent
    )
    at_a_limit = (tokens + 8).bit_length() > (tokens - 1).bit_length()
    if tokens < _SMALLEST_CONTEXT or size <= tokens * (4 if at_a_limit else 6):
        return []
    return [
        f"The model server read only {tokens} tokens of a prompt of about {size // 4}, so it probably cut the "
        "prompt. Raise its context size (for Ollama, OLLAMA_CONTEXT_LENGTH), or set model.context_tokens."
    ]
