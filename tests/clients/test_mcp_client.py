import json
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from opsagent.clients.mcp.connection import close_all
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError
from opsagent.core.records import Call
from opsagent.doctor.mcp import probe
from opsagent.service import Service
from opsagent.tools.loader import load_tools
from opsagent.tools.toolbox import Grants
from tests.support import mcp_server
from tests.support.services import wait_for
from tests.tools.test_runners import gone

TOKEN = "Bearer 0123456789abcdef"


@pytest.fixture
def noted(tmp_path):
    return lambda name: (tmp_path / name).read_text().split() if (tmp_path / name).exists() else []


@pytest.fixture
def trial(configure, tmp_path, noted):
    """trial(**keys) configures the misbehaving server. None of its processes may outlive the test."""

    def trial(**keys):
        way = {} if "url" in keys else {"command": [sys.executable, "-S", mcp_server.__file__, str(tmp_path)]}
        return configure(mcp={"servers": {"my": {**way, "read_only": True, **keys}}})

    yield trial
    close_all()
    wait_for(lambda: all(gone(int(pid)) for pid in noted("pids")), "the server's processes to end", 10)


@pytest.fixture
def url(tmp_path):
    ending = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with open(tmp_path / "methods", "a") as file:
                print(message["method"], file=file)
            if message["method"] == "tools/call" and (tmp_path / "stall").exists():
                return ending.wait(60)
            status = 401 if self.headers["Authorization"] != TOKEN else 200 if "id" in message else 202
            body = json.dumps(mcp_server.answer(message, tmp_path)).encode() if status == 200 else b""
            if message["method"] == "tools/call" and (tmp_path / "refusal.json").exists():
                status, text = json.loads((tmp_path / "refusal.json").read_text())
                body = text.encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(body)
            return None

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/mcp"
        ending.set()
        server.shutdown()


def test_the_list_is_stored_and_a_server_starts_only_for_its_own_tools(trial, call, noted):
    tools = load_tools(trial()).tools
    assert [name for name in tools if name.startswith("my_")] == [f"my_{name}" for name in mcp_server.NAMES]
    assert tools["my_echo"].description == "The echo tool."
    assert call("calculator", expression="1+1").status == "ok"
    assert len(noted("pids")) == 1
    assert [call("my_queues").status for _ in range(2)] == ["ok", "ok"]
    assert len(noted("pids")) == 2


def test_structured_content_becomes_readings(trial, call):
    trial()
    step = call("my_queues")
    assert (step.readings[0].subject.name, step.readings[0].quantity, step.readings[0].value) == (
        "orders",
        "depth",
        7,
    )
    assert step.findings[0].summary == "orders: state is down."


def test_a_tool_mutates_whatever_the_server_hints(trial, call, noted):
    config = trial(read_only=["queues"], tools=["queues", "purge"])
    assert [name for name in load_tools(config).tools if name.startswith("my_")] == ["my_queues", "my_purge"]
    assert (call("my_purge").status, noted("calls")) == ("denied", [])
    assert call("my_purge", Grants(allowed=frozenset(["my_purge"]))).status == "ok"
    assert "list them in read_only: purge" in probe("my", Service(config), Deadline.after(60))[1]


def test_nested_parameters_are_converted_and_held_to_the_schema(trial, call, noted):
    trial()
    for wrong in (
        {},
        {"tags": ["c"]},
        {"tags": ["a", "a"]},
        {"tags": [], "window": {"minutes": 0}},
        {"tags": [], "either": [1]},
    ):
        assert call("my_echo", **wrong).status == "invalid"
    assert noted("calls") == []
    step = call("my_echo", tags="a, b", window='{"minutes": "5"}', either=3)
    assert json.loads(step.observation) == {
        "got": {"tags": ["a", "b"], "window": {"minutes": 5}, "either": 3}
    }


def test_a_server_gets_its_own_env_and_none_of_our_secrets(trial, call, monkeypatch):
    monkeypatch.setenv("OTHER_SETTING", "ours")
    trial(env={"MY_TOKEN": "hunter2hunter2", "COPY": "is hunter2hunter2"})
    seen = json.loads(call("my_env").observation)
    assert (seen["COPY"], "OTHER_SETTING" in seen) == ("is ***", False)


@pytest.mark.parametrize(
    ("tool", "status", "said"),
    [
        ("fails", "error", "The tool reported an error: no such queue"),
        (
            "hangs",
            "timeout",
            "The MCP server my timed out after 2 s with no answer. Its last words: out of luck",
        ),
        ("crashes", "error", "The MCP server my ended with exit code 3. Its last words: out of luck"),
        ("noisy", "ok", '"got"'),
        ("large", "ok", "bytes left out"),
        ("huge", "error", "over the 8 MiB limit"),
    ],
)
def test_a_misbehaving_call_is_explained_and_the_next_one_works(trial, call, noted, tool, status, said):
    load_tools(trial())
    trial(timeout=2 if tool == "hangs" else 60)
    step = call(f"my_{tool}")
    assert (step.status, said in step.observation) == (status, True), step.observation
    if tool in ("hangs", "crashes"):
        wait_for(lambda: all(gone(int(pid)) for pid in noted("pids")), "its processes to end", 10)
    trial()
    assert call("my_queues").status == "ok"


def test_a_change_that_is_cut_off_says_that_it_may_have_been_made(trial, call, noted):
    trial(read_only=False)
    assert "may have been made" in call("my_crashes", Grants(allowed=frozenset(["my_crashes"]))).observation
    assert noted("calls") == ["crashes"]


def test_a_server_that_changes_its_tools_is_listed_anew(trial, call, tmp_path):
    load_tools(trial())
    (tmp_path / "tools.json").write_text(
        json.dumps([{"name": "queues.all", "inputSchema": {"type": "object"}}])
    )
    assert "no longer has the tool queues. Did you mean queues.all?" in call("my_queues").observation
    assert [name for name in load_tools(load_config()).tools if name.startswith("my_")] == ["my_queues_all"]


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"command": ["no-such-server"]}, "The program no-such-server was not found"),
        ({"command": ["sh", "-c", "echo no licence >&2; exit 2"]}, "exit code 2. Its last words: no licence"),
        ({"command": ["sleep", "600"], "timeout": 0.5}, "timed out after 0.5 s"),
        ({"command": ["yes"], "timeout": 0.5}, "timed out after 0.5 s"),
        ({"url": "http://127.0.0.1:1/mcp"}, "The MCP server my failed"),
    ],
)
def test_a_server_that_cannot_be_listed_is_one_problem_and_is_not_retried_at_once(trial, keys, said):
    catalogue = load_tools(trial(**keys))
    [problem] = catalogue.problems
    assert said in problem
    assert "calculator" in catalogue.tools
    assert load_tools(load_config()).problems == [f"{problem} `opsagent doctor` tries again."]


def test_two_tools_with_one_name_are_both_named(trial, write):
    path = write("tools.d/mine.yaml", {"name": "my_echo", "description": "Mine.", "command": ["true"]})
    catalogue = load_tools(trial(read_only=["queue"]))
    assert "read_only: the server has no tool 'queue'. Did you mean queues?" in catalogue.problems[0]
    assert f"Two tools are named my_echo: {path} and mcp.servers.my (echo)" in catalogue.problems[1]
    assert catalogue.tools["my_echo"].command


def test_over_http(trial, call, url):
    assert "answered HTTP 401; check `headers`" in load_tools(trial(url=url)).problems[0]
    trial(url=url, headers={"Authorization": TOKEN})
    assert "over the 8 MiB limit" in call("my_huge").observation
    assert call("my_queues").readings[0].value == 7


def test_calls_that_overlap_do_not_wait_for_one_that_hangs(trial, noted):
    toolbox, slow = Service(trial()).toolbox, Deadline.after(60)
    thread = threading.Thread(target=toolbox.run, args=(Call("my_hangs"), slow))
    thread.start()
    wait_for(lambda: noted("calls"), "the first call")
    assert toolbox.run(Call("my_queues"), Deadline.after(30)).status == "ok"
    slow.stop()
    thread.join()


@pytest.mark.parametrize(
    ("server", "said"),
    [
        ({}, "mcp.servers.my: give either a `command` or a `url`"),
        ({"command": "uvx server"}, "command: must be a list"),
        ({"command": ["uvx server"]}, "such as [uvx, server]"),
        ({"command": ["x"], "headers": {"a": "b"}}, "headers: applies only to a server with a `url`"),
        ({"command": ["x"], "readonly": True}, "Did you mean read_only?"),
        ({"command": ["x"], "read_only": "search"}, "read_only: must be true or false"),
    ],
)
def test_a_wrong_setting_is_named(configure, server, said):
    with pytest.raises(UsageError) as error:
        configure(mcp={"servers": {"my": server}})
    assert said in str(error.value)


def page(name, **more):
    return {"tools": [{"name": name, "inputSchema": {"type": "object"}}], **more}


@pytest.mark.parametrize(
    "pages",
    [
        {"first": page("a", nextCursor=""), "": page("b")},
        {"first": page("a", nextCursor="2"), "2": page("b", nextCursor=""), "": page("a", nextCursor="2")},
        {"first": page("a", nextCursor="2"), "2": page("b", nextCursor="")},
    ],
    ids=["a cursor", "starts again", "refused"],
)
def test_an_empty_cursor_is_followed_and_may_turn_out_to_be_the_end(trial, tmp_path, pages):
    (tmp_path / "pages.json").write_text(json.dumps(pages))
    catalogue = load_tools(trial())
    assert ([name for name in catalogue.tools if name.startswith("my_")], catalogue.problems) == (
        ["my_a", "my_b"],
        [],
    )


@pytest.mark.parametrize(
    ("pages", "said"),
    [
        ({"first": page("a", nextCursor="2")}, "bad cursor"),
        ({"first": {"tools": [{"name": "a"}]}}, "not valid MCP (tools.0.inputSchema: Field required)"),
    ],
)
def test_part_of_a_list_does_not_pass_for_all_of_it(trial, tmp_path, pages, said):
    (tmp_path / "pages.json").write_text(json.dumps(pages))
    assert said in load_tools(trial()).problems[0]


def texts(*parts, **more):
    return {
        "content": [
            {"type": "text", "text": one if isinstance(one, str) else json.dumps(one, indent=1)}
            for one in parts
        ],
        **more,
    }


A, B = {"name": "a", "depth": 7}, {"name": "b", "depth": 9}
IMAGE = {"type": "image", "data": "AA==", "mimeType": "image/png"}


@pytest.mark.parametrize(
    ("result", "status", "said", "depths"),
    [
        (texts(A, "Only 1 of 80 is shown.", structuredContent=A), "ok", "Only 1 of 80", [7]),
        (texts("[stale] from yesterday", structuredContent=A), "ok", "[stale] from yesterday", [7]),
        (texts({"cut": True}, structuredContent=A), "ok", '"cut"', [7]),
        (texts(A, "Only 1 of 80 is shown."), "ok", "Only 1 of 80", [7]),
        (texts(A, structuredContent={}), "ok", "depth", [7]),
        (texts(A, B), "ok", "depth", [7, 9]),
        (texts(A, B, structuredContent={"result": [A, B]}), "ok", "depth", [7, 9]),
        (texts("cut in mid-emoji \ud83d"), "ok", "cut in mid-emoji", []),
        (texts("Nothing matched.", structuredContent={"result": []}), "empty", "Nothing matched.", []),
        (texts(), "empty", "no data", []),
        ({"content": [IMAGE]}, "empty", "Not read: image image/png", []),
        ({"content": [IMAGE], "structuredContent": A}, "ok", "Not read: image", [7]),
        ({"content": [{"type": "resource_link", "name": "r", "uri": "db://r"}]}, "empty", "db://r", []),
        (
            {"content": [{"type": "resource", "resource": {"uri": "db://r", "text": json.dumps(A)}}]},
            "ok",
            "depth",
            [7],
        ),
        (texts("It failed", structuredContent={"why": "no quorum"}, isError=True), "error", "no quorum", []),
    ],
)
def test_nothing_in_a_result_is_lost_or_told_twice(trial, call, tmp_path, result, status, said, depths):
    (tmp_path / "result.json").write_text(json.dumps(result))
    trial(timeout=10)
    step = call("my_queues")
    assert (step.status, said in step.observation) == (status, True), step.observation
    assert [one.value for one in step.readings if one.quantity == "depth"] == depths
    assert step.observation.count("depth") == len(depths)


def test_schemas_are_held_to_as_far_as_python_can_read_them(trial, call, tmp_path):
    word = {
        "type": "object",
        "properties": {"name": {"type": "string", "pattern": r"^\p{L}+$", "maxLength": 3}},
    }
    remote = {"type": "object", "properties": {"name": {"$ref": "http://127.0.0.1:1/name.json"}}}
    tools = [{"name": "a", "inputSchema": word, "outputSchema": word}, {"name": "b", "inputSchema": remote}]
    (tmp_path / "tools.json").write_text(json.dumps(tools))
    trial()
    assert "does not fit the tool's own schema" in call("my_a", name="é").observation
    (tmp_path / "result.json").write_text(json.dumps(texts(A, structuredContent=A)))
    assert [call("my_a", name=name).status for name in ("é", "long")] == ["ok", "invalid"]
    assert "refers to http://127.0.0.1:1/name.json" in call("my_b", name="x").observation


def test_a_server_that_ends_on_the_question_of_versions_is_not_asked_it_again(trial, call, noted, tmp_path):
    trial(command=[sys.executable, "-S", mcp_server.__file__, str(tmp_path), "strict"])
    assert call("my_queues").status == "ok"
    assert (noted("methods").count("server/discover"), noted("methods").count("initialize")) == (1, 2)


def test_a_server_that_outlives_its_input_is_asked_to_end_before_it_is_killed(trial, noted, tmp_path):
    server = f"{sys.executable} -S {mcp_server.__file__} {tmp_path}"
    load_tools(
        trial(command=["sh", "-c", f"trap 'echo yes > {tmp_path}/asked' TERM; {server}; sleep 600 & wait"])
    )
    assert noted("asked") == ["yes"]


def test_a_call_over_http_that_is_given_up_is_cancelled(trial, url, noted, tmp_path):
    (tmp_path / "stall").touch()
    toolbox, deadline = Service(trial(url=url, headers={"Authorization": TOKEN})).toolbox, Deadline.after(60)
    thread = threading.Thread(target=toolbox.run, args=(Call("my_queues"), deadline))
    thread.start()
    wait_for(lambda: "tools/call" in noted("methods"), "the call")
    deadline.stop()
    thread.join()
    wait_for(lambda: "notifications/cancelled" in noted("methods"), "its cancellation", 5)


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (
            500,
            '{"jsonrpc": "2.0", "id": 1, "error": {"code": -32603, "message": "No database"}}',
            "500 (No database)",
        ),
        (403, '{"error": "insufficient_scope"}', "403 (insufficient_scope); check `headers`"),
        (400, "No valid session", "400 (No valid session)"),
        (405, "<html></html>", "405; check `url`"),
    ],
)
def test_a_refusal_over_http_gives_the_servers_reason(trial, call, url, tmp_path, status, body, said):
    (tmp_path / "refusal.json").write_text(json.dumps([status, body]))
    trial(url=url, headers={"Authorization": TOKEN})
    assert said in call("my_queues").observation
