"""Stages each fault, runs `opsagent investigate` on its alert, and grades the answer."""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from evals import world
from evals.incidents.scenario import Scenario, evidence, fault
from evals.incidents.stage import CannotStageError, staged
from opsagent.config import yamlfile
from opsagent.core.errors import suggest

FILES = {path.stem: path for path in yamlfile.files_in(Path(__file__).parent)}
# Above the run's own deadline. It also bounds how long a fault lasts.
_MAX_SECONDS = 360


def play(name, verbose):
    began = time.monotonic()
    try:
        with staged(yamlfile.load(FILES[name], Scenario, {})) as (config, scenario):
            command = [
                "investigate",
                scenario.alerts[0],
                "--json",
                "--config",
                config,
                "-v" if verbose else "-q",
            ]
            finished = subprocess.run(
                [sys.executable, "-m", "opsagent", *command],
                env=os.environ | world.model_variables(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                timeout=_MAX_SECONDS,
            )
    except (CannotStageError, TimeoutError) as error:
        return {"name": name, "grade": "skipped", "why": str(error)}
    except subprocess.TimeoutExpired:
        return {"name": name, "grade": "wrong", "why": f"no answer in {_MAX_SECONDS} s"}
    if not finished.stdout:
        return {"name": name, "grade": "wrong", "why": f"no output, and exit code {finished.returncode}"}
    run = json.loads(finished.stdout)
    why = fault(scenario, run)
    return {
        "name": name,
        "grade": "wrong" if why else "right",
        "why": why,
        "evidence": evidence(scenario, run),
        "seconds": round(time.monotonic() - began),
        "run": run,
    }


def _draw(result):
    print(
        f"{result['name']}: {result['grade']}" + (f": {result['why']}" if result["why"] else ""),
        file=sys.stderr,
    )
    if "run" in result:
        print(
            f"    {result['seconds']} s; the culprit is in the evidence: {result['evidence']}",
            file=sys.stderr,
        )
        print(f"    answered: {result['run']['answer']!r}", file=sys.stderr)


def main():
    parser = argparse.ArgumentParser(prog="python -m evals.incidents", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"by default all: {', '.join(FILES)}")
    parser.add_argument("--json", action="store_true", help="print each result with its run")
    parser.add_argument("-v", "--verbose", action="store_true", help="show the raw prompts and replies")
    arguments = parser.parse_args()
    for name in arguments.names:
        if name not in FILES:
            parser.error(f"there is no scenario {name!r}. {suggest(name, FILES)}")
    world.unwind_on_signals()
    results = []
    for name in arguments.names or FILES:
        results.append(play(name, arguments.verbose))
        _draw(results[-1])
    right, wrong, skipped = ([r["grade"] for r in results].count(g) for g in ("right", "wrong", "skipped"))
    summary = f"{right} of {right + wrong} named the true culprit; {skipped} skipped."
    print(json.dumps(results, ensure_ascii=False, indent=2) if arguments.json else summary)
    return 0 if right + wrong else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
