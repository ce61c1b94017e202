"""Records faults and quiet periods, each on a stack of its own, side by side."""

import argparse
import json
import platform
import re
import site
import sys
import sysconfig
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from evals.stack import faults, live, recording
from evals.stack.programs import USUAL_PORTS

# The runtimes' own series, which are many and say nothing of the shop.
LEFT_OUT = "go_.*|promhttp_.*|python_gc_.*"
STARTING = threading.Semaphore(3)


def anonymous(data, stack):
    """The same data with the usual ports and paths in place of this machine's."""
    text = json.dumps(data)
    libraries = {*site.getsitepackages(), *(path for path in sys.path if path.endswith("site-packages"))}
    for library in libraries:
        text = text.replace(library, "/opt/shop/venv/lib")
    text = text.replace(sysconfig.get_path("stdlib"), "/usr/lib/python3").replace(str(stack.root), "")
    text = text.replace(platform.release(), "6.1.0")
    usual = {str(port): str(USUAL_PORTS[name]) for name, port in stack.ports.items()}
    text = re.sub(rf"(:|%3A|port[ =])({'|'.join(usual)})\b", lambda found: found[1] + usual[found[2]], text)
    return json.loads(text)


def samples(stack, start, end):
    """The stored samples themselves. The series of one target share their list of times."""
    selector = f'{{__name__=~".+", __name__!~"{LEFT_OUT}"}}[{end - start}s]'
    times, series = {}, []
    for found in stack.api("query", query=selector, time=end)["result"]:
        labels, values = found["metric"], [value for _, value in found["values"]]
        stamps = tuple(round((at - start) * 1000) for at, _ in found["values"])
        if labels["__name__"] == "pg_settings_port":
            values = [str(USUAL_PORTS["postgres"])] * len(values)
        if labels["__name__"] == "node_uname_info":
            labels["version"] = "#1 SMP"
        if "tcp_port" in labels:
            labels["tcp_port"] = str(USUAL_PORTS["redis"])
        values = values[:1] if len(set(values)) == 1 else values
        series.append([labels, times.setdefault(stamps, len(times)), " ".join(values)])
    return list(times), series


def capture(stack, start, switched, sizes):
    end = int(time.time())
    logs = {
        str(path.relative_to(stack.logs)): path.read_bytes()[sizes.get(path, 0) :].decode()
        for path in sorted(stack.logs.rglob("*.log"))
    }
    api = {path: stack.api(path) for path in ("targets", "rules", "alerts", "metadata", "targets/metadata")}
    alerts = stack.alerts()
    times, series = samples(stack, start, end)
    api["metadata"] = {
        name: held for name, held in api["metadata"].items() if not re.fullmatch(LEFT_OUT, name)
    }
    api["targets/metadata"] = [row for row in api["targets/metadata"] if row["metric"] in api["metadata"]]
    moments = {"start": start, "switched": switched, "end": end, "interval": stack.interval}
    texts = anonymous({"api": api, "alerts": alerts, "logs": logs, "series": series}, stack)
    return moments | texts | {"times": times}


def play(case, stack, args):
    time.sleep(15)
    start = int(time.time())
    sizes = {path: path.stat().st_size for path in stack.logs.rglob("*.log")}
    time.sleep(args.healthy)
    if early := stack.firing():
        raise live.StackError(f"before the fault, {early} fired")
    switched = int(time.time())
    stack.switch(case["id"], "on")
    if "alert" in case:
        stack.wait_for_alert(case["alert"])
    time.sleep(args.firing if "alert" in case else args.firing + 60)
    firing = stack.firing()
    if (case["alert"] not in firing) if "alert" in case else firing:
        raise live.StackError(f"at the end, what fired was {firing or 'nothing'}")
    recording.write(case["id"], capture(stack, start, switched, sizes), args.into)
    print(f"{case['id']}: recorded, with {int(time.time()) - switched} s after the switch", flush=True)


def record(case, args, together):
    """The stacks share the machine's memory and CPU, so none starts or ends while another is recorded."""
    with ExitStack() as held:
        try:
            with STARTING:
                stack = held.enter_context(live.running())
        except BaseException:
            together.abort()
            raise
        together.wait()
        try:
            play(case, stack, args)
        finally:
            together.wait()
        stack.switch(case["id"], "off")
        live.until(lambda: not stack.firing(), "the alerts to resolve", pause=2)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="all by default")
    parser.add_argument("--healthy", type=int, default=720, help="seconds before the fault (%(default)s)")
    parser.add_argument("--firing", type=int, default=100, help="seconds after its alert fires (%(default)s)")
    parser.add_argument("--into", type=Path, default=recording.FOLDER)
    args, known = parser.parse_args(), faults.everything()
    if unknown := set(args.names) - set(known):
        parser.error(f"no fault is named {', '.join(unknown)}")
    cases = [known[name] for name in args.names or known]
    together = threading.Barrier(len(cases))
    with ThreadPoolExecutor(len(cases)) as pool:
        runs = {case["id"]: pool.submit(record, case, args, together) for case in cases}
    failures = [f"{name}: {run.exception()!r}" for name, run in runs.items() if run.exception()]
    return "\n".join(failures) or 0


if __name__ == "__main__":
    sys.exit(main())
