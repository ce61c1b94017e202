"""Time and peak memory of `opsagent tools run search_logs` on one large generated file, beside grep and lnav.

Usage: python bench/logs.py [MEGABYTES]

The file (1,000 MB by default) ends now. It is written to the temporary folder and deleted, and is in the page cache
for every program. Counts are checked against what was written. Memory is that of the largest process, and opsagent
reads a large file with two. grep only counts the lines that hold a word. lnav, where installed, indexes the file
and counts its errors by SQL; it is stopped after LNAV_SECONDS.
"""

import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

LNAV_SECONDS = 75
LINES_A_SECOND = 200
NEEDLE = "FATAL checksum mismatch in segment 000042"
MESSAGES = {
    "INFO GET /api/orders/{number} 200 {small}ms trace={hex}": 60,
    "INFO user {name} signed in from 10.0.{small}.{small}": 15,
    "DEBUG cache hit key=product:{number} ttl={small}": 18,
    "WARN slow query took {number}ms table=orders": 5,
    "ERROR connection refused to db-{small}:5432 trace={hex}": 2,
}


def write(path, size):
    """Returns each second's time, lines and errors. The one fatal line is in the middle."""
    rng = random.Random(0)
    names = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(2000)]
    # Seconds are drawn from a pool, since making every line anew would take longer than the benchmark.
    forms = rng.choices(list(MESSAGES), list(MESSAGES.values()), k=300_000)
    pool = [fill(form, rng, names) for form in forms]
    count = int(size / LINES_A_SECOND / (22 + sum(map(len, pool)) / len(pool)))
    start, seconds = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=count), []
    with path.open("w") as file:
        for n in range(count):
            at = rng.randrange(len(pool) - LINES_A_SECOND)
            batch = pool[at : at + LINES_A_SECOND] + [NEEDLE] * (n == count // 2)
            moment = start + timedelta(seconds=n)
            stamp = f"{moment:%Y-%m-%dT%H:%M:%SZ} "
            file.write(text := stamp + f"\n{stamp}".join(batch) + "\n")
            seconds.append((moment, len(batch), text.count("Z ERROR") + text.count("Z FATAL")))
    return seconds


def fill(form, rng, names):
    bits = rng.getrandbits(64)
    return form.format(number=bits % 100_000, small=bits % 250, hex=f"{bits:016x}", name=names[bits % 2000])


def measure(argv, limit=600, env=None):
    """The output (None if it was stopped), wall seconds, CPU seconds and peak resident MiB."""
    began = time.perf_counter()
    with subprocess.Popen(
        argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, text=True, env=env
    ) as child:
        timer = threading.Timer(limit, child.kill)
        timer.start()
        output = child.stdout.read()
        timer.cancel()
        _, status, used = os.wait4(child.pid, 0)
    peak = used.ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    output = None if os.WIFSIGNALED(status) else output
    return output, time.perf_counter() - began, used.ru_utime + used.ru_stime, peak


def totals(seconds, since=None):
    kept = [one for one in seconds if not since or one[0] >= since]
    return sum(one[1] for one in kept), sum(one[2] for one in kept)


def main():
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 1000
    with tempfile.TemporaryDirectory() as name:
        log, config = Path(name, "app.log"), Path(name, "config.yaml")
        config.write_text("logs: {allow: [.]}")
        # In another process: on Linux a child's peak memory starts at its parent's.
        with ProcessPoolExecutor(1) as writer:
            seconds = writer.submit(write, log, megabytes * 10**6).result()
        lines, errors = totals(seconds)
        print(f"{megabytes:,} MB, {lines:,} lines")
        output, grep, *rest = measure(["grep", "-cE", "ERROR|FATAL", log])
        assert int(output) == errors

        def show(label, wall, cpu, peak, note=""):
            print(f"{label:22}{wall:7.2f} s{cpu:7.2f} s CPU{wall / grep:7.1f} x grep{peak:6.0f} MiB  {note}")

        show("grep -c", grep, *rest)
        since = seconds[-1][0] - timedelta(minutes=15)
        tool = [sys.executable, "-m", "opsagent", "--config", config, "tools", "run", "--json", "search_logs"]
        for label, params, expected in (
            ("opsagent", [], (lines, errors)),
            ("opsagent, contains", ["contains=checksum"], (1, 1)),
            ("opsagent, last 15 min", [f"since={since.isoformat()}"], totals(seconds, since)),
        ):
            output, *figures = measure([*tool, f"path={log}", *params])
            step = json.loads(output)
            assert step["partial"] or (step["values"]["lines"], step["values"]["errors"]) == expected, step
            show(label, *figures, " ".join(step["warnings"]))
        if not shutil.which("lnav"):
            return print("lnav is not installed.")
        query = ";SELECT count(*) FROM all_logs WHERE log_level >= 'error'"
        argv = ["lnav", "-n", "-c", query, "-c", ":write-raw-to -", log]
        output, *figures = measure(argv, LNAV_SECONDS, {"PATH": os.environ["PATH"], "HOME": name})
        counted = (
            f"counts {output.strip()} of {errors} errors" if output else "stopped before it had finished"
        )
        return show("lnav", *figures, counted)


if __name__ == "__main__":
    main()
