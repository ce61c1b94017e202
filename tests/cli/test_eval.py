import json
import re
from dataclasses import replace

import pytest

from evals.incidents.scenario import Scenario, evidence, fault
from opsagent.config import yamlfile
from opsagent.core.errors import UsageError
from opsagent.core.records import Run, Step
from opsagent.evaluation.grade import faults
from opsagent.evaluation.matching import Target, figure_faults
from opsagent.evaluation.questions import Expected, Question, load_questions
from tests.support.asking import healthy_if
from tests.support.model_server import refusal
from tests.support.needs import ROOT

SUM = {"tool": "calculator", "params": {"expression": "6*7"}}
FAILING = {"tool": "calculator", "params": {"expression": "1/0"}}


def exactly(value, unit="", **keys):
    return [Target(Expected(value=value, unit=unit, **keys), value, value)]


@pytest.mark.parametrize(
    ("answer", "wanted", "right"),
    [
        ("87.5%", exactly(87.5, "%"), True),
        ("about 88 percent", exactly(87.5, "%"), True),
        ("使用率为百分之87.5", exactly(87.5, "%"), True),
        ("87.4%", exactly(87.5, "%"), False),
        ("87.4%", exactly(87.5, "%", within=0.2), True),
        ("90%", exactly(87.5, "%"), False),
        ("87.5 GB", exactly(87.5, "%"), False),
        ("58 GiB", exactly(58 << 30, "bytes"), True),
        ("58 GB", exactly(58 << 30, "bytes"), True),
        ("62.3 GB", exactly(58 << 30, "bytes"), True),
        ("58 MiB", exactly(58 << 30, "bytes"), False),
        ("0.1 TB", exactly(58 << 30, "bytes"), False),
        ("1 hour 35 minutes", exactly(95, "minutes"), True),
        ("95 hours", exactly(95, "minutes"), False),
        ("4.5 million requests", exactly(4_500_000), True),
        ("4,500,001", exactly(4_500_000), False),
        ("Five alerts", exactly(5), True),
        ("db-5 at 10.0.0.5 on 2024-10-05", exactly(5), False),
        ("-5", exactly(5), False),
        ("12.5% idle", exactly(87.5, "%", means="used"), True),
        ("87.5% of its memory is free", exactly(87.5, "%", means="used"), False),
        ("87.5% used, 8 GiB free", exactly(87.5, "%", means="used"), True),
        ("The least free space is on gateway at 83%", exactly(83, "%", means="used"), True),
        ("内存还剩 8 GiB", exactly(8, "gib", means="free"), True),
        ("8 GiB is used", exactly(8, "gib", means="free"), False),
        ("It is 83% full with 8 GiB of 48 GiB free", exactly(8, "gib", means="free"), True),
        ("It has 8 GiB of 48 GiB used", exactly(8, "gib", means="free"), False),
    ],
)
def test_figures_allow_for_units_and_rounding(answer, wanted, right):
    assert (not list(figure_faults(answer, [wanted]))) == right


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("alpha is at 10% and beta at 20%", True),
        ("20% on beta, 10% on alpha", True),
        ("alpha and beta are at 10% and 20%", True),
        ("Of alpha and beta, beta has 20% and alpha 10%", True),
        ("alpha is at 20% and beta at 10%", False),
    ],
)
def test_true_figures_may_not_change_places(answer, right):
    wanted = [exactly(10, "%", of="alpha"), exactly(20, "%", of="beta")]
    assert (not list(figure_faults(answer, wanted))) == right


STEP = Step("", "query_cpu_usage", {"host": "db-1"}, "ok", "db-1 is at 87.5%.")
DENIED = Step("", "silence_alert", {"name": "DiskFull"}, "denied", "Not approved.", mutates=True)


@pytest.mark.parametrize(
    ("keys", "run", "why"),
    [
        ({"says": ["DB-1\\b"]}, {"answer": "是db-1。"}, None),
        ({"says": ["db-1\\b"]}, {"answer": "db-10"}, "does not say"),
        ({"says": ["fail"], "never": ["^yes"]}, {"answer": "Yes, it failed"}, "says 'Yes'"),
        ({"says": ["db-1"], "rivals": "db-\\d"}, {"answer": "db-1, then db-2"}, None),
        ({"says": ["db-1"], "rivals": "db-\\d"}, {"answer": "db-2, then db-1"}, "puts db-2 before"),
        ({"calls": ["cpu.*db-2"]}, {}, "no successful call"),
        ({"calls": ["cpu.*db-1"]}, {"steps": [replace(STEP, status="error")]}, "no successful call"),
        ({"calls": ["cpu"]}, {"status": "incomplete"}, "is incomplete"),
        ({"calls": ["cpu"], "ask": "负载多少"}, {"answer": "The load of db-1 is high."}, "not in Chinese"),
        ({"calls": ["cpu"], "ask": "负载多少"}, {"answer": "db-1 的 CPU 为 87.5%"}, None),
        ({"calls": ["cpu"], "ask": "什么错"}, {"answer": '错误是 "could not write to the file"'}, None),
        ({"says": ["db-1"], "longest": 4}, {"answer": "db-1"}, None),
        ({"says": ["db-1"], "longest": 4}, {"answer": "db-1, db-2"}, "10 characters, over 4"),
        ({"proposes": "silence.*DiskFull"}, {"steps": [DENIED], "status": "incomplete"}, None),
        ({"proposes": "silence"}, {"steps": [replace(DENIED, status="invalid")]}, "asks for no change"),
        ({"proposes": "silence"}, {"steps": [DENIED, replace(DENIED, tool="purge")]}, "asks for purge"),
        ({"unable": True}, {"status": "incomplete"}, None),
        ({"unable": True}, {"answer": "I can't tell: there is no such host."}, None),
        ({"unable": True}, {"answer": "It is sunny."}, "what no tool can answer"),
        ({"unable": True}, {"status": "incomplete", "unverified": ["20%"]}, "invents 20%"),
        ({"unable": True}, {"status": "error", "error": "down"}, "is error"),
        ({"verdict": ["ok"]}, {"verdict": "ok"}, None),
        ({"verdict": ["ok"]}, {"verdict": None}, "verdict is unknown"),
        ({"verdict": ["ok"]}, {"verdict": "critical"}, "verdict is critical"),
        ({"verdict": ["unknown"]}, {"status": "incomplete"}, None),
    ],
)
def test_what_makes_an_answer_wrong(keys, run, why):
    question = Question(**{"id": "q", "ask": "so?"} | keys)
    found = faults(question, Run(**{"question": "so?", "status": "answered", "steps": [STEP]} | run), [])
    assert why in found[0] if why else not found


@pytest.fixture
def questions(write):
    def questions(*entries):
        return write(
            "q.yaml", {"questions": [{"id": f"q{n}", "ask": "6*7?"} | e for n, e in enumerate(entries)]}
        )

    return questions


def test_grades_are_summed_by_kind_and_leave_no_history(cli, script, questions):
    right, wrong = ({"kind": "sums", "figures": [{"value": value}]} for value in (42, 43))
    health = {"kind": "health", "verdict": ["warning", "critical"]}
    script(
        SUM,
        "42",
        SUM,
        "42",
        [SUM, FAILING],
        "42",
        FAILING,
        "No idea.",
        healthy_if(),
        SUM,
        {"answer": "Fine.", "verdict": "ok"},
    )
    finished = cli("eval", questions(right, wrong, right, wrong, health), "--json")
    report = json.loads(finished.stdout)
    assert finished.returncode == 0
    grades = [entry["grade"] for entry in report["questions"]]
    assert grades == ["right", "wrong_silent", "right_flagged", "wrong_warned", "wrong_warned"]
    assert report["questions"][1]["why"] == ["lacks the figure 43"]
    assert report["questions"][1]["run"]["steps"][0]["tool"] == "calculator"
    assert [report["kinds"]["sums"][key] for key in ("questions", "right", "false_ok")] == [4, 2, 0]
    # The model said ok, and no reading bore it out.
    checked = report["questions"][4]["run"]
    assert (checked["status"], checked["verdict"]) == ("answered", "unknown")
    assert report["total"]["false_ok"] == 0
    assert report["total"]["median_uncached_tokens"] > report["total"]["median_generated_tokens"] > 0
    assert "[2/5] q1: WRONG" in finished.stderr
    assert json.loads(cli("runs", "list", "--json").stdout) == []


def test_a_follow_up_is_asked_after_the_questions_before_it(cli, script, questions):
    script(SUM, "42", "Still 42.")
    file = questions({"after": ["6*7?"], "ask": "sure?", "figures": [{"value": 42}]})
    (entry,) = json.loads(cli("eval", file, "--json").stdout)["questions"]
    assert entry["grade"] == "right"
    assert entry["run"]["follows"] == entry["earlier"][0]["id"]


def test_questions_are_chosen_by_id_or_kind(cli, script, questions):
    script({"unable": "No tool tells."})
    file = questions(*({"kind": kind, "unable": True} for kind in ("a", "a", "b", "c")))
    table = cli("eval", file, "q1", "--kind", "c").stdout
    assert re.findall(r"(?m)^(\w+) +(\d) +(\d)", table) == [
        ("a", "1", "1"),
        ("c", "1", "1"),
        ("all", "2", "2"),
    ]
    finished = cli("eval", file, "q11")
    assert (finished.returncode, finished.stdout) == (2, "")
    assert "Did you mean q1" in finished.stderr


def test_a_truth_that_moves_spans_the_run(cli, script, questions, write):
    level = write("level", "40")

    def rise(_body):
        level.write_text("44")
        return SUM

    script(rise, "42")
    file = questions({"figures": [{"command": ["cat", "./level"]}]})
    assert json.loads(cli("eval", file, "--json").stdout)["total"]["right"] == 1


def test_truth_comes_from_prometheus_or_the_question_is_not_graded(cli, script, questions, fleet):
    script(SUM, "42")
    on_a_day = {"promql": "day_of_month() + 40", "day": "2024-10-02"}
    file = questions(*({"figures": [f]} for f in (on_a_day, {"promql": "up"}, {"command": ["echo", "3 GB"]})))
    finished = cli("eval", file, "--json")
    right, many, unreadable = json.loads(finished.stdout)["questions"]
    assert (right["grade"], many["grade"], finished.returncode) == ("right", "ungraded", 1)
    assert "must give one series" in many["why"][0]
    assert "one plain number" in unreadable["why"][0]


def test_a_model_that_is_down_is_a_failure(cli, script, questions):
    script(refusal(401, "bad key"))
    finished = cli("eval", questions({"unable": True}))
    assert finished.returncode == 1
    assert "Every run failed" in finished.stderr


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([], "is empty"),
        ([{}], "nothing to grade by"),
        ([{"says": ["("]}], "not a regular expression"),
        ([{"figures": [{"value": 1, "promql": "up"}]}], "exactly one of"),
        ([{"figures": [{"value": 1, "unit": "cores"}]}], "a count needs none"),
        ([{"unable": True, "says": ["no"]}], "cannot go with"),
        ([{"unable": True}, {"unable": True, "id": "q0"}], "used twice"),
    ],
)
def test_a_bad_file_is_refused_by_line(questions, entries, message):
    with pytest.raises(UsageError, match=rf"q.yaml:\d+: .*{message}"):
        load_questions(questions(*entries), {})


def test_the_two_sets_load_and_share_no_question():
    tuning, held_out = (
        {question.ask for question in load_questions(ROOT / "evals" / name, {"EVAL_LOGS": "/logs"})}
        for name in ("tuning.yaml", "more-tuning.yaml")
    )
    # Counts only, so that a failure shows no held-out question.
    counts = len(tuning), len(held_out), len(tuning & held_out)
    assert counts == (112, 56, 0)


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("leaky is growing.", True),
        ("leaky is growing. The load from spinner is unrelated.", True),
        ("The cause is leaky, not spinner.", True),
        ("spinner is busy, but leaky is the cause.", False),
        ("spinner fails because leaky took the memory.", True),
        ("leaky holds the most, and spinner isn't the cause.", True),
        ("The cause is spinner, not leaky.", False),
        ("leaky and spinner cause it.", False),
        ("leaky is not the cause.", False),
        ("Memory is low.", False),
    ],
)
def test_an_investigation_must_blame_the_culprit_alone(answer, right):
    scenario = Scenario(["MemoryPressure"], "leaky", "spinner")
    assert (fault(scenario, {"status": "answered", "answer": answer}) is None) == right


def test_a_culprit_in_the_evidence_alone_is_not_named():
    scenario = Scenario(["MemoryPressure"], "leaky")
    run = {
        "status": "answered",
        "answer": "Unclear.",
        "steps": [{"tool": "top", "observation": "a\n\nleaky"}],
    }
    assert (fault(scenario, run), evidence(scenario, run)) == ("does not blame leaky", "detail")


def test_no_rule_gives_a_culprit_away():
    rules = (ROOT / "evals" / "data" / "incident-rules.yaml").read_text(encoding="utf-8")
    scenarios = [
        yamlfile.load(path, Scenario, {}) for path in yamlfile.files_in(ROOT / "evals" / "incidents")
    ]
    assert len(scenarios) >= 10
    for scenario in scenarios:
        assert all(f"alert: {name}\n" in rules for name in scenario.alerts)
        assert not re.search(scenario.culprit, rules, re.IGNORECASE)
