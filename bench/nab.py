"""How many of NAB's labelled anomaly windows the top three events of a summary touch.

Usage: python bench/nab.py [FOLDER]

FOLDER holds CSV series and a windows.json from the Numenta Anomaly Benchmark (github.com/numenta/NAB, MIT
licence). The method was developed on these same series, so the count is no estimate for unseen data.
"""

import csv
import json
import sys
from datetime import UTC, datetime
from pathlib import Path

from opsagent.sources.series.trends import TOP_EVENTS, describe, summarise


def epoch(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def results(folder):
    """For each series: its name, its trend, and for each labelled window whether an event touches it."""
    for name, windows in json.loads((folder / "windows.json").read_text()).items():
        with (folder / name).open(newline="") as file:
            trend = summarise(
                [(epoch(row["timestamp"]), float(row["value"])) for row in csv.DictReader(file)]
            )
        # Only the moment that an event names counts: a long one would touch any window for nothing.
        moments = [event.at for event in trend.events[:TOP_EVENTS] if not event.recurring]
        hits = [any(epoch(start) <= moment <= epoch(end) for moment in moments) for start, end in windows]
        yield name, trend, hits


def main():
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[2] / "shared/data/nab"
    if not (folder / "windows.json").is_file():
        sys.exit(f"{folder} has no windows.json.\n\n{__doc__}")
    touched = []
    for name, trend, hits in results(folder):
        print(f"{name}: {sum(hits)} of {len(hits)}\n  {describe(trend, UTC)}")
        touched += hits
    print(f"\n{sum(touched)} of {len(touched)} windows touched")


if __name__ == "__main__":
    main()
