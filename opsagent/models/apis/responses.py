"""OpenAI's Responses API, the only one on which its reasoning models take tools."""

from typing import Any

from opsagent.config.model import ModelSettings
from opsagent.models.address import route_url
from opsagent.models.base import Message, Prompt
from opsagent.models.dialect import Dialect
from opsagent.models.reply import at, listed

_SMALLEST_LIMIT = 16


def url(settings: ModelSettings, model: str | None) -> str:
    return route_url(settings, "responses")


def request(prompt: Prompt, settings: ModelSettings, dialect: Dialect) -> dict[str, Any]:
    # Strict, which is the default here, would make every parameter required.
    tools = [
        {"type": "function", "parameters": None, **tool["function"], "strict": False} for tool in prompt.tools
    ]
    held = {"type": "json_schema", "name": "reply", "schema": prompt.schema, "strict": False}
    return {
        "model": prompt.model,
        "tools": tools or None,
        "input": [item for message in prompt.messages for item in _items(message)],
        # The provider would keep the run for 30 days. Its reasoning comes to us instead, to be sent back.
        "store": False,
        "include": ["reasoning.encrypted_content"],
        "prompt_cache_key": prompt.cache_key,
        "max_output_tokens": prompt.max_tokens and max(prompt.max_tokens, _SMALLEST_LIMIT),
        "reasoning": {"effort": settings.effort} if settings.effort and dialect.effort else None,
        "text": {"format": held} if prompt.schema and dialect.schemas else None,
    }


def _items(message: Message) -> list[dict[str, Any]]:
    native = message.get("native", {})
    if message["role"] == "tool":
        return [
            {"type": "function_call_output", "call_id": native["tool_call_id"], "output": message["content"]}
        ]
    calls, given = native.get("tool_calls", []), native.get("response_items", [])
    ids = [item.get("call_id") for item in given if item.get("type") == "function_call"]
    # Reasoning that came without its content is stored nowhere, and the items after it refer to it.
    whole = all(item.get("encrypted_content") for item in given if item.get("type") == "reasoning")
    if calls and whole and ids == [call["id"] for call in calls]:
        return [{key: value for key, value in item.items() if value is not None} for item in given]
    said = [{"role": message["role"], "content": message["content"]}] if message["content"] else []
    return said + [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in calls]


def as_chat(response: Any) -> Any:
    if not isinstance(at(response, "output"), list):
        return None
    items = listed(response["output"])
    messages = [item for item in items if item.get("type") == "message"]
    calls = [
        {
            "id": item.get("call_id"),
            "function": {"name": item.get("name"), "arguments": item.get("arguments")},
        }
        for item in items
        if item.get("type") == "function_call"
    ]
    # What it says on the way is no part of an answer.
    answers = [item for item in messages if item.get("phase") != "commentary"]
    parts = [part for item in answers or messages for part in listed(item.get("content"))]
    message = {
        "content": parts,
        "refusal": next((part.get("refusal") for part in parts if part.get("type") == "refusal"), None),
        "tool_calls": calls,
        "response_items": items,
    }
    usage = {
        "prompt_tokens": at(response, "usage", "input_tokens"),
        "prompt_tokens_details": at(response, "usage", "input_tokens_details"),
        "completion_tokens": at(response, "usage", "output_tokens"),
        "completion_tokens_details": at(response, "usage", "output_tokens_details"),
    }
    finish = at(response, "incomplete_details", "reason")
    if finish != "content_filter":
        finish = response.get("status")
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


class _Stream:
    def __init__(self) -> None:
        self.ended = False
        self._response: dict[str, Any] | None = None
        self._items: list[Any] = []

    def add(self, event: Any) -> str:
        match at(event, "type"):
            case "response.output_text.delta":
                return str(event["delta"])
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                self.ended, self._response = True, dict(event["response"])
        return ""

    def body(self) -> dict[str, Any] | None:
        return self._response and self._response | {"output": self._response.get("output") or self._items}


def stream() -> _Stream:
    return _Stream()
