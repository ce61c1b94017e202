"""An answer's words are shown as they come, and nothing else is."""

import os
import pty
import random
import select
import threading

import pytest

from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.masking import Redactor
from opsagent.models.base import Prompt, Reply
from opsagent.models.protocol.draft import Draft
from opsagent.service import Service
from tests.support.model_server import Streamed
from tests.support.services import wait_for
from tests.support.serving import events_in, until

SUM = {"tool": "calculator", "params": {"expression": "40+2"}}


class Typist:
    """A model that writes a letter at a time, and goes on only once the draft has looked at it."""

    def __init__(self, text):
        self.text, self.looked = text, threading.Semaphore(0)

    def complete(self, prompt, deadline):
        for letter in self.text:
            prompt.on_text(letter)
            self.looked.acquire(timeout=5)
        return Reply(self.text)


def typed(text):
    """All that was ever shown of it, withdrawn or not."""
    model, redactor = Typist(text), Redactor()
    settled = redactor.settled
    redactor.settled = lambda text: (settled(text), model.looked.release())[0]
    events = Draft(redactor, {"clock"}).follow(1, model, Prompt([]), Deadline.after(30))
    return "".join(event.data["text"] for event in events)


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ("The disk is filling up now", "The disk is filling up"),
        ("磁盘快满了，请尽快清理日志", "磁盘快满了，请尽快清理日志"),
        ("Final Answer: The disk is filling up.\n", "The disk is filling up."),
        ("<think>Maybe the disk is it </think>The disk is fine. ", "The disk is fine."),
        ('{"reason": "look at the time", "tool": "clock", "params": {}} ', ""),
        ('```json\n[ {"tool": "clock", "reason": "to see it"}]\n```\n', ""),
        ('<tool_call>\n{"name": "clock"}\n</tool_call>\n', ""),
        ('[TOOL_CALLS] [{"name": "clock"}] ', ""),
        ("Thought: I should look at it.\nAction: clock\n", ""),
        ("tool: clock\nparams: none at all\n", ""),
        ("clock(zone is here and now) ", ""),
        ('Let me see about it.\n```json\n{"tool": "clock"}\n```\n', "Let me see about it."),
    ],
)
def test_neither_calls_nor_thinking_are_shown(reply, shown):
    assert typed(reply) == shown


@pytest.mark.parametrize(
    ("said", "secret"),
    [
        ("It signs in with {} as usual.", "correct horse battery"),
        ("The header has {} in it.", "ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"),
        ("It reads postgres://app:{}@db-1/shop at its start.", "swordfish"),
        ("The password is {}. Change it.", "swordfish"),
        ('It has {{"value": "{}", "name": "DB_PASSWORD"}} set.', "swordfish"),
        ("密码是{}，请修改。", "Xy7!kq29"),
        ("The badge says {} on it.", "badge of the night shift"),
    ],
)
def test_no_part_of_a_secret_is_settled_wherever_the_text_stops(said, secret):
    redactor = Redactor(["correct horse battery"], ["badge of the \\w+ shift"] if "badge" in said else [])
    text = said.format(secret) + " And so on." * 30
    whole = redactor.text(text)
    assert secret not in whole
    starts = [redactor.settled(text[:end]) for end in range(len(text))]
    assert all(whole.startswith(start) for start in starts)
    assert "***" in starts[-1]


def test_the_deltas_add_up_to_the_answer_and_are_not_stored(script):
    answer = 'The sum is 42, as the calculator says.\n\nSee `up{job="api"}` for more, 好吗？'
    cuts = sorted(random.Random(1).sample(range(len(answer)), 20))
    script(SUM, Streamed(*(answer[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True))))
    service = Service(load_config())
    events = list(service.ask(Task("What is it?")))
    deltas = [event.data for event in events if event.name == "delta"]
    assert ("".join(delta["text"] for delta in deltas), {delta["turn"] for delta in deltas}) == (answer, {2})
    stored = service.history.events(events[0].data["id"])
    assert stored == [event for event in events if event.name != "delta"]


def test_a_watcher_gets_the_draft_so_far_and_sees_it_withdrawn(script, host):
    seen = threading.Event()
    script(SUM, Streamed("The sum comes to 87% ", lambda: seen.wait(30), "of it."), "The sum is 42.")
    server = host()
    run_id = server.detach("What is it?")
    first = events_in(server.watch(run_id))
    assert until(first, "delta")["text"] == "The sum comes to 87%"
    late = events_in(server.watch(run_id))
    assert until(late, "delta") == {"turn": 2, "text": "The sum comes to 87%", "replaces": True}
    seen.set()
    for events in first, late:
        *rest, (_, run) = events
        deltas = (data for name, data in rest if name == "delta")
        withdrawal = next(delta for delta in deltas if "withdrawn" in delta)
        assert "87%" in withdrawal["withdrawn"]
        assert "".join(delta["text"] for delta in deltas) == run["answer"] == "The sum is 42."


def test_a_terminal_shows_the_draft_and_its_withdrawal_and_a_pipe_only_the_answer(script, launch, cli):
    seen = threading.Event()
    replies = SUM, Streamed("The sum comes to 87% ", lambda: seen.wait(30), "of it."), "The sum is 42."
    script(*replies)
    ours, theirs = pty.openpty()
    child, shown = launch("ask", "What is it?", stdout=theirs, stderr=theirs), bytearray()

    def shows(text):
        while select.select([ours], [], [], 0)[0]:
            shown.extend(os.read(ours, 4096))
        return text in shown

    try:
        wait_for(lambda: shows(b"comes to 87%"), "the draft")
        seen.set()
        assert child.wait(30) == 0
        assert shows(b"cached")
    finally:
        os.close(ours)
        os.close(theirs)
    assert shown.index(b"comes to") < shown.index(b"withdrawn") < shown.index(b"The sum is 42.")
    assert shown.count(b"The sum is 42.") == 1
    script(*replies)
    assert cli("ask", "What is it?").stdout == "The sum is 42.\n"
