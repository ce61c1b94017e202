"""How many wrong answers the evidence check catches, and how many right ones it flags: `python -m bench.claims`.

The answers of evals/claims are model-labelled, and split by a hash into a half to tune on and a half to
score. `--against CHECKOUT` scores commit a7bdfb4 too, on the same texts and values.
"""

import argparse
import json
import subprocess
import sys
import zlib
from datetime import date
from pathlib import Path

import yaml

FOLDER = Path(__file__).parents[1] / "evals" / "claims"
TODAY = date(2026, 12, 27)
RELEASED = """
import dataclasses, datetime, json, sys
from opsagent.agent.evidence import unverified
from opsagent.records import Step
keys, today = {one.name for one in dataclasses.fields(Step)}, datetime.date.fromisoformat(sys.argv[1])
print(json.dumps([
    unverified(answer, ask, [Step(**{key: step[key] for key in keys}) for step in steps], today)
    for answer, ask, steps in json.load(sys.stdin)
]))
"""


def cases():
    """Each as (half, is it right, answer, question, steps as JSON)."""
    steps = json.loads((FOLDER / "steps.json").read_text(encoding="utf-8"))
    for group in yaml.safe_load((FOLDER / "answers.yaml").read_text(encoding="utf-8")):
        for label in ("right", "wrong"):
            for answer in group[label]:
                half = ("tuning", "held-out")[zlib.crc32(answer.encode()) % 2]
                yield half, label == "right", answer, group["ask"], [steps[name] for name in group["steps"]]


def flagged_now(answer, ask, steps):
    from opsagent.core.records import Step
    from opsagent.evidence.claims import unverified

    return unverified(answer, ask, list(map(Step.from_json, steps)), TODAY)


def flagged_then(checkout, found):
    command = [sys.executable, "-c", RELEASED, str(TODAY)]
    given = json.dumps([case[2:] for case in found])
    return json.loads(subprocess.check_output(command, cwd=checkout, input=given, text=True))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument(
        "--tune", action="store_true", help="Score only the tuning half, and list its mistakes."
    )
    options = parser.parse_args()
    halves = ["tuning"] if options.tune else ["tuning", "held-out"]
    found = [case for case in cases() if case[0] in halves]
    flags = {"a7bdfb4": flagged_then(options.against, found)} if options.against else {}
    flags["now"] = [flagged_now(*case[2:]) for case in found]
    for half in halves:
        for version, flagged in flags.items():
            rates = []
            for name, is_right in (("wrong caught", False), ("right flagged", True)):
                marks = [
                    bool(one)
                    for case, one in zip(found, flagged, strict=True)
                    if case[:2] == (half, is_right)
                ]
                rates.append(f"{name} {sum(marks)}/{len(marks)} ({sum(marks) / len(marks):.0%})")
            print(f"{half:9} {version:8} {', '.join(rates)}")
    for (_, is_right, answer, *_), flagged in zip(found, flags["now"], strict=True):
        if options.tune and is_right == bool(flagged):
            print(f"{'flagged' if is_right else 'missed'}: {answer!r} {flagged}")


if __name__ == "__main__":
    main()
