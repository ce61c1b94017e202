"""Streamed Chat Completions, in the forms that servers send them in."""

import json
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opsagent.core.errors import DeadlineError, ModelError
from opsagent.models import remote, streaming
from opsagent.models.apis import anthropic, chat, responses
from tests.models.test_model_server import TOOLS, client, complete
from tests.support.model_server import Raw, Streamed, chunk, completion, events, refusal


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    monkeypatch.setattr(remote, "FIRST_WAIT_SECONDS", 0.001)


def ignore(_):
    pass


def test_a_piece_is_handed_over_before_the_next_is_written(script):
    heard, waited = threading.Event(), []
    script(Streamed("The disk ", lambda: waited.append(heard.wait(10)), "is fine."))
    assert complete(on_text=lambda _: heard.set()).text == "The disk is fine."
    assert waited == [True]


def test_bytes_may_be_split_anywhere_and_lines_end_either_way(script):
    text = "内存\u2028满了"
    sent = f": hello\r\n\r\ndata:{json.dumps(chunk('stop', content=text), ensure_ascii=False)}\r\n\r\ndata: [DONE]"
    script(Raw(body=sent, headers={"Content-Type": "text/event-stream"}, drip=0.0005))
    assert complete(on_text=ignore).text == text


@pytest.mark.parametrize(
    ("broken", "said"),
    [
        (events(chunk(content="It is 9")), "broke off"),
        (
            events(chunk(content="It is 9"), '{"choices": [', chunk("stop", content="%"), "[DONE]"),
            "not be read",
        ),
        (
            events(chunk(content="It is 9"), {"error": {"message": "The stream died"}}, "[DONE]"),
            "The stream died",
        ),
        (events(chunk(content="It is 9"), chunk("error"), "[DONE]"), "broke off"),
    ],
)
def test_a_stream_with_a_part_missing_is_no_answer(script, broken, said):
    script(broken, "Fine")
    heard = []
    complete(on_text=heard.append, on_restart=lambda: heard.append("|"))
    assert heard == ["It is 9", "|", "Fine"]
    script(broken)
    with pytest.raises(ModelError, match=said):
        complete(on_text=ignore)


@pytest.mark.parametrize("key", ["stream", "stream_options"])
def test_a_server_that_refuses_to_stream_or_to_count_is_asked_without(script, key):
    server = script(lambda body: refusal(400, "Not for you", param=key) if key in body else "Hi")
    model = client()
    assert [complete(model, on_text=ignore).text for _ in range(2)] == ["Hi", "Hi"]
    assert (len(server.requests), "stream_options" in server.requests[-1]) == (3, False)


def test_a_server_may_answer_whole_when_asked_for_a_stream(script):
    script(Raw(body=json.dumps(completion("Hi").body)))
    assert complete(on_text=pytest.fail).text == "Hi"


def piece(arguments, name=None, **fields):
    return {**fields, "function": {"name": name, "arguments": arguments}}


@pytest.mark.parametrize(
    "pieces",
    [
        [piece('{"a"', "disk", index=0, id="x"), piece("{}", "find", index=1, id="y"), piece(":1}", index=0)],
        [piece('{"a":1}', "disk", index=0, id="x"), piece("{}", "find", index=0, id="y")],
        [piece('{"a"', "disk", id="x"), piece(":1}"), piece("{}", "find", id="y")],
        [piece('{"a":1}', "disk", id=""), piece("{}", "find", id="")],
        [
            piece('{"a"', "disk", index=0, id="x"),
            piece(":1}", "disk", index=0, id="x"),
            piece("{}", "find", index=1),
        ],
    ],
    ids=["interleaved", "one-index", "no-index", "no-ids", "repeated-name"],
)
def test_calls_are_put_together_however_they_are_numbered(script, pieces):
    script(events(*(chunk(tool_calls=[sent]) for sent in pieces), chunk("tool_calls"), "[DONE]"))
    calls = [json.loads(text) for text, _ in complete(tools=TOOLS, on_text=ignore).native_calls]
    assert [(call["tool"], call["params"]) for call in calls] == [("disk", '{"a":1}'), ("find", "{}")]


def test_a_stream_that_stalls_or_never_ends_is_given_up(script, monkeypatch):
    server = script(Streamed("It is", lambda: server.closing.wait(60), " late."))
    with pytest.raises(DeadlineError, match="waiting for scripted"):
        complete(on_text=ignore, seconds=0.3)
    monkeypatch.setattr(streaming, "MAX_STREAM_BYTES", 1 << 20)
    script(events(b"data: " + b"x" * (2 << 20)))
    with pytest.raises(ModelError, match="1 MiB limit"):
        complete(on_text=ignore)


_KEYS = (
    "output content type usage status stop_reason id name input text phase choices message incomplete_details"
)
_WORDS = st.sampled_from(["message", "tool_use", "function_call", "text", "refusal", "completed"])
_JSON = st.recursive(
    st.none() | st.integers() | _WORDS,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(_KEYS.split()), inner, max_size=4)
    ),
    max_leaves=12,
)


@settings(max_examples=100)
@given(st.lists(_JSON, max_size=3), _JSON)
def test_any_response_is_read_or_known_for_none(parts, other):
    response = {"output": parts, "content": parts, "usage": other, "status": other, "stop_reason": other}
    for api in (chat, responses, anthropic):
        try:
            assert remote.read_reply(api.as_chat(response), remote.Prompt([])).text
        except ModelError as error:
            assert error.reason
