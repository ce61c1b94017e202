"""The service tools against a real Prometheus with 200 services: 100,000 active series, and ten times fewer.

Usage: python -m bench.services [RUNS] [PYTHON]

Each time is the median of a tool's own seconds in a whole `opsagent tools run` command, with the server's work and
the tool's imports. Peak memory is the command's, by GNU time, and requests are counted by the server. One service
has a bad deploy, which must be in each lead. PYTHON is that of another version's environment, whose runs then
alternate with these, for a ratio. The map's targets are 5 s and 150 MiB to build, and 0.1 s to read from its cache.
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
LEARN = """
import sys, time
from pathlib import Path
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
config, started = load_config(Path(sys.argv[1])), time.perf_counter()
from opsagent.map.cache import best_map
services = best_map(config, Deadline.after(120)).of_kind("service")
print(time.perf_counter() - started, len(services))
"""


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


def run(url, python, *arguments):
    """Its output; and its peak MiB, its CPU, its requests and the server's CPU."""
    before = served(url)
    argv = [needs.program("time"), "-f", "%M %U %S", python, *arguments]
    # Not in this folder, where another version's Python would import this one's code.
    done = subprocess.run(argv, capture_output=True, text=True, check=True, cwd=tempfile.gettempdir())
    kib, user, system = map(float, done.stderr.split()[-3:])
    asked, servers = (after - earlier for after, earlier in zip(served(url), before, strict=True))
    return done.stdout, (kib / 1024, user + system, asked, servers)


def measure(url, python, config, call):
    """Seconds, the costs, and whether the fault was found."""
    output, costs = run(url, python, "-m", "opsagent", "--config", config, "tools", "run", *call, "--json")
    step = json.loads(output)
    found = BROKEN in step["observation"].partition("\n\n")[0] and (step["findings"] or call[0] == "metric")
    return step["seconds"], *costs, bool(found)


def row(name, seconds, mib, cpu, asked, servers):
    costs = f"{mib:4.0f} MiB {cpu:5.2f} s of CPU {asked:3.0f} requests {servers:5.2f} s of server CPU"
    return f"  {name:21}{seconds:6.2f} s {costs}"


def compare(url, end, runs, pythons, folder):
    configs = [Path(folder, f"{place}.yaml") for place in range(len(pythons))]
    for config in configs:
        settings = {
            "prometheus": {"url": url},
            "state_dir": str(config.with_suffix("")),
            "logs": {"allow": []},
        }
        config.write_text(json.dumps(settings))
    for name in ("map, built", "map, from its cache"):
        output, costs = run(url, sys.executable, "-c", LEARN, configs[0])
        seconds, count = output.split()
        print(f"{row(name, float(seconds), *costs)}  {count} services")
    for python, config in zip(pythons[1:], configs[1:], strict=True):
        run(url, python, "-m", "opsagent", "--config", config, "tools", "run", "service_map")
    for name, call in CALLS.items():
        call = [word.format(end=end) for word in call]
        rounds = [
            [measure(url, *pair, call) for pair in zip(pythons, configs, strict=True)] for _ in range(runs)
        ]
        ours = None
        for taken in zip(*rounds, strict=True):
            *figures, found = zip(*taken, strict=True)
            seconds, *costs = map(median, figures)
            ratio = f"  this takes {ours / seconds:.2f}x its time" if ours else ""
            print(f"{row('  the other' if ours else name, seconds, *costs)}  found: {all(found)}{ratio}")
            ours = seconds


def main(runs=3, *other):
    for size, shape in SIZES.items():
        print(f"{size:,} series")
        end = int(time.time())
        with services.prometheus(history(end, *shape)) as url, tempfile.TemporaryDirectory() as folder:
            compare(url, end, int(runs), [sys.executable, *other[:1]], folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
