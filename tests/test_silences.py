from datetime import datetime

import pytest
import requests
from hypothesis import given
from hypothesis import strategies as st

from opsagent.sources.alerts.matchers import Matcher, parse_matchers
from opsagent.tools.toolbox import Grants
from tests.support import services

YES = Grants(lambda call: True)


@pytest.fixture(scope="module")
def url():
    with services.alertmanager() as url:
        yield url


@pytest.fixture
def held(url, configure):
    """Gives the active silences, read without the client under test."""

    def held():
        listed = requests.get(f"{url}/api/v2/silences", timeout=30).json()
        return [one for one in listed if one["status"]["state"] == "active"]

    alerts = [("DiskFull", "db-1:9100"), ("DiskFull", "db-10:9100"), ("Load", "db-1:9100")]
    posted = [{"labels": {"alertname": name, "instance": instance}} for name, instance in alerts]
    requests.post(f"{url}/api/v2/alerts", json=posted, timeout=30).raise_for_status()
    configure(alertmanager={"url": url}, timezone="Asia/Shanghai")
    yield held
    for one in held():
        requests.delete(f"{url}/api/v2/silence/{one['id']}", timeout=30)


def test_the_approver_sees_matchers_end_and_alerts_and_a_no_changes_nothing(held, call):
    shown = []
    step = call(
        "silence_alert", Grants(lambda one: bool(shown.append(one.preview))), name="diskfull", duration="2h"
    )
    assert (step.status, held()) == ("denied", [])
    assert '{alertname="DiskFull"} until ' in shown[0] and "(2 hours)" in shown[0]
    assert sorted(shown[0].splitlines()[-2:]) == ["- DiskFull on db-10:9100", "- DiskFull on db-1:9100"]


@pytest.mark.parametrize("narrowed", [{"where": 'instance="db-1:9100"'}, {"subject": "db-1"}])
def test_a_silence_is_made_listed_and_expired(held, call, narrowed):
    made = call("silence_alert", YES, name="DiskFull", duration="30m", comment="resizing", **narrowed)
    [stored] = held()
    assert {(one["name"], one["value"], one["isRegex"]) for one in stored["matchers"]} == {
        ("alertname", "DiskFull", False),
        ("instance", "db-1:9100", False),
    }
    lasts = datetime.fromisoformat(stored["endsAt"]) - datetime.fromisoformat(stored["startsAt"])
    assert lasts.total_seconds() == pytest.approx(1800, abs=30)
    assert stored["createdBy"] and stored["comment"] == "resizing"
    assert stored["id"] in made.lead and made.values == {"covered": 1}
    assert call("alerts").values["firing"] == 2
    assert stored["id"] in call("silences", name="DiskFull").lead
    assert call("silences", name="Load").values == {"silences": 0}
    assert call("expire_silence", id=stored["id"]).status == "denied"
    assert (call("expire_silence", YES, id=stored["id"][:8]).status, held()) == ("ok", [])
    assert "already expired" in call("expire_silence", YES, id=stored["id"]).observation


@pytest.mark.parametrize(
    ("params", "told"),
    [
        ({"name": "DiskFul"}, "Did you mean DiskFull?"),
        ({"name": ".*"}, "No alert or rule"),
        ({"name": " "}, "No alert or rule"),
        ({"where": "instance=~db.*"}, "only label=value"),
        ({"where": "instance!=db-1:9100"}, "only label=value"),
        ({"where": "instance="}, "only label=value"),
        ({"where": "db-1"}, "not a matcher"),
        ({"where": "instance=db-1:9100 job=node"}, "not a matcher"),
        ({"where": "alertname=Load"}, "given twice"),
        ({"where": "host=db-1"}, 'Did you mean instance="db-1:9100"?'),
        ({"where": "instanse=x"}, "Did you mean instance?"),
        ({"subject": "db"}, "not firing for"),
        ({"duration": "0s"}, "at least"),
        ({"duration": "90d"}, "at most"),
    ],
)
def test_what_is_wider_or_unclear_is_refused_before_anyone_is_asked(held, call, params, told):
    step = call("silence_alert", Grants(lambda _: pytest.fail("asked")), **{"name": "DiskFull"} | params)
    assert (step.status, held()) == ("invalid", []) and told in step.observation


def test_an_unknown_id_and_a_missing_alertmanager_are_errors(held, call, configure):
    assert "No silence has the id" in call("expire_silence", YES, id="../alerts").observation
    configure(alertmanager={})
    step = call("silences")
    assert step.status == "error" and "alertmanager.url" in step.observation


@given(st.lists(st.tuples(st.text("ab_", min_size=1), st.text("ab ,=\"'\\{}~中", min_size=1))))
def test_matchers_read_back_as_they_are_shown(pairs):
    matchers = [Matcher(*pair) for pair in pairs]
    assert parse_matchers("{" + ", ".join(map(str, matchers)) + "}") == matchers
