import json
import signal
import subprocess
import sys

import anyio
import httpx2
import pytest
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from opsagent.config.loading import load_config
from opsagent.server.mcp.protocol import build
from opsagent.server.mcp.stdio import offer
from opsagent.service import Service
from opsagent.tools.loader import load_tools
from tests.support.services import wait_for
from tests.tools.test_runners import gone

TOKEN = "a-token-of-some-length"
HELLO = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
INITIALIZE = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": HELLO}


def over(transport, request, **options):
    """The result of one request by the SDK's own client."""

    async def converse():
        async with Client(transport(), **options) as client:
            try:
                return await request(client)
            except MCPError as error:
                return error

    return anyio.run(converse)


def inside(request, allowed=()):
    return over(lambda: build(offer(Service(load_config()), frozenset(allowed))), request)


def called(name, allowed=(), **arguments):
    return inside(lambda client: client.call_tool(name, arguments), allowed)


def history():
    return Service(load_config()).history


@pytest.fixture(autouse=True)
def lag(shell_tool):
    return shell_tool("lag", 'echo "replication lag: 900 s, password=hunter2hunter2"')


def test_a_call_gives_readings_and_is_in_the_history():
    result = called("lag")
    reading = result.structured_content["readings"][0]
    assert (result.is_error, reading["quantity"], reading["value"]) == (False, "replication_lag", 900)
    assert "hunter2" not in result.model_dump_json()
    run = history().get(result.structured_content["run"])
    assert (run.question, run.steps[0].observation) == ("MCP: lag()", result.content[0].text)


def test_a_wrong_call_is_a_failed_result_and_an_unknown_tool_is_an_error():
    assert called("calculator").is_error
    assert "Parameter 'question' is missing" in called("ask").content[0].text
    assert "Did you mean lag?" in str(called("lagg"))


def test_a_mutating_tool_is_absent_unless_it_is_allowed(shell_tool):
    runs = shell_tool("restart", "echo done", mutates=True)
    listed = {tool.name: tool for tool in inside(lambda client: client.list_tools()).tools}
    assert {"ask", "investigate", "check", "lag", "calculator"} <= listed.keys()
    assert all(tool.annotations.read_only_hint for tool in listed.values())
    assert (isinstance(called("restart"), MCPError), runs()) == (True, 0)
    result = called("restart", ["restart"])
    assert (result.content[0].text, runs()) == ("done", 1)
    assert history().get(result.structured_content["run"]).steps[0].approval["source"] == "--allow"


def test_ask_tells_what_is_unverified_and_makes_no_change(script, shell_tool):
    runs = shell_tool("restart", "echo done", mutates=True)
    calls = json.dumps([{"tool": name, "params": {}} for name in ("lag", "restart")])
    script(calls, *["The lag is 77 s."] * 2)
    result = called("ask", ["restart"], question="How far behind is the replica?")
    assert [step["status"] for step in result.structured_content["steps"]] == ["ok", "denied"]
    assert (result.structured_content["in_doubt"], runs()) == (True, 0)
    assert "Not found in any tool's result: 77" in result.content[0].text


def test_check_judges_and_tells_nobody(write, shell_tool, receiver):
    shell_tool("depth", "echo 12")
    write("checks.d/depth.yaml", {"tool": "depth", "critical": {"above": 10}})
    result = called("check", names=["depth"])
    assert (result.structured_content["status"], result.is_error) == ("critical", False)
    assert history().get(result.structured_content["run"]).verdict == "critical"
    assert receiver.taken == []
    assert "Did you mean depth?" in called("check", names=["dept"]).content[0].text


def test_investigate_says_when_nothing_is_firing(configure, web_api):
    configure(alertmanager={"url": web_api([], [], []).url})
    result = called("investigate")
    assert (result.is_error, "firing" in result.content[0].text) == (False, True), result


def test_runbooks_are_resources_and_no_other_file_is(write):
    path = write("runbooks/Queue full.md", "# Drain it\n\nUse password=hunter2hunter2 to sign in.\n")
    first = inside(lambda client: client.list_resources()).resources[0]
    assert (first.uri, first.description) == ("runbook:///Queue%20full", "Drain it")
    assert "password=***" in inside(lambda client: client.read_resource(first.uri)).contents[0].text
    assert isinstance(inside(lambda client: client.read_resource(path.as_uri())), MCPError)


@pytest.mark.parametrize(("mode", "code"), [("legacy", -32002), ("auto", -32602)])
def test_errors_have_the_codes_of_the_clients_version(mode, code):
    def server():
        return build(offer(Service(load_config()), frozenset()))

    assert over(server, lambda client: client.read_resource("runbook:///none"), mode=mode).code == code
    assert over(server, lambda client: client.list_tools(cursor="2"), mode=mode).code == -32602


def test_a_client_that_reads_only_structured_content_is_told_why_a_call_failed():
    assert "'question' is missing" in called("ask").structured_content["error"]


def test_a_client_that_cancels_stops_the_work(shell_tool, tmp_path):
    shell_tool("slow", f"echo $$ > {tmp_path}/draft; mv {tmp_path}/draft {tmp_path}/pid; exec sleep 600")

    async def cancel(client):
        async with anyio.create_task_group() as group:
            group.start_soon(client.call_tool, "slow")
            await anyio.to_thread.run_sync(wait_for, (tmp_path / "pid").exists, "the tool to start")
            group.cancel_scope.cancel()
        pid = int((tmp_path / "pid").read_text())
        await anyio.to_thread.run_sync(wait_for, lambda: gone(pid), "the tool to end", 10)

    over(lambda: build(offer(Service(load_config()), frozenset())), cancel, mode="legacy")


def test_http_offers_no_stream_and_no_session_to_end(host):
    served, headers = host(), {"Accept": "application/json, text/event-stream"}
    for method in ("GET", "DELETE"):
        assert httpx2.request(method, f"{served.url}/mcp", headers=headers, timeout=10).status_code == 405


def test_on_stdio_a_tool_that_prints_does_not_reach_the_client(write, home, tmp_path):
    write(
        "tools.d/loud.py",
        "import os\ndef loud():\n    print('noise')\n    os.write(1, b'{\"a\": ')\n    return 5\n",
    )
    write("tools.d/loud.yaml", {"name": "loud", "description": "Loud.", "python": "loud:loud"})
    arguments = ["-m", "opsagent", "mcp", "--config", str(home / "config.yaml")]
    server = StdioServerParameters(
        command=sys.executable, args=arguments, env={"XDG_STATE_HOME": str(tmp_path)}
    )
    assert over(lambda: server, lambda client: client.call_tool("loud")).content[0].text == "5"


def test_on_stdio_a_signal_ends_it(launch):
    child = launch("mcp", stdin=subprocess.PIPE)
    print(json.dumps(INITIALIZE), file=child.stdin, flush=True)
    assert json.loads(child.stdout.readline())["result"]["serverInfo"]["name"] == "opsagent"
    child.terminate()
    assert child.wait(30) == 128 + signal.SIGTERM


def test_opsagent_as_its_own_server_does_not_start_itself_again(configure, home):
    command = [sys.executable, "-m", "opsagent", "mcp", "--config", str(home / "config.yaml")]
    catalogue = load_tools(configure(mcp={"servers": {"me": {"command": command, "timeout": 60}}}))
    assert ("me_lag" in catalogue.tools, "me_me_lag" in catalogue.tools) == (True, False)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http_behind_the_token_and_the_origin_check(configure, script, host, mode):
    configure(server={"token": TOKEN})
    script("Hello.")
    served, headers = host(), {"Authorization": f"Bearer {TOKEN}"}
    assert served.post("/mcp", INITIALIZE).status_code == 401
    assert (
        served.post("/mcp", INITIALIZE, headers=headers | {"Origin": "http://other.example"}).status_code
        == 403
    )

    def transport():
        return streamable_http_client(
            f"{served.url}/mcp", http_client=httpx2.AsyncClient(headers=headers, timeout=60)
        )

    result = over(transport, lambda client: client.call_tool("ask", {"question": "Hi"}), mode=mode)
    assert result.structured_content["answer"] == "Hello."
    assert served.get("/api/runs", headers=headers).text.count('"Hi"') == 1
