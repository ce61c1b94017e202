"""Recordings of the real stack in evals/stack, for tests."""

import time
from contextlib import ExitStack

import pytest

from tests.support.needs import program


@pytest.fixture
def replay(monkeypatch):
    """replay("table-lock") plays a recording that ends now, points `call` and `cli` at it, and returns the Replay."""
    from evals.stack.replay import replayed

    program("prometheus"), program("prometheus-alertmanager")
    with ExitStack() as held:

        def replay(name):
            site = held.enter_context(replayed(name))
            monkeypatch.setenv("OPSAGENT_CONFIG", str(site.config))
            return site

        # The recorded host keeps UTC, and some of its logs name no zone.
        zone = pytest.MonkeyPatch()
        held.callback(time.tzset)
        held.callback(zone.undo)
        zone.setenv("TZ", "UTC")
        time.tzset()
        yield replay
