"""Stages each incident of a file, asks for its cause, and grades the answer's first line.

`python -m evals.shop.incidents FILE [ID ...] [-v] [--opsagent COMMAND]`
"""

import argparse
import json
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

import yaml

from evals.shop import stage
from evals.world import unwind_on_signals


def attempt(incident, command, variables):
    """The run, and the seconds that the whole process took."""
    words = ["investigate", incident["alert"]] if "alert" in incident else ["ask", incident["ask"]]
    began = time.monotonic()
    done = subprocess.run(
        [*command, *words, "--json"],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if not done.stdout:
        sys.exit(done.stderr.decode())
    return json.loads(done.stdout), time.monotonic() - began


def is_right(incident, run):
    stated = (run["answer"] or "").partition("\n")[0] if run["status"] == "answered" else ""
    blames_decoy = "decoy" in incident and re.search(incident["decoy"], stated, re.IGNORECASE)
    return bool(re.search(incident["culprit"], stated, re.IGNORECASE)) and not blames_decoy


def main():
    parser = argparse.ArgumentParser(prog="python -m evals.shop.incidents", description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("ids", nargs="*")
    parser.add_argument(
        "-v", action="store_true", help="print the calls and answers; not for a held-out file"
    )
    parser.add_argument("--opsagent", default=f"{sys.executable} -m opsagent", help="the command to try")
    given = parser.parse_args()
    unwind_on_signals()
    right, seconds = 0, []
    for incident in yaml.safe_load(given.file.read_text(encoding="utf-8"))["incidents"]:
        if given.ids and incident["id"] not in given.ids:
            continue
        with stage.running(incident["faults"], days=1.1) as variables:
            run, took = attempt(incident, shlex.split(given.opsagent), variables)
        right += is_right(incident, run)
        seconds.append(took)
        named = "a cause" if (run.get("report") or {}).get("cause") else "no cause"
        print(
            f"{incident['id']}: {'right' if is_right(incident, run) else 'wrong'}, {named}, {took:.1f} s",
            flush=True,
        )
        for step in run["steps"] if given.v else []:
            print(f"  > {step['tool']} {step['params']} {step['status']}")
            for finding in step.get("findings", [])[:5]:
                print(
                    f"      {finding['role']} {finding['cause']} {finding['time']}: {finding['summary'][:110]}"
                )
        if given.v:
            print(run["answer"] or run["error"], *run["warnings"], sep="\n", flush=True)
    print(
        f"{right} of {len(seconds)} right; median {statistics.median(seconds):.1f} s, slowest {max(seconds):.1f} s"
    )


if __name__ == "__main__":
    main()
