import json
import re
from datetime import datetime

import pytest
import requests
import responses
from hypothesis import given
from hypothesis import strategies as st

from opsagent.analysis.alerts.matchers import Matcher, parse_matchers
from opsagent.core.errors import InvalidCallError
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
        ({"name": " "}, "is empty"),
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


@given(st.lists(st.tuples(st.text(min_size=1), st.text("ab ,=\"'`\\{}~中，\n\0"))))
def test_matchers_read_back_as_they_are_shown(pairs):
    matchers = [Matcher(*pair) for pair in pairs]
    assert parse_matchers("{" + ", ".join(map(str, matchers)) + "}") == matchers


@pytest.mark.parametrize(
    ("text", "pairs"),
    [
        ('"k8s.pod name"=a, team-id=b,', [("k8s.pod name", "a"), ("team-id", "b")]),
        ('队列="邮件，短信"，区=东', [("队列", "邮件，短信"), ("区", "东")]),
        (
            r'a="1\n\xf0\x9f\x99\x82\u00e9", b="C:\data", c=`\n`',
            [("a", "1\n🙂é"), ("b", r"C:\data"), ("c", r"\n")],
        ),
        ("{route=/items/{id}}", [("route", "/items/{id}")]),
    ],
)
def test_matchers_are_read_as_alertmanager_reads_them(text, pairs):
    assert parse_matchers(text) == [Matcher(*pair) for pair in pairs]


@pytest.mark.parametrize("text", ["{a=b", "a=b}", "{{a=b}}", r'a="\xff"', r'a="\ud800"'])
def test_half_a_selector_or_a_broken_character_is_refused(text):
    with pytest.raises(InvalidCallError):
        parse_matchers(text)


def post(url, pattern, starts="2020-01-01T00:00:00Z", ends="2999-01-01T00:00:00Z"):
    matchers = [{"name": "instance", "value": pattern, "isRegex": True}]
    body = {"matchers": matchers, "startsAt": starts, "endsAt": ends, "createdBy": "", "comment": ""}
    return requests.post(f"{url}/api/v2/silences", json=body, timeout=30).json()["silenceID"]


@pytest.mark.parametrize("pattern", ["db-[[:digit:]]:.*", r"\pL+-1:.*", r"\Qdb-1:\E.*"])
def test_what_a_silence_covers_is_what_alertmanager_says(url, held, call, pattern):
    post(url, pattern)
    assert "It covers 2 alerts" in call("silences").observation


def test_a_silence_that_is_yet_to_begin_covers_nothing_and_can_be_expired(url, held, call):
    post(url, "db-10:.*")
    later = post(url, "db-1:.*", starts="2999-01-01T00:00:00Z", ends="3000-01-01T00:00:00Z")
    step = call("silences")
    assert [one.value for one in step.readings if one.quantity == "alerts_covered"] == [1, 0]
    assert call("expire_silence", YES, id=later).status == "ok"


@pytest.mark.parametrize(("status", "in_doubt"), [(400, False), (504, True)])
def test_a_reply_that_a_proxy_lost_leaves_the_silence_in_doubt(url, held, call, status, in_doubt):
    with responses.RequestsMock(passthru_prefixes=(url,)) as proxy:
        proxy.post(f"{url}/api/v2/silences", json="no more silences", status=status)
        step = call("silence_alert", YES, name="Load")
    assert step.status == "error" and "no more silences" in step.observation
    assert ("may or may not have been made" in step.observation) == in_doubt


def test_a_replica_that_has_not_yet_heard_of_a_silence_is_asked_again(url, held, call):
    with responses.RequestsMock(passthru_prefixes=(url,)) as balancer:
        balancer.get(re.compile(".*/silence/.*"), status=404)
        balancer.add_callback("GET", re.compile(".*/silence/.*"), lambda _: (200, {}, json.dumps(held()[0])))
        assert call("silence_alert", YES, name="Load").status == "ok"
