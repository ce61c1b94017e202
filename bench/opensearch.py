"""Tries the search source on a real OpenSearch, which it starts on loopback and stops again.

Usage: python bench/opensearch.py [PATH_TO_OPENSEARCH]

conda-forge has the server: micromamba create -p /tmp/os -c conda-forge opensearch. Set JAVA_HOME to Java 21 or
later (/tmp/os/lib/jvm). OpenSearch will not run as root, so under root it runs as `nobody`, who must be able
to write to its config and logs folders. Create its plugins folder if it has none.
"""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

DOCUMENTS = 3500


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def server(program, folder):
    port = free_port()
    settings = {
        "network.host": "127.0.0.1",
        "http.port": port,
        "transport.port": free_port(),
        "discovery.type": "single-node",
        "cluster.routing.allocation.disk.threshold_enabled": "false",
        "path.data": folder / "data",
        "path.logs": folder / "logs",
    }
    argv = [program, *(f"-E{name}={value}" for name, value in settings.items())]
    env = os.environ | {"OPENSEARCH_JAVA_OPTS": "-Xms256m -Xmx256m"}
    user = "nobody" if os.getuid() == 0 else None
    if user:
        shutil.chown(folder, user)
    with (folder / "server.log").open("w") as log:
        child = subprocess.Popen(argv, env=env, stdout=log, stderr=log, user=user, start_new_session=True)
    url, end = f"http://127.0.0.1:{port}", time.monotonic() + 180
    try:
        while child.poll() is None and time.monotonic() < end:
            with suppress(requests.ConnectionError):
                if requests.get(f"{url}/_cluster/health", timeout=60).ok:
                    break
            time.sleep(1)
        else:
            sys.exit(f"OpenSearch did not start:\n{(folder / 'server.log').read_text()[-3000:]}")
        yield url
    finally:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)
        child.wait()


def load(url):
    """Over three shards, and all at one moment: the worst case for paging."""
    now = int(time.time() * 1000)
    texts = [
        ("error", "ReadTimeout calling db-1") if n % 10 == 0 else ("info", f"order {n} paid")
        for n in range(DOCUMENTS)
    ]
    documents = [
        {"@timestamp": now - 60_000, "log": {"level": level}, "message": text} for level, text in texts
    ]
    documents += [
        {"@timestamp": now - 7_200_000, "level": 60, "message": "FATAL 磁盘已满 password=hunter2"},
        {"@timestamp": now - 7_200_000, "msg": "under another name"},
        {"@timestamp": now - 200_000_000, "message": "too old"},
    ]
    whose = [
        {"service": {"name": "cart"}, "host": {"name": "web-1.example.com"}},
        {"kubernetes": {"pod": {"name": "cart-7d9f8b6c5-x2k4q"}}},
        {"service": {"name": "cart-worker"}, "host": {"name": "web-10"}},
        {"service": {"name": "order-api"}},
    ]
    # Twice, so that each is in the index of text fields and in that of keywords.
    documents += [
        {"@timestamp": now - 7_200_000, "error": {"message": "no stock"}, **one}
        for one in whose
        for _ in "ab"
    ]
    keywords = {name: {"type": "keyword"} for name in ["service.name", "host.name", "kubernetes.pod.name"]}
    indices = {
        "logs-a": {"@timestamp": {"type": "date"}},
        "logs-b": {"@timestamp": {"type": "date_nanos"}, **keywords},
        "timeless": {},
    }
    for name, properties in indices.items():
        body = {"settings": {"number_of_shards": 3}, "mappings": {"properties": properties}}
        requests.put(f"{url}/{name}", json=body, timeout=60).raise_for_status()
    lines = [
        line
        for n, document in enumerate(documents)
        for line in ({"index": {"_index": f"logs-{'ab'[n % 2]}"}}, document)
    ]
    bulk = "".join(json.dumps(line) + "\n" for line in lines)
    reply = requests.post(
        f"{url}/_bulk?refresh=true", bulk, headers={"Content-Type": "application/json"}, timeout=60
    )
    assert not reply.json()["errors"]


CASES = [  # index, parameters, status, lines
    ("logs-*", [], "ok", DOCUMENTS + 10),
    ("logs-*", ["service=cart"], "ok", 4),
    ("logs-*", ["service=order-api", "contains=stock"], "ok", 2),
    ("logs-*", ["host=web-1"], "ok", 2),
    ("logs-*", ["service=a/b:(c"], "invalid", None),
    ("logs-*", ["since=1h"], "ok", DOCUMENTS),
    ("logs-*", ["contains=timeout"], "ok", DOCUMENTS // 10),
    ("logs-*", ["contains=ERROR"], "ok", DOCUMENTS // 10 + 8),
    ("logs-*", ["contains=order 11 paid"], "ok", 1),
    ("logs-*", ["contains=磁盘"], "ok", 1),
    ("logs-*", ["contains=another name"], "ok", 1),
    ("logs-*", ['contains=" OR *'], "empty", 0),
    ("absent-*", [], "error", None),
    ("logs-*,timeless", ["since=1h"], "ok", DOCUMENTS),
]


def search(url, folder, index, params):
    config = folder / "config.yaml"
    config.write_text(
        json.dumps({"logs": {"sources": {"os": {"type": "opensearch", "url": url, "index": index}}}})
    )
    argv = [sys.executable, "-m", "opsagent", "--config", config, "tools", "run", "--json", "search_logs"]
    return json.loads(subprocess.run([*argv, "source=os", *params], capture_output=True).stdout)


def main():
    program = shutil.which(sys.argv[1] if sys.argv[1:] else "opensearch") or sys.exit(__doc__)
    wrong = 0
    with tempfile.TemporaryDirectory() as name, server(program, Path(name)) as url:
        print("OpenSearch", requests.get(url, timeout=60).json()["version"]["number"])
        load(url)
        for index, params, *expected in CASES:
            step = search(url, Path(name), index, params)
            right = [step["status"], step["values"].get("lines")] == expected and not step["partial"]
            wrong += not right or "hunter2" in step["observation"]
            print("right" if right else "WRONG", index, *params, "->", step["observation"].splitlines()[0])
        (node,) = requests.get(f"{url}/_nodes/stats/indices/search", timeout=60).json()["nodes"].values()
        print("Scrolls left open:", node["indices"]["search"]["scroll_current"])
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
