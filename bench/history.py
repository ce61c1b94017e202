"""Whether the history slows down as it fills: each operation with 10,000 and with 100,000 stored runs.

Usage: python -m bench.history [SMALL LARGE]

Both stores are at their limit, so each new run also prunes one. The two sizes take turns.
"""

import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

from opsagent.config.settings import HistorySettings
from opsagent.core.deadline import Deadline
from opsagent.core.records import Event, Run, Step
from opsagent.history.store import History

REPEATS = 31
STEP = Step("look", "query_mem_usage", {"host": "db-1"}, "ok", "db-1 uses 41.2% of its memory. " * 10)


def store_one(history):
    run = Run(question="How much memory is db-1 using?")
    events = [
        Event("start", {**asdict(run), "system": "An opening prompt. " * 150}),
        Event("observation", {"index": 0, **asdict(STEP)}),
        Event.final(replace(run, status="answered", answer="It uses 41.2%.", steps=[STEP])),
    ]
    for event in events:
        history.add(run.id, event, Deadline.after(60))
    return run.id


def filled(folder, size):
    """One run through the real path, and then copies of its rows under other ids."""
    history = History(folder, HistorySettings(keep_runs=size, keep_days=90))
    store_one(history)
    with closing(sqlite3.connect(history.path)) as db, db:
        db.executemany(
            "INSERT INTO runs (id, kind, started, failed, until) "
            "SELECT lower(hex(randomblob(6))), kind, started, failed, until FROM runs WHERE number = 1",
            [()] * (size - 1),
        )
        db.execute(
            "INSERT INTO events SELECT number, name, data FROM runs CROSS JOIN events "
            "WHERE number > 1 AND run = 1"
        )
    return history


def timings(history):
    start = time.perf_counter()
    run_id = store_one(history)
    stored = time.perf_counter()
    history.recent(20)
    listed = time.perf_counter()
    history.get(run_id[:10])
    return {
        "store a run": stored - start,
        "list 20": listed - stored,
        "show one": time.perf_counter() - listed,
    }


def main():
    sizes = [int(size) for size in sys.argv[1:]] or [10_000, 100_000]
    with tempfile.TemporaryDirectory() as scratch:
        stores = [filled(Path(scratch, str(n)), size) for n, size in enumerate(sizes)]
        rounds = [[timings(history) for history in stores] for _ in range(REPEATS)]
        print(f"{'median ms':12}", *(f"{size:>9,}" for size in sizes), "    ratio")
        for name in rounds[0][0]:
            medians = [statistics.median(one[name] for one in column) for column in zip(*rounds, strict=True)]
            print(f"{name:12}", *(f"{m * 1000:9.2f}" for m in medians), f"{medians[-1] / medians[0]:9.2f}")
        print(f"{'file, MB':12}", *(f"{history.path.stat().st_size / 1e6:9.0f}" for history in stores))


if __name__ == "__main__":
    main()
