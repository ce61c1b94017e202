"""False alarms of `risks` on seeded healthy series, and the cost of `risks` and `brief` on a real Prometheus.

Usage: python -m bench.shift [alarms [FIRST_SEED] | scale [SERIES]]

`alarms` judges each series as the tool does, from a week and from its last hours. The rules were developed on
seeds under 1000. `scale` runs whole commands against SERIES series (100,000) and ten times fewer. Three risks are
planted among healthy sawtooths, daily cycles and jumps, and all must be found. Peak memory is by GNU time.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

import requests

from bench import synthetic
from opsagent.analysis.risks.judging import DAYS, HOURS, growth, time_left
from opsagent.analysis.risks.restarting import speeding_up
from tests.support import needs, services

SEEDS = 1000
WEEK = DAYS[0]
SERIES_PER_HOST = 100
GIB = 1 << 30
TIMES = sorted(
    {synthetic.START - age for seconds, step in (DAYS, HOURS) for age in range(0, seconds + 1, step)}
)


def views(points):
    return [
        [(t, v) for t, v in points if synthetic.START - t <= seconds and (synthetic.START - t) % step == 0]
        for seconds, step in (DAYS, HOURS)
    ]


def runs_out(points):
    forecast = time_left(*views(points))
    return forecast if forecast.seconds is not None and forecast.seconds <= WEEK else None


def steady_restarts(seed):
    rng = random.Random(seed)
    chance = rng.choice((0.002, 0.01, 0.05, 0.3))
    return list(
        zip(range(0, 576 * 300, 300), accumulate(rng.random() < chance for _ in range(576)), strict=True)
    )


def piles_up(points):
    return growth(*views([(t, 10 * v) for t, v in points]), 10)


def _count(kinds, seeds):
    rows = {}
    for kind in kinds:
        series = [synthetic.gauge(kind, seed, TIMES) for seed in seeds]
        rows[kind] = [sum(bool(judge(one)) for one in series) for judge in (runs_out, piles_up)]
    totals = [sum(column) for column in zip(*rows.values(), strict=True)]
    for kind, (limited, queued) in (rows | {f"all {len(rows) * len(seeds)}": totals}).items():
        print(f"  {kind:16} {limited:4} {queued:4}", flush=True)


def alarms(first=50_000):
    seeds = range(first, first + SEEDS)
    print(
        f"False alarms in {SEEDS} healthy series of each kind: as a percentage, and as a queue ten times as deep"
    )
    _count(synthetic.GAUGES, seeds)
    print(f"  {'restarts':16} {sum(bool(speeding_up(steady_restarts(seed), True)) for seed in seeds):4}")
    print(f"Found, of {SEEDS} leaks of each kind that began within the last day")
    _count(synthetic.LEAKS, seeds)
    leaks = [(runs_out(points), left) for points, left in (synthetic.leak(seed, TIMES) for seed in seeds)]
    found = [(one, left) for one, left in leaks if one]
    inside = sum(one.soonest <= left <= one.latest for one, left in found)
    print(f"Older leaks found: {len(found)} of {SEEDS}, with the true time inside the range for {inside}")


class Fleet:
    """A history for services.prometheus that is made as it is written: two days of gauges, half an hour apart."""

    def __init__(self, series):
        self.hosts, end = series // SERIES_PER_HOST, int(time.time())
        self.times = list(range(end - 2 * synthetic.DAY, end + 1, 1800))
        self.planted = {f"h{self.hosts // 2}:/m1", f"h{self.hosts // 3}", f"q{self.hosts // 5}"}

    def items(self):
        for n in range(self.hosts):
            yield from self._host(n)

    def _gauge(self, name, seed):
        if name in self.planted:
            return [(t, 90 - 30 * (self.times[-1] - t) / synthetic.DAY / 2) for t in self.times]
        kind = ("noise", "daily", "one jump", "noise", "sawtooth")[seed % 5]
        points = synthetic.gauge(kind, seed, self.times)
        # With two days of history, a tooth must be short to be seen as one.
        return [(t, 30 + (t / 1800 + seed) % 16) for t in self.times] if kind == "sawtooth" else points

    def _host(self, n):
        def flat(value):
            return [(t, value) for t in self.times]

        def left(used, total):
            return [(t, int(total * (1 - v / 100))) for t, v in used]

        node, app = f'instance="h{n}:9100",job="node"', f'instance="h{n}:8080",job="s{n % 200}"'
        for m in range(4):
            mount, free = (
                f'{{{node},mountpoint="/m{m}",fstype="ext4"}}',
                left(self._gauge(f"h{n}:/m{m}", 4 * n + m), GIB),
            )
            parts = {"size_bytes": flat(GIB), "free_bytes": free, "avail_bytes": free}
            for name, points in (parts | {"files": flat(1000), "files_free": flat(700)}).items():
                yield f"node_filesystem_{name}{mount}", points
        yield f"node_memory_MemTotal_bytes{{{node}}}", flat(GIB)
        yield f"node_memory_MemAvailable_bytes{{{node}}}", left(self._gauge(f"h{n}", n), GIB)
        yield f'queue_depth{{{app},queue="q{n}"}}', [(t, int(10 * v)) for t, v in self._gauge(f"q{n}", n + 1)]
        constants = {"open_fds": 90, "max_fds": 1024, "resident_memory_bytes": GIB, "start_time_seconds": 1}
        for name, value in constants.items():
            yield f"process_{name}{{{app}}}", flat(value)
        yield from ((f"up{{{target}}}", flat(1)) for target in (node, app))
        for route in range(SERIES_PER_HOST - 29):
            yield (
                f'http_requests_total{{{app},code="200",route="/r{route}"}}',
                [(t, t % 10**6) for t in self.times[-2:]],
            )


def _served(url):
    """The API requests that the server has answered, and its seconds of CPU."""
    lines = requests.get(f"{url}/metrics", timeout=30).text.splitlines()
    starts = ('prometheus_http_requests_total{code="200",handler="/api/', "process_cpu_seconds_total")
    return [sum(float(one.split()[-1]) for one in lines if one.startswith(start)) for start in starts]


def _measure(url, folder, *command):
    before = _served(url)
    done = subprocess.run(
        [needs.program("time"), "-f", "%e %U %M", sys.executable, "-m", "opsagent", *command, "--json"],
        env=os.environ | {"OPSAGENT_CONFIG": f"{folder}/config.yaml", "XDG_STATE_HOME": folder},
        capture_output=True,
        text=True,
    )
    seconds, own, kib = done.stderr.split()[-3:]
    asked, server = (after - earlier for after, earlier in zip(_served(url), before, strict=True))
    cost = (
        f"{seconds:>6} s (CPU {own} s, server {server:.1f} s) {int(kib) // 1024:4} MiB {asked:3.0f} requests"
    )
    return cost, json.loads(done.stdout)


def scale(series=100_000):
    rules = {"groups": [{"name": "all", "rules": [{"alert": "Never", "expr": "vector(0) > 1"}]}]}
    for count in (series // 10, series):
        fleet = Fleet(count)
        with (
            services.alertmanager() as manager,
            services.prometheus(fleet, rules=rules, flags=["--query.lookback-delta=45m"]) as url,
            tempfile.TemporaryDirectory() as folder,
        ):
            settings = {"prometheus": {"url": url}, "alertmanager": {"url": manager}}
            Path(folder, "config.yaml").write_text(json.dumps(settings))
            for title in ("risks, cold", "risks"):
                cost, step = _measure(url, folder, "tools", "run", "risks")
                named = {one["subject"] for one in step["readings"] if one["subject"]}
                # A queue is named with its service and host.
                named = {name.rpartition(":")[2] if ":q" in name else name for name in named}
                found = f"{len(named & fleet.planted)} of 3 planted, {len(named - fleet.planted)} others"
                print(f"{count:7} series  {title:12}{cost}  {found}", *step["warnings"], flush=True)
            cost, brief = _measure(url, folder, "brief")
            print(f"{count:7} series  {'brief':12}{cost}  {brief['headline']}", flush=True)
            cost, step = _measure(url, folder, "tools", "run", "find_cause")
            print(f"{count:7} series  {'find_cause':12}{cost}  {step['observation'][:60]!r}", flush=True)


if __name__ == "__main__":
    parts = {"alarms": alarms, "scale": scale}
    for part in sys.argv[1:2] or parts:
        parts[part](*map(int, sys.argv[2:]))
