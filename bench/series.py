"""How prometheus_query's time and memory grow from 5,000 series to 50,000, on a real Prometheus.

Usage: python -m bench.series [SERIES] [RUNS]

Each figure is the median of whole `opsagent tools run` commands, start-up and the server's work included. Peak
memory is the command's own, by GNU time.
One series has the highest level and another a small spike, and both must be in the lead.
"""

import json
import os
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from tests.support import needs, services

START, MINUTES = 1_727_740_800, 30
CALLS = {"instant": [f"time={START + 60}"], "range": [f"start={START}", f"end={START + MINUTES * 60}"]}


def planted(count):
    """The numbers of the highest series, and of the one with a spike."""
    return count * 4321 // 5000, count // 3


def history(counts):
    noise, found = random.Random(1), {}
    for count in counts:
        highest, spiked = planted(count)
        for n in range(count):
            level = 900 if n == highest else 100 + n % 400
            values = [round(level + noise.gauss(0, 1), 1) for _ in range(MINUTES + 1)]
            values[MINUTES // 2] += 80 * (n == spiked)
            found[f'load_{count}{{pod="p{n}"}}'] = [(START + 60 * m, value) for m, value in enumerate(values)]
    return found


def measure(config, count, kind):
    """Seconds, peak MiB, and whether the planted series were found."""
    # Through GNU time, since a child of this process would count the history above as its own memory.
    argv = [needs.program("time"), "-f", "%e %M", sys.executable, "-m", "opsagent", "--config", config]
    argv += ["tools", "run", "prometheus_query", f"query=load_{count}", *CALLS[kind], "--json"]
    done = subprocess.run(argv, capture_output=True, text=True, check=True, env=os.environ | {"TZ": "UTC"})
    seconds, kib = map(float, done.stderr.split()[-2:])
    lead = json.loads(done.stdout)["observation"].partition("\n\n")[0]
    wanted = planted(count)[: 1 if kind == "instant" else 2]
    return seconds, kib / 1024, all(re.search(rf"pod=p{n}\b", lead) for n in wanted)


def main(small=5000, runs=3):
    counts = small, small * 10
    with services.prometheus(history(counts)) as url, tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "config.yaml")
        config.write_text(json.dumps({"prometheus": {"url": url}, "state_dir": folder}))
        for kind in CALLS:
            figures = []
            for count in counts:
                seconds, mib, found = zip(*(measure(config, count, kind) for _ in range(runs)), strict=True)
                figures.append((median(seconds), median(mib)))
                print(
                    f"{kind:8}{count:7,} series {median(seconds):6.2f} s {median(mib):5.0f} MiB  found: {all(found)}"
                )
            slower, larger = (after / before for before, after in zip(*figures, strict=True))
            print(f"{kind:8}10x the series: {slower:.1f}x the time, {larger:.1f}x the memory")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
