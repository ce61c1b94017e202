"""What a capable model is shown, with calls as text and as a server's native tool calls."""

import json

import pytest

from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.models.embedded.catalog import model_folder
from opsagent.service import Service
from tests.support.model_server import native_calls, refusal

SUM, PRODUCT = {"expression": "2+3"}, {"expression": "6*7"}
SIGNED = {"extra_content": {"google": {"thought_signature": "c2lnbmVk"}}}


def ask(question="What is 2+3, and 6*7?", **task):
    return Service(load_config()).answer(Task(question, **task))


def roles(request):
    return [message["role"] for message in request["messages"]]


def test_parallel_native_calls_go_back_with_their_ids_and_reasoning(script):
    calls = [("a", "calculator", SUM, SIGNED), ("a", "calculator", PRODUCT), ("c", "calculator", SUM)]
    server = script(native_calls(*calls, reasoning_content="Two sums."), "5 and 42.", tool_calls="native")
    run = ask()
    assert (run.exit_code, [step.params for step in run.steps]) == (0, [SUM, PRODUCT])
    first, second = server.requests
    assert "calculator" in [tool["function"]["name"] for tool in first["tools"]]
    assert '"tool"' not in first["messages"][0]["content"]
    assert roles(second) == ["system", "user", "assistant", "tool", "tool"]
    said, *results = second["messages"][2:]
    ids = [call["id"] for call in said["tool_calls"]]
    assert ids == [result["tool_call_id"] for result in results]
    assert ids[0] == "a" != ids[1]
    assert (said["reasoning_content"], said["tool_calls"][0]["extra_content"]) == (
        "Two sums.",
        *SIGNED.values(),
    )
    assert json.loads(said["tool_calls"][1]["function"]["arguments"]) == PRODUCT
    assert "42" in results[1]["content"]


@pytest.mark.parametrize(
    ("before", "after", "name", "expected"),
    [
        ("native", "native", "scripted", ["system", "user", "assistant", "tool"]),
        ("native", "native", "another", ["system", "user"]),
        ("native", "text", "scripted", ["system", "user", "assistant", "user"]),
        ("text", "native", "scripted", ["system", "user"]),
    ],
)
def test_a_run_is_resumed_either_way(script, configure, before, after, name, expected):
    call = (
        native_calls(("a", "calculator", PRODUCT))
        if before == "native"
        else {"tool": "calculator", "params": PRODUCT}
    )
    server = script(call, refusal(400, "Gone"), "42.", tool_calls=before)
    stopped = ask()
    configure(model={"base_url": server.url, "name": name, "tool_calls": after})
    *_, final = Service(load_config()).resume(stopped.id, Task(""))
    assert (final.data["answer"], len(final.data["steps"])) == ("42.", 1)
    assert roles(server.requests[-1]) == expected
    assert "42" in server.requests[-1]["messages"][-1]["content"]


def test_a_server_without_tools_gets_text_under_auto_and_is_an_error_under_native(script):
    def ollama(body):
        return refusal(400, "tiny:latest does not support tools") if "tools" in body else "Hi"

    server = script(ollama, tool_calls="auto")
    assert ask().answer == "Hi"
    assert '"tool": "NAME"' in server.requests[1]["messages"][0]["content"]
    script(ollama, tool_calls="native")
    assert "model.tool_calls" in ask().error


def test_native_arguments_that_are_cut_off_never_run(script):
    broken = native_calls(("a", "calculator", SUM))
    broken.body["choices"][0]["message"]["tool_calls"][0]["function"]["arguments"] = '{"expression": "2+'
    script(broken, "I could not.", tool_calls="native")
    assert not any(step.succeeded for step in ask().steps)


def test_a_results_next_calls_are_suggested_and_described(script, write):
    tool = """
        name: stuck
        description: Stuck queues.
        command: [echo, orders 7]
        readings: [{pattern: '(?P<subject>\\w+) (?P<value>\\d+)', kind: queue, quantity: depth}]
        next: [{tool: zz_owner, reason: who can drain it}]
        """
    write("tools.d/stuck.yaml", tool)
    write("tools.d/zz_owner.yaml", {"name": "zz_owner", "description": "Names a team.", "command": ["true"]})
    server = script({"tool": "stuck"}, "Orders.")
    ask("What is stuck?")
    system, *_, observed = (message["content"] for message in server.requests[1]["messages"])
    assert "- zz_owner {}: who can drain it" in observed
    assert "zz_owner(): Names a team." in system


@pytest.mark.parametrize("mode", ["text", "native"])
def test_with_many_tools_the_first_prompt_is_short_and_any_can_be_found(script, write, small_model, mode):
    from llguidance import LLTokenizer

    for n in range(150):
        params = {
            "ticket_id": {"description": "The ticket's id, such as OPS-12."},
            "page": {"type": "integer"},
        }
        about = "Reads a barometer." if n == 149 else f"Lists the tickets of board {n}, newest first. " * 3
        write(
            f"tools.d/t{n}.yaml",
            {"name": f"tracker_t{n}", "description": about, "params": params, "command": ["true"]},
        )
    write("tools.d/sla.yaml", {"name": "tracker_zz", "description": "Overdue tickets.", "command": ["true"]})
    search = {"query": "barometer"}
    call = (
        native_calls(("a", "find_tools", search))
        if mode == "native"
        else {"tool": "find_tools", "params": search}
    )
    server = script(call, "None.", tool_calls=mode)
    run = ask("Which tickets are overdue?")
    first, second = (
        "".join([*(one["content"] for one in body["messages"]), json.dumps(body.get("tools", ""))])
        for body in server.requests
    )
    tokenizer = LLTokenizer(str(model_folder(small_model) / "tokenizer.json"), eos_token=2, slices=[])
    assert len(tokenizer.tokenize_str(first)) < 1000
    assert "Overdue tickets" in first
    assert "Reads a barometer" not in first
    assert "Reads a barometer" in second
    assert (run.status, run.steps) == ("answered", [])
