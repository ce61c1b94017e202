"""What the loop makes of a model's replies, through the real command."""

import json
from datetime import date

import pytest

from opsagent.config.loading import load_config
from opsagent.tools.loader import load_tools
from tests.support.asking import prompt_text
from tests.support.model_server import completion, refusal

CALL = {"reason": "look", "tool": "svc", "params": {"unit": "api"}}
TEXT = json.dumps(CALL)


@pytest.fixture
def svc(shell_tool):
    return shell_tool("svc", 'echo "$1 uses 41.2% of memory"', params={"unit": {"type": "string"}})


def test_a_question_becomes_a_call_and_an_answer(script, svc, ask_json):
    server = script(CALL, "api uses 41.2%.")
    code, run = ask_json("How is api?")
    assert (code, run["status"], run["answer"]) == (0, "answered", "api uses 41.2%.")
    assert (run["unverified"], run["warnings"], run["error"]) == ([], [], None)
    (step,) = run["steps"]
    assert step.items() >= (CALL | {"status": "ok"}).items()
    assert run["usage"]["prompt_tokens"] > run["usage"]["completion_tokens"] > 0
    assert [message["role"] for message in server.requests[1]["messages"]] == [
        "system",
        "user",
        "assistant",
        "user",
    ]
    assert str(date.today()) in server.requests[0]["messages"][0]["content"]


def test_each_spelling_runs_and_is_shown_back_in_its_clean_form(script, svc, ask_json):
    def native(unit):
        return [{"function": {"name": "svc", "arguments": json.dumps({"unit": unit})}}]

    replies = {
        "a}```b": 'Let me look.\n```json\n{"tool": "svc", "params": {"unit": "a}```b"}}\n```\nOne moment.',
        "real": '<think>{"tool": "svc", "params": {"unit": "draft"}}</think>{"tool": "svc", "params": "real"}',
        "lone": '{"tool": "svc", "params": {"unit": "draft"}}</think>{"tool": "svc", "params": "lone"}',
        "tag": '<tool_call>{"name": "svc", "arguments": "{\\"unit\\": \\"tag\\"}"}</tool_call>',
        "mistral": '[TOOL_CALLS][{"name": "svc", "arguments": {"unit": "mistral"}}]',
        "python": "{'action': 'svc', 'action_input': {'unit': 'python',},}",
        "native": completion(None, "tool_calls", tool_calls=native("native")),
        "line": "Thought: I should look.\nAction: svc: line\nPAUSE",
        "lines": "Action: svc\nAction Input: lines",
    }
    server = script(*replies.values(), {"tool": "final_answer", "params": {"answer": "All use 41.2%."}})
    code, run = ask_json("How are they?", "--max-steps", 12)
    assert (code, run["answer"]) == (0, "All use 41.2%.")
    assert [(step["params"], step["status"]) for step in run["steps"]] == [
        ({"unit": unit}, "ok") for unit in replies
    ]
    shown = [json.loads(m["content"]) for m in server.requests[-1]["messages"] if m["role"] == "assistant"]
    assert shown == [{"reason": "", "tool": "svc", "params": {"unit": unit}} for unit in replies]


def test_an_invented_observation_reaches_neither_prompt_nor_answer(script, svc, ask_json):
    server = script(f"{TEXT}\nObservation: 12% used\nAnswer: It uses 12%.", "It uses 41.2%.")
    code, run = ask_json("How is api?")
    assert (code, run["answer"], svc()) == (0, "It uses 41.2%.", 1)
    assert "12%" not in prompt_text(server.requests[1])


@pytest.mark.parametrize(
    ("reply", "hint"),
    [
        ('{"tool":"svc","params":{"unit":"api-can', "before it is complete"),
        ('{"tool":"svc","params":{"unit":"up{job="node"}"}}', "quote"),
        (completion("It uses 41", "length"), "cut off"),
        (completion([{"tool": "svc", "params": f"unit{n}"} for n in range(65)]), "limit of 64 calls"),
    ],
)
def test_a_broken_reply_runs_nothing_and_gets_one_corrective_turn(script, svc, ask_json, reply, hint):
    server = script(reply, {"tool": "clock"}, "Done.")
    code, run = ask_json("How is api?")
    assert (code, [step["tool"] for step in run["steps"]], svc()) == (0, ["clock"], 0)
    assert hint in server.requests[1]["messages"][-1]["content"]
    assert hint not in server.requests[2]["messages"][-1]["content"]


def test_protocol_text_is_never_the_answer(script, cli):
    server = script('{"tool": "cpu", "params": }}')
    done = cli("ask", "How is api?")
    assert (done.returncode, done.stdout, len(server.requests)) == (1, "", 3)
    assert "unreadable replies" in done.stderr


def test_bad_calls_are_refused_by_name_before_dispatch(script, shell_tool, ask_json):
    runs = shell_tool("tail", 'echo "got $1"', params={"lines": {"type": "integer"}})
    given = [{"lines": "five"}, {"lines": 2.5}, {"lines": True}, {"lnes": 5}, {"lines": "5"}]
    server = script([*({"tool": "tail", "params": params} for params in given), {"tool": "tale"}], "Done.")
    code, run = ask_json("Tail it")
    assert [step["status"] for step in run["steps"]] == ["invalid"] * 4 + ["ok", "invalid"]
    assert all("lines" in step["observation"] for step in run["steps"][:4])
    assert (code, runs(), len(run["warnings"])) == (0, 1, 5)
    assert "Did you mean tail" in prompt_text(server.requests[1])


@pytest.mark.parametrize("units", ["aaaaaa", "ababab"])
def test_going_in_circles_is_noticed_and_ends_incomplete_with_the_evidence(script, svc, ask_json, units):
    server = script(*({"tool": "svc", "params": {"unit": unit}} for unit in units))
    code, run = ask_json("How is it?", "--max-steps", 6)
    assert (code, run["status"], len(server.requests), len(run["steps"])) == (1, "incomplete", 6, 6)
    assert "repeating" in server.requests[3]["messages"][-1]["content"]
    assert svc() == 2 * len(set(units))
    assert "a uses 41.2%" in run["answer"]


def test_unable_is_incomplete(script, ask_json):
    script({"unable": "No tool knows the weather."})
    code, run = ask_json("Will it rain?")
    assert (code, run["status"], run["answer"]) == (1, "incomplete", "No tool knows the weather.")


@pytest.mark.parametrize(
    ("second", "expected"), [("It uses 41.2%.", (0, [])), ("It uses 87%.", (3, ["87%"]))]
)
def test_an_unsupported_figure_gets_one_turn_of_reflection(script, svc, ask_json, second, expected):
    server = script(CALL, "It uses 87%.", second)
    code, run = ask_json("How is api?")
    assert (code, run["unverified"]) == expected
    assert (run["answer"], len(server.requests)) == (second, 3)


def test_a_model_that_fails_on_a_recheck_fails_the_run_and_leaves_its_marked_draft(script, svc, ask_json):
    script(CALL, "It uses 87%.", refusal(400, "gone"))
    code, run = ask_json("How is api?")
    assert (code, run["answer"], run["unverified"]) == (1, "It uses 87%.", ["87%"])
    assert run["status"] == "error"
    assert "gone" in run["error"]


def test_an_answer_after_only_failed_calls_is_in_doubt_even_when_quiet(script, shell_tool, cli):
    shell_tool("lookup", "echo forbidden >&2; exit 1")
    script({"tool": "lookup"}, "It was Soseki.")
    done = cli("ask", "-q", "Who wrote it?")
    assert (done.returncode, done.stdout) == (3, "It was Soseki.\n")
    assert done.stderr.startswith("warning: lookup() failed (error)")


def test_read_only_calls_run_side_by_side_and_keep_their_order(script, shell_tool, ask_json, tmp_path):
    # The first can end only after the second has.
    shell_tool("first", f"until [ -e {tmp_path}/flag ]; do sleep 0.05; done; sleep 0.4; echo one", timeout=20)
    shell_tool("second", f"touch {tmp_path}/flag; echo two")
    server = script([{"tool": "first"}, {"tool": "second"}], "Done.")
    _, run = ask_json("Both")
    assert [step["observation"].strip() for step in run["steps"]] == ["one", "two"]
    assert len(server.requests) == 2


def test_an_array_with_a_change_runs_in_order_and_makes_it_once(script, shell_tool, ask_json, tmp_path):
    count = {"count": {"type": "integer"}}
    changes = shell_tool("scale", f"sleep 0.2; echo scaled > {tmp_path}/size", mutates=True, params=count)
    shell_tool("look", f"cat {tmp_path}/size")
    scale = [{"tool": "scale", "params": {"count": count}} for count in (5, "5")]
    script([scale[0], {"tool": "look"}], scale[1], "Done.")
    _, run = ask_json("Scale it", "--allow", "scale")
    assert [step["status"] for step in run["steps"]] == ["ok", "ok", "invalid"]
    assert (run["steps"][1]["observation"].strip(), changes()) == ("scaled", 1)


def test_the_default_first_prompt_is_under_4000_bytes(script, ask_json):
    server = script("Hello.")
    ask_json("How much memory is free?")
    first = server.requests[0]
    assert len(json.dumps(first, ensure_ascii=False).encode()) < 4000
    for name in load_tools(load_config()).offered:
        assert f"- {name}(" in prompt_text(first)


@pytest.fixture
def pages(shell_tool):
    shell_tool(
        "page", 'echo "start of $1"; yes "some ordinary words" | head -140', params={"n": {"type": "string"}}
    )
    return [{"reason": "read on " * 20, "tool": "page", "params": {"n": n}} for n in "abcdefg"]


@pytest.mark.parametrize("status", [400, 500])
def test_an_overflow_shortens_old_observations_and_resends(script, pages, ask_json, status):
    overflow = refusal(status, "the request exceeds the available context size")
    server = script(*pages[:3], overflow, "Done.")
    assert ask_json("Read it all")[0] == 0
    refused, resent = server.requests[-2:]
    assert len(prompt_text(resent)) < 0.7 * len(prompt_text(refused))
    assert resent["messages"][-1] == refused["messages"][-1]
    assert resent["messages"][1]["content"] == "Read it all"


def test_an_overflow_that_nothing_cures_is_named(script, ask_json):
    server = script(refusal(400, "too long", code="context_length_exceeded"))
    code, run = ask_json("Hello")
    assert (code, run["status"]) == (1, "error")
    assert "model.context_tokens" in run["error"]
    assert len(server.requests) <= 5


def test_the_prompt_is_kept_inside_a_small_context(script, pages, ask_json):
    server = script(*pages, "Done.", context_tokens=1024)
    assert ask_json("Read it all")[0] == 0
    for request in server.requests:
        assert len(prompt_text(request)) < 1024 * 2.5
        assert request["messages"][1]["content"].startswith("Read it all")
        roles = [message["role"] for message in request["messages"]]
        assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
    assert "start of g" in prompt_text(server.requests[-1])
