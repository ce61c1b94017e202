"""The real SDK and the real server, against a stand-in for Slack."""

import json
import re
import signal
import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.clients import slack as client
from opsagent.core.errors import UsageError
from opsagent.core.records import Run
from opsagent.doctor.slack import probe
from opsagent.server import webhook
from opsagent.server.slack import bot, messages, outbox
from opsagent.server.slack.outbox import PACE_SECONDS
from opsagent.service import Service
from tests.support.model_server import refusal
from tests.support.needs import ROOT
from tests.support.services import wait_for
from tests.support.slack import (
    APP_TOKEN,
    APPROVER,
    ASKER,
    BOT,
    BOT_TOKEN,
    CHANNEL,
    breach,
    buttons,
    shown,
    text_objects,
)

HOSTILE = "<!channel> <@U0LEAD> @here <https://example.com|click> *bold* `code` :fire: a&amp;b"
ALERT = {"labels": {"alertname": "DiskFull"}, "startsAt": "2024-10-01T03:00:00Z"}


@pytest.fixture(autouse=True)
def quick(slack, monkeypatch, configure):
    """Slack's second between messages is kept by the test of that."""
    slack.pace = 0.01
    monkeypatch.setattr(outbox, "PACE_SECONDS", 0.01)
    monkeypatch.setattr(bot, "RETRY_SECONDS", 0.05)
    configure(logs={"allow": []}, tools={"disabled": ["wikipedia"]})
    yield
    assert slack.refused == []


def runs(server):
    return server.get("/api/runs").json()[::-1]


def test_a_mention_asks_and_its_thread_continues_the_conversation(slack, script, host):
    model = script("It is db-one.", "A database.", "Yes.", "Hello.")
    server = host()
    thread = slack.mention("which is <http://db.example.com|db.example.com>, a &amp; b &lt; c?")
    slack.mention("and how is it?", thread_ts=thread, user=APPROVER)
    slack.say("really?", thread_ts=thread)
    slack.message(2)
    other = slack.mention("something else")
    slack.message(3)
    first, second, third, fourth = runs(server)
    assert first["question"] == "which is db.example.com, a & b < c?"
    assert [run["follows"] for run in (second, third, fourth)] == [first["id"], second["id"], None]
    assert "It is db-one." in json.dumps(model.requests[1])
    assert [(sent["thread_ts"], sent["text"]) for sent in slack.messages] == [
        (thread, "It is db-one."),
        (thread, "A database."),
        (thread, "Yes."),
        (other, "Hello."),
    ]
    assert f"<{server.url}/#/runs/{first['id']}|" in shown(slack.messages[0])
    assert thread in [reaction["timestamp"] for reaction in slack.reactions]


def test_it_answers_only_what_is_asked_of_it_in_a_listed_channel(slack, script, host):
    script("Hello.")
    server = host()
    thread = slack.mention("hello")
    slack.mention("hello", channel="C0OTHER")
    slack.mention("hello", channel="D0DIRECT")
    slack.mention("hello", bot_id="B0OTHER")
    slack.mention("hello", user=BOT)
    slack.say("no mention")
    slack.say("between colleagues", thread_ts=thread, user=APPROVER)
    slack.say(f"<@{APPROVER}> can you look?", thread_ts=thread)
    slack.say(f"<@{BOT}> edited", thread_ts=thread, subtype="message_changed")
    slack.send("events_api", {})
    slack.send("slash_commands", {"command": "/x"})
    slack.mention("", thread_ts=thread)
    slack.mention("why " * 3000, thread_ts=thread)
    assert "Mention me with a question" in shown(slack.message(1))
    assert "over the limit of 10,000" in shown(slack.message(2))
    assert len(runs(server)) == 1 and [sent["channel"] for sent in slack.messages] == [CHANNEL] * 3
    assert {reaction["channel"] for reaction in slack.reactions} == {CHANNEL}


def test_an_event_that_is_delivered_again_runs_once(slack, script, host):
    script("Hello.")
    server, event = host(), slack.event(f"<@{BOT}> hello")
    for attempt in range(2):
        slack.send("events_api", event, retry_attempt=attempt)
    slack.message(0)
    slack.send("events_api", event, retry_attempt=2)
    slack.mention("last", thread_ts=event["event"]["ts"])
    slack.message(1)
    assert [run["question"] for run in runs(server)] == ["hello", "last"]


def test_a_question_that_cannot_be_stored_is_not_acknowledged(slack, script, host, tmp_path, caplog):
    script("Hello.")
    host()
    slack.say("connected")
    file = tmp_path / "state/opsagent/inbox.db"
    file.rename(kept := file.with_suffix(".kept"))
    file.mkdir()
    envelope = slack.offer("events_api", event := slack.event(f"<@{BOT}> hello"))
    wait_for(lambda: "was not acknowledged" in caplog.text, "the failure")
    assert envelope in slack.unacknowledged
    file.rmdir()
    kept.rename(file)
    slack.send("events_api", event, retry_attempt=1)
    assert slack.message(0)["text"] == "Hello."


@pytest.mark.parametrize("ending", ["refresh", "cut"])
def test_a_reconnect_loses_no_question(slack, script, host, gate, monkeypatch, ending):
    monkeypatch.setattr(client, "PING_SECONDS", 0.25)
    script(gate("Hello."))
    host()
    first = slack.mention("before")
    (old,) = slack.connections
    if ending == "refresh":
        old.write({"type": "disconnect", "reason": "refresh_requested"})
        wait_for(lambda: slack.connections[-1:] not in ([], [old]), "a new connection")
    old.drop()
    second = slack.mention("after")
    gate.open()
    slack.message(1)
    assert {sent["thread_ts"] for sent in slack.messages} == {first, second}


def test_a_restart_loses_no_question_and_repeats_no_change(slack, script, serve, shell_tool, gate):
    restarts = shell_tool("restart", "true", mutates=True)
    stops = shell_tool("stop", "true", mutates=True)
    model = script(
        {"tool": "restart"}, {"tool": "stop"}, gate("Late."), {"tool": "restart"}, "Done.", "Next."
    )
    killed = serve()
    thread = slack.mention("restart it")
    slack.mention("and then?", thread_ts=thread)
    slack.click(slack.message(0), buttons(slack.message(0))["Approve"], APPROVER)
    stale = buttons(slack.message(1))["Approve"]
    killed.process.kill()
    killed.process.wait()

    stopped = serve()
    wait_for(lambda: "restarted first" in shown(slack.messages[1]) and len(model.requests) == 3, "the resume")
    slack.click(slack.messages[1], stale, APPROVER)
    stopped.process.send_signal(signal.SIGTERM)
    stopped.process.wait(30)

    server = serve()
    assert [slack.message(number)["text"].splitlines()[-1] for number in (2, 3)] == ["Done.", "Next."]
    assert (restarts(), stops(), len(runs(server)), len(slack.messages)) == (1, 0, 2, 4)
    assert not buttons(slack.messages[1])


@pytest.mark.parametrize(("choice", "made", "said"), [("Approve", 1, "Approved"), ("Deny", 0, "Denied")])
def test_only_an_approver_decides_a_change(slack, script, host, shell_tool, choice, made, said):
    restarts = shell_tool("restart", "true", mutates=True, params={"unit": {"type": "string"}})
    script({"tool": "restart", "params": {"unit": "<!channel> web"}}, "Finished.")
    server = host()
    thread = slack.mention("restart web")
    asked = slack.message(0)
    choices = buttons(asked)
    assert "restart(unit=<!channel> web)" in shown(asked) and "<!" not in json.dumps(asked)
    assert (asked["thread_ts"], list(choices)) == (thread, ["Approve", "Deny"])
    for button in choices.values():
        slack.click(asked, button, ASKER)
    slack.click(asked | {"channel": "C0OTHER"}, choices["Approve"], APPROVER)
    assert len(server.get("/api/approvals").json()) == 1 and not restarts()
    slack.click(asked, choices[choice], APPROVER)
    slack.click(asked, choices["Approve"], APPROVER)
    slack.message(1)
    wait_for(lambda: len(slack.whispers) == 3, "a word to each who clicked in vain")
    ((step,),) = (run["steps"] for run in runs(server))
    assert (restarts(), step["approval"]["source"]) == (made, f"Slack member {APPROVER}")
    assert f"{said} by <@{APPROVER}>" in shown(asked) and not buttons(asked)


def test_a_change_and_its_answer_show_the_environment(slack, script, host, configure, web_api):
    configure(
        environments={name: {"notify": [web_api({}).url.replace("http", "json")]} for name in ("eu", "us")}
    )
    script({"tool": "notify", "params": {"message": "hello"}}, "Left alone.")
    host()
    slack.mention("tell the team in eu hello")
    assert re.search(r"\beu\b", shown(slack.message(0)))
    slack.click(slack.message(0), buttons(slack.message(0))["Deny"], APPROVER)
    assert "Environment: eu" in shown(slack.message(1))


def test_with_no_approvers_nothing_is_changed(slack, script, host, shell_tool):
    restarts = shell_tool("restart", "true", mutates=True)
    script({"tool": "restart"}, "I restarted it.")
    slack.settings(approvers=[])
    host()
    slack.mention("restart it")
    assert "In doubt" in shown(slack.message(0)) and not buttons(slack.message(0)) and not restarts()


def test_a_change_shows_its_whole_preview_or_cannot_be_approved():
    request = {
        "id": "1",
        "tool": "scale",
        "params": {},
        "reason": "",
        "preview": "web: 2 -> 3 replicas\u202e",
    }
    assert "web: 2 -> 3 replicas\\u202e" in shown(messages.approval(request, "http://page"))
    for preview in ("line\n" * 3000, "<" * 3000, "a" + "\n" * 20_000 + "hidden"):
        message = messages.approval(request | {"preview": preview}, "http://page")
        assert list(buttons(message)) == ["Deny"] and not breach(message)


def test_an_alert_is_posted_once_with_its_cause_first_and_can_be_asked_about(slack, script, host):
    script("The backup job is to blame.\nIt writes to the same disk.", "Stop it.")
    slack.settings(channels=[CHANNEL, "C0MORE"], page_url="https://ops.example.com/")
    slack.faults = [500, "lost"]
    server = host()
    for _ in range(2):
        server.post("/api/alertmanager", {"alerts": [ALERT]})
    posted = slack.message(0)
    (investigation,) = runs(server)
    assert shown(posted).splitlines()[0] == investigation["answer"].splitlines()[0]
    assert "DiskFull" in shown(posted) and (posted["channel"], posted.get("thread_ts")) == (CHANNEL, None)
    assert f"<https://ops.example.com/#/runs/{investigation['id']}|" in shown(posted)
    wait_for(lambda: slack.edits, "the message to be found")
    slack.mention("what now?", thread_ts=posted["ts"])
    assert slack.message(1)["text"] == "Stop it."
    assert runs(server)[1]["follows"] == investigation["id"] and len(slack.messages) == 2


def test_an_investigation_that_is_tried_again_edits_its_message(slack, script, host, gate, monkeypatch):
    monkeypatch.setattr(webhook, "_BACK_OFF_SECONDS", (0,))
    script(refusal(400, "out of order"), gate("The backup job is to blame."))
    host().post("/api/alertmanager", {"alerts": [ALERT]})
    assert shown(slack.message(0)).startswith("No cause was found.")
    gate.open()
    wait_for(lambda: "The backup job is to blame." in shown(slack.messages[0]), "the edit")
    assert len(slack.messages) == 1


def test_text_from_a_tool_cannot_mention_link_or_format_and_shows_no_secret(slack, script, host, shell_tool):
    shell_tool("look", f"echo '{HOSTILE}' {BOT_TOKEN}")
    script({"tool": "look"}, f"It says {HOSTILE} {APP_TOKEN}")
    server = host()
    slack.mention(f"look with {BOT_TOKEN}")
    message = slack.message(0)
    (markup,) = (found for found in text_objects(message["blocks"]) if found["type"] == "mrkdwn")
    assert HOSTILE in shown(message) and re.fullmatch(r"<http://127[\w.:/#]+\|Open the run>", markup["text"])
    assert "<" not in message["text"] and message["parse"] == "none"
    assert not any(message[key] for key in ("mrkdwn", "link_names", "unfurl_links", "unfurl_media"))
    assert "made-up" not in json.dumps([message, runs(server)])


@given(st.text("<>&a \n\x1b中", max_size=30), st.sampled_from([1, 99, 700, 3001]))
def test_any_answer_fits_slack_and_keeps_its_doubts(piece, times):
    text = piece * times
    run = Run(status="answered", answer=text, unverified=["97%"], warnings=[f"w{text}"] * 9)
    message = messages.answer(run, "http://page")
    assert not breach(message) and "no tool showed it: 97%" in shown(message)
    for found in text_objects(message["blocks"][:-1]):
        assert found["type"] == "plain_text" and not re.search(r"[<>\x1b]|&(?!amp;|lt;|gt;)", found["text"])


def test_messages_keep_to_one_a_second_and_wait_when_told_to(slack, script, host, monkeypatch):
    script("Hello.")
    slack.pace, slack.faults = 1, [429]
    monkeypatch.setattr(outbox, "PACE_SECONDS", PACE_SECONDS)
    host()
    threads = {slack.mention("hello") for _ in range(2)}
    slack.message(1)
    assert {sent["thread_ts"] for sent in slack.messages} == threads


def test_questions_wait_while_the_server_is_full(slack, script, host, gate, configure):
    script(gate("Hello."))
    configure(server={"max_runs": 1})
    server = host()
    threads = {slack.mention("hello") for _ in range(3)}
    server.wait_for_active(1)
    gate.open()
    slack.message(2)
    assert {sent["thread_ts"] for sent in slack.messages} == threads


def test_a_released_inbox_keeps_its_rows_and_takes_questions(slack, script, host, tmp_path):
    file = tmp_path / "state/opsagent/inbox.db"
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as db:
        db.executescript((ROOT / "tests/released/fixtures/4fda133/state/inbox.sql").read_text())

    def seen():
        with closing(sqlite3.connect(file)) as db:
            return db.execute("SELECT * FROM seen").fetchall()

    before = seen()
    script("Hello.")
    host()
    thread = slack.mention("hello")
    wait_for(lambda: any(sent.get("thread_ts") == thread for sent in slack.messages), "the answer")
    assert seen() == before != []


def test_doctor_tests_both_tokens_and_posts_nothing(slack):
    assert "signed in to Example as opsagent" in probe(Service(slack.settings()), None)[1]
    with pytest.raises(client.SlackError, match=r"Check slack\.bot_token"):
        probe(Service(slack.settings(bot_token="xoxb-another")), None)
    assert not slack.messages


def test_a_wrong_token_is_named_and_the_page_goes_on(slack, script, host, caplog):
    script("Hello.")
    slack.settings(app_token="xapp-another")
    server = host()
    wait_for(lambda: "invalid_auth. Check slack.app_token" in caplog.text, "the error")
    assert server.ask("hello")[-1][1]["answer"] == "Hello."


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"channels": ["#ops"]}, "channel's ID"),
        ({"channels": []}, "slack.channels: is empty"),
        ({"approvers": ["@kim"]}, "member ID"),
        ({"app_token": None}, "starts with xapp-"),
        ({"bot_token": APP_TOKEN}, "starts with xoxb-"),
    ],
)
def test_wrong_settings_are_refused(slack, keys, said):
    with pytest.raises(UsageError, match=said) as refused:
        slack.settings(**keys)
    assert "made-up" not in str(refused.value)
