"""What a user does, and sees. Each scenario yields (name, output), for the recording and the tests alike."""

import json
import re

from tests.released.installation import READ_THIS_MACHINE, alert, wait_for
from tests.support.model_server import refusal

DEPTH = {"reason": "to count them", "tool": "queue_depth", "params": {"queue": "mail"}}
WORKERS = {"reason": "to count them", "tool": "workers", "params": {}}
RESTART = {"reason": "it is stuck", "tool": "restart", "params": {"service": "mailer"}}
CAUSE = "The mailer is to blame."
REFUSAL = refusal(401, "The key is wrong.")
BUILT_IN = {
    "alerts": [],
    "calculator": ["expression=17 * 23 + 4"],
    "clock": [],
    "host_info": [],
    "largest_files": ["path=config"],
    "notify": ["message=A test", "--allow", "notify"],
    "prometheus_metrics": ["search=jobs"],
    "prometheus_query": ["query=jobs_pending"],
    "query_cpu_usage": [],
    "query_disk_usage": ["path=/"],
    "query_mem_usage": [],
    "runbook": ["query=QueueStuck"],
    "search_logs": ["path=config/opsagent/app.log"],
    "top_processes": [],
    "wikipedia": ["query=Kokoro"],
}

_VOLATILE = re.compile(
    r"started|checked|since|asked|expires|version|system|prompt|wire|(median_|total_)?seconds|\w+_tokens"
)
_NOT_ON_EVERY_MACHINE = re.compile(r"container_\w+|swap_\w+")
_OF_THE_MACHINE = "observation subject warnings readings entities findings next_calls verbatim".split()
_TYPES = {str: "<text>", int: "<number>", float: "<number>", list: "<list>", dict: "<object>"}


def _type(value):
    return _TYPES.get(type(value), value)


def steady(value):
    """The output, with just the type of whatever differs between runs or machines."""
    if isinstance(value, list):
        return list(map(steady, value))
    if isinstance(value, str):
        value = re.sub(r"\b[0-9a-f]{12}\b", "<id>", value)
        return re.sub(r"(?<=since 2024-10-01 03:00 )\(.*?\)", "(<age>)", value)
    if not isinstance(value, dict):
        return value
    if value.get("tool") in [*READ_THIS_MACHINE, "clock"] and "values" in value:
        values = {
            key: _type(n) for key, n in value["values"].items() if not _NOT_ON_EVERY_MACHINE.fullmatch(key)
        }
        readings = {key: _type(value[key]) for key in _OF_THE_MACHINE if key in value}
        value = value | readings | {"values": values, "partial": type(value["partial"]).__name__}
    if isinstance(value.get("time"), str):
        value = value | {"time": _type(value["time"])}
    if value.get("quantity") == "time_firing":
        value = value | {"value": _type(value["value"])}
    return {key: _type(item) if _VOLATILE.fullmatch(key) else steady(item) for key, item in value.items()}


def observe(scenario, site):
    return {name: steady(json.loads(site.scrub(json.dumps(output)))) for name, output in scenario(site)}


def ask(site):
    site.script(DEPTH, "12 jobs wait.")
    yield "answered", (first := site.json("ask", "How many jobs wait?"))
    site.script("Still 12.")
    yield "follow-up", site.json("ask", "--continue", "Say it again?")
    site.script(WORKERS, "There are 77 workers.")
    yield "unverified", site.json("ask", "How many workers run?")
    site.script(WORKERS, DEPTH, "12 jobs wait.")
    yield "out of steps", (stopped := site.json("ask", "Is it keeping up?", "--max-steps", 1))
    site.script("4 workers run.")
    yield "resumed", site.json("ask", "--resume", stopped["json"]["id"])
    yield "runs list", site.json("runs", "list", "-n", 2)
    yield "runs show", site.json("runs", "show", first["json"]["id"][:8])
    yield "runs show, no such run", site.json("runs", "show", "zz")


def ask_otherwise(site):
    site.script(RESTART, "It was not restarted.")
    yield "denied", site.json("ask", "Restart the mailer")
    site.script(RESTART, "It was restarted.")
    yield "allowed", site.json("ask", "Restart the mailer", "--allow", "restart")
    site.script("The connection was refused.")
    yield "piped", site.json("ask", "What is failing?", stdin="ERROR connection refused\n")
    site.script({"unable": "No tool tells the weather."})
    yield "unable", site.json("ask", "Will it rain?")
    site.script(REFUSAL)
    yield "model refuses", site.json("ask", "How many jobs wait?")
    yield "no question", site.json("ask")


def on_call(site):
    site.script(CAUSE)
    yield "investigate", site.json("investigate")
    yield "investigate, not firing", site.json("investigate", "QueueStuk")
    site.web.firing = []
    yield "investigate, nothing firing", site.json("investigate")
    yield "runbook", site.json("runbook", "QueueStuck")
    yield "runbook, none", site.json("runbook", "zebra")


def check(site):
    yield "ok", site.json("check")
    site.web.queues = {"mail": 95, "print": 85}
    site.script(CAUSE)
    yield "warning, explained", site.json("check", "print")
    yield "critical", site.json("check", "mail", "pending")
    yield "misspelt", site.json("check", "mial")
    conditions = [{"subject": "mail", "quantity": "queue depth"}]
    site.script(DEPTH, {"answer": "95 jobs wait.", "verdict": "critical"}, conditions=conditions)
    yield "ask", site.json("check", "--ask", "Is mail backing up?")
    yield "notifications", site.web.messages


def setup(site):
    site.script("ok")
    doctor = site.json("doctor")
    for finding in doctor["json"]:
        if finding["part"] in ("tools", "runbooks"):  # these count what is bundled
            finding["detail"] = _type(finding["detail"])
    yield "doctor", doctor | {"json": {finding["part"]: finding for finding in doctor["json"]}}
    site.script(WORKERS, "4 workers run.", WORKERS, "4 workers run.")
    yield "eval", site.json("eval", site.folder / "questions.yaml")
    site.configure()
    yield "tools check", {"exit": site.cli("tools", "check").returncode}
    listing = site.json("tools", "list")
    yield "tools list", listing | {"json": _by_name(listing["json"])}
    (site.folder / "tools.d/bad.yaml").write_text("name: bad\n")
    yield "tools check, a bad file", {"exit": site.cli("tools", "check").returncode}
    (site.folder / "config.yaml").write_text("max_steps: many\n")
    yield "doctor, a bad config", site.json("doctor")


def _by_name(tools):
    """A built-in tool's description and examples are part of the prompt."""
    assert isinstance(tools, list)
    for tool in tools:
        if tool["runner"] == "python" and tool["name"] != "double":
            tool |= {key: _type(tool[key]) for key in ("description", "examples")}
    return {tool["name"]: tool for tool in tools}


def own_tools(site):
    site.script("About an hour.")
    for call in ["backlog", "guess job=backup", "double n=21", "double n=many", "broken"]:
        yield call, site.json("tools", "run", *call.split())


def built_in_tools(site):
    site.configure()
    for name, params in BUILT_IN.items():
        yield name, site.json("tools", "run", name, *params)


def _reply(response):
    kind = response.headers.get("Content-Type", "").partition(";")[0]
    return {"status": response.status_code, "type": kind, "json": response.json() if "json" in kind else None}


def _stream(response, on_approval=None):
    events = []
    for line in response.iter_lines(chunk_size=None, decode_unicode=True):
        if line.startswith("event: "):
            name = line.removeprefix("event: ")
        elif line.startswith("data: "):
            events.append({"event": name, "data": (data := json.loads(line.removeprefix("data: ")))})
            if name == "approval":
                events[-1]["decision"] = on_approval(data["id"])
                data["id"] = _type(data["id"])
    # A client of a release passes over the events that it does not know.
    return _reply(response) | {"events": [event for event in events if event["event"] != "delta"]}


def api(site):
    site.cli("check", "mail")
    with site.serve() as http:

        def run(body, approve=None, path="/api/run"):
            response = http(path, body, stream=True)
            return _stream(response, lambda key: _reply(http(f"/api/approvals/{key}", {"approve": approve})))

        site.script(f"I will count them.\n{json.dumps(DEPTH)}", "12 jobs wait.")
        yield "run", (first := run({"question": "How many jobs wait?"}))
        run_id = first["events"][-1]["data"]["id"]
        for path in ["/api/runs", "/api/runs/ID", "/api/runs/ID/events", "/api/runs/ID/evidence"]:
            yield path, _reply(http(path.replace("ID", run_id)))
        site.script("Still 12.")
        yield "run, follow-up", run({"question": "Say it again?", "follows": run_id})
        for approve in (True, False):
            site.script(RESTART, "That is settled.")
            yield f"run, approve {approve}", run({"question": "Restart it", "approvals": True}, approve)
        site.script(REFUSAL)
        yield "run, model refuses", run({"question": "How many jobs wait?"})
        site.script(CAUSE)
        yield "investigate", run({"alert": "QueueStuck"}, path="/api/investigate")
        for name in ("accepted", "repeated"):
            yield f"webhook, {name}", _reply(http("/api/alertmanager", {"alerts": site.web.firing}))
        (message,) = wait_for(lambda: site.web.messages)
        yield "webhook, report", message | {"message": message["message"].splitlines()[:2]}
        for path in "/ /healthz /api/info /api/alerts /api/checks /api/runs/zz /api/runs?limit=x".split():
            yield path, _reply(http(path))
        tools = _reply(http("/api/tools"))
        yield "/api/tools", tools | {"json": _by_name(tools["json"])}
        yield (
            "/metrics",
            dict(re.findall(r"(?m)^# TYPE (opsagent_\w+)(?<!_created) (\w+)", http("/metrics").text)),
        )
        yield "run, no question", _reply(http("/api/run", {}))
        yield "approval, unknown", _reply(http("/api/approvals/zz", {"approve": True}))
        yield "webhook, bad", _reply(http("/api/alertmanager", {"alerts": [{}]}))


SCENARIOS = [built_in_tools, api, ask, ask_otherwise, on_call, check, setup, own_tools]


def leave_state(site):
    """Fills the three databases, with work left unfinished in each."""
    site.script(DEPTH, "12 jobs wait.")
    site.cli("ask", "How many jobs wait?")
    site.script("Still 12.")
    site.cli("ask", "--continue", "Say it again?")
    site.script(REFUSAL)
    site.cli("ask", "Does the model answer?")
    site.script(RESTART, "It was restarted.")
    site.cli("ask", "Restart the mailer", "--allow", "restart")
    site.script(DEPTH, None)
    with site.process("ask", "Is it keeping up?"):
        wait_for(site.held.is_set)

    # The failure of `mail` is delivered, and that of `print` is not.
    site.web.queues = {"mail": 95, "print": 85}
    site.cli("check", "mail", "pending")
    site.web.receiving = False
    site.script(CAUSE)
    site.cli("check", "print")

    # One alert's report is undelivered, one is being investigated, and one waits.
    site.web.refused.clear()
    site.script(CAUSE, None)
    with site.serve() as http:
        http("/api/alertmanager", {"alerts": QUEUED})
        wait_for(site.held.is_set)
    assert len(site.web.refused) == 1


QUEUED = [alert("QueueStuck"), alert("QueueSlow", "warning"), alert("QueueLong", "info")]
