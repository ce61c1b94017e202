"""The weighing of findings, and investigations that follow the evidence in the shop."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from opsagent.agent.state import Task
from opsagent.analysis.alerts.firing import Alerts
from opsagent.core.readings import Entity, Finding
from opsagent.core.records import Step
from opsagent.evidence.causes import conclude
from opsagent.investigate import plan, planning, report
from opsagent.service import Service
from tests.support.model_server import ModelServer

ONSET = datetime(2026, 3, 1, 10, tzinfo=UTC)
TILLS, LEDGER = Entity("service", "tills"), Entity("service", "ledger")
FAILING = Finding(TILLS, "errors_up", "tills fails.", at=ONSET)


def step(subject, *findings, text="It has spoken."):
    return Step(
        "", "a_tool", {"service": subject.name}, "ok", text, entities=[subject], findings=list(findings)
    )


def deploy(subject, minutes_before):
    at = ONSET - timedelta(minutes=minutes_before)
    return Finding(subject, "version_changed", f"{subject.name} was deployed.", "change", at)


@pytest.mark.parametrize(("minutes_before", "is_cause"), [(2, True), (25, True), (300, False), (-30, False)])
def test_only_a_change_just_before_the_onset_is_a_cause(minutes_before, is_cause):
    found = conclude("why does tills fail", [step(TILLS, FAILING, deploy(TILLS, minutes_before))])
    assert (found.symptom, bool(found.cause)) == (FAILING, is_cause)


def test_the_trail_ends_at_the_dependency_and_not_at_a_change_in_its_caller():
    link = Finding(LEDGER, "dependency_failing", "tills depends on ledger, which fails.", "cause")
    steps = [
        step(TILLS, FAILING, link, deploy(TILLS, 20)),
        step(LEDGER, Finding(LEDGER, "errors_up", "ledger fails.", at=ONSET), deploy(LEDGER, 1)),
    ]
    found = conclude("why does tills fail", steps)
    assert found.cause.summary == "ledger was deployed." and link in found.evidence


def test_a_dated_line_of_a_tool_that_only_prints_is_a_change():
    listed = "tills 2.0 went out at 2026-03-01T09:58:00Z\ntills 1.9 went out at 2026-02-20T09:58:00Z"
    found = conclude("why does tills fail", [step(TILLS, FAILING), step(TILLS, text=listed)])
    assert "2.0" in found.cause.summary and not any("1.9" in one.summary for one in found.evidence)


def test_a_call_that_failed_is_unchecked_and_never_ruled_out():
    found = conclude("why does tills fail", [replace(step(TILLS), status="timeout")])
    assert (found.cause, found.ruled_out, len(found.unchecked)) == (None, [], 1)


@pytest.fixture
def service(shop):
    """Following the evidence takes no choice of the model's, so any reply would do."""
    with ModelServer("none") as server:
        defaults = replace(shop.settings.model.defaults, embedder=None)
        model = replace(
            shop.settings.model, provider="openai", base_url=server.url, harness="guided", defaults=defaults
        )
        yield Service(replace(shop, settings=replace(shop.settings, model=model)))


def test_a_why_question_is_followed_through_a_dependency_to_its_deploy(service):
    run = service.answer(Task("why is gateway failing?"))
    assert run.exit_code == 0 and "2.15.0" in run.answer.splitlines()[0]
    assert "KeyError" in run.answer and run.report["cause"]["cause"] == "version_changed"


def test_a_name_that_nothing_knows_is_not_taken_for_this_machine(service):
    run = service.answer(Task("why is athena slow?"))
    assert run.status == "incomplete" and all("athena" in step.params.values() for step in run.steps)


def test_a_report_has_the_users_findings_next_steps_and_what_happened_before(service):
    first, second = (service.answer(plan(service, "HighErrorRate")) for _ in range(2))
    text = report(second)
    assert "customers: state is failed." in text and "customers" not in second.answer
    assert second.report["next_steps"] and [one["id"] for one in second.report["earlier"]] == [first.id]
    assert "2.15.0" in text.partition("== Earlier")[2]


def test_a_resolved_alert_is_investigated_at_its_time(service, monkeypatch):
    # The same name fires for another service now, which would be investigated in its place.
    monkeypatch.setattr(planning, "fetch", lambda *_: Alerts("Alertmanager", []))
    run = service.answer(plan(service, "HighErrorRate"))
    (health,) = (step for step in run.steps if step.tool == "service_health" and not step.turn)
    assert health.params["service"] == "payments" and health.findings[0].cause == "errors_up"
    assert "payments" in run.answer.splitlines()[0]
