"""Finding runs by their words, status, date and subject."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from opsagent.core.readings import Entity, Finding
from opsagent.core.records import Event, Run, Step
from opsagent.history.index import Search
from opsagent.service import Service
from tests.history.test_history import store
from tests.support.asking import strict_json

HOST = Entity("host", "db-1")


@pytest.fixture
def history(configure):
    history = Service(configure()).history
    old = (datetime.now(UTC) - timedelta(days=3)).isoformat()
    alerts = Step("", "alerts", {}, "ok", "It fires.", entities=[Entity("alert", "Disk Full")])
    report = {"cause": Finding(HOST, "disk_full", "Its disk is full.").to_json()}
    store(
        history,
        id="a",
        question="Why is DiskFull firing on db-1?",
        started=old,
        kind="investigate",
        steps=[alerts],
    )
    store(history, id="b", question="磁盘满了吗", status="error", error="The café's model is down")
    store(history, id="c", question="And db-2?", answer="It is 100% full.", kind="investigate", report=report)
    history.add("d", [Event("start", {**Run(id="d", question="Killed").to_json(), "system": ""})])
    return history


def test_runs_are_found_by_words_status_date_and_page(history):
    for typed, expected in [
        ({"text": "full"}, "ca"),
        ({"text": "DISKF db-1"}, "a"),
        ({"text": "磁盘"}, "b"),
        ({"text": "cafe"}, "b"),
        ({"text": "100%"}, "c"),
        ({"text": "fires"}, "a"),
        ({"text": '" OR *'}, ""),
        ({"text": "%"}, ""),
        ({"status": "Error"}, "b"),
        ({"status": "incomplete"}, "d"),
        ({"status": "running"}, ""),
        ({"since": "1d"}, "dcb"),
        ({"until": "yesterday"}, "a"),
        ({"before": "c"}, "ba"),
        ({"before": "c", "text": "full", "status": "answered"}, "a"),
    ]:
        search = Search.typed(datetime.now(UTC), **{"text": None, "status": None, "since": None} | typed)
        assert "".join(run.id for run in history.search(search, 9)) == expected, typed


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=60)
@given(st.text(st.sampled_from('ab"*:^()-+ \0\udcff满NEAR'), max_size=12))
def test_no_text_is_read_as_a_query(history, text):
    assert len(history.search(Search(text + " killed"), 9)) <= 1


def test_earlier_investigations_are_found_by_alert_or_subject(history):
    def found(*about):
        return [run.id for run in history.investigations(about, 5)]

    assert (found(Entity("alert", "disk full"), HOST), found(Entity("service", "db-1"))) == (["c", "a"], [])


def test_the_command_line_searches_an_earlier_releases_runs(configure, cli):
    path = configure().state_dir / "history.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as db:
        db.executescript(
            (Path(__file__).parents[1] / "released/fixtures/a7bdfb4/state/history.sql").read_text()
        )
    done = cli("runs", "list", "--json", "--search", "model", "--status", "error", "--since", "2020-01-01")
    assert [run["question"] for run in strict_json(done.stdout)] == ["Does the model answer?"]
    done = cli("runs", "list", "--status", "eror")
    assert (done.returncode, "Did you mean error?" in done.stderr) == (2, True)
