"""Anthropic's Messages API. Its layer for Chat Completions has no caching, and is meant only for trials."""

import json
from typing import Any

from opsagent.config.model import ModelSettings
from opsagent.models.address import route_url
from opsagent.models.base import Message, Prompt
from opsagent.models.dialect import Dialect
from opsagent.models.reply import at, count, listed

# A limit is required, and thinking counts towards it.
_USUAL_LIMIT = 16_000
_CACHED = {"type": "ephemeral"}


def url(settings: ModelSettings, model: str | None) -> str:
    return route_url(settings, "messages")


def request(prompt: Prompt, settings: ModelSettings, dialect: Dialect) -> dict[str, Any]:
    system = [block for message in prompt.messages if message["role"] == "system" for block in _text(message)]
    if system and "cache_control" not in dialect.dropped:
        # The request's own mark caches this run. This one caches what the next run starts with.
        system[-1]["cache_control"] = _CACHED
    output: dict[str, Any] = {}
    if settings.effort and dialect.effort:
        output["effort"] = settings.effort
    if prompt.schema and dialect.schemas:
        output["format"] = {"type": "json_schema", "schema": prompt.schema}
    return {
        "model": prompt.model,
        "tools": [_tool(tool["function"]) for tool in prompt.tools] or None,
        "system": system or None,
        "messages": _messages(prompt.messages),
        "max_tokens": prompt.max_tokens or _USUAL_LIMIT,
        "cache_control": _CACHED,
        "output_config": output or None,
    }


def _tool(function: dict[str, Any]) -> dict[str, Any]:
    schema = {"type": "object", "properties": {}} | function.get("parameters", {})
    return {"name": function["name"], "description": function["description"], "input_schema": schema}


def _messages(messages: list[Message]) -> list[dict[str, Any]]:
    """The results of a turn's calls must all be in the one message after it."""
    sent: list[dict[str, Any]] = []
    for message in messages:
        role = "assistant" if message["role"] == "assistant" else "user"
        if message["role"] == "system" or not (blocks := _blocks(message)):
            continue
        if sent and sent[-1]["role"] == role:
            sent[-1]["content"] += blocks
        else:
            sent.append({"role": role, "content": blocks})
    return sent


def _text(message: Message) -> list[dict[str, Any]]:
    """A block of nothing but white space is refused."""
    return [{"type": "text", "text": message["content"]}] if message["content"].strip() else []


def _blocks(message: Message) -> list[dict[str, Any]]:
    native = message.get("native", {})
    if message["role"] == "tool":
        return [{"type": "tool_result", "tool_use_id": native["tool_call_id"], "content": message["content"]}]
    calls, given = native.get("tool_calls", []), native.get("content_blocks", [])
    ids = [block.get("id") for block in given if block.get("type") == "tool_use"]
    if calls and ids == [call["id"] for call in calls]:
        # As they came and in their order, since each block of thinking is signed in its place.
        return [block for block in given if block.get("type") != "text" or str(block.get("text")).strip()]
    uses = [
        {
            "type": "tool_use",
            "id": call["id"],
            "name": call["function"]["name"],
            "input": json.loads(call["function"]["arguments"]),
        }
        for call in calls
    ]
    return _text(message) + uses


def as_chat(response: Any) -> Any:
    if not isinstance(at(response, "content"), list):
        return None
    blocks = listed(response["content"])
    calls = [
        {"id": block.get("id"), "function": {"name": block.get("name"), "arguments": block.get("input")}}
        for block in blocks
        if block.get("type") == "tool_use"
    ]
    finish = response.get("stop_reason")
    if finish == "tool_use" and any(isinstance(block.get("input"), str) for block in blocks):
        finish = "malformed_function_call"
    message = {
        "content": blocks,
        "refusal": at(response, "stop_details", "explanation"),
        "tool_calls": calls,
        "content_blocks": blocks,
    }
    # `input_tokens` counts only what follows the last cached block.
    cached = count(response, "usage", "cache_read_input_tokens")
    fresh = count(response, "usage", "input_tokens") + count(response, "usage", "cache_creation_input_tokens")
    usage = {
        "prompt_tokens": cached + fresh,
        "prompt_tokens_details": {"cached_tokens": cached},
        "completion_tokens": count(response, "usage", "output_tokens"),
        "completion_tokens_details": {
            "reasoning_tokens": count(response, "usage", "output_tokens_details", "thinking_tokens")
        },
    }
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


class _Stream:
    def __init__(self) -> None:
        self.ended = False
        self._message: dict[str, Any] = {}
        self._blocks: dict[int, dict[str, Any]] = {}

    def add(self, event: Any) -> str:
        match at(event, "type"):
            case "message_start":
                self._message = dict(event["message"])
            case "content_block_start":
                self._blocks[event["index"]] = dict(event["content_block"])
                return str(at(event, "content_block", "text") or "")
            case "content_block_delta":
                block, delta = self._blocks[event["index"]], event["delta"]
                for key in ("text", "thinking", "signature", "partial_json"):
                    if key in delta:
                        block[key] = (block.get(key) or "") + delta[key]
                return str(delta.get("text", ""))
            case "message_delta":
                # Its counts are totals, and one that is null has not changed.
                counts = {
                    key: value for key, value in (event.get("usage") or {}).items() if value is not None
                }
                self._message |= event["delta"] | {"usage": (self._message.get("usage") or {}) | counts}
            case "message_stop":
                self.ended = True
        return ""

    def body(self) -> dict[str, Any] | None:
        if not self._message.get("stop_reason"):
            return None
        for block in self._blocks.values():
            if written := block.pop("partial_json", ""):
                try:
                    block["input"] = json.loads(written)
                except ValueError:
                    block["input"] = written
        return self._message | {"content": list(self._blocks.values())}


def stream() -> _Stream:
    return _Stream()
