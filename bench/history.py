"""Whether the history slows down as it fills: each operation with 10,000 and with 100,000 stored runs.

Usage: python -m bench.history [SMALL LARGE]

Both stores are at their limit, so each new run also prunes one. The two sizes take turns.
"""

import random
import sqlite3
import statistics
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from opsagent.config.settings import HistorySettings
from opsagent.core.readings import Entity
from opsagent.core.records import Event, Run, Step
from opsagent.history.index import Search
from opsagent.history.store import History

REPEATS = 15
ORIGINALS = 200
PAGE = 50


def store_one(history, rng):
    host, alert = f"db-{rng.randrange(40)}", Entity("alert", f"MemoryHigh{rng.randrange(20)}")
    text = f"{host} uses {rng.uniform(1, 99):.1f}% of its memory. " * 10
    step = Step("look", "query_mem_usage", {"host": host}, "ok", text, entities=[alert])
    run = Run(question=f"How much memory is {host} using?", kind=rng.choice(["ask", "investigate"]))
    status = rng.choices(["answered", "incomplete"], [19, 1])[0]
    for event in (
        Event("start", {**run.to_json(), "system": "An opening prompt. " * 20}),
        Event("observation", {"index": 0, **step.to_json()}),
        Event.final(replace(run, status=status, answer=text, steps=[step])),
    ):
        history.add(run.id, [event])
    return run.id


def filled(folder, size):
    """Varied runs through the real path, and then copies of their rows under other ids."""
    history, rng = History(folder, HistorySettings(keep_runs=size, keep_days=90)), random.Random(0)
    for _ in range(ORIGINALS):
        store_one(history, rng)
    with closing(sqlite3.connect(history.path)) as db, db:
        for shift in range(ORIGINALS, size, ORIGINALS):
            for copy in (
                "runs (number, id, kind, started, failed, status) SELECT number + :shift, "
                "lower(hex(randomblob(6))), kind, started, failed, status FROM runs WHERE number <= :last",
                "events SELECT run + :shift, name, data FROM events WHERE run <= :last ORDER BY run, rowid",
                "words (rowid, text) SELECT rowid + :shift, text FROM words WHERE rowid <= :last",
                "topics SELECT topic, run + :shift FROM topics WHERE run <= :last",
            ):
                db.execute(f"INSERT INTO {copy}", {"shift": shift, "last": ORIGINALS})
    return history


def timings(history):
    """The searches that find nothing are the slow ones, since nothing ends them early."""
    run_id, tomorrow = history.recent(1)[0].id, datetime.now(UTC) + timedelta(days=1)
    searches = {
        "list a page": Search(),
        "a host's name": Search("db-17"),
        "a word of all": Search("memory"),
        "one letter": Search("m"),
        "a word of none": Search("memory kafka"),
        "a status": Search(status="incomplete"),
        "a status of none": Search(status="error"),
        "a date of none": Search(since=tomorrow),
        "words of all, status of none": Search("much memory", status="error"),
        "an older page": Search("db-17", before=run_id),
    }
    work = {
        "store a run": lambda: store_one(history, random.Random(1)),
        "show one": lambda: history.get(run_id[:10]),
        **{name: lambda search=search: history.search(search, PAGE) for name, search in searches.items()},
        "earlier investigations": lambda: history.investigations([Entity("alert", "MemoryHigh7")], 5),
    }
    seconds = {}
    for name, one in work.items():
        start = time.perf_counter()
        one()
        seconds[name] = time.perf_counter() - start
    return seconds


def main():
    sizes = [int(size) for size in sys.argv[1:]] or [10_000, 100_000]
    with tempfile.TemporaryDirectory() as scratch:
        stores = [filled(Path(scratch, str(n)), size) for n, size in enumerate(sizes)]
        rounds = [[timings(history) for history in stores] for _ in range(REPEATS)]
        print(f"{'median ms':30}", *(f"{size:>9,}" for size in sizes), "    ratio")
        for name in rounds[0][0]:
            medians = [statistics.median(one[name] for one in column) for column in zip(*rounds, strict=True)]
            print(f"{name:30}", *(f"{m * 1000:9.2f}" for m in medians), f"{medians[-1] / medians[0]:9.2f}")
        print(f"{'file, MB':30}", *(f"{history.path.stat().st_size / 1e6:9.0f}" for history in stores))


if __name__ == "__main__":
    main()
