"""Stand-ins for the hosted providers, which refuse what those are documented or reported to refuse.

They take a `ModelServer`'s script, and a reply may also be `Calls`. `refused` holds each rule that was broken.
"""

import hashlib
import json
import re
from contextlib import ExitStack
from itertools import pairwise

import pytest

from tests.support.model_server import ModelServer, Raw, Streamed, chunk, events, native_calls, refusal

KEY = "canary-0123456789abcdefghij"


class Calls:
    """A reply that thinks, says this, and makes these calls, each (tool, arguments)."""

    def __init__(self, *calls, saying=""):
        self.calls, self.saying = calls, saying


class _BrokenRuleError(Exception):
    pass


def _require(holds, message, param=None):
    if not holds:
        raise _BrokenRuleError(message, param)


def _signature(*signed):
    return hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).hexdigest()


class _Provider(ModelServer):
    KEY_HEADER = ("Authorization", f"Bearer {KEY}")

    def __init__(self, *replies):
        super().__init__(*replies)
        self.root = self.url.removesuffix("/v1")
        self.models = [dict(model) for model in self.MODELS]
        self.refused = []

    def error(self, status, message, param=None):
        self.refused.append(message)
        return refusal(status, message, type="invalid_request_error", param=param)

    def _signed_in(self, headers):
        return headers[self.KEY_HEADER[0]] == self.KEY_HEADER[1]

    def listing(self, path, headers):
        listed = super().listing(path, headers)
        return listed if self._signed_in(headers) else self.error(401, "Incorrect API key provided.")

    def respond(self, path, headers, body):
        if not self._signed_in(headers):
            return self.error(401, "Incorrect API key provided.")
        if path != self.ROUTE:
            return self.error(404, f"Invalid URL (POST {path})")
        offered = self.models if isinstance(self.models, list) else self.MODELS
        if body.get("model") not in [model["id"].removeprefix("models/") for model in offered]:
            return self.error(404, self.UNKNOWN.format(body.get("model")))
        try:
            self.check(headers, body)
        except _BrokenRuleError as broken:
            return self.error(400, *broken.args)
        return super().respond(path, headers, body)


class Anthropic(_Provider):
    VARIABLES = ("ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL")
    KEY_HEADER = ("x-api-key", KEY)
    ROUTE, UNKNOWN = "/v1/messages", "model: {}"
    MODELS = (
        {"id": "claude-opus-5-6", "lifecycle": "active", "max_input_tokens": 1_000_000},
        {"id": "claude-sonnet-5-6", "lifecycle": "active", "max_input_tokens": 500_000},
        {"id": "claude-sonnet-5", "lifecycle": "active", "max_input_tokens": 200_000},
        {"id": "claude-sonnet-4-5-20250929", "lifecycle": "deprecated", "retires_at": "2999-01-01T00:00:00Z"},
    )

    def __init__(self, *replies):
        super().__init__(*replies)
        self._cached = []

    def error(self, status, message, param=None):
        self.refused.append(message)
        kind = {401: "authentication_error", 404: "not_found_error"}.get(status, "invalid_request_error")
        return Raw(status, {"type": "error", "error": {"type": kind, "message": message}})

    def _signed_in(self, headers):
        return super()._signed_in(headers) or headers["Authorization"] == f"Bearer {KEY}"

    def check(self, headers, body):
        _require(headers["anthropic-version"], "anthropic-version: header is required")
        known = {
            "model",
            "max_tokens",
            "messages",
            "system",
            "tools",
            "stream",
            "cache_control",
            "output_config",
        }
        for key in body.keys() - known:
            _require(False, f"{key}: Extra inputs are not permitted")
        _require(body.get("max_tokens"), "max_tokens: Field required")
        _require(
            body["max_tokens"] <= 64000, f"max_tokens: {body['max_tokens']} > 64000, which is the maximum"
        )
        for tool in body.get("tools", []):
            _require(re.fullmatch(r"[\w-]{1,128}", tool["name"]), "tools: String should match pattern")
            _require(tool["input_schema"].get("type") == "object", "tools: input_schema.type: Field required")
        messages = body["messages"]
        _require({message["role"] for message in messages} <= {"user", "assistant"}, "Unexpected role")
        _require(
            messages[0]["role"] == messages[-1]["role"] == "user", "The conversation must end with a user"
        )
        for block in [*body.get("system", []), *(block for sent in messages for block in sent["content"])]:
            _require(block.get("text", "-").strip(), "text content blocks must contain non-whitespace text")
        for index, (said, answer) in enumerate(pairwise(messages)):
            used = [block["id"] for block in said["content"] if block["type"] == "tool_use"]
            results = [block.get("tool_use_id") for block in answer["content"]]
            answered = results[: len(used)] == used and not any(results[len(used) :])
            _require(answered, "`tool_use` ids were found without `tool_result` blocks immediately after")
            if used:
                # A block of thinking is bound to all that came before it.
                signed = said["content"][0].get("signature") == _signature("Hm.", messages[:index])
                _require(signed, f"messages.{index}.content.0: Invalid `signature` in `thinking` block")

    def render(self, reply, body):
        if isinstance(reply, Raw):
            return reply
        blocks = [{"type": "thinking", "thinking": "Hm.", "signature": _signature("Hm.", body["messages"])}]
        blocks.append({"type": "text", "text": reply.saying if isinstance(reply, Calls) else str(reply)})
        for number, (tool, params) in enumerate(reply.calls if isinstance(reply, Calls) else []):
            call_id = f"toolu_{len(self.requests)}_{number}"
            blocks.append({"type": "tool_use", "id": call_id, "name": tool, "input": params})
        message = anthropic_message(blocks, "tool_use" if blocks[2:] else "end_turn", usage=self._usage(body))
        return events(*anthropic_events(message)) if body.get("stream") else Raw(body=message)

    def _usage(self, body):
        """A prefix is read from the cache only where an earlier request marked its end."""
        start = json.dumps([body.get("tools"), body.get("system")])
        prompt = start + json.dumps(body["messages"])[:-1]
        read = max((len(prefix) for prefix in self._cached if prompt.startswith(prefix)), default=0)
        self._cached += [start] if "cache_control" in body.get("system", [{}])[-1] else []
        self._cached += [prompt] if "cache_control" in body else []
        written = (len(prompt) - read) // 4
        return {
            "input_tokens": 3,
            "cache_read_input_tokens": read // 4,
            "cache_creation_input_tokens": written,
        }


def anthropic_message(blocks, stop_reason, usage=None, **more):
    usage = {"input_tokens": 3, "output_tokens": 9} | (usage or {})
    fields = {"id": "msg_1", "type": "message", "role": "assistant", "model": "claude", "usage": usage}
    return fields | {"content": blocks, "stop_reason": stop_reason, **more}


def anthropic_events(message):
    begun = message | {"content": [], "stop_reason": None, "usage": message["usage"] | {"output_tokens": 1}}
    yield from ({"type": "message_start", "message": begun}, {"type": "ping"})
    for index, block in enumerate(message["content"]):
        kind, key, empty = {
            "text": ("text_delta", "text", {"text": ""}),
            "thinking": ("thinking_delta", "thinking", {"thinking": "", "signature": ""}),
            "tool_use": ("input_json_delta", "partial_json", {"input": {}}),
        }[block["type"]]
        whole = block.get(key, block.get("input") or "")
        whole = whole if isinstance(whole, str) else json.dumps(whole)
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        deltas = [{"type": kind, key: whole[start : start + 5]} for start in range(0, len(whole) or 1, 5)]
        deltas += (
            [{"type": "signature_delta", "signature": block["signature"]}] if "signature" in block else []
        )
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    ending = {key: message.get(key) for key in ("stop_reason", "stop_details")}
    yield {"type": "message_delta", "delta": ending, "usage": {"output_tokens": 9, "input_tokens": None}}
    yield {"type": "message_stop"}


class OpenAI(_Provider):
    """The Responses API, with reasoning models."""

    VARIABLES = ("OPENAI_API_KEY", "OPENAI_BASE_URL")
    ROUTE, UNKNOWN = "/v1/responses", "The model `{}` does not exist or you do not have access to it."
    MODELS = (
        *({"id": name} for name in ("gpt-6.3-astra", "gpt-6.2-sol", "gpt-6-luna", "gpt-5.5", "gpt-image-9")),
        {"id": "gpt-4.1", "shutdown_date": "2999-01-14"},
    )

    def respond(self, path, headers, body):
        if path == "/v1/chat/completions":
            said = "Function tools with reasoning_effort are not supported. Please use /v1/responses instead."
            return self.error(400, said, "reasoning_effort")
        return super().respond(path, headers, body)

    def check(self, headers, body):
        known = {"model", "input", "tools", "store", "include", "prompt_cache_key", "stream"}
        for key in body.keys() - known - {"max_output_tokens", "reasoning", "text"}:
            _require(False, f"Unsupported parameter: '{key}' is not supported with this model.", key)
        _require(body.get("max_output_tokens", 16) >= 16, "Expected a value >= 16.", "max_output_tokens")
        effort = body.get("reasoning", {}).get("effort", "low")
        _require(effort in ("low", "high"), f"Unsupported value: '{effort}'.", "reasoning.effort")
        for tool in body.get("tools", []):
            _require("name" in tool, "Missing required parameter: 'tools[0].name'.", "tools[0].name")
            _require(tool["strict"] is False, "Invalid schema for function: 'required' must list every key.")
        items = body["input"]
        ids = {item.get("id") for item in items}
        for item in items:
            if item.get("type") == "reasoning":
                verified = item.get("encrypted_content") == _signature(item["id"])
                _require(verified, f"The encrypted content for item {item['id']} could not be verified.")
            if item.get("id", "").startswith(("fc_", "msg_")):
                reasoning = f"rs_{item['id'].split('_')[1]}"
                _require(reasoning in ids, "Item was provided without its required 'reasoning' item.")
        called, answered = (
            [item["call_id"] for item in items if item.get("type") == kind]
            for kind in ("function_call", "function_call_output")
        )
        _require(called == answered, "No tool output found for function call.", "input")

    def render(self, reply, body):
        if isinstance(reply, Raw):
            return reply
        turn, calls = len(self.requests), reply.calls if isinstance(reply, Calls) else []
        output = [
            {
                "type": "reasoning",
                "id": f"rs_{turn}",
                "summary": [],
                "encrypted_content": _signature(f"rs_{turn}"),
            }
        ]
        if text := reply.saying if calls else str(reply):
            output.append(
                output_message(text, id=f"msg_{turn}", phase="commentary" if calls else "final_answer")
            )
        for number, (tool, params) in enumerate(calls):
            ids = {"id": f"fc_{turn}_{number}", "call_id": f"call_{turn}_{number}"}
            output.append({"type": "function_call", **ids, "name": tool, "arguments": json.dumps(params)})
        cached = 64 * sum(sent["prompt_cache_key"] == body["prompt_cache_key"] for sent in self.requests[:-1])
        usage = {"input_tokens": 900, "input_tokens_details": {"cached_tokens": cached}, "output_tokens": 9}
        response = {
            "object": "response",
            "status": "completed",
            "error": None,
            "output": output,
            "usage": usage,
        }
        return events(*response_events(response)) if body.get("stream") else Raw(body=response)


def output_message(text, **fields):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "role": "assistant", "status": "completed", "content": content, **fields}


def response_events(response):
    yield {"type": "response.created", "response": response | {"status": "in_progress", "output": []}}
    for index, item in enumerate(response["output"]):
        place = {"output_index": index, "content_index": 0}
        yield {"type": "response.output_item.added", **place, "item": item | {"content": []}}
        for part in item.get("content", []):
            yield {"type": "response.content_part.added", **place, "part": part | {"text": ""}}
            for start in range(0, len(part.get("text", "")), 5):
                yield {
                    "type": "response.output_text.delta",
                    **place,
                    "delta": part["text"][start : start + 5],
                }
        yield {"type": "response.output_item.done", **place, "item": item}
    yield {"type": f"response.{response['status']}", "response": response}


class _Compatible(_Provider):
    UNKNOWN = "The model `{}` does not exist."

    def check(self, headers, body):
        called = [call["id"] for message in body["messages"] for call in message.get("tool_calls", [])]
        answered = [message["tool_call_id"] for message in body["messages"] if message["role"] == "tool"]
        _require(called == answered, "'tool_calls' must be followed by messages for each 'tool_call_id'.")
        _require(body.get("stream") or "stream_options" not in body, "Only with stream.", "stream_options")

    def render(self, reply, body):
        if isinstance(reply, Calls):
            numbered = enumerate(reply.calls, 10 * len(self.requests))
            reply = self.calling([(f"call_{number}", *call) for number, call in numbered], body)
        return super().render(reply, body)

    def calling(self, calls, body):
        return native_calls(*calls)


class Gemini(_Compatible):
    VARIABLES = ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL")
    ROUTE = "/v1beta/openai/chat/completions"
    UNKNOWN = "models/{} is not found for API version v1main, or is not supported for generateContent."
    MODELS = tuple(
        {"id": f"models/gemini-{name}"}
        for name in ("2.5-pro", "3.5-flash", "3.5-flash-lite", "4-pro-image", "embedding-002")
    )

    def error(self, status, message, param=None):
        self.refused.append(message)
        return Raw(status, [{"error": {"code": status, "message": message}}])

    def check(self, headers, body):
        super().check(headers, body)
        for key in body.keys() & {"prompt_cache_key", "cache_control", "store"}:
            _require(False, f'Invalid JSON payload received. Unknown name "{key}": Cannot find field.')
        for first, *_ in (message["tool_calls"] for message in body["messages"] if "tool_calls" in message):
            signed = first.get("extra_content") == {"google": {"thought_signature": _signature(first["id"])}}
            _require(signed, "Function call is missing a thought_signature in functionCall parts.")

    def calling(self, calls, body):
        signed = {"extra_content": {"google": {"thought_signature": _signature(calls[0][0])}}}
        whole = native_calls((*calls[0], signed), *calls[1:])
        if not body.get("stream"):
            return whole
        # Each call comes whole and with no index, and the reply ends as if it had none.
        made = whole.body["choices"][0]["message"]["tool_calls"]
        return events(*(chunk(tool_calls=[call]) for call in made), chunk("stop"), "[DONE]")


class OpenRouter(_Compatible):
    VARIABLES = ("OPENROUTER_API_KEY", "OPENROUTER_BASE_URL")
    ROUTE, UNKNOWN = "/api/v1/chat/completions", "{} is not a valid model ID"
    MODELS = (
        {"id": "someone/new-model:free", "context_length": 8192, "created": 1900000000},
        {"id": "anthropic/claude-sonnet-5.6", "context_length": 500_000, "created": 1790000000},
    )
    THOUGHT = {"type": "reasoning.text", "index": 0, "format": "anthropic-claude-v1"}  # noqa: RUF012

    def check(self, headers, body):
        super().check(headers, body)
        for message in body["messages"]:
            signed = message.get("reasoning_details") == [
                self.THOUGHT | {"text": "Hm, so.", "signature": "s"}
            ]
            _require(signed or "tool_calls" not in message, "Invalid `signature` in `thinking` block")

    def calling(self, calls, body):
        whole = native_calls(*calls, reasoning_details=[self.THOUGHT | {"text": "Hm, so.", "signature": "s"}])
        if not body.get("stream"):
            return whole
        pieces = ({"text": "Hm,", "signature": ""}, {"text": " so."}, {"signature": "s"})
        thinking = events(
            b": PROCESSING\n\n", *(chunk(reasoning_details=[self.THOUGHT | part]) for part in pieces)
        )
        rest = ModelServer.render(self, native_calls(*calls), body)
        return Raw(body=Streamed(*thinking.body.pieces, *rest.body.pieces), headers=rest.headers)


class Azure(_Compatible):
    VARIABLES = ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT")
    KEY_HEADER = ("api-key", KEY)
    ROUTE, UNKNOWN = "/openai/v1/chat/completions", "The API deployment for this resource does not exist."
    MODELS = ({"id": "on-call"},)


class Bedrock(_Compatible):
    VARIABLES = ("AWS_BEARER_TOKEN_BEDROCK", "AWS_BEDROCK_BASE_URL")
    ROUTE, UNKNOWN = "/openai/v1/chat/completions", "The provided model identifier is invalid."
    MODELS = ({"id": "openai.gpt-oss-120b"}, {"id": "us.openai.gpt-6.2-sol"})


@pytest.fixture
def hosted(configure, monkeypatch, tmp_path):
    """hosted(Anthropic, reply, ...) starts a stand-in and sets its variables, on a machine with no embedded model.

    Keywords are `model` settings.
    """
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with ExitStack() as servers:

        def hosted(kind, *replies, **model):
            server = servers.enter_context(kind(*replies))
            monkeypatch.setenv(kind.VARIABLES[0], KEY)
            if kind is OpenAI:
                model["defaults"] = {"base_url": server.url}
            else:
                monkeypatch.setenv(kind.VARIABLES[1], server.root)
            if kind is Azure:
                monkeypatch.setenv("AZURE_OPENAI_DEPLOYMENT", "on-call")
            configure(model=model)
            return server

        yield hosted
