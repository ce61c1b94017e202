"""What cron counts on: no event is lost, no change is made twice or unrecorded, and the deadline holds."""

import multiprocessing
import sqlite3
import threading
from contextlib import closing

import pytest

from opsagent.agent.free import FreeHarness
from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError
from opsagent.core.masking import Redactor
from opsagent.core.records import Event, Run
from opsagent.history.recorder import Recorder
from opsagent.service import MAX_QUESTION_CHARS, Service
from opsagent.tools.toolbox import Grants

ALLOWED = Grants(allowed=frozenset({"restart"}))


def _write_a_run(config, everyone):
    run = Run()
    recorder = Recorder(Service(config).history, run.id, Deadline.after(120))
    everyone.wait()
    recorder.add(Event("start", {**run.to_json(), "system": ""}))
    for turn in range(8):
        recorder.add(Event("thought", {"turn": turn, "text": "x" * 20_000}))
    recorder.add(Event.final(run))


@pytest.mark.filterwarnings("ignore:This process:DeprecationWarning")
def test_twenty_processes_on_a_new_file_lose_no_event(configure):
    forking, config = multiprocessing.get_context("fork"), configure()
    everyone = forking.Barrier(20)
    writers = [forking.Process(target=_write_a_run, args=(config, everyone)) for _ in range(20)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    history = Service(config).history
    assert [len(history.events(run.id)) for run in history.recent(99)] == [10] * 20


@pytest.mark.parametrize("locked_at", ["start", "action"])
def test_a_change_that_cannot_be_recorded_does_not_start_and_no_event_is_lost(script, shell_tool, locked_at):
    restarts = shell_tool("restart", "true", mutates=True)
    script({"tool": "restart"}, "It did not run.")
    service, seen = Service(load_config()), []
    service.history.check_writable()
    service.backend.model()
    with closing(sqlite3.connect(service.history.path, isolation_level=None)) as db:
        for event in service.ask(Task("Restart it", deadline=Deadline.after(5), grants=ALLOWED)):
            seen.append(event)
            if event.name == locked_at:
                db.execute("BEGIN EXCLUSIVE")
            elif event.name == "observation":
                db.rollback()
    (step,) = Run.from_json(seen[-1].data).steps
    assert (restarts(), step.status, "must be recorded first" in step.observation) == (0, "denied", True)
    assert service.history.events(seen[0].data["id"]) == [event for event in seen if event.name != "delta"]


def test_a_change_whose_result_was_never_stored_is_not_repeated(script, shell_tool, monkeypatch):
    restarts = shell_tool("restart", "true", mutates=True)
    script({"tool": "restart"}, "Done.", {"tool": "restart"}, "Check it.")
    service = Service(load_config())
    with monkeypatch.context() as patch:
        add = Recorder.add
        patch.setattr(
            Recorder, "add", lambda it, event: it.events.append(event) if restarts() else add(it, event)
        )
        run = service.answer(Task("Restart it", grants=ALLOWED))
    *_, final = service.resume(run.id, Task("", grants=ALLOWED))
    first = final.data["steps"][0]
    assert (restarts(), "unknown" in first["observation"], first["approval"]["source"]) == (
        1,
        True,
        "--allow",
    )


def test_only_one_of_two_resumes_goes_on_and_an_unstarted_change_can_still_be_made(script, shell_tool):
    restarts = shell_tool("restart", "true", mutates=True)
    script({"tool": "restart"}, {"tool": "restart"}, "Done.")
    service = Service(load_config())
    with closing(service.ask(Task("Restart it"), "abc")) as events:
        next(event for event in events if event.name == "action")
    first = service.resume("abc", Task("", grants=ALLOWED))
    with pytest.raises(UsageError, match="still under way"):
        service.resume("abc", Task("", grants=ALLOWED))
    assert (list(first)[-1].data["status"], restarts()) == ("answered", 1)


@pytest.mark.parametrize("part", ["harness", "evidence check", "masking"])
def test_the_deadline_covers_work_that_never_looks_at_it(script, monkeypatch, part):
    script("It is fine.")
    service, release = Service(load_config()), threading.Event()
    service.backend.model()

    def hang(*_, **__):
        release.wait()

    events = service.ask(Task("Well?", deadline=Deadline.after(0.5)))
    next(events)
    if part == "evidence check":
        monkeypatch.setattr("opsagent.agent.outcome.answer", hang)
    else:
        monkeypatch.setattr(*{"harness": (FreeHarness, "prompt"), "masking": (Redactor, "data")}[part], hang)
    *_, final = events
    release.set()
    assert (final.data["status"], final.data["error"]) == ("incomplete", "The run timed out after 0.5 s.")
    assert service.history.get(final.data["id"]).to_json() == final.data


def test_a_question_past_the_limit_is_refused_before_anything_is_read(write, ask_json):
    write("config.yaml", "not: [valid")
    code, run = ask_json("a" * (MAX_QUESTION_CHARS + 1))
    assert (code, "limit of 10,000" in run["error"]) == (2, True)
