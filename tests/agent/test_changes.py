"""What is approved is what runs, once, and a run says what became of it."""

import signal
from contextlib import closing

import pytest

from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.records import Call, Run
from opsagent.service import Service
from opsagent.tools.toolbox import Grants
from tests.support.asking import healthy_if, is_stating
from tests.support.services import wait_for

ALLOWED = Grants(allowed=frozenset({"restart"}))
PARAMS = {
    "unit": {"enum": ["db", "web"]},
    "grace": {"type": "duration", "default": "1m"},
    "tries": {"type": "integer", "default": "2"},
    "password": {"required": False},
}
STATUS = {"tool": "status"}


def restart(unit="web", **params):
    return {"tool": "restart", "params": {"unit": unit, **params}}


def answer(grants=ALLOWED, **task):
    return Service(load_config()).answer(Task("Restart it", grants=grants, **task))


def resumed(run_id, grants=ALLOWED):
    *_, final = Service(load_config()).resume(run_id, Task("", grants=grants))
    return Run.from_json(final.data)


@pytest.mark.parametrize(
    ("first", "again"),
    [
        (restart(), restart(grace="1m")),
        (restart(grace="60s", tries="2"), restart(tries=2.0)),
        (restart(), restart(password=None)),
        (restart(), {"tool": "restart", "params": "web"}),
        (restart(password="k8Jq2mZp41"), restart(password="k8Jq2mZp41", grace=60)),
    ],
)
def test_a_change_is_made_once_however_it_is_spelt_after_a_resume(script, shell_tool, first, again):
    restarts = shell_tool("restart", "true", mutates=True, params=PARAMS)
    script(first, again, "It was restarted.")
    with closing(Service(load_config()).ask(Task("Restart it", grants=ALLOWED), "abc")) as events:
        next(event for event in events if event.name == "observation")
    run = resumed("abc")
    assert (restarts(), run.exit_code, run.answer) == (1, 0, "It was restarted.")


def test_another_value_is_another_change_and_a_no_is_not_asked_again(script, shell_tool):
    restarts, asked = shell_tool("restart", "true", mutates=True, params=PARAMS), []
    script(restart(), restart(grace=60), restart(grace="2m"), "Done.")
    run = answer(Grants(lambda call: asked.append(call.params["grace"]) or len(asked) > 1))
    assert (asked, restarts()) == (["1m", "2m"], 1)
    assert run.steps[2].approval["params"] == {"unit": "web", "grace": "2m", "tries": 2}


@pytest.mark.parametrize(
    ("body", "grants", "calls", "opening"),
    [
        ("true", Grants(), [restart()], "Nothing was changed.\n"),
        ("true", ALLOWED, [restart("cache")], "Nothing was changed.\n"),
        ("exit 1", ALLOWED, [restart()], "Nothing was changed, as far as is known."),
        ("exit 1", ALLOWED, [restart(), restart()], "Nothing was changed, as far as is known."),
        ("sleep 30", ALLOWED, [restart()], "It is not known whether anything changed."),
        ('[ "$1" != web ]', ALLOWED, [restart(), restart("db")], "Not every change was made."),
        ("true", ALLOWED, [[restart("cache"), restart("db")]], "Not every change was made."),
    ],
)
def test_a_run_whose_change_was_not_made_is_no_success_whatever_the_model_says(
    script, shell_tool, body, grants, calls, opening
):
    shell_tool("status", "echo stuck")
    unit = {"unit": PARAMS["unit"]}
    shell_tool("restart", body, mutates=True, params=unit, timeout=0.3 if "sleep" in body else 30)
    script(STATUS, *calls, "I restarted web.")
    run = answer(grants)
    assert run.exit_code == 3 and run.answer.startswith(opening)


def test_a_corrected_call_and_a_later_yes_are_a_success(script, shell_tool):
    restarts = shell_tool("restart", "true", mutates=True, params=PARAMS)
    script(restart("wbe"), restart(), restart(grace="1m"), "Restarted.")
    stopped = answer(Grants(), max_steps=2)
    run = resumed(stopped.id)
    assert (stopped.exit_code, run.exit_code, run.answer, restarts()) == (1, 0, "Restarted.", 1)


@pytest.mark.parametrize(
    ("declared", "value"),
    [
        ({"required": False}, ""),
        ({"required": False}, " \t"),
        ({"default": "all"}, ""),
        ({"default": ""}, ""),
        ({}, ""),
        ({"type": "integer", "required": False}, ""),
        ({"type": "list", "required": False}, ","),
        ({"type": "list"}, []),
        ({"type": "list"}, ["db", " "]),
        ({"type": "object"}, "{}"),
        ({"type": "object", "fields": {"name": {"required": False}, "kind": {}}}, {"name": "", "kind": "a"}),
    ],
)
def test_a_change_takes_no_empty_value(shell_tool, call, declared, value):
    runs = shell_tool("purge", "true", mutates=True, params={"only": declared})
    step = call("purge", Grants(lambda _: pytest.fail("nobody is asked")), only=value)
    assert (step.status, "empty" in step.observation, runs()) == ("invalid", True, 0)


def test_an_empty_value_passes_where_it_is_declared_or_nothing_changes(shell_tool, call):
    shell_tool("banner", "echo set", mutates=True, params={"text": {"allow_empty": True}})
    shell_tool("look", "echo seen", params={"only": {"required": False}})
    assert call("banner", Grants(lambda _: True), text="").status == call("look", only="").status == "ok"


@pytest.mark.parametrize(("meanwhile", "status"), [("a", "ok"), ("a b", "denied")])
def test_a_users_preview_must_still_hold_after_the_yes(write, call, tmp_path, meanwhile, status):
    jobs = tmp_path / "jobs"
    jobs.write_text("a")
    source = f"from pathlib import Path\njobs = Path({str(jobs)!r})\n"
    write(
        "tools.d/ends.py",
        source + "def plan(): return jobs.read_text()\ndef run(): jobs.unlink(); return 'Ended'",
    )
    declared = {"python": "ends:run", "preview": "ends:plan", "mutates": True}
    write("tools.d/ends.yaml", {"name": "ends", "description": "Ends jobs.", **declared})
    step = call("ends", Grants(lambda _: jobs.write_text(meanwhile) > 0))
    assert (step.status, jobs.exists()) == (status, status == "denied")


@pytest.mark.parametrize("ending", ["stop", "max_steps"])
def test_a_draft_that_was_sent_back_is_not_the_answer(script, shell_tool, ending):
    shell_tool("status", "echo 41% used")
    script(STATUS, "It is at 87%.", "It is at 41%.")
    deadline = Deadline.after(60)
    task = Task("How full?", deadline=deadline, max_steps=2 if ending == "max_steps" else 8)
    for event in Service(load_config()).ask(task):
        if "draft" in event.data and ending == "stop":
            deadline.stop()
    run = Run.from_json(event.data)
    assert (run.status, "87" in run.answer, run.unverified) == ("incomplete", False, [])
    assert resumed(run.id).answer == "It is at 41%."


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_read_that_a_signal_cut_is_made_again_unasked(
    script, shell_tool, launch, ask_json, tmp_path, number
):
    (hold := tmp_path / "hold").touch()
    reads = shell_tool(
        "status", f"for n in $(seq 300); do [ -e {hold} ] || break; sleep 0.1; done; echo stuck"
    )
    script(STATUS, "It is stuck.")
    child = launch("ask", "How is it?")
    wait_for(reads, "the call")
    child.send_signal(number)
    child.wait(20)
    hold.unlink()
    code, run = ask_json("--resume", Service(load_config()).history.recent(1)[0].id)
    assert (code, reads(), [step["status"] for step in run["steps"]]) == (0, 2, ["ok"])


@pytest.mark.parametrize("stopped_at", ["start", "action"])
def test_an_investigations_first_calls_are_made_after_a_stop(script, shell_tool, stopped_at):
    shell_tool("status", "echo stuck")
    script("It is stuck.")
    deadline = Deadline.after(60)
    for event in Service(load_config()).ask(
        Task("Why?", "investigate", deadline=deadline, calls=[Call("status")])
    ):
        if event.name == stopped_at:
            deadline.stop()
    assert not any(step["status"] == "ok" for step in event.data["steps"])
    run = resumed(event.data["id"])
    assert ([step.status for step in run.steps], run.warnings) == (["ok"], [])


@pytest.mark.parametrize(
    ("kind", "piped", "public", "sent"),
    [
        ("check", False, True, False),
        ("investigate", False, True, False),
        ("ask", True, True, False),
        ("ask", False, True, True),
        ("investigate", False, False, True),
    ],
)
def test_evidence_goes_to_no_public_wiki(script, web_api, configure, monkeypatch, kind, piped, public, sent):
    wiki = web_api({"query": {"pages": []}})
    if public:
        monkeypatch.setattr("opsagent.config.settings.PUBLIC_WIKI", "127.0.0.1")
    search = {"tool": "wikipedia", "params": {"query": "bounce from jane@example.com"}}
    replies = iter([search, search])
    model = script(lambda body: healthy_if() if is_stating(body) else next(replies, "Unknown."))
    service = Service(configure(wikipedia={"url": wiki.url}))
    evidence = [service.toolbox.run(Call("clock"), Deadline.after(30))] if piped else []
    run = service.answer(Task("Why?", kind, max_steps=1, evidence=evidence))
    resumed(run.id)
    first = next(request for request in model.requests if not is_stating(request))
    offered = "wikipedia" in first["messages"][0]["content"]
    assert next(replies, None) is None
    assert (bool(wiki.requests), offered) == (sent, sent)


def test_the_default_wiki_is_public(configure):
    assert load_config().settings.wikipedia.is_public
    assert configure(wikipedia={"url": "https://ZH.Wikipedia.org./w/api.php"}).settings.wikipedia.is_public
