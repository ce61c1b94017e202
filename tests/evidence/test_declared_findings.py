"""What a tool's file may say of its findings."""

import json
from datetime import UTC, datetime

import pytest

FINDING = {
    "cause": "lock_held",
    "role": "cause",
    "summary": "Session {name} holds a lock on {table}.",
    "at": "since",
    "remedy": "end-session {name}",
}


@pytest.fixture
def findings(write, call):
    def findings(**row):
        tool = {"name": "locks", "description": "x", "command": ["echo", json.dumps([row])]}
        readings = [{"value": "waiting", "finding": FINDING}]
        write(
            "tools.d/locks.yaml",
            tool | {"readings": readings, "health": {"waiting": {"warning": {"above": 0}}}},
        )
        return call("locks").findings

    return findings


def test_a_finding_has_its_words_its_start_and_its_remedy(findings):
    [found] = findings(name="s-7", table="orders", waiting=3, since="2026-03-01T12:00:00Z")
    assert (found.cause, found.role, found.summary) == (
        "lock_held",
        "cause",
        "Session s-7 holds a lock on orders.",
    )
    assert (found.at, found.remedy) == (datetime(2026, 3, 1, 12, tzinfo=UTC), "end-session s-7")
    assert findings(name="s-7", table="orders", waiting=0, since=None) == []


@pytest.mark.parametrize("name", ["a; reboot", "$(id)", "a'b", "-rf", "a b", "1--"])
def test_output_cannot_add_to_a_remedy(findings, name):
    [found] = findings(name=name, waiting=3, since=None)
    assert (found.remedy, "above the warning limit" in found.summary) == ("", True)
