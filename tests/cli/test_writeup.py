import re
from datetime import UTC, datetime

import pytest

from opsagent.core.readings import Entity, Finding, Reading
from opsagent.core.records import Event, Run, Step, timestamp
from opsagent.service import Service
from opsagent.shift.incident import reconstruct
from opsagent.shift.writeup import postmortem, update

CHECKOUT = Entity("service", "checkout")


def at(minute):
    return datetime(2024, 10, 1, 3, minute, tzinfo=UTC)


def step(tool, minute, **more):
    return Step(
        "", tool, {}, more.pop("status", "ok"), f"{tool} ran.", started=at(minute).isoformat(), **more
    )


def run(minute, *steps, **more):
    answer = "It failed 99% of requests."
    return Run(status="answered", answer=answer, steps=list(steps), started=at(minute).isoformat(), **more)


@pytest.fixture
def runs():
    deploy = Finding(CHECKOUT, "version_changed", "checkout went to 2.15.", "change", at(0))
    errors = Finding(CHECKOUT, "errors_up", "checkout fails more.", at=at(2))
    alert = Finding(CHECKOUT, "alert_firing", "Errors is firing <!channel> [x](http://y).", at=at(5))
    unrelated = Finding(Entity("host", "db-9"), "alert_firing", "DiskFull is firing for db-9.", at=at(1))
    figures = [
        Reading(CHECKOUT, "error_ratio", 9.1, "percent", at=at(10)),
        Reading(CHECKOUT, "error_ratio", 5, "percent", "limit"),
    ]
    report = {"cause": deploy.to_json(), "evidence": [errors.to_json()], "unchecked": ["logs: timed out"]}
    decided = {"time": at(20).isoformat(), "source": "terminal"}
    ends = [
        Reading(Entity("alert", "Errors", about), "alert_state", "resolved", at=at(minute))
        for about, minute in ((CHECKOUT, 25), (unrelated.subject, 40))
    ]
    return [
        run(
            10,
            step("alerts", 10, findings=[alert, unrelated]),
            step("health", 10, readings=figures),
            report=report,
        ),
        run(
            19,
            step("restart", 19, status="denied", approval=decided | {"decision": "denied"}),
            step("rollback", 20, approval=decided | {"decision": "approved"}),
        ),
        run(50, step("alert_history", 50, readings=ends)),
    ]


def test_the_timeline_is_of_the_incident_whatever_the_order_of_the_runs(runs):
    text = postmortem(reconstruct(runs[::-1] + runs), UTC)
    assert re.findall(r"03:(\d\d) UTC, (\w+):", text) == [
        ("00", "change"),
        ("02", "onset"),
        ("05", "alert"),
        ("20", "action"),
        ("25", "recovery"),
    ]
    assert (
        "checkout error ratio was 9.1% at 2024-10-01 03:10 UTC" in text
        and "From alert to recovery: 20 minutes" in text
    )
    assert not any(one in text for one in ("99%", " 5%", "db-9", "restart"))
    assert "`Errors is firing <!channel> [x](http://y).`" in text


def test_the_symptom_that_set_the_alert_off_is_its_onset_though_the_report_left_it_out(runs):
    runs[0].report["evidence"] = []
    found = [Finding(CHECKOUT, "errors_up", "checkout fails more.", at=at(minute)) for minute in (2, 30)]
    runs[0].steps[1].findings.extend(found)
    assert [one.at for one in reconstruct(runs).timeline if one.phase == "onset"] == [at(2)]


def test_an_update_is_short_claims_no_recovery_and_pings_nobody(runs):
    text = update(reconstruct(runs[:1]), UTC)
    assert text.startswith("Status: Ongoing when last seen, at 2024-10-01 03:10 UTC.")
    assert "Likely cause: checkout went to 2.15." in text and "<!channel>" not in text
    assert update(reconstruct(runs), UTC).startswith("Status: Resolved at 2024-10-01 03:25 UTC.")


def test_what_is_not_known_is_an_open_question():
    text = postmortem(reconstruct([run(1, step("logs", 1, status="timeout"), question="Why?")]), UTC)
    questions = text.partition("## Open questions")[2]
    assert all(one in questions for one in ("What was the cause?", "Has it recovered", "Not checked: logs"))
    assert "99%" not in text


def test_the_command_reads_stored_runs(runs, configure, cli):
    history = Service(configure(timezone="UTC")).history
    for one in runs:
        one.started = timestamp()  # or it would be pruned
        history.add(one.id, [Event("start", one.to_json()), Event.final(one)])
    done = cli("runs", "report", *(one.id[:8] for one in runs), "--as", "postmortem")
    assert done.returncode == 0 and "03:25 UTC, recovery:" in done.stdout
    assert cli("runs", "report", "nosuchrun").returncode == 2
