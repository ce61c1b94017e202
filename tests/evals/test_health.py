"""The questions of evals/health. Failures never give a held-out question's text."""

import subprocess
import sys

from evals.health.__main__ import cases, questions
from tests.agent.test_held_out import words
from tests.support.asking import healthy_if
from tests.support.needs import ROOT
from training import corpus


def test_no_held_out_question_is_in_an_episode_or_the_tuning_part():
    sites = [site for file in corpus.EPISODES.rglob("*.txt") for site in corpus.read(file, [])]
    tuned = [ask for run in corpus.exchanges(sites) for ask in run.asks]
    tuned += [question for case in cases("tuning") for _, question in questions(case)]
    seen = {tuple(words(ask)) for ask in tuned}
    held = [question for case in cases("held-out") for _, question in questions(case)]
    leaked = [n for n, question in enumerate(held) if tuple(words(question)) in seen]
    assert (len(held), leaked) == (100, [])


def test_a_model_that_states_the_wrong_thing_gets_no_verdict(script):
    script(healthy_if({"quantity": "kettle level"}))
    done = subprocess.run(
        [sys.executable, "-m", "evals.health"],
        cwd=ROOT,
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    )
    assert done.stdout == "Of 60: right 9, no verdict 51, false alarm 0, false OK 0\n"
