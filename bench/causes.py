"""find_cause on 100,000 series and on 10,000, and on the quiet minutes before each recorded incident.

Usage: python -m bench.causes [scale | quiet]

`scale` times the whole command, on the fleet of bench.services, where one of 200 services has a bad deploy.
`quiet` asks for the worst trouble at a time before each incident's fault, with no alert and no logs.
"""

import json
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench import services as fleet
from tests.support import needs, services


def command(config, *params):
    argv = [needs.program("time"), "-f", "%M", sys.executable, "-m", "opsagent", "--config", config]
    began = time.perf_counter()
    done = subprocess.run(
        [*argv, "tools", "run", "find_cause", *params, "--json"], capture_output=True, text=True
    )
    return json.loads(done.stdout)["report"], time.perf_counter() - began, int(done.stderr.split()[-1]) / 1024


def configured(folder, url):
    config = Path(folder, "config.yaml")
    config.write_text(
        json.dumps({"prometheus": {"url": url}, "state_dir": str(folder), "logs": {"allow": []}})
    )
    return config


def scale():
    for size, shape in fleet.SIZES.items():
        end = int(time.time())
        with services.prometheus(fleet.history(end, *shape)) as url, tempfile.TemporaryDirectory() as folder:
            config = configured(folder, url)
            for state in ("cold", "warm", "warm"):
                before = fleet.served(url)[0]
                report, seconds, mib = command(config, f"at={end}")
                asked, cause = fleet.served(url)[0] - before, report["cause"] or {}
                is_found = fleet.BROKEN in cause.get("summary", "") and cause["cause"] == "version_changed"
                cost = f"{seconds:5.2f} s {mib:4.0f} MiB {asked:3.0f} requests"
                print(f"{size:7,} series  {state}  {cost}  found: {is_found}")


def quiet():
    incidents = needs.outside_data("incidents")
    sys.path.insert(0, str(incidents))
    import replay

    named = Counter()
    for case in replay.cases(incidents / "open.jsonl.xz"):
        with replay.replayed(case) as (url, end, folder):
            report, *_ = command(configured(folder, url), f"at={end - 7 * case['step']}")
        named[report["confidence"] if report["cause"] else "no cause"] += 1
    print(dict(named))


if __name__ == "__main__":
    {"scale": scale, "quiet": quiet}[sys.argv[1] if sys.argv[1:] else "scale"]()
