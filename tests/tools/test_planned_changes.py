"""The built-in changes do what their preview showed, whatever happens during the wait for a yes."""

from datetime import UTC, datetime

import pytest
import requests

from opsagent.agent.state import Task
from opsagent.config.loading import load_config
from opsagent.service import Service
from opsagent.tools.toolbox import Grants
from tests.support import services


@pytest.fixture
def api(configure):
    with services.alertmanager() as url:

        def api(path, body=None):
            response = requests.request(
                "POST" if body else "GET", f"{url}/api/v2/{path}", json=body, timeout=30
            )
            response.raise_for_status()
            return response.json() if response.content else None

        configure(alertmanager={"url": url})
        api("alerts", [{"labels": LAG}])
        yield api


LAG = {"alertname": "Lag", "instance": "db-1:9187"}


def test_the_silence_that_was_shown_is_made_though_the_alerts_change(api, call):
    def approve(_):
        ended = {"labels": LAG, "endsAt": datetime.now(UTC).isoformat()}
        api("alerts", [ended, {"labels": {"alertname": "Lag", "cluster": "db-1", "instance": "db-2:9187"}}])
        return True

    assert call("silence_alert", Grants(approve), name="Lag", subject="db-1").status == "ok"
    (silence,) = api("silences")
    assert {matcher["name"]: matcher["value"] for matcher in silence["matchers"]} == LAG

    def approve_after_an_edit(_):
        return bool(api("silences", silence | {"endsAt": "2099-01-01T00:00:00Z"}))

    assert call("expire_silence", Grants(approve_after_an_edit), id=silence["id"]).status == "denied"
    assert [one["status"]["state"] for one in api("silences")] == ["active"]


def test_an_empty_subject_is_refused_and_two_spellings_make_one_silence(api, cli, call, script):
    done = cli("tools", "run", "silence_alert", "name=Lag", "subject=", "--allow", "silence_alert")
    assert done.returncode == 1 and "'subject' is empty" in done.stderr
    allowed = Grants(allowed=frozenset({"silence_alert"}))
    for where in ("", " ", "{}", 'instance=" "'):
        assert call("silence_alert", allowed, name="Lag", where=where).status == "invalid"
    assert api("silences") == []

    spellings = [
        {"name": "Lag", "subject": "db-1", "comment": ""},
        {"name": "lag", "where": "instance=db-1:9187"},
    ]
    script(*({"tool": "silence_alert", "params": params} for params in spellings), "Silenced.")
    run = Service(load_config()).answer(Task("Silence it", grants=allowed))
    assert (run.exit_code, len(api("silences"))) == (0, 1)
