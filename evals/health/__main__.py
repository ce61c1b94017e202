"""Has your model state each question's conditions, and code judge a tool's output by them.

The tool is called for the model, so that only the reading of the question is measured.
"""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from evals.world import exit_with
from opsagent.agent.state import Correction, State
from opsagent.agent.stating import StatingHarness
from opsagent.agent.unled import ReportHarness
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.records import Call, Run
from opsagent.evidence.ruling import Ruling
from opsagent.evidence.verdicts import judge
from opsagent.models.protocol.parse import Malformed, Unable
from opsagent.service import Service
from opsagent.tools.declaration import Tool
from opsagent.tools.toolbox import Toolbox

TRUTHS = ("ok", "bad", "unknown")
GRADES = ("right", "no verdict", "false alarm", "false OK")


def cases(part):
    return yaml.safe_load(Path(__file__).with_name(f"{part}.yaml").read_text(encoding="utf-8"))


def questions(case):
    return [(truth, question) for truth in TRUTHS for question in case.get(truth, [])]


def probe(case, config):
    with TemporaryDirectory() as folder:
        (file := Path(folder) / "output").write_text(case["prints"], encoding="utf-8")
        tools = {case["name"]: Tool(case["name"], case["description"], command=["cat", str(file)])}
        return [Toolbox(tools, config, None).run(Call(case["name"]), Deadline.after(30))], tools


def ruling(question, steps, tools, service):
    state = State(Run(question=question, kind="check"), service.config.now())
    harness = StatingHarness(ReportHarness(), service.backend.is_guided)
    while not state.conditions:
        reply = service.backend.model().complete(harness.prompt(state), Deadline.after(600))
        match harness.read(reply, state):
            case Unable(why):
                return Ruling("unknown", f"{reply.text} {why}")
            case Malformed(hint):
                state.correction = Correction(reply.text, hint)
    found = judge(question, state.conditions, steps, tools, service.config.now())
    return replace(found, text=f"{reply.text} {found.text}")


def grade(verdict, truth):
    said = verdict if verdict in TRUTHS else "bad"
    return (
        "right" if said == truth else {"unknown": "no verdict", "bad": "false alarm", "ok": "false OK"}[said]
    )


def main():
    parser = argparse.ArgumentParser(prog="python -m evals.health", description=__doc__)
    parser.add_argument("--held-out", action="store_true", help="that part; prints only the totals")
    given = parser.parse_args()
    service, grades = Service(load_config()), Counter()
    service.backend.pull()
    for case in cases("held-out" if given.held_out else "tuning"):
        steps, tools = probe(case, service.config)
        for truth, question in questions(case):
            found = ruling(question, steps, tools, service)
            grades[got := grade(found.verdict, truth)] += 1
            if not given.held_out:
                print(f"{got}: {question}\n  {found.text}", file=sys.stderr)
    print(f"Of {grades.total()}:", ", ".join(f"{name} {grades[name]}" for name in GRADES))
    return 0


if __name__ == "__main__":
    exit_with(main)
