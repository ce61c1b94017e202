"""A distinct secret is planted in every source. None may come out anywhere, in whole or in part."""

import base64
import json
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from tests.support.asking import healthy_if, is_stating, prompt_text
from tests.support.model_server import Raw, refusal
from tests.support.services import wait_for
from tests.support.serving import events_in

# A canary names its source early, so that even the start of one is found, and says where it came from.
CANARY = re.compile(r"(?i)cnry\w*|7391\d{4,}")
NUMERIC = "73915550123"


def canary(source):
    return f"Cnry9{source}0123456789"


def cut_through(text, limit=300):
    """With no space to cut at, and the limit falling inside the text's last word."""
    return "x" * (limit - len(text) + 12) + text


BASIC = base64.b64encode(f"ops:{canary('prometheus')}".encode()).decode()
KEY = f"-----BEGIN RSA PRIVATE KEY-----\n{canary('pem')}AAAA\n-----END RSA PRIVATE KEY-----"
LOG = f"""\
2024-10-01T03:00:00Z ERROR login failed password={canary("log")}
2024-10-01T03:00:01Z ERROR cannot reach postgres://app:{canary("logurl")}@db/main
{{"time": "2024-10-01T03:00:02Z", "level": "error", "msg": "sent \\"token\\": \\"{canary("logjson")}\\""}}
2024-10-01T03:00:03Z ERROR badge ACME-{canary("pattern")} was refused
{KEY}
"""
RUNBOOK = f"""\
# DiskFull

1. Connect with `mysql -u root -p{canary("runbook")}`.
2. Ask the array:

   ```
   curl -H 'Authorization: Bearer {canary("runbookheader")}' https://array/status
   ```
"""
FUNCTIONS = f"""\
def returns():
    print("debug: token=", "{canary("print")}", sep="")
    return {{"used": 95, "api_key": "{canary("python")}", "password": {NUMERIC}9}}

def raises():
    raise RuntimeError("no way into redis://:{canary("raised")}@cache")
"""
ALERT = {
    "labels": {"alertname": "DiskFull", "instance": "db-2:9100", "api_token": canary("label")},
    "annotations": {
        "summary": f"cannot write to amqp://app:{canary('annotation')}@queue",
        "password": canary("annotationkey"),
        "dsn": cut_through(f"=postgres://app:{canary('cuturl')}@db"),
        "forge": cut_through(f"=ghp_{canary('cuttoken')}"),
        "runbook_url": f"https://wiki/DiskFull?token={canary('runbookurl')}",
    },
    "generatorURL": f"http://ops:{canary('generator')}@prometheus/graph?g0.expr=up",
    "startsAt": "2024-10-01T03:00:00Z",
}
SERIES = {
    "metric": {"instance": "db-2", "dsn": f"mysql://app:{canary('series')}@db"},
    "value": [1727751600, "95"],
}
ANSWER = {"answer": f"Log in with password={canary('reply')} or token={NUMERIC}7.", "verdict": "critical"}


@pytest.fixture
def planted(configure, write, script, web_api, receiver, tmp_path, monkeypatch):
    """A host with secrets all over it, and a model that calls every tool and then tells one of its own."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("DEPLOY_TOKEN", canary("environment"))
    variables = {"DB_PASSWORD": canary("dotenv"), "PIN_SECRET": NUMERIC, "MODEL": canary("modelkey")}
    write(".env", "\n".join(f"{name}={value}" for name, value in variables.items()))
    log = write("logs/app.log", LOG)
    write("runbooks/DiskFull.md", RUNBOOK)
    write("tools.d/functions.py", FUNCTIONS)
    api = web_api({"depth": 3, "secret": canary("http"), "echo": canary("toolheader")})
    broken = web_api(
        Raw(500, f"refused {BASIC} for {canary('baseurl')} " + cut_through(canary("dotenv"), 225))
    )
    prometheus = web_api(
        {"status": "success", "data": {"resultType": "vector", "result": [SERIES]}}
        | {"warnings": [f"store refused {canary('prometheus')}"]}
    )
    argv = [sys.executable, "-Sc", "input()", f"--password={canary('argv')}", "--token", canary("argvnext")]
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as daemon:
        tools = {
            "settings": {"command": ["printenv", "DB_PASSWORD", "DEPLOY_TOKEN"]},
            "pin": {"command": ["printenv", "PIN_SECRET"]},
            "failing": {"command": ["sh", "-c", f"echo 'secret: {canary('stderr')}' >&2; exit 1"]},
            "argv": {"command": ["xargs", "-0", "-a", f"/proc/{daemon.pid}/cmdline"]},
            "depth": {"http": {"url": api.url, "headers": {"X-Api-Key": canary("toolheader")}}},
            "broken": {"http": {"url": broken.url.replace("//", f"//app:{canary('toolurl')}@")}},
            "series": {"promql": "up"},
            "guess": {"prompt": f"Guess, with api_key={canary('prompt')}"},
            "returns": {"python": "functions:returns"},
            "raises": {"python": "functions:raises"},
        }
        for name, runner in tools.items():
            write(f"tools.d/{name}.yaml", {"name": name, "description": "For a test."} | runner)
        calls = [{"tool": name} for name in [*tools, "alerts"]] + [
            {"tool": "search_logs", "params": {"path": str(log)}, "reason": f"try token={canary('reason')}"},
            {"tool": "search_logs", "params": {"source": "loki"}},
            {"tool": "runbook", "params": {"query": "DiskFull"}},
            {"tool": "top_processes", "params": {"sort_by": "memory"}},
            {"tool": "clock", "params": {"password": canary("param")}},
        ]

        def reply(body):
            if is_stating(body):
                return healthy_if({"quantity": f"token={canary('condition')}"})
            rest = body["messages"][1:]
            if not rest:
                return f"My guess is passphrase={canary('estimate')}"
            return ANSWER if any(message["role"] == "assistant" for message in rest) else calls

        model = script(reply)
        configure(
            model={"base_url": model.url.replace("//", f"//ops:{canary('baseurl')}@"), "name": "scripted"}
            | {"api_key": "${MODEL}", "headers": {"X-Auth-Token": canary("modelheader")}},
            prometheus={"url": prometheus.url, "username": "ops", "password": canary("prometheus")},
            alertmanager={"url": web_api([ALERT]).url, "token": canary("alertmanager")},
            logs={
                "allow": [str(log.parent)],
                "sources": {"loki": {"type": "loki", "url": broken.url, "query": '{job="api"}'}},
            },
            notify=[f"{receiver.url}/{canary('notify')}"],
            server={"token": canary("server")},
            redact={"patterns": [r"ACME-\w+"]},
        )

        def assert_clean(*outputs):
            """Nor is there one in what the model and the receiver got, or in any byte that is kept."""
            places = {f"output {n}": text for n, text in enumerate(outputs)}
            places |= {"model": json.dumps(model.requests), "notification": json.dumps(receiver.taken)}
            for folder in ("state", "cache", "cwd"):
                for path in filter(lambda path: path.is_file(), (tmp_path / folder).rglob("*")):
                    places[str(path)] = path.read_text("latin-1")
            found = {
                place: {*CANARY.findall(text), *re.findall(BASIC, text)} for place, text in places.items()
            }
            assert {place: leaks for place, leaks in found.items() if leaks} == {}

        yield SimpleNamespace(model=model, calls=calls, log=log, assert_clean=assert_clean)


def printed(*finished):
    return [text for done in finished for text in (done.stdout, done.stderr)]


def test_asking_and_reading_the_history(planted, cli, write):
    attached = write("attached.txt", f"export AWS_SECRET_ACCESS_KEY={canary('file')}\n")
    question = f"Why does https://me:{canary('question')}@db fail?"
    asked = cli("ask", "--json", "-v", "--file", attached, question, input=f"Cookie: id={canary('pipe')}\n")
    run = json.loads(asked.stdout)
    # Each source was really read: its secret left a mask behind.
    unmasked = [step["tool"] for step in run["steps"] if "***" not in step["observation"]]
    assert unmasked == ["top_processes", "clock"] and len(run["steps"]) == len(planted.calls) + 2
    assert run["answer"] == "Log in with password=*** token=***"
    assert "debug: token=***" in asked.stderr
    shown = [cli("runs", "show", run["id"], flag) for flag in ("--json", "--markdown")]
    later = cli("chat", "--continue", "-v", input=f"And with token={canary('chat')}?\n")
    assert all("password=***" in done.stdout for done in (*shown, later))
    planted.assert_clean(*printed(asked, *shown, later, cli("runs", "list")))


def test_commands_that_need_no_answer(planted, cli):
    finished = [
        cli("tools", "list", "--json"),
        cli("tools", "run", "returns", "--json"),
        cli("tools", "run", "search_logs", f"path={planted.log}"),
        cli("runbook", "DiskFull"),
        cli("doctor"),
    ]
    assert [done.returncode for done in finished] == [0, 0, 0, 0, 1]
    assert all("***" in done.stdout for done in finished[1:])
    planted.assert_clean(*printed(*finished))


def test_checks_and_their_notifications(planted, cli, write, receiver):
    limit = {"critical": {"above": 90}}
    write("checks.d/used.yaml", {"tool": "returns", "value": "used", "explain": True} | limit)
    write("checks.d/series.yaml", {"promql": "up"} | limit)
    for tool in ("failing", "broken", "pin"):
        write(f"checks.d/{tool}.yaml", {"tool": tool} | limit)
    as_json = cli("check", "--json", "--textfile", "all.prom")
    plain = cli("check", "--textfile", "one.prom", "--ask", f"Does token={canary('check')} work?")
    assert as_json.returncode == 2 and "***" in as_json.stdout and "***" in plain.stdout
    # The question's run got past its conditions, and read the sources.
    assert "Does token=***" in (last := prompt_text(planted.model.requests[-1])) and "mysql -u root" in last
    assert "password=***" in json.dumps(receiver.taken)
    planted.assert_clean(*printed(as_json, plain))


def test_an_investigation(planted, cli):
    done = cli("investigate", "-v")
    assert "mysql -u root -p***" in done.stdout and "amqp://app:***@queue" in done.stderr
    planted.assert_clean(*printed(done))


def test_the_server(planted, serve, receiver):
    server, signed = serve(), {"headers": {"Authorization": f"Bearer {canary('server')}"}}
    question = {"question": f"Is password={canary('api')} right?"}
    events = list(events_in(server.post("/api/run", question, stream=True, **signed)))
    run = events[-1][1]
    assert run["status"] == "answered" and any(data.get("wire") for _, data in events)
    assert server.post("/api/alertmanager", {"alerts": [ALERT]}, **signed).status_code == 202
    wait_for(lambda: receiver.taken, "the report")
    paths = ["runs", f"runs/{run['id']}", f"runs/{run['id']}/events", "tools", "alerts", "checks", "info"]
    pages = [server.get(f"/api/{path}", **signed) for path in paths] + [server.get("/metrics")]
    assert all(page.ok for page in pages)
    missing = server.get(f"/api/runs/{canary('dotenv')}", **signed)
    planted.assert_clean(
        json.dumps(events), missing.text, server.log.read_text(), *(page.text for page in pages)
    )


@pytest.mark.parametrize(
    "reply",
    [
        refusal(401, f"Incorrect key {canary('modelkey')}. " + cut_through(canary("modelkey"), 260)),
        f'{{"tool": "clock", "params": {{"token={canary("key")}": 1, "token={canary("key")}": 2}}}}',
        {"unable": "It needs token: 739177777"},
        f"It is 42% full, says secret={canary('draft')} with token: 739177777",
    ],
)
def test_a_model_that_fails_or_is_corrected(planted, cli, script, reply):
    model = script(reply, api_key="${MODEL}")
    done = cli("ask", "--json", "-v", "Why?")
    assert done.returncode in (1, 3) and "***" in done.stderr
    planted.assert_clean(*printed(done), json.dumps(model.requests))


def test_a_search_cannot_confirm_a_guess_at_a_secret(planted, call):
    def lines(text):
        return call("search_logs", path=str(planted.log), contains=text).values["lines"]

    assert [lines(text) for text in ("password=", "login failed", "ERROR")] == [1, 1, 4]
    assert [lines(text) for text in ("password=C", canary("log"), "app:Cn", "Cnry")] == [0, 0, 0, 0]
