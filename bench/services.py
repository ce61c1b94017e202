"""The service tools against a real Prometheus with 200 services: 100,000 active series, and ten times fewer.

Usage: python -m bench.services [RUNS]

Each time is the median of a tool's own seconds in a whole `opsagent tools run` command, with the server's work and
the tool's imports. Peak memory is the command's, by GNU time, and requests are counted by the server. One service
has a bad deploy, which must be in each lead. The catalogue is timed in this process.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import requests

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.map.cache import best_map
from tests.support import needs, services

SERVICES, MINUTES, FAULT_MINUTES, BROKEN = 200, 70, 20, "svc-137"
SIZES = {10_000: (1, 3, 50), 100_000: (5, 6, 100)}
"""Instances of each service, its routes, and series on each instance."""
BOUNDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, "+Inf")
CALLS = {
    "service_health, one": ["service_health", f"service={BROKEN}", "at={end}"],
    "service_health, all": ["service_health", "at={end}"],
    "what_changed, one": ["what_changed", f"subject={BROKEN}", "around={end}"],
    "what_changed, all": ["what_changed", "around={end}"],
    "metric, top 3": ["metric", "name=http_requests_total", "op=ratio", "by=job", "top=3", "at={end}"],
}


def history(end, instances, routes, per_instance):
    times = range(end - MINUTES * 60, end + 1, 60)
    began = end - FAULT_MINUTES * 60

    def counter(rate, more=0):
        return ((t, rate * (t - times[0]) + more * max(0, t - began)) for t in times)

    def gauge(level, swing=0, kept=lambda t: True):
        return ((t, level + swing * (t // 60 * level % 7)) for t in times if kept(t))

    found = {}
    for service in (f"svc-{n}" for n in range(SERVICES)):
        for instance in range(instances):
            own, labels = {}, f'job="{service}",instance="{service}-{instance}:80"'
            is_broken = service == BROKEN and not instance
            own[f"up{{{labels}}}"] = gauge(1)
            own[f'build_info{{{labels},version="1"}}'] = gauge(
                1, kept=lambda t, b=is_broken: not b or t < began
            )
            if is_broken:
                found[f'build_info{{{labels},version="2"}}'] = gauge(1, kept=lambda t: t >= began)
            for route in (f'{labels},handler="/r{n}"' for n in range(routes)):
                own[f'http_requests_total{{{route},code="200"}}'] = counter(10)
                own[f'http_requests_total{{{route},code="500"}}'] = counter(0.01, 5 * is_broken)
                own[f"http_request_duration_seconds_count{{{route}}}"] = counter(9)
                own[f"http_request_duration_seconds_sum{{{route}}}"] = counter(2)
                for n, bound in enumerate(BOUNDS):
                    own[f'http_request_duration_seconds_bucket{{{route},le="{bound}"}}'] = counter(n + 1)
            for n in range(per_instance - len(own)):
                name, points = (
                    (f"level_{n}", gauge(100 + n, 1)) if n % 2 else (f"work_{n}_total", counter(n + 1))
                )
                own[f"{name}{{{labels}}}"] = points
            found |= own
    return found


def served(url):
    """The server's count of requests, and its seconds of CPU."""
    text = requests.get(f"{url}/metrics", timeout=60).text
    patterns = (r'^prometheus_http_requests_total.*"/api/v1/.* (\S+)$', r"^process_cpu_seconds_total (\S+)$")
    return [sum(map(float, re.findall(pattern, text, re.M))) for pattern in patterns]


def measure(url, config, call):
    """Seconds, peak MiB, requests, the server's CPU, and whether the fault was found."""
    argv = [needs.program("time"), "-f", "%M", sys.executable, "-m", "opsagent", "--config", config]
    before = served(url)
    done = subprocess.run(
        [*argv, "tools", "run", *call, "--json"], capture_output=True, text=True, check=True
    )
    step, mib = json.loads(done.stdout), int(done.stderr.split()[-1]) / 1024
    found = BROKEN in step["observation"].partition("\n\n")[0] and (step["findings"] or call[0] == "metric")
    costs = (after - earlier for after, earlier in zip(served(url), before, strict=True))
    return step["seconds"], mib, *costs, bool(found)


def main(runs=3):
    seconds_at = {}
    for size, shape in SIZES.items():
        end = int(time.time())
        with services.prometheus(history(end, *shape)) as url, tempfile.TemporaryDirectory() as folder:
            config = Path(folder, "config.yaml")
            config.write_text(
                json.dumps({"prometheus": {"url": url}, "state_dir": folder, "logs": {"allow": []}})
            )
            settings = load_config(config)
            for state in ("cold", "warm"):
                started = time.perf_counter()
                count = len(best_map(settings, Deadline.after(60)).of_kind("service"))
                print(
                    f"{size:7,} series  catalogue, {state:10}{time.perf_counter() - started:6.2f} s  {count} services"
                )
            for name, call in CALLS.items():
                taken = [measure(url, config, [one.format(end=end) for one in call]) for _ in range(runs)]
                *figures, found = zip(*taken, strict=True)
                seconds, mib, asked, cpu = map(median, figures)
                growth = f"  {seconds / seconds_at[name]:.1f}x the time" if name in seconds_at else ""
                seconds_at[name] = seconds
                cost = f"{seconds:6.2f} s {mib:4.0f} MiB {asked:3.0f} requests {cpu:5.2f} s of server CPU"
                print(f"{size:7,} series  {name:21}{cost}  found: {all(found)}{growth}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
