"""Peak memory and throughput of `opsagent tools run search_logs` on one large generated file.

Usage: python bench/logs.py [MEGABYTES]

The file (1,000 MB by default) is written to the temporary folder and deleted. Time is also given as a ratio
to a Python loop that only counts the same file's lines. The counts are checked against what was written.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

NEEDLE = "FATAL checksum mismatch in segment 000042"
MESSAGES = {
    "INFO GET /api/orders/{number} 200 {small}ms trace={hex}": 60,
    "INFO user {name} signed in from 10.0.{small}.{small}": 15,
    "DEBUG cache hit key=product:{number} ttl={small}": 18,
    "WARN slow query took {number}ms table=orders": 5,
    "ERROR connection refused to db-{small}:5432 trace={hex}": 2,
}


def write(path, size):
    """Returns the number of lines and of errors. The one fatal line is in the middle."""
    rng, moment = random.Random(0), datetime(2024, 10, 1, tzinfo=UTC)
    names = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(2000)]
    lines = errors = 0
    with path.open("w") as file:
        for target, after in ((size // 2, [NEEDLE]), (size, [])):
            batch = []
            while file.tell() < target or batch != after:
                moment += timedelta(seconds=1)
                forms = rng.choices(list(MESSAGES), list(MESSAGES.values()), k=500)
                batch = [fill(form, rng, names) for form in forms] if file.tell() < target else after
                stamp = f"{moment:%Y-%m-%dT%H:%M:%SZ}"
                file.writelines(f"{stamp} {message}\n" for message in batch)
                lines += len(batch)
                errors += sum(message.startswith(("ERROR", "FATAL")) for message in batch)
    return lines, errors


def fill(form, rng, names):
    bits = rng.getrandbits(64)
    return form.format(number=bits % 100_000, small=bits % 250, hex=f"{bits:016x}", name=names[bits % 2000])


def search(folder, *params):
    """The step, its seconds, and the process's peak resident MiB."""
    argv = [sys.executable, "-m", "opsagent", "--config", folder / "config.yaml", "tools", "run", "--json"]
    began = time.perf_counter()
    with subprocess.Popen(
        [*argv, "search_logs", f"path={folder}/app.log", *params], stdout=subprocess.PIPE
    ) as child:
        step = json.load(child.stdout)
        peak = os.wait4(child.pid, 0)[2].ru_maxrss / (1 << 20 if sys.platform == "darwin" else 1 << 10)
    return step, time.perf_counter() - began, peak


def main():
    megabytes = int(sys.argv[1]) if sys.argv[1:] else 1000
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "config.yaml").write_text("logs: {allow: [.]}")
        lines, errors = write(folder / "app.log", megabytes * 10**6)
        began = time.perf_counter()
        with (folder / "app.log").open() as file:
            assert sum(1 for _ in file) == lines
        counting = time.perf_counter() - began
        print(f"{megabytes:,} MB, {lines:,} lines; counting them in Python takes {counting:.1f} s")
        for params, expected in (([], (lines, errors)), (["contains=checksum"], (1, 1))):
            step, seconds, peak = search(folder, *params)
            if step["partial"]:
                outcome = " ".join(step["warnings"])
            else:
                assert (step["values"]["lines"], step["values"]["errors"]) == expected, step
                assert NEEDLE in step["observation"], step
                outcome = f"{megabytes / seconds:.0f} MB/s, {seconds / counting:.1f} times the counting"
            print(f"{' '.join(params) or 'no filter'}: peak {peak:.0f} MiB, {seconds:.1f} s, {outcome}")


if __name__ == "__main__":
    main()
