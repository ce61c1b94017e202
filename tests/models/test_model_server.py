"""The Chat Completions client, against the ways in which real servers answer."""

import json
import time
from email.utils import formatdate

import pytest

from opsagent.agent.tool_list import function
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ContextOverflowError, DeadlineError, ModelError
from opsagent.models import remote
from opsagent.models.apis import chat
from opsagent.models.base import Prompt, UnreadableCallError
from opsagent.models.remote import RemoteModel
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Param
from tests.support.model_server import ModelServer, Raw, completion, refusal
from tests.support.needs import free_port

MESSAGES = [{"role": "system", "content": "Reply in JSON."}, {"role": "user", "content": "Hello"}]
PARAMS = {
    "pattern": Param(pattern=r"\w+"),
    "sizes": Param("list", items=Param("integer", enum=["1", "2"])),
    "labels": Param("object"),
    "window": Param("object", fields={"to": Param("any")}),
}
TOOLS = [
    function(Tool(name, "A tool.", params, python="a:b")) for name, params in (("disk", {}), ("find", PARAMS))
]
KEY = "sk-canary0123456789abcdefghij"


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(remote, "FIRST_WAIT_SECONDS", 0.001)


def client():
    return RemoteModel(load_config().settings.model)


def complete(model=None, seconds=20, **prompt):
    return (model or client()).complete(Prompt(**({"messages": MESSAGES} | prompt)), Deadline.after(seconds))


def test_a_reasoning_models_refusals_are_learnt_once(script):
    def gpt5(body):
        if "max_tokens" in body:
            message = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
            return refusal(400, message, param="max_tokens", code="unsupported_parameter")
        if "temperature" in body:
            return refusal(400, "Only the default (1) value is supported.", param="temperature")
        return "Hi"

    server = script(gpt5, max_tokens=900, extra={"stop": ["Observation:"]})
    model = client()
    assert [complete(model).text, complete(model).text] == ["Hi", "Hi"]
    assert len(server.requests) == 4
    assert server.requests[-1] == {"model": "scripted", "messages": MESSAGES, "max_completion_tokens": 900}
    assert not any("stop" in body for body in server.requests)


@pytest.mark.parametrize(
    ("refused", "adapted"),
    [
        (
            refusal(400, "This response_format type is unavailable now"),
            lambda body: body["response_format"] == {"type": "json_object"},
        ),
        (
            refusal(400, "parameter.enable_thinking must be set to false for non-streaming calls"),
            lambda body: body["enable_thinking"] is False,
        ),
        (
            refusal(500, "System role not supported"),
            lambda body: body["messages"] == [{"role": "user", "content": "Reply in JSON.\n\nHello"}],
        ),
        (
            Raw(422, {"detail": [{"loc": ["body", "temperature"], "msg": "Extra inputs are not permitted"}]}),
            lambda body: "temperature" not in body,
        ),
    ],
    ids=["deepseek", "dashscope", "gemma-template", "pydantic"],
)
def test_a_refused_form_is_changed_and_resent(script, refused, adapted):
    server = script(refused, "{}")
    assert complete(schema={"type": "object"}).text == "{}"
    assert [body.get("messages") is not None for body in server.requests] == [True, True]
    assert adapted(server.requests[1])


@pytest.mark.parametrize(
    "passing",
    [
        *(refusal(status, "try later") for status in (408, 409, 429, 500, 502, 503)),
        Raw(502, "<html>Bad Gateway</html>"),
        Raw(hang_up=True),
        Raw(200, {"error": {"message": "upstream failed"}}),
        refusal(400, "try later", {"x-should-retry": "true"}),
        completion(None),
        completion(" \n"),
        completion("Half", "insufficient_system_resource"),
        completion("Half", "aborted"),
    ],
)
def test_a_passing_failure_is_tried_twice_more(script, passing):
    script(passing, passing, "Hi")
    reply = complete()
    assert (reply.text, len(reply.wire["attempts"])) == ("Hi", 2)
    server = script(passing)
    with pytest.raises(ModelError):
        complete()
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("lasting", "said"),
    [
        (refusal(429, "Slow down", {"Retry-After": "3600"}), "3600 s"),
        (refusal(429, "Slow down", {"Retry-After": formatdate(time.time() + 86400, usegmt=True)}), "wait 8"),
        (refusal(429, "No credit", type="insufficient_quota", code="credit_balance_exhausted"), "billing"),
        (refusal(429, "Inactive", type="billing_not_active"), "billing"),
        (refusal(402, "Insufficient Balance"), "billing"),
        (refusal(500, "Broken", {"x-should-retry": "false"}), "Broken"),
        (refusal(401, "Who are you?"), "model.api_key"),
        (refusal(404, "model 'scripted' not found"), "model.name"),
        (Raw(404, "404 page not found"), "model.base_url"),
        (refusal(400, "Filtered", code="content_filter"), "content filter"),
        (Raw(400, [{"error": {"code": 400, "message": "Wrapped in an array"}}]), "Wrapped in an array"),
        *(
            (completion("Par", finish), "content filter")
            for finish in ("content_filter", "refusal", "SAFETY")
        ),
        (
            Raw(403, {"error": {"message": "Flagged", "metadata": {"reasons": ["violence"]}}}),
            "content filter",
        ),
        (
            Raw(400, [{"error": {"message": "API key not valid. Please pass a valid API key."}}]),
            "model.api_key",
        ),
        (completion(None, "content_filter: PROHIBITED_CONTENT"), "content filter.*PROHIBITED_CONTENT"),
        (Raw(429, [{"error": {"message": "Quota", "details": [{}, {"retryDelay": "90.5s"}]}}]), "wait 91 s"),
        (Raw(403, "<!DOCTYPE html><title>No &amp; never</title><p>"), "a web page titled 'No & never'"),
        (completion(None, refusal="I cannot help."), "I cannot help."),
        (Raw(200, b" " * (9 << 20)), "8 MiB"),
        (Raw(307, headers={"Location": "http://localhost:1/v1/chat/completions"}), "not followed"),
    ],
)
def test_a_lasting_failure_is_named_at_once_in_one_line(script, lasting, said):
    server = script(lasting)
    with pytest.raises(ModelError, match=said) as error:
        complete()
    assert (len(server.requests), "\n" in str(error.value)) == (1, False)


@pytest.mark.parametrize(
    ("empty", "said"),
    [
        (completion(None), "empty"),
        (completion("", "length", reasoning_content="Let me think"), "model.max_tokens"),
        (Raw(200, "<html>Welcome</html>"), "model.base_url"),
        (Raw(200, {"choices": []}), "not a chat completion"),
        (
            Raw(200, '{"choices": [{"message": {"content": "Hi"}}], "x": ' + "[" * 600 + "]" * 600 + "}"),
            "not a",
        ),
    ],
)
def test_a_success_with_nothing_in_it_is_named(script, empty, said):
    script(empty)
    with pytest.raises(ModelError, match=said):
        complete()


@pytest.mark.parametrize(
    "overflow",
    [
        refusal(400, "Too long", code="context_length_exceeded"),
        Raw(400, {"object": "error", "code": 400, "message": "This model's maximum context length is 4096"}),
        *(refusal(status, "Too long", type="exceed_context_size_error") for status in (200, 400, 500)),
    ],
)
def test_overflows_are_told_from_other_errors(script, overflow):
    server = script(overflow)
    with pytest.raises(ContextOverflowError):
        complete()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "headers", [{"Retry-After": "0.3"}, {"retry-after-ms": "300", "Retry-After": "3600"}]
)
def test_the_wait_that_a_server_asks_for_is_kept(script, headers):
    arrivals = []

    def limited(_):
        arrivals.append(time.monotonic())
        return "Hi" if arrivals[1:] else refusal(429, "Slow down", headers)

    script(limited)
    assert complete().text == "Hi"
    assert arrivals[1] - arrivals[0] >= 0.3


@pytest.mark.parametrize(
    "thinking",
    [
        completion("", "length", reasoning_content="Let me see"),
        completion("<think>Let me see", "length"),
        completion('{"too', "length", usage={"completion_tokens_details": {"reasoning_tokens": 110}}),
    ],
)
def test_a_model_that_spends_a_short_limit_on_thinking_gets_room_from_then_on(script, thinking):
    server = script(lambda body: thinking if body.get("max_tokens") == 120 else "Hi")
    model = client()
    assert [complete(model, max_tokens=120).text for _ in range(2)] == ["Hi", "Hi"]
    assert [body.get("max_tokens") for body in server.requests] == [120, None, None]


@pytest.mark.parametrize(
    "said",
    [
        "However, you requested 7000 tokens (3000 in the messages, 4000 in the completion).",
        "However, you requested about 7000 tokens (2500 of text input, 500 of tool input, 4000 in the output).",
        "and your request has 3000 input tokens (4000 > 4096 - 3000).",
        "However, you requested 4000 output tokens and your prompt contains at least 97 input tokens.",
    ],
)
def test_a_reply_limit_past_what_the_context_has_left_is_lowered(script, said):
    too_many = refusal(400, f"This model's maximum context length is 4096 tokens. {said}")
    server = script(lambda body: too_many if body["max_tokens"] > 1096 else "Hi", max_tokens=4000)
    assert complete().text == "Hi"
    assert server.requests[-1]["max_tokens"] >= 1000


@pytest.mark.parametrize(
    "unparsed",
    [
        refusal(500, "error parsing tool call: raw='{\"a', err=unexpected end of JSON input"),
        completion(None, "function_call_filter: MALFORMED_FUNCTION_CALL"),
    ],
)
def test_a_call_that_the_server_cannot_parse_gets_a_corrective_turn(script, ask_json, unparsed):
    server = script(unparsed, "Hi")
    assert ask_json("Hello")[1]["answer"] == "Hi"
    assert "could not be parsed" in server.requests[1]["messages"][-1]["content"]


def test_a_server_that_is_loading_is_waited_for(script):
    script(*[refusal(503, "Loading model", type="unavailable_error")] * 6, "Hi")
    assert complete().text == "Hi"


@pytest.mark.parametrize("slow", [Raw(delay=600), Raw(body="x" * 6000, drip=0.1)], ids=["silent", "dripping"])
def test_a_slow_server_meets_a_wall_clock_deadline(script, slow):
    script(slow)
    with pytest.raises(DeadlineError):
        complete(seconds=0.3)
    script(slow, timeout=0.3)
    with pytest.raises(ModelError, match=r"model\.timeout"):
        complete()


def test_a_server_that_is_down_is_named(configure):
    configure(model={"base_url": f"http://127.0.0.1:{free_port()}/v1"})
    with pytest.raises(ModelError, match=r"at http://127\.0\.0\.1:\d+: cannot reach it: Connection refused"):
        complete()


def test_text_and_usage_are_read_in_their_other_forms(script):
    usage = {"prompt_tokens": 9, "completion_tokens": None, "prompt_tokens_details": {"cached_tokens": 4}}
    parts = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "内存"}]
    script(Raw(body={"choices": [{"message": {"content": parts, "reasoning": "Hm"}}], "usage": usage}))
    reply = complete()
    assert (reply.text, reply.prompt_tokens, reply.cached_tokens, reply.completion_tokens) == (
        "内存",
        9,
        4,
        0,
    )


@pytest.mark.parametrize(("tokens", "warned"), [(4096, True), (2048, True), (6200, False), (1017, False)])
def test_a_silently_cut_prompt_is_warned_about(script, tokens, warned):
    script(completion("Hi", usage={"prompt_tokens": tokens}))
    assert bool(complete(messages=[{"role": "user", "content": "word " * 5000}]).warnings) == warned


@pytest.mark.parametrize(
    ("base", "url"),
    [
        ("http://h:11434/v1/", "http://h:11434/v1/chat/completions"),
        ("http://h/v1/chat/completions", "http://h/v1/chat/completions"),
        ("https://x.openai.azure.com", "https://x.openai.azure.com/openai/v1/chat/completions"),
        (
            "https://x.openai.azure.com/?api-version=1",
            "https://x.openai.azure.com/openai/deployments/m/chat/completions?api-version=1",
        ),
    ],
)
def test_urls_as_people_write_them(configure, base, url):
    assert chat.url(configure(model={"base_url": base}).settings.model, "m") == url


def test_azure_gets_its_own_header_and_the_captured_exchange_has_no_key(configure):
    with ModelServer("Hi") as server:
        base = server.url.replace("/v1", "/openai/deployments/d?api-version=1")
        configure(model={"base_url": base, "api_key": KEY})
        wire = complete().wire
    assert server.paths == ["/openai/deployments/d/chat/completions?api-version=1"]
    assert (server.headers[0]["api-key"], server.headers[0]["Authorization"]) == (KEY, None)
    assert wire["request"] == server.requests[0]
    assert KEY not in str(wire)


def test_the_environments_key_goes_only_where_it_was_meant_for(script, configure, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    server = script("Hi")
    complete()
    configure(model={"base_url": server.url, "api_key": "${OPENAI_API_KEY}"})
    complete()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_MODEL", "other")
    configure(model={})
    complete()
    assert [headers["Authorization"] for headers in server.headers] == [None, *[f"Bearer {KEY}"] * 2]
    assert server.requests[-1]["model"] == "other"


def test_the_command_waits_out_a_short_rate_limit_and_fails_on_a_long_one(script, cli):
    script(refusal(429, "Slow down", {"Retry-After": "1"}), "Hi")
    assert cli("ask", "-q", "Hello").stdout == "Hi\n"
    script(refusal(429, f"Slow down, {KEY}", {"Retry-After": "3600"}), api_key=KEY)
    done = cli("ask", "-q", "Hello")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert KEY not in done.stderr


def test_the_command_ends_at_its_deadline_with_what_it_has(script, ask_json):
    script({"tool": "clock"}, Raw(body="x" * 600, drip=1))
    code, run = ask_json("What time is it?", "--timeout", 3, timeout=30)
    assert (code, run["status"]) == (1, "incomplete")
    assert run["error"].startswith("The run timed out after 3 s, waiting for scripted at http://127.0.0.1:")
    assert run["steps"][0]["observation"] in run["answer"]


def relayed(status, error):
    """OpenRouter's form for the error of the provider behind it."""
    metadata = {
        "raw": error if isinstance(error, str) else json.dumps({"error": error}),
        "provider_name": "P",
    }
    return {"code": status, "message": "Provider returned error", "metadata": metadata}


def test_a_gateways_error_is_read_as_the_providers(script):
    script(Raw(400, {"error": relayed(400, {"message": "Too long", "code": "context_length_exceeded"})}))
    with pytest.raises(ContextOverflowError, match="Too long"):
        complete()
    server = script(Raw(400, {"error": relayed(400, {"message": "Only 1", "param": "temperature"})}), "Hi")
    assert (complete().text, "temperature" in server.requests[1]) == ("Hi", False)
    script(Raw(429, {"error": relayed(429, "It is rate-limited upstream")}))
    with pytest.raises(ModelError, match="rate-limited upstream"):
        complete()


@pytest.mark.parametrize("finish", ["error", "stop", None])
def test_an_error_inside_a_choice_is_no_answer(script, finish):
    choice = {
        "message": {"content": "All is"},
        "finish_reason": finish,
        "error": relayed(502, "It went away"),
    }
    script(Raw(body={"choices": [choice]}))
    with pytest.raises(ModelError, match=r"HTTP 502.*It went away"):
        complete()


@pytest.mark.parametrize(
    ("finish", "cut_off", "warned"),
    [
        *((finish, False, False) for finish in ("stop", "STOP", "eos", "end_turn", None, "")),
        *((finish, True, False) for finish in ("length", "model_length", "MAX_TOKENS", "repetition")),
        ("something_new", False, True),
    ],
)
def test_only_a_known_ending_passes_for_a_whole_reply(script, finish, cut_off, warned):
    script(completion("The disk is 9", finish))
    reply = complete()
    assert (reply.cut_off, bool(reply.warnings)) == (cut_off, warned)


@pytest.mark.parametrize(
    "reply",
    [
        completion(None, "length", tool_calls=[{"id": "a", "function": {"name": "disk", "arguments": "{}"}}]),
        Raw(
            body={"choices": [{"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL"}]}
        ),
    ],
)
def test_a_native_call_that_did_not_end_well_is_not_made(script, reply):
    server = script(reply)
    with pytest.raises(UnreadableCallError):
        complete(tools=TOOLS)
    assert len(server.requests) == 1


def test_a_limit_that_is_met_is_no_reason_to_drop_it(script):
    met = refusal(400, "Could not finish the message because max_tokens or model output limit was reached.")
    server = script(lambda body: met if body.get("max_tokens") == 120 else "Hi", max_tokens=900)
    assert (complete(max_tokens=120).text, server.requests[-1]["max_tokens"]) == ("Hi", 900)
    server = script(met, max_tokens=900)
    with pytest.raises(ModelError, match=r"Raise model\.max_tokens"):
        complete()
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    "refused",
    [
        refusal(
            400, "tools[0].function_declarations[0].parameters.properties: should be non-empty for OBJECT"
        ),
        refusal(400, "Invalid schema for function 'find'"),
        refusal(500, "Failed to initialize samplers: failed to parse grammar"),
    ],
)
def test_tools_whose_schemas_are_refused_are_sent_in_a_plain_form(script, refused):
    server = script(refused, "Hi", tool_calls="native")
    assert complete(tools=TOOLS).text == "Hi"
    assert [tool["function"].get("parameters") for tool in server.requests[1]["tools"]] == [
        None,
        {
            "type": "object",
            "properties": {
                "pattern": {"type": "string"},
                "sizes": {"type": "array", "items": {"type": "integer", "description": "(one of [1, 2])"}},
                "labels": {"type": "string", "description": "(a JSON object, as text)"},
                "window": {"type": "object", "properties": {"to": {"type": "string"}}, "required": ["to"]},
            },
            "required": ["pattern", "sizes", "labels", "window"],
        },
    ]


CALLED = [
    *MESSAGES,
    {"role": "assistant", "content": "", "native": {"reasoning_content": "Hm", "tool_calls": [{"id": "a"}]}},
    {"role": "tool", "content": "9%", "native": {"tool_call_id": "a"}},
]


def test_deepseek_gets_reasoning_with_every_turn_of_its_model(script):
    def deepseek(body):
        if all("reasoning_content" in one for one in body["messages"] if one["role"] == "assistant"):
            return "Hi"
        return refusal(400, "The `reasoning_content` in the thinking mode must be passed back to the API.")

    server = script(deepseek)
    corrected = [*CALLED, {"role": "assistant", "content": "8%"}, {"role": "user", "content": "No"}]
    assert complete(messages=corrected, tools=TOOLS).text == "Hi"
    sent = [one.get("reasoning_content") for one in server.requests[-1]["messages"]]
    assert sent == [None, None, "Hm", None, "", None]


@pytest.mark.parametrize(
    "refused",
    [
        refusal(400, "Unexpected role 'user' after role 'tool'"),
        refusal(
            500, "Conversation roles must alternate user and assistant except for tool calls and results"
        ),
    ],
)
def test_a_template_that_takes_no_user_after_a_result_gets_a_turn_between(script, refused):
    server = script(refused, "Hi")
    assert complete(messages=[*CALLED, {"role": "user", "content": "Conclude"}], tools=TOOLS).text == "Hi"
    roles = [one["role"] for one in server.requests[-1]["messages"]]
    assert roles == ["system", "user", "assistant", "tool", "assistant", "user"]


def test_a_part_that_is_not_text_is_no_part_of_the_reply(script):
    parts = [{"type": "reasoning", "text": '{"tool": "reboot"}'}, {"type": "text", "text": "Hi"}]
    script(Raw(body={"choices": [{"message": {"content": parts}}]}))
    assert complete().text == "Hi"
