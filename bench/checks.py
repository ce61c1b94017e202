"""One threshold check against a hundred, on a real Prometheus: `python -m bench.checks`.

Each run is the whole command, from the start of Python to the saved state and the written textfile.
Every check has a query of its own. The two sizes take turns, and the target is a ratio of at most 5.
One check is also timed against only importing the libraries that it needs, where the target is at most 1.3.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import fleet

TARGET, START_TARGET = 5, 1.3
LIBRARIES = "import requests, sqlite3, typer, yaml"
QUERIES = [
    'node_load1{{instance="{instance}",job!="{n}"}}',
    '100 * (1 - avg(rate(node_cpu_seconds_total{{mode="idle",instance="{instance}",job!="{n}"}}[5m])))',
    'node_filesystem_avail_bytes{{job!="{n}"}} / node_filesystem_size_bytes',
    'up{{job!="{n}"}}',
]


def prepare(folder, url, count):
    (folder / "checks.d").mkdir(parents=True)
    (folder / "config.yaml").write_text(json.dumps({"prometheus": {"url": url}, "state_dir": "state"}))
    hosts = list(fleet.HOSTS.values())
    for n in range(count):
        query = QUERIES[n % len(QUERIES)].format(instance=hosts[n % len(hosts)].instance, n=n)
        check = {"promql": query, "warning": {"above": 95}, "critical": {"above": 99}}
        (folder / "checks.d" / f"check-{n}.yaml").write_text(json.dumps(check))
    return folder


def timed(folder, count):
    options = ["--json", "--config", folder / "config.yaml", "--textfile", folder / "checks.prom"]
    began = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "opsagent", "check", *options], capture_output=True)
    seconds = time.perf_counter() - began
    if done.returncode or done.stderr or len(json.loads(done.stdout)["checks"]) != count:
        sys.exit(f"Not every check was OK:\n{done.stdout.decode()[:2000]}{done.stderr.decode()}")
    return seconds


def importing():
    began = time.perf_counter()
    subprocess.run([sys.executable, "-c", LIBRARIES], check=True)
    return time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=9)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as name, fleet.running() as url:
        folders = {count: prepare(Path(name, str(count)), url, count) for count in (1, 100)}
        # The first round creates the state and warms the caches.
        _, *samples = [
            [*(timed(folder, count) for count, folder in folders.items()), importing()]
            for _ in range(rounds + 1)
        ]
    one, hundred, libraries = map(statistics.median, zip(*samples, strict=True))
    print(f"1 check: {one:.2f} s. 100 checks: {hundred:.2f} s. Medians of {rounds}.")
    print(f"Ratio: {hundred / one:.1f} (target: at most {TARGET})")
    print(f"`{LIBRARIES}`: {libraries:.2f} s. Ratio: {one / libraries:.2f} (target: at most {START_TARGET})")
    sys.exit(hundred / one > TARGET or one / libraries > START_TARGET)


if __name__ == "__main__":
    main()
