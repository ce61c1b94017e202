"""Helpers for the tests of the bundled packs."""

import os

import pytest

from tests.support.databases import until


def figures(step, subject=None):
    """The step's readings by quantity, the first of each."""
    assert step.status == "ok", step.observation
    own = [one for one in step.readings if subject in (None, one.subject and one.subject.name)]
    return {one.quantity: one.value for one in reversed(own) if one.statistic != "limit"}


def troubled(step):
    return [one.subject.name for one in step.findings]


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """stand_in("docker", script) puts a shell script on the PATH, ahead of any real program of that name."""
    folder = tmp_path / "stand-ins"
    folder.mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    def stand_in(name, script):
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)

    return stand_in


def causes(step):
    return [finding.cause for finding in step.findings]


def finding(call, tool, cause, **params):
    """Waits for the tool to report it."""
    return until(
        lambda: next((found for found in call(tool, **params).findings if found.cause == cause), None), 20
    )
