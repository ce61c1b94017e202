"""A user's installation, seen from outside: a config folder, stand-ins on loopback, the CLI and the API."""

import json
import os
import re
import shutil
import socket
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import requests
import yaml

from tests.support.asking import healthy_if, is_stating
from tests.support.model_server import ModelServer

FIXTURES = Path(__file__).parent / "fixtures"
RELEASES = ["a7bdfb4", "4fda133"]
"""Oldest first. Each has a folder in the fixtures."""
OPSAGENT = [sys.executable, "-m", "opsagent"]
DATABASES = ["history", "checks", "inbox"]
READ_THIS_MACHINE = (
    "host_info largest_files query_cpu_usage query_disk_usage query_mem_usage top_processes".split()
)
UNUSED = "calculator clock notify prometheus_metrics search_logs wikipedia".split()


def alert(name, severity="critical"):
    labels = {"alertname": name, "severity": severity, "instance": "db-1:9100"}
    return {"labels": labels, "annotations": {"summary": "Jobs wait."}, "startsAt": "2024-10-01T03:00:00Z"}


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


def _statements(db):
    """Unlike `iterdump`, these also restore a full-text index, whose own tables come with its creation."""
    kinds = {name: kind for _, name, kind, *_ in db.execute("PRAGMA table_list")}
    for name, sql in db.execute("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL").fetchall():
        if kinds.get(name) != "shadow":
            yield f"{sql};"
    for name in sorted(kinds):
        if kinds[name] in ("table", "shadow") and not name.startswith("sqlite_"):
            columns = [f'quote("{row[1]}")' for row in db.execute(f"PRAGMA table_info({name})")]
            for row in db.execute(f"SELECT {', '.join(columns)} FROM {name}"):
                yield f"INSERT OR REPLACE INTO {name} VALUES({','.join(row)});"


class StandIn(ThreadingHTTPServer):
    """Prometheus, Alertmanager, Wikipedia, the API of the tool queue_depth, and a receiver of notifications."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.queues = {"mail": 12, "print": 3}
        self.firing = [alert("QueueStuck")]
        self.receiving = True
        self.messages = []
        self.refused = []

    def reply(self, path, body):
        if path == "/hook":
            (self.messages if self.receiving else self.refused).append(json.loads(body))
            return {} if self.receiving else None
        sample = {"metric": {"instance": "db-1:9100"}, "value": [time.time(), "42"]}
        prometheus = {
            "query": {"resultType": "vector", "result": [sample]},
            "query_range": {"resultType": "matrix", "result": []},
            "label/__name__/values": ["jobs_pending"],
            "metadata": {"jobs_pending": [{"type": "gauge", "help": "Jobs that wait."}]},
            "rules": {"groups": []},
        }
        page = {"index": 1, "title": "Kokoro", "extract": "Kokoro is a 1914 novel."}
        return {
            **{f"/api/v1/{name}": {"status": "success", "data": data} for name, data in prometheus.items()},
            **{f"/queues/{name}": depth for name, depth in self.queues.items()},
            "/api/v2/alerts": self.firing,
            "/w/api.php": {"query": {"pages": [page]}},
        }.get(path)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        sent = self.rfile.read(int(self.headers["Content-Length"] or 0))
        reply = self.server.reply(urlsplit(self.path).path, sent)
        with suppress(ConnectionError):
            self.send_response(404 if reply is None else 200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(reply).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Site:
    """`checkout` holds the code to run. By default that is the installed package."""

    def __init__(self, root, checkout=None):
        self.root = root.resolve()
        self.folder, self.state = self.root / "config/opsagent", self.root / "state/opsagent"
        self.web, self.model = StandIn(), ModelServer(self._next_reply)
        self.held = threading.Event()
        self._replies, self._conditions = [], ()
        self.env = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
        self.env |= {
            f"XDG_{name.upper()}_HOME": str(self.root / name) for name in ("config", "state", "cache")
        }
        self.env |= {"HOME": str(self.root), "LANG": "C.UTF-8", "STAND_IN": self.web.url}
        self.env |= {"PYTHONPATH": str(checkout)} if checkout else {}
        shutil.copytree(FIXTURES / "site", self.folder)
        self.configure(disabled=READ_THIS_MACHINE + UNUSED)

    def __enter__(self):
        threading.Thread(target=self.web.serve_forever, args=(0.01,), daemon=True).start()
        self.model.__enter__()
        return self

    def __exit__(self, *_):
        self.model.__exit__()
        self.web.shutdown()
        self.web.server_close()

    def configure(self, disabled=(), above=""):
        settings = {
            "model": {"base_url": self.model.url, "name": "scripted"},
            "timezone": "UTC",
            "tools": {"disabled": list(disabled)},
            "prometheus": {"url": self.web.url},
            "alertmanager": {"url": self.web.url},
            "wikipedia": {"url": f"{self.web.url}/w/api.php"},
            "logs": {"allow": ["."]},
            "notify": [f"json://127.0.0.1:{self.web.server_port}/hook"],
            # The stored runs only grow older.
            "history": {"keep_days": 36500},
        }
        (self.folder / "config.yaml").write_text(above + yaml.safe_dump(settings), encoding="utf-8")

    def script(self, *replies, conditions=()):
        """The model's next replies. The last repeats. At None it sets `held`, and never answers.

        A build that asks for a check's conditions is given them out of turn, since the older ones do not ask.
        """
        self.held.clear()
        self._replies, self._conditions = list(replies), conditions

    def _next_reply(self, body):
        if is_stating(body):
            return healthy_if(*self._conditions)
        reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        if reply is None:
            self.held.set()
            self.model.closing.wait()
        return reply or ""

    def cli(self, *args, stdin=""):
        return subprocess.run(
            [*OPSAGENT, *map(str, args)],
            input=stdin, capture_output=True, encoding="utf-8", cwd=self.root, env=self.env, timeout=120,
        )  # fmt: skip

    def json(self, *args, **options):
        done = self.cli(*args, "--json", **options)
        assert "Traceback" not in done.stderr, done.stderr
        return {"exit": done.returncode, "json": json.loads(done.stdout or "null")}

    @contextmanager
    def process(self, *args):
        """Yields the process and its output's file, and ends with `kill -9`."""
        log = self.root / "output.txt"
        with log.open("w") as file:
            process = subprocess.Popen(
                [*OPSAGENT, *args],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                cwd=self.root,
                env=self.env,
            )
        try:
            yield process, log
        finally:
            process.kill()
            process.wait()

    @contextmanager
    def serve(self):
        """Yields http(path) for a GET, or http(path, body) for a POST."""

        def announced():
            assert process.poll() is None, log.read_text()
            return re.search(r"http://127\.0\.0\.1:\d+(?=\D)", log.read_text())

        def http(path, body=None, **options):
            return session.request(
                "GET" if body is None else "POST", url + path, json=body, timeout=60, **options
            )

        with self.process("serve", "--port", "0") as (process, log), requests.Session() as session:
            url, session.trust_env = wait_for(announced)[0], False
            yield http

    def scrub(self, text):
        """Without this installation's folder, ports and host name."""
        text = re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:1", text.replace(str(self.root), "/ROOT"))
        return text.replace(f"opsagent on {socket.gethostname()}", "opsagent on HOST")

    def dump(self, name):
        with closing(sqlite3.connect(self.state / f"{name}.db")) as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            return self.scrub("\n".join([f"PRAGMA user_version = {version};", *_statements(db), ""]))

    def restore(self, release):
        self.state.mkdir(parents=True)
        for name in DATABASES:
            dump = (FIXTURES / f"{release}/state/{name}.sql").read_text(encoding="utf-8")
            with closing(sqlite3.connect(self.state / f"{name}.db")) as db, db:
                # The state of checks is kept under the config file's path.
                db.execute("PRAGMA synchronous = OFF")
                db.executescript(dump.replace("/ROOT", str(self.root)) if name == "checks" else dump)
                if name == "inbox":  # no setting keeps an alert in mind for longer than a week
                    db.execute("UPDATE seen SET at = ?", (time.time(),))

    def adopt_init_folder(self, release):
        """Its config.yaml is all comments, so the stand-ins' addresses go below them."""
        shutil.copytree(FIXTURES / release / "init", self.folder, dirs_exist_ok=True)
        self.configure(above=(FIXTURES / release / "init/config.yaml").read_text(encoding="utf-8"))
