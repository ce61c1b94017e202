"""What the top three events of a summary find, and what they mark falsely, on NAB and on seeded series.

Usage: python -m bench.nab [--folder FOLDER] [--seeds FIRST COUNT] [--against CHECKOUT]

FOLDER holds CSV series and a windows.json from the Numenta Anomaly Benchmark (github.com/numenta/NAB, MIT
licence). The method was developed on DEVELOPED_ON and on seeds under 1000. The other four NAB series were held out
for one run, in which 3 of their 5 windows were found; one rule was then corrected after a look at the misses, so
their score is no longer held out. CHECKOUT is a copy of a7bdfb4, whose
method was tuned on all eight series.
"""

import argparse
import csv
import json
import subprocess
import sys
from datetime import UTC, datetime
from pathlib import Path

from bench import synthetic
from opsagent.analysis.series.trends import TOP_EVENTS, summarise

DEVELOPED_ON = ("24ae8d", "825cc2", "1ef3de", "8c0756")
_RELEASED = """
import json, sys
from opsagent.clients.trends import summarise
print(json.dumps([[e.at for e in summarise(one).events[:3] if not e.recurring] for one in json.load(sys.stdin)]))
"""


def epoch(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def labelled(folder):
    """By name, each series' points and its windows."""
    found = {}
    for name, windows in json.loads((folder / "windows.json").read_text()).items():
        with (folder / name).open(newline="") as file:
            points = [(epoch(row["timestamp"]), float(row["value"])) for row in csv.DictReader(file)]
        found[name] = points, [(epoch(start), epoch(end)) for start, end in windows]
    return found


def marks(many):
    """Only the moment that an event names counts: a long one would touch any window for nothing."""
    return [[one.at for one in summarise(points).events[:TOP_EVENTS] if not one.recurring] for points in many]


def released_marks(checkout, many):
    command = [sys.executable, "-c", _RELEASED]
    return json.loads(subprocess.check_output(command, cwd=checkout, input=json.dumps(many), text=True))


def score(cases, mark=marks):
    """Windows found, windows, and marks outside any window."""
    found = false = 0
    for (_, windows), moments in zip(cases, mark([points for points, _ in cases]), strict=True):
        found += sum(any(start <= moment <= end for moment in moments) for start, end in windows)
        false += sum(not any(start <= moment <= end for start, end in windows) for moment in moments)
    return found, sum(len(windows) for _, windows in cases), false


def sets(folder, seeds):
    if (folder / "windows.json").is_file():
        series = labelled(folder)
        for title, seen in (("NAB, developed on", True), ("NAB, the rest", False)):
            yield title, [one for name, one in series.items() if name.endswith(_endings()) == seen]
    for kind in synthetic.HEALTHY:
        yield f"healthy: {kind}", [(synthetic.healthy(kind, seed), []) for seed in seeds]
    kinds = list(synthetic.HEALTHY)
    for fault in synthetic.FAULTS:
        cases = (synthetic.faulty(kinds[seed % len(kinds)], fault, seed) for seed in seeds)
        yield f"fault: {fault}", [(points, [window]) for points, window in cases]


def _endings():
    return tuple(f"{name}.csv" for name in DEVELOPED_ON)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--folder", type=Path, default=Path(__file__).resolve().parents[2] / "shared/data/nab"
    )
    parser.add_argument("--seeds", type=int, nargs=2, default=(2000, 112))
    parser.add_argument("--against", type=Path)
    options = parser.parse_args()
    methods = {"now": marks}
    if options.against:
        methods["a7bdfb4"] = lambda many: released_marks(options.against, many)
    for title, cases in sets(options.folder, range(options.seeds[0], sum(options.seeds))):
        scores = (
            "{}: {:3} of {:3} found, {:3} false".format(name, *score(cases, mark))
            for name, mark in methods.items()
        )
        print(f"{title:20} {len(cases):3} series   " + "   ".join(scores), flush=True)


if __name__ == "__main__":
    main()
