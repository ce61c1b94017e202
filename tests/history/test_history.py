"""Stored runs: listing, showing, following up, resuming and pruning."""

import os
import signal
import sqlite3
import time
from contextlib import closing
from datetime import UTC

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from opsagent.config.settings import HistorySettings
from opsagent.core.errors import UsageError
from opsagent.core.records import Event, Run, Step
from opsagent.history.store import History
from opsagent.history.timeline import timeline
from tests.support.asking import prompt_text, strict_json
from tests.support.model_server import Raw, refusal
from tests.support.services import wait_for


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "state/opsagent", HistorySettings(keep_runs=3, keep_days=10))


def store(history, **fields):
    run = Run(**({"status": "answered"} | fields))
    history.add(run.id, [Event("start", {**run.to_json(), "system": ""}), Event.final(run)])
    return run.id


def sql(history, statement):
    with closing(sqlite3.connect(history.path)) as db, db:
        return db.execute(statement).fetchall()


def test_a_run_is_listed_and_shown_as_it_was_printed(script, shell_tool, ask_json, cli, history):
    shell_tool("mem", "echo 41.2% used")
    script({"tool": "mem", "reason": "look at memory"}, "It is at 41.2%.")
    _, run = ask_json("How is memory?")
    assert strict_json(cli("runs", "list", "--json").stdout) == [run]
    assert strict_json(cli("runs", "show", run["id"][:4], "--json").stdout) == run
    assert cli("runs", "list").stdout.startswith(run["id"])
    verbose = cli("runs", "show", run["id"], "-v")
    assert "Observation from mem" in verbose.stderr
    for text in (verbose.stdout, cli("runs", "show", run["id"], "--markdown").stdout):
        places = [text.index(part) for part in ("How is memory?", "mem()", "41.2% used", "It is at 41.2%.")]
        assert places == sorted(places)
    assert [path.stat().st_mode & 0o777 for path in (history.path, history.path.parent)] == [0o600, 0o700]
    assert sql(history, "PRAGMA user_version") == [(2,)]


def test_looking_at_no_history_creates_none(cli, history):
    assert cli("runs", "list", "--json").stdout == "[]\n"
    assert cli("runs", "show", "abc").returncode == 2
    assert not history.path.parent.exists()


@pytest.mark.parametrize(
    ("prefix", "said"), [("ab", "Several"), ("%", "no run"), ("", "Several"), ("\udcff", "no run")]
)
def test_an_id_must_name_one_run(history, prefix, said):
    for run_id in ("abc", "abd"):
        store(history, id=run_id)
    with pytest.raises(UsageError, match=said):
        history.get(prefix)


_PIECES = [
    "`",
    "```",
    "\n",
    "\r",
    " ",
    "    ",
    "#",
    "- ",
    "1. ",
    "<b>",
    "![x](y)",
    "*",
    "_",
    "a",
    "|",
    "=",
    "~~~",
    "&lt;",
]


@given(st.lists(st.sampled_from(_PIECES), max_size=8).map(lambda pieces: "".join(pieces) + "x"))
def test_no_text_can_change_the_timelines_structure(text):
    def structure(text):
        step = Step(text, text, {"key": text}, "ok", text)
        run = Run(question=text, answer=text, error=text, warnings=[text], steps=[step], model=text)
        tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(timeline([run], UTC))
        kinds = [one.type for token in tokens for one in (token, *(token.children or []))]
        plain = ("text", "inline", "code_inline", "fence", "paragraph_open", "paragraph_close")
        return [kind for kind in kinds if kind not in plain]

    assert structure(text) == structure("x")


def test_a_follow_up_knows_the_earlier_run_and_may_quote_its_figures(
    script, shell_tool, ask_json, cli, history
):
    shell_tool("mem", "echo 41.2% used")
    server = script({"tool": "mem"}, "It is at 41.2%.", "No, 41.2% is fine.", "Hello.")
    _, first = ask_json("How is memory?")
    store(history, kind="check", question="from cron")
    code, second = ask_json("--continue", "Is that a lot?")
    assert (code, second["follows"], second["warnings"]) == (0, first["id"], [])
    assert "It is at 41.2%." in prompt_text(server.requests[-1])
    assert "41.2% used" in cli("runs", "show", second["id"], "--markdown").stdout
    ask_json("Hello?")
    assert "41.2" not in prompt_text(server.requests[-1])


def test_chat_remembers_and_outlives_a_failed_question(script, cli, history):
    server = script("Blue.", refusal(400, "No"), "Still blue.")
    done = cli("chat", "-q", input="Colour?\n\nAgain?\nAnd now?\nexit\nNever asked\n")
    assert (done.returncode, done.stdout) == (0, "Blue.\nStill blue.\n")
    assert "Blue." in prompt_text(server.requests[-1])
    assert [run.status for run in history.recent(5)] == ["answered", "error", "answered"]


def test_a_chat_that_answers_nothing_fails(script, cli):
    script(refusal(400, "No"))
    assert cli("chat", input="Colour?\n").returncode == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_resuming_repeats_no_finished_call(script, shell_tool, launch, ask_json, history, number):
    runs = shell_tool("mem", "echo 41.2% used")
    server = script({"tool": "mem"}, Raw(delay=600), {"tool": "mem"}, "It is at 41.2%.")
    child = launch("ask", "How is memory?")
    wait_for(lambda: len(server.requests) == 2, "the second turn")
    (run,) = history.recent(5)
    assert (run.status, len(run.steps)) == ("running", 1)
    assert ask_json("--resume", run.id)[1]["error"] == f"Run {run.id} is still under way."
    child.send_signal(number)
    child.wait(20)
    assert history.get(run.id).status == "incomplete"
    assert history.get(run.id).usage.prompt_tokens > 0

    code, resumed = ask_json("--resume", run.id[:6])
    assert (code, resumed["id"], resumed["answer"], runs()) == (0, run.id, "It is at 41.2%.", 1)
    assert "41.2% used" in prompt_text(server.requests[2])
    assert ask_json("--resume", run.id) == (0, resumed)
    assert (len(server.requests), len(history.recent(5))) == (4, 1)


def _held(tmp_path):
    """A script that waits until the test removes a file, or 30 s. After kill -9 nobody else would end it."""
    (tmp_path / "hold").touch()
    return f"for n in $(seq 300); do [ -e {tmp_path}/hold ] || break; sleep 0.1; done"


def test_a_call_that_finished_beside_a_slow_one_is_kept(
    script, shell_tool, launch, ask_json, history, tmp_path
):
    slow, quick = shell_tool("slow", _held(tmp_path)), shell_tool("quick", "echo done")
    both = [{"tool": "slow"}, {"tool": "quick"}]
    script(both, both, "Done.")
    child = launch("ask", "Both")
    (run,) = wait_for(lambda: slow() and [run for run in history.recent(1) if run.steps], "the quick call")
    child.kill()
    child.wait()
    (tmp_path / "hold").unlink()
    assert (ask_json("--resume", run.id)[0], slow(), quick()) == (0, 2, 1)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_change_has_an_unknown_outcome(
    script, shell_tool, launch, ask_json, history, tmp_path, number
):
    runs = shell_tool("restart", _held(tmp_path), mutates=True)
    server = script({"tool": "restart"}, {"tool": "restart"}, "Check it by hand.")
    child = launch("ask", "--allow", "restart", "Restart it")
    wait_for(runs, "the call")
    child.send_signal(number)
    child.wait(20)
    (tmp_path / "hold").unlink()
    (run,) = history.recent(1)
    assert "outcome is unknown" in run.steps[0].observation

    code, resumed = ask_json("--resume", run.id, "--allow", "restart")
    assert (code, runs()) == (3, 1)
    assert "outcome is unknown" in prompt_text(server.requests[1])
    assert "outcome is unknown" in resumed["warnings"][0]


def test_failed_runs_are_kept_twice_as_long(history):
    failed, *answered = [store(history, status="error"), *(store(history) for _ in range(5))]
    assert [run.id for run in history.recent(9)] == [*answered[:1:-1], failed]
    store(history)
    assert len(history.recent(9)) == 3
    assert sql(history, "SELECT count(*) FROM events") == [(6,)]


def test_old_runs_go(history):
    failed, _ = store(history, status="error"), store(history)
    sql(history, f"UPDATE runs SET started = {time.time() - 11 * 86400}")
    assert [store(history), failed] == [run.id for run in history.recent(9)]


@pytest.mark.parametrize(("damage", "said"), [("newer", "newer opsagent"), ("corrupt", "not a database")])
def test_a_file_that_cannot_be_used_is_left_alone(script, ask_json, cli, history, damage, said):
    store(history)
    if damage == "newer":
        sql(history, "PRAGMA user_version = 99")
    else:
        history.path.write_text("something else " * 99)
    before = history.path.read_bytes()
    script("Hello.")
    code, run = ask_json("Hello?")
    assert (code, said in run["warnings"][-1]) == (0, True)
    listed = cli("runs", "list")
    assert (listed.returncode, said in listed.stderr) == (1, True)
    assert history.path.read_bytes() == before


def test_a_state_folder_that_cannot_be_written_costs_only_a_warning(script, configure, cli, tmp_path):
    folder = tmp_path / "closed"
    if os.geteuid() == 0:
        folder.touch()  # root writes in any folder, but not in a file
    else:
        folder.mkdir(mode=0o500)
    configure(state_dir=str(folder))
    server = script("Blue.", "Still blue.")
    done = cli("chat", "-q", input="Colour?\nAnd now?\n")
    assert (done.returncode, done.stdout) == (0, "Blue.\nStill blue.\n")
    assert f"not in the history: {folder}" in done.stderr
    assert "Blue." in prompt_text(server.requests[-1])


def test_a_locked_file_does_not_use_up_the_runs_time(script, ask_json, history):
    store(history)
    script("Hello.")
    with closing(sqlite3.connect(history.path, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        code, run = ask_json("Hello?", "--timeout", 5)
    assert (code, "locked" in run["warnings"][-1]) == (0, True)
