"""Tokens from a file or a command, and SigV4, through the real session and tools."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from opsagent.clients import web
from opsagent.clients.mcp.connection import close_all
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import DeadlineError, OpsagentError, UsageError
from tests.clients.test_mcp_client import TOKEN as MCP_TOKEN
from tests.clients.test_mcp_client import url as mcp_url  # noqa: F401
from tests.support.gateways import AWS_KEYS, is_signed
from tests.support.model_server import Raw, refusal
from tests.support.services import wait_for
from tests.tools.test_runners import gone


@pytest.fixture
def issuer(tmp_path):
    """A command that prints another token each time: fresh-one-1, fresh-one-2."""
    script = 'echo >> "$0"; echo "fresh-one-$(wc -l < "$0")"'
    return ["sh", "-c", script, str(tmp_path / "issued")]


def get(deadline=None, path=""):
    endpoint = load_config().settings.prometheus
    with web.Session(deadline or Deadline.after(60), endpoint) as session:
        return session.get(endpoint.url + path)


def sent(server):
    return [headers["Authorization"] for headers in server.headers]


def accepting(token):
    return lambda request: Raw(200 if request.headers["Authorization"] == f"Bearer {token}" else 401, "[]")


def test_a_file_is_read_again_when_it_changes(web_api, configure, write):
    server, file = web_api({}), write("token", "the-first\n")
    configure(prometheus={"url": server.url, "token_file": "token"})
    get()
    file.write_bytes(b"\xef\xbb\xbf the-second\r\n\r\n")
    get()
    assert sent(server) == ["Bearer the-first", "Bearer the-second"]


def test_a_command_runs_once_for_many_threads_and_once_more_after_a_401(web_api, configure, issuer, tmp_path):
    server = web_api(accepting("fresh-one-2"))
    configure(prometheus={"url": server.url, "token_command": issuer})
    with ThreadPoolExecutor(8) as pool:
        assert [reply.status_code for reply in pool.map(lambda _: get(), range(16))] == [200] * 16
    assert (tmp_path / "issued").read_text() == "\n\n"


def test_a_command_runs_again_once_its_token_is_old(web_api, configure, issuer):
    server = web_api({})
    configure(prometheus={"url": server.url, "token_command": issuer, "token_max_age": "0.0001"})
    get(), get()
    assert sent(server) == ["Bearer fresh-one-1", "Bearer fresh-one-2"]


def test_a_refusal_that_lasts_is_given_as_it_is(web_api, configure, issuer):
    server = web_api(Raw(401), Raw(401), Raw(403), Raw(401))
    configure(prometheus={"url": server.url, "token_command": issuer})
    assert (get().status_code, get().status_code, len(server.requests)) == (401, 403, 3)
    configure(prometheus={"url": server.url, "token_command": ["echo", "always-the-same"]})
    assert (get().status_code, len(server.requests)) == (401, 4)


def test_a_command_is_beside_the_config_and_sees_the_env_file(web_api, configure, write):
    server = web_api({})
    write(".env", "TENANT=from-the-env-file")
    write("sign in.sh", '#!/bin/sh\necho "$TENANT"').chmod(0o700)
    configure(prometheus={"url": server.url, "token_command": ["./sign in.sh"]})
    get()
    assert sent(server) == ["Bearer from-the-env-file"]


def test_a_command_that_hangs_ends_with_its_caller_and_holds_up_no_other(web_api, configure, tmp_path):
    pid = tmp_path / "pid"
    script = '[ -s "$0" ] && exec echo the-second-try; echo $$ > "$0"; exec sleep 60'
    configure(prometheus={"url": web_api({}).url, "token_command": ["sh", "-c", script, str(pid)]})
    with ThreadPoolExecutor(2) as pool:
        first = pool.submit(get, deadline := Deadline.after(60))
        wait_for(lambda: pid.exists() and pid.read_text(), "the command")
        second = pool.submit(get)
        deadline.stop()
        with pytest.raises(DeadlineError, match="waiting for the token_command sh"):
            first.result()
        assert second.result().ok
    assert gone(int(pid.read_text()))


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"token_file": "absent"}, "absent: No such file"),
        ({"token_file": "."}, "Is a directory"),
        ({"token_command": ["no-such-program"]}, "no-such-program was not found"),
        ({"token_command": ["true"]}, "true printed nothing"),
        ({"token_command": ["echo", '{"accessToken":"not-shown"}']}, "other than a token"),
        ({"token_command": ["printf", "a warning\\nnot-shown"]}, "other than a token"),
        ({"token_command": ["seq", "100000"]}, "more than 64 KiB"),
        (
            {"token_command": ["sh", "-c", "echo not-shown; echo log in: not-shown >&2; exit 3"]},
            "code 3: log in",
        ),
    ],
)
def test_with_no_token_nothing_is_sent_and_the_cause_is_named(web_api, configure, call, keys, said):
    server = web_api({})
    configure(prometheus={"url": server.url, **keys})
    step = call("prometheus_query", query="up")
    assert (step.status, server.requests) == ("error", [])
    assert said in step.observation and "not-shown" not in step.observation


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"token": "a", "token_file": "b"}, "either token or token_file"),
        ({"username": "a", "sigv4": {"region": "eu-west-1"}}, "either username or sigv4"),
        ({"token_command": ["gcloud auth print-access-token"]}, r"such as \[gcloud, auth,"),
        ({"token_command": "gcloud auth"}, "must be a list"),
        ({"token_command": []}, "is empty"),
        ({"sigv4": {"region": "Ireland"}}, "must be an AWS region"),
        ({"surroundings": {}}, "unknown key"),
        ({"via": "kubernetes", "url": "http://localhost:9090"}, "must name a Service"),
        ({"via": "kubernetes", "token": "a"}, "passes no credentials on"),
    ],
)
def test_wrong_settings_are_refused(configure, keys, said):
    with pytest.raises(UsageError, match=said):
        configure(prometheus=keys)


def test_every_source_renews_its_token_and_masks_it(web_api, configure, call, issuer, write, shell_tool):
    server = web_api(lambda request: Raw(401, f"who is {request.headers['Authorization'][7:]}?"))
    keys = {"url": server.url, "token_command": issuer}
    sources = {
        "loki": keys | {"type": "loki", "query": '{a="b"}'},
        "es": keys | {"type": "opensearch", "index": "i"},
    }
    configure(alertmanager=keys, logs={"sources": sources})
    steps = [call("alerts"), *(call("search_logs", source=name) for name in sources)]
    assert len(set(sent(server))) == 4
    assert all("who is ***" in step.observation for step in steps)
    shell_tool("look", f"cat {write('token', 'plain-looking-word')}")
    configure(prometheus={"url": server.url, "token_file": "token"})
    assert call("look").lead.endswith("***")


def test_an_mcp_server_takes_a_renewed_token(configure, call, mcp_url, tmp_path):  # noqa: F811
    script = f'[ -e "$0" ] && exec echo {MCP_TOKEN.split()[1]}; touch "$0"; echo expired'
    command = ["sh", "-c", script, str(tmp_path / "asked")]
    configure(mcp={"servers": {"my": {"url": mcp_url, "read_only": True, "token_command": command}}})
    try:
        assert call("my_queues").readings[0].value == 7
    finally:
        close_all()


def test_a_model_takes_a_renewed_token_that_is_never_shown_or_stored(script, cli, issuer, tmp_path):
    model = script(refusal(401, "fresh-one-1 has expired"), "You sent fresh-one-2.", token_command=issuer)
    done = cli("ask", "--json", "hello")
    assert json.loads(done.stdout)["answer"] == "You sent ***.", done.stderr
    assert sent(model) == ["Bearer fresh-one-1", "Bearer fresh-one-2"]
    assert b"fresh-one" not in (tmp_path / "state/opsagent/history.db").read_bytes()


def test_a_model_signs_for_bedrock(script, cli, aws):
    model = script(f"You sent {AWS_KEYS['AWS_SESSION_TOKEN']}.", sigv4={"region": "us-east-1"})
    assert json.loads(cli("ask", "--json", "hello").stdout)["answer"] == "You sent ***."
    body = json.dumps(model.requests[0]).encode()
    assert is_signed("POST", model.paths[0], model.headers[0], body, "us-east-1/bedrock")


def test_aws_keys_are_read_again_after_a_403_and_a_redirect_is_signed_anew(web_api, configure, aws):
    def rotate(_):
        aws.write_text(profile.format("the-newer-made-up"))
        return Raw(403, {"message": "The security token included in the request is expired"})

    profile = "[ops]\naws_access_key_id = MADEUP\naws_secret_access_key = {}\n"
    aws.write_text(profile.format("the-older-made-up"))
    server = web_api(rotate, Raw(307, headers={"Location": "/moved?a=b+c"}), {})
    config = configure(prometheus={"url": server.url, "sigv4": {"region": "eu-west-1", "profile": "ops"}})
    assert get(path="/first").ok
    assert is_signed("GET", server.paths[2], server.headers[2], b"", "eu-west-1/aps", "the-newer-made-up")
    assert config.redactor.text("saw the-older-made-up, the-newer-made-up") == "saw ***, ***"


def test_sigv4_names_what_it_lacks(web_api, configure, aws, monkeypatch):
    configure(prometheus={"url": web_api({}).url, "sigv4": {"region": "eu-west-1", "profile": "absent"}})
    with pytest.raises(OpsagentError, match=r"profile \(absent\) could not be found"):
        get()
    monkeypatch.delitem(sys.modules, "opsagent.clients.aws")
    monkeypatch.setitem(sys.modules, "botocore.auth", None)
    with pytest.raises(OpsagentError, match="needs the extra `aws`"):
        get()
