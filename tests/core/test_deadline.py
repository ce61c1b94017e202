"""Stopping and pausing reach every deadline of a run."""

import threading
import time
from dataclasses import replace

import pytest

from opsagent.core.deadline import Deadline
from opsagent.core.errors import DeadlineError


@pytest.mark.parametrize(
    "wait", [lambda limit: limit.sleep(600), lambda limit: limit.run(threading.Event().wait)]
)
def test_a_stop_wakes_what_waits_under_a_shorter_deadline(wait):
    deadline = Deadline.after(3600)
    shorter = replace(deadline.within(1800), seconds=1)
    threading.Timer(0.02, deadline.stop).start()
    with pytest.raises(DeadlineError, match="was stopped"):
        wait(shorter)
    assert (shorter.expired, shorter.remaining) == (True, 0)


def test_paused_time_does_not_count_but_a_stop_does():
    deadline = Deadline.after(0.3)
    with deadline.paused():
        left = deadline.remaining
        assert deadline.run(lambda: time.sleep(0.4) or "done") == "done"
        assert deadline.remaining == left
    assert deadline.remaining <= left
    with deadline.paused():
        deadline.stop()
        assert deadline.expired
