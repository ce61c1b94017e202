"""The questions of evals/paged. Failures give ids, never a held-out question's text."""

import json
import subprocess
import sys

import pytest

from evals.paged import scores, worlds
from evals.paged.depots import wms
from opsagent.core.errors import UsageError
from opsagent.core.records import Run
from opsagent.evaluation.questions import load_questions
from tests.agent.test_held_out import TEXT, holds, words
from tests.support.needs import ROOT

TUNED_ON = ["opsagent/**/*", "training/**/*", "tools.d/**/*", "evals/**/tools.d/**/*", "examples/**/*"]
# A follow-up this short, such as "and yesterday?", counts only beside the question before it.
MOST_WORDS_OF_A_GENERIC_FOLLOW_UP = 6


def part(name):
    try:
        return [q for file in worlds.question_files(name).values() for q in load_questions(file, {})]
    except UsageError:
        if name != "held-out":
            raise
    pytest.fail("A held-out file does not load.", pytrace=False)


def leaks(questions, texts):
    found = []
    for name, text in texts.items():
        # An episode's question follows `Q `, `F ` or `H `.
        asked = [line[2:] for line in text.splitlines() if line.startswith(("Q ", "F "))]
        asked += [line[2:].partition(" => ")[0] for line in text.splitlines() if line.startswith("H ")]
        has = holds("\n".join([text, *asked]))
        for q in questions:
            is_generic = q.after and len(words(q.ask)) <= MOST_WORDS_OF_A_GENERIC_FOLLOW_UP
            if has(q.ask) and (not is_generic or has(q.after[-1])):
                found.append(f"{q.id} is in {name}")
    return found


@pytest.mark.parametrize("name", worlds.PARTS)
def test_each_part_loads_and_has_every_kind(name):
    ids, kinds = zip(*((q.id, q.kind) for q in part(name)), strict=True)
    assert set(kinds) == set(scores.KINDS)
    assert len(set(ids)) == len(ids) >= 75


@pytest.mark.parametrize("name", ["held-out", "fitting"])
def test_no_unseen_question_is_in_an_episode_an_example_the_code_or_another_part(name):
    paths = {path for pattern in TUNED_ON for path in ROOT.glob(pattern) if path.suffix in TEXT | {".jsonl"}}
    texts = {str(path.relative_to(ROOT)): path.read_text(encoding="utf-8") for path in paths}
    for other in set(worlds.PARTS) - {name}:
        texts[other] = "\n".join(ask for q in part(other) for ask in (*q.after, q.ask))
    if found := leaks(part(name), texts):
        pytest.fail("\n".join(found), pytrace=False)


@pytest.mark.parametrize(
    ("keys", "text", "found"),
    [
        ({"ask": "kettle level?"}, "Q Kettle  LEVEL\nA 2", True),
        ({"ask": "水开了吗"}, "Q 在吗\nF 水开了吗？", True),
        ({"ask": "kettle level?"}, "Q kettle level in the attic", False),
        ({"ask": "and the attic?", "after": ["kettle level"]}, "F and the attic", False),
        ({"ask": "and the attic?", "after": ["kettle level"]}, "Q kettle level\nF and the attic", True),
    ],
)
def test_a_question_is_found_in_an_episode(write, keys, text, found):
    questions = load_questions(write("q.yaml", {"questions": [{"id": "q", "unable": True} | keys]}), {})
    assert bool(leaks(questions, {"episodes": text})) is found


def test_the_mcp_server_lists_its_tools_and_refuses_an_unknown_name():
    call = {"name": "get_robot", "arguments": {"robot_id": "amr-00"}}
    sent = [{"id": 1, "method": "tools/list"}, {"id": 2, "method": "tools/call", "params": call}]
    printed = subprocess.check_output(
        [sys.executable, wms.__file__], input="\n".join(map(json.dumps, sent)), text=True, timeout=30
    )
    listed, called = (json.loads(line)["result"] for line in printed.splitlines())
    assert [tool["name"] for tool in listed["tools"]] == list(wms.TOOLS)
    assert called["isError"]


def record(kind, grade, **run):
    run = Run(**{"status": "answered", "answer": "boiling"} | run).to_json()
    entry = {"id": "q", "kind": kind, "ask": "kettle?", "grade": grade, "why": [], "false_ok": False}
    return scores.record("shop", entry | {"run": run})


def test_silence_and_flags_are_counted_by_exit_code():
    records = [
        record("one-step", "wrong_warned", warnings=["stale"]),
        record("one-step", "wrong_warned", status="incomplete"),
        record("one-step", "right_flagged", unverified=["5%"]),
        record("orders", "right", unverified=["5%"]),
    ]
    assert scores.table(records).splitlines()[-1].split() == "all 4 2 50 1 0 1 1 0 0.0".split()


def test_held_out_progress_has_no_question_or_answer():
    wrong = record("one-step", "wrong_silent")
    assert scores.progress(wrong, held_out=True) == "q: wrong_silent"
    assert "kettle?" in scores.progress(wrong, held_out=False)


def test_each_line_of_doubt_trades_wrong_answers_for_marked_right_ones():
    records = [
        record("one-step", "wrong_silent", confidence=0.81),
        record("one-step", "right", confidence=0.86),
        record("one-step", "right", confidence=1.0),
        record("one-step", "wrong_warned", confidence=0.1, status="incomplete"),
    ]
    rows = [row.split() for row in scores.lines_of_doubt(records).splitlines()[-4:-1]]
    assert rows == [["0.80", "25.0%", "0.0%"], ["0.85", "0.0%", "0.0%"], ["0.90", "0.0%", "50.0%"]]
