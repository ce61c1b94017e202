"""The first process in the stack's namespaces. It starts the programs, restarts any that end, and switches faults."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from evals.stack import traffic
from evals.stack.certificates import Authority
from evals.stack.faults import everything
from evals.stack.programs import HOST, Program, as_postgres, programs

HERE = Path(__file__).parent
RESTART_SECONDS = 12
# A stack that is forgotten ends by itself.
LIFETIME_SECONDS = 4 * 3600


class Supervisor:
    def __init__(self, root):
        self.root = root
        self.settings = json.loads((root / "stack.json").read_text())
        self.ports = self.settings["ports"]
        self.programs = programs(root, self.ports)
        self.children, self.ended, self.flags = {}, {}, {}
        self.env = {
            "PATH": os.environ["PATH"],
            "PYTHONPATH": os.environ.get("PYTHONPATH", ""),
            "TZ": "UTC",
            "ROOT": root,
            "FLAGS": root / "run/flags.json",
            "PGHOST": "127.0.0.1",
            "PGPORT": self.ports["postgres"],
            "PGUSER": "postgres",
            "REDIS_PORT": self.ports["redis"],
            "PAYMENTS": f"127.0.0.1:{self.ports['payments']}",
        }

    def install(self):
        root = self.root
        for name in ("etc/conf.d", "run", "data", "var/log/nginx", "var/lib/postgresql"):
            (root / name).mkdir(parents=True)
        shutil.copytree(HERE / "shop", root / "opt/shop")
        values = self.ports | {"root": root, "interval": self.settings["interval"]}
        for template in (HERE / "etc").iterdir():
            text = re.sub(r"@([a-z][\w-]*)@", lambda found: str(values[found[1]]), template.read_text())
            (root / "etc" / template.name).write_text(text)
        self.authority = Authority(root / "etc")
        self.authority.issue(60 * 86400)
        self.set_flags({})
        socket.sethostname(HOST)
        self.run("mount -t tmpfs -o size=128m /dev/vdb $ROOT/data && fallocate -l 40M $ROOT/data/uploads.tar")
        database = root / "var/lib/postgresql"
        if os.geteuid() == 0:
            os.chown(database, 65534, 65534)
        self.call(as_postgres("initdb", "-Upostgres", "--no-sync", "--no-locale", "-EUTF8", database))
        for name in ("postgresql.conf", "pg_hba.conf"):
            shutil.copyfile(root / "etc" / name, database / name)

    def start_all(self):
        self.start("postgres")
        self.run(
            "until pg_isready -q; do sleep 0.2; done; psql -Xq -vON_ERROR_STOP=1 -f $ROOT/etc/schema.sql"
        )
        names = [name for name in self.programs if name not in ("postgres", "prometheus")]
        for name in names:
            self.start(name)
        for name in names:
            self.wait_for(name)
        threading.Thread(target=traffic.browse, args=(self.ports["http"],), daemon=True).start()
        self.start("prometheus")

    def wait_for(self, name):
        while self.children[name].poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", self.ports["http" if name == "nginx" else name])) == 0:
                    return
            time.sleep(0.1)
        raise RuntimeError(f"{name} ended:\n{(self.root / self.programs[name].log).read_text()[-2000:]}")

    def _options(self, env):
        return {"env": {key: str(value) for key, value in (self.env | env).items()}, "cwd": self.root}

    def call(self, argv):
        done = subprocess.run(argv, capture_output=True, text=True, timeout=300, **self._options({}))
        if done.returncode:
            raise RuntimeError(f"{argv} failed: {done.stdout}{done.stderr}")

    def restart_ended(self):
        for name, child in list(self.children.items()):
            if child.poll() is None:
                continue
            if time.monotonic() - self.ended.setdefault(name, time.monotonic()) > RESTART_SECONDS:
                self.start(name)

    # The steps that a fault can take.

    def start(self, name):
        if name in self.children and self.children[name].poll() is None:
            return
        program = self.programs[name]
        self.ended.pop(name, None)
        (self.root / program.log).parent.mkdir(parents=True, exist_ok=True)
        with open(self.root / program.log, "ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            self.children[name] = subprocess.Popen(program.argv, **streams, **self._options(program.env))

    def stop(self, name):
        if child := self.children.pop(name, None):
            # To PostgreSQL, SIGTERM means to wait for its clients.
            child.send_signal(signal.SIGINT if name == "postgres" else signal.SIGTERM)
            child.send_signal(signal.SIGCONT)
            child.wait()

    def send_signal(self, signals):
        for name, number in signals.items():
            self.children[name].send_signal(signal.Signals[f"SIG{number}"])

    def deploy(self, environments):
        for name, env in environments.items():
            self.stop(name)
            self.programs[name].env |= env
            self.start(name)
            self.wait_for(name)

    def job(self, scripts):
        for name, code in scripts.items():
            script = self.root / f"opt/shop/{name}.py"
            script.write_text(code)
            self.programs[name] = Program([sys.executable, "-u", script], f"var/log/jobs/{name}.log")
            self.start(name)

    def set_flags(self, flags):
        self.flags |= flags
        (self.root / "run/flags.new").write_text(json.dumps(self.flags))
        (self.root / "run/flags.new").replace(self.env["FLAGS"])

    def run(self, command):
        self.call(["sh", "-c", command])

    def switch(self, name, state):
        actions = {
            "start": self.start,
            "stop": self.stop,
            "signal": self.send_signal,
            "deploy": self.deploy,
            "job": self.job,
            "flags": self.set_flags,
            "certificate": self.authority.issue,
            "run": self.run,
        }
        for step in everything()[name]["break" if state == "on" else "mend"]:
            ((action, argument),) = step.items()
            actions[action](argument)

    def serve(self):
        """Takes `on NAME` or `off NAME` on a socket that only this user can open, and replies with any error."""
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(str(self.root / "run/control.new"))
        (self.root / "run/control.new").chmod(0o600)
        listener.listen()
        listener.settimeout(1)
        (self.root / "run/control.new").rename(self.root / "run/control")
        end = time.monotonic() + LIFETIME_SECONDS
        while time.monotonic() < end:
            self.restart_ended()
            try:
                connection, _ = listener.accept()
            except TimeoutError:
                continue
            with connection:
                try:
                    state, name = connection.recv(200).decode().split()
                    self.switch(name, state)
                except (RuntimeError, OSError, KeyError, ValueError, subprocess.SubprocessError) as error:
                    connection.sendall(f"{type(error).__name__}: {error}".encode())


if __name__ == "__main__":
    supervisor = Supervisor(Path(sys.argv[1]))
    supervisor.install()
    supervisor.start_all()
    supervisor.serve()
