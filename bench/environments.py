"""A read over ten environments, against the same read of one: python -m bench.environments [--delay MS]

Each environment is a real Prometheus with 20 hosts, behind a relay that holds each request for `--delay`, as the way
to another region does. All of them share this machine's cores with the client.
"""

import argparse
import json
import os
import socket
import socketserver
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.records import Call
from opsagent.service import Service
from tests.environments.regions import region
from tests.support.services import address, prometheus

ENVIRONMENTS, HOSTS = 10, 20
RULES = {"groups": [{"name": "hosts", "rules": [{"alert": "HostDown", "expr": "up == 0"}]}]}
READS = [
    Call("prometheus_query", {"query": "count(up)"}),
    Call("alerts"),
    Call("query_mem_usage", {"host": "all"}),
    Call("metric", {"name": "memory"}),
]


def carry(source, target, delay):
    with suppress(OSError):
        while data := source.recv(1 << 16):
            # Once for each request, whose body may come as a second piece.
            if data.startswith((b"GET ", b"POST ")):
                time.sleep(delay)
            target.sendall(data)
        target.shutdown(socket.SHUT_WR)


@contextmanager
def relay(url, delay):
    host, _, port = address(url).partition(":")

    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection((host, int(port))) as server:
                for end in (server, self.request):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(target=carry, args=(server, self.request, 0), daemon=True).start()
                carry(self.request, server, delay)

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 64

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}"
        server.shutdown()


def as_command(path, call):
    pairs = [f"{key}={value}" for key, value in call.params.items()]
    argv = [sys.executable, "-m", "opsagent", "tools", "run", call.tool, *pairs, "--json", "--config", path]
    return json.loads(subprocess.run(argv, capture_output=True, check=True).stdout)


def in_process(service, call):
    return service.toolbox.run(call, Deadline.after(60)).to_json()


def timed(read):
    began = time.perf_counter()
    step = read()
    assert step["status"] == "ok" and not step["partial"], step["observation"]
    return time.perf_counter() - began


def compare(one, ten, rounds):
    """In turn, after a first round that fills the caches."""
    pairs = [(timed(one), timed(ten)) for _ in range(rounds + 1)][1:]
    single, all_ten = (median(times) for times in zip(*pairs, strict=True))
    return f"{single * 1000:6.0f} {all_ten * 1000:6.0f} {all_ten / single:6.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=50, help="milliseconds for each request")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    history = region({f"web-{n}": 20 + n for n in range(HOSTS)})
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        os.environ["KUBECONFIG"] = str(folder / "none")
        urls = pool.map(lambda _: stack.enter_context(prometheus(history, rules=RULES)), range(ENVIRONMENTS))
        sections = [
            {"prometheus": {"url": stack.enter_context(relay(url, options.delay / 1000))}} for url in urls
        ]
        # The one is a config without environments, which is the quickest there is.
        configs = [
            sections[0],
            {"environments": {f"site-{n}": section for n, section in enumerate(sections)}},
        ]
        paths = [folder / "one.yaml", folder / "ten.yaml"]
        for path, config in zip(paths, configs, strict=True):
            path.write_text(json.dumps(config | {"state_dir": "state", "logs": {"allow": []}}))
        services = [Service(load_config(path)) for path in paths]
        print(f"{'':18}{'as a command':>20}   {'in a server':>20}")
        print(f"{'ms':18}{'one':>6} {'ten':>6} {'ratio':>6}   {'one':>6} {'ten':>6} {'ratio':>6}")
        for call in READS:
            command = compare(*(partial(as_command, path, call) for path in paths), options.rounds)
            server = compare(*(partial(in_process, service, call) for service in services), options.rounds)
            print(f"{call.tool:18}{command}   {server}")


if __name__ == "__main__":
    main()
