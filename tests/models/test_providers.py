"""Each hosted provider, against a stand-in that holds a request to the provider's rules."""

import json

import pytest

from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ContextOverflowError, ModelError
from opsagent.models import remote
from opsagent.models.base import UnreadableCallError
from opsagent.service import Service
from tests.models.test_model_server import MESSAGES, TOOLS, client, complete
from tests.support.hosted import (
    KEY,
    Anthropic,
    Azure,
    Bedrock,
    Calls,
    Gemini,
    OpenAI,
    OpenRouter,
    anthropic_events,
    anthropic_message,
    output_message,
    response_events,
)
from tests.support.model_server import Raw, events, refusal

CHOSEN = {
    Anthropic: "claude-sonnet-5-6",
    OpenAI: "gpt-6.2-sol",
    Gemini: "gemini-3.5-flash",
    OpenRouter: "anthropic/claude-sonnet-5.6",
    Azure: "on-call",
    Bedrock: "us.openai.gpt-6.2-sol",
}
STREAMING = pytest.mark.parametrize("on_text", [None, lambda text: None], ids=["whole", "streamed"])


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(remote, "FIRST_WAIT_SECONDS", 0.001)


def after(reply, messages=MESSAGES):
    """The conversation with this reply's calls and their results."""
    calls = [
        {
            **native["call"],
            "type": "function",
            "function": {"name": json.loads(text)["tool"], "arguments": "{}"},
        }
        for text, native in reply.native_calls
    ]
    made = {
        "role": "assistant",
        "content": "",
        "native": reply.native_calls[0][1]["message"] | {"tool_calls": calls},
    }
    results = [{"role": "tool", "content": "9%", "native": {"tool_call_id": call["id"]}} for call in calls]
    return [*messages, made, *results]


@pytest.mark.parametrize("kind", CHOSEN)
def test_its_variables_alone_give_a_run_with_native_calls(hosted, kind):
    sums = Calls(
        ("calculator", {"expression": "6*7"}), ("calculator", {"expression": "2+3"}), saying="Summing."
    )
    server = hosted(kind, sums, Calls(("clock", {})), "They are 42 and 5.")
    run = Service(load_config()).answer(Task("What are 6*7 and 2+3?"))
    assert (run.status, run.answer, server.refused) == ("answered", "They are 42 and 5.", [])
    assert [step.status for step in run.steps] == ["ok"] * 3
    assert [body["model"] for body in server.requests] == [CHOSEN[kind]] * 3
    assert not any("temperature" in body for body in server.requests)
    assert len(server.listings) == (kind is not Azure)
    assert (run.usage.cached_tokens > 0) == (kind in (Anthropic, OpenAI))
    assert ("cache_control" in server.requests[0]) == (kind in (Anthropic, OpenRouter))
    assert ("prompt_cache_key" in server.requests[0]) == (kind in (OpenAI, Azure))


@STREAMING
@pytest.mark.parametrize("kind", CHOSEN)
def test_reasoning_goes_back_as_it_came(hosted, kind, on_text):
    server = hosted(kind, Calls(("disk", {}), ("find", {"pattern": "内存"})), "Hi")
    model = client()
    called = complete(model, tools=TOOLS, on_text=on_text)
    params = [json.loads(text)["params"] for text, _ in called.native_calls]
    assert [json.loads(given) if isinstance(given, str) else given for given in params] == [
        {},
        {"pattern": "内存"},
    ]
    messages = [*after(called), {"role": "user", "content": "Conclude."}]
    assert complete(model, messages=messages, tools=TOOLS, on_text=on_text).text == "Hi"
    assert server.refused == []
    assert "You called" not in str(server.requests[1])
    assert server.requests[1].get("stream", False) == bool(on_text)


@pytest.mark.parametrize("kind", CHOSEN)
def test_only_the_answers_text_is_streamed(hosted, kind):
    hosted(kind, "The disk is at 9%, 没问题.")
    pieces = []
    reply = complete(on_text=pieces.append)
    assert "".join(pieces) == reply.text == "The disk is at 9%, 没问题."
    assert len(pieces) > 2
    assert reply.prompt_tokens > 0 < reply.completion_tokens


@pytest.mark.parametrize("kind", [Anthropic, OpenAI, Gemini, OpenRouter])
def test_calls_whose_signature_no_longer_holds_are_told(hosted, kind):
    server = hosted(kind, Calls(("disk", {})), "Hi")
    model = client()
    messages = json.dumps(after(complete(model, tools=TOOLS)))
    for field in ('signature": "', 'encrypted_content": "'):
        messages = messages.replace(field, f"{field}masked")
    assert complete(model, messages=json.loads(messages), tools=TOOLS).text == "Hi"
    assert "You called disk with {}.\\n9%" in json.dumps(server.requests[1])
    assert (len(server.refused), model.calls_natively) == (1, True)


def test_anthropics_cache_serves_the_next_run_and_is_counted_in_the_prompt(hosted):
    hosted(Anthropic, "Hi")
    first = complete(tools=TOOLS)
    second = complete(messages=[MESSAGES[0], {"role": "user", "content": "Howdy"}], tools=TOOLS)
    assert first.cached_tokens == 0 < second.cached_tokens
    assert second.prompt_tokens == pytest.approx(first.prompt_tokens, abs=1)


def test_openai_is_told_to_keep_nothing_and_gets_its_own_names_for_limits(hosted):
    server = hosted(OpenAI, "Hi", effort="low")
    complete(max_tokens=2, schema={"type": "object"})
    (body,) = server.requests
    assert (body["store"], body["max_output_tokens"], body["reasoning"]) == (False, 16, {"effort": "low"})
    assert (body["text"]["format"]["schema"], server.refused) == ({"type": "object"}, [])


def test_what_a_model_refuses_is_left_out_and_an_effort_is_not_left_out_in_silence(hosted):
    server = hosted(OpenAI, "Hi", effort="utmost", temperature=0.2)
    assert "refused model.effort" in complete().warnings[0]
    assert server.requests[0].keys().isdisjoint({"temperature", "reasoning"})


def test_anthropic_gets_an_effort_and_the_largest_limit_that_it_takes(hosted):
    server = hosted(Anthropic, "Hi", effort="low", max_tokens=100_000, temperature=0)
    complete()
    assert (server.requests[0]["max_tokens"], server.requests[0]["output_config"]) == (
        64000,
        {"effort": "low"},
    )


def test_a_gateway_that_asks_for_the_responses_api_gets_it_unless_the_api_is_set(hosted, configure):
    server = hosted(OpenAI, "Hi")
    gateway = {"base_url": server.url, "api_key": KEY, "name": "gpt-5.5"}
    configure(model=gateway)
    model = client()
    assert [complete(model, tools=TOOLS).text, complete(model, tools=TOOLS).text] == ["Hi", "Hi"]
    assert (len(server.refused), model.calls_natively) == (1, True)
    configure(model=gateway | {"api": "chat"})
    with pytest.raises(ModelError, match="/v1/responses"):
        complete(tools=TOOLS)


def anthropic(blocks, stop_reason, **more):
    message = anthropic_message(blocks, stop_reason, **more)
    return (
        Anthropic,
        lambda body: events(*anthropic_events(message)) if body.get("stream") else Raw(body=message),
    )


def openai(output, status="completed", **more):
    response = {"status": status, "output": output, **more}
    return (
        OpenAI,
        lambda body: events(*response_events(response)) if body.get("stream") else Raw(body=response),
    )


def anthropic_error(status, kind, message):
    error = {"type": "error", "error": {"type": kind, "message": message}}
    return Anthropic, lambda body: events(error) if body.get("stream") else Raw(status, error)


HALF = [{"type": "text", "text": "The disk is 9"}]
USE = [{"type": "tool_use", "id": "toolu_1", "name": "disk", "input": {"path": "/"}}]
CALL = [{"type": "function_call", "call_id": "call_1", "name": "disk", "arguments": "{}"}]
AT_LIMIT = {"incomplete_details": {"reason": "max_output_tokens"}}


@STREAMING
@pytest.mark.parametrize(
    ("script", "error", "said", "tries"),
    [
        (anthropic(HALF, "refusal", stop_details={"explanation": "Malware."}), ModelError, "Malware", 1),
        (anthropic([], "end_turn"), ModelError, "empty", 3),
        (anthropic(USE, "max_tokens"), UnreadableCallError, "cut off", 1),
        (anthropic(USE, "schema_enforcement_failed"), UnreadableCallError, "could not parse", 1),
        (anthropic([USE[0] | {"input": '{"pa'}], "tool_use"), UnreadableCallError, "could not parse", 1),
        (anthropic_error(529, "overloaded_error", "Overloaded"), ModelError, "529: Overloaded", 3),
        (
            anthropic_error(400, "invalid_request_error", "Your credit balance is low"),
            ModelError,
            "billing",
            1,
        ),
        (anthropic_error(403, "permission_error", "Not for you"), ModelError, "ANTHROPIC_API_KEY", 1),
        (
            anthropic_error(400, "invalid_request_error", "prompt is too long"),
            ContextOverflowError,
            "long",
            1,
        ),
        (openai(CALL, "incomplete", **AT_LIMIT), UnreadableCallError, "cut off", 1),
        (openai([], "incomplete", **AT_LIMIT), ModelError, "model.max_tokens", 3),
        (
            openai(CALL, "incomplete", incomplete_details={"reason": "content_filter"}),
            ModelError,
            "filter",
            1,
        ),
        (openai(CALL, "failed", error={"code": "server_error", "message": "Oops"}), ModelError, "Oops", 3),
        (
            openai([], "failed", error={"code": "invalid_prompt", "message": "Flagged"}),
            ModelError,
            "Flagged",
            1,
        ),
        (
            openai([{"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}]),
            ModelError,
            "No.",
            1,
        ),
        ((OpenAI, refusal(400, "Too long", code="context_length_exceeded")), ContextOverflowError, "long", 1),
    ],
)
def test_a_failure_names_the_model_and_the_reason(hosted, script, error, said, tries, on_text):
    server = hosted(*script)
    with pytest.raises(error, match=said) as raised:
        complete(tools=TOOLS, on_text=on_text)
    assert raised.value.reason.startswith(f"{CHOSEN[script[0]]} at {server.root}: ")
    assert "model." not in raised.value.reason
    assert len(server.requests) == tries


@STREAMING
@pytest.mark.parametrize(
    "script",
    [
        anthropic(HALF, "max_tokens"),
        anthropic(HALF, "model_context_window_exceeded"),
        openai([output_message("The disk is 9")], "incomplete", **AT_LIMIT),
    ],
)
def test_half_an_answer_is_marked(hosted, script, on_text):
    hosted(*script)
    assert complete(on_text=on_text).cut_off


@pytest.mark.parametrize(
    ("kind", "whole"),
    [
        (Anthropic, list(anthropic_events(anthropic_message(HALF, "end_turn")))),
        (OpenAI, list(response_events({"status": "completed", "output": [output_message("The disk is 9")]}))),
    ],
)
def test_a_stream_that_breaks_off_is_withdrawn_and_asked_for_again(hosted, kind, whole):
    hosted(kind, events(*whole[:-2]), "Fine")
    heard = []
    assert complete(on_text=heard.append, on_restart=lambda: heard.append("|")).text == "Fine"
    assert "".join(heard) == "The disk is 9|Fine"


@pytest.mark.parametrize("kind", [Anthropic, Bedrock])
def test_a_token_from_a_file_signs_the_listing_and_the_request(hosted, write, monkeypatch, kind):
    write("token", f"{KEY}\n")
    server = hosted(kind, "Hi", provider=kind.__name__.lower(), token_file="token")
    monkeypatch.setenv(kind.VARIABLES[0], "another key")
    assert complete().text == "Hi"
    assert server.listings[0][1]["Authorization"] == server.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert "another key" not in str(server.headers[0])


def test_the_command_says_which_model_it_chose_and_shows_no_key(hosted, cli):
    hosted(Anthropic, Calls(("calculator", {"expression": "6*7"})), f"It is 42. {KEY}")
    done = cli("ask", "-v", "What is 6*7?")
    assert (done.returncode, done.stdout.startswith("It is 42.")) == (0, True)
    assert "claude-sonnet-5-6" in done.stderr
    assert KEY not in done.stdout + done.stderr


def test_the_context_is_the_lists_or_else_what_every_hosted_model_has(hosted):
    def context():
        return Service(load_config()).backend.context_tokens(Deadline.after(20))

    hosted(Gemini)
    assert context() == 128_000
    hosted(Anthropic, name="claude-sonnet-5")
    assert context() == 200_000
    hosted(Anthropic, context_tokens=9000)
    assert context() == 9000
