"""PostgreSQL, MariaDB, MySQL and Redis servers of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

from tests.support import needs

PASSWORD = "s3cr@t/w:rd $x'y"
IN_URL = quote(PASSWORD, safe="")


def until(condition, seconds=60):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "waited in vain"
        time.sleep(0.05)
    return found


class Processes(ExitStack):
    """A folder, and programs that end when the block does."""

    def __init__(self, user=None):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="opsagent-db-")))
        self.user = user if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)

    def run(self, *argv, check=True):
        done = subprocess.run(
            list(map(str, argv)), capture_output=True, text=True, user=self.user, cwd=self.folder
        )
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout.strip()

    def start(self, *argv, stop=9):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL, "stdin": subprocess.PIPE}
        child = self.enter_context(
            subprocess.Popen(list(map(str, argv)), text=True, user=self.user, cwd=self.folder, **quiet)
        )
        self.callback(child.send_signal, stop)
        return child


class Database:
    def __init__(self, processes, scheme, client, flag):
        self.processes, self.scheme, self.flag, self.port = processes, scheme, flag, needs.free_port()
        self.client = [str(part).format(port=self.port) for part in client]

    def url(self, user="monitor", password=IN_URL, path=""):
        return f"{self.scheme}://{user}:{password}@127.0.0.1:{self.port}{path}"

    def ask(self, *words, check=True):
        return self.processes.run(*self.client, *self.flag, *words, check=check)

    def session(self, sql):
        """Runs the statements, and stays connected."""
        child = self.processes.start(*self.client)
        child.stdin.write(f"{sql};\n")
        child.stdin.flush()
        return child

    @contextmanager
    def sessions(self):
        """Gives `session`, with any more of the client's arguments. At the end, each is ended at the server."""
        children = []

        def session(sql, *arguments):
            children.append(child := self.processes.start(*self.client, *arguments))
            child.stdin.write(f"{sql};\n")
            child.stdin.flush()
            return child

        try:
            yield session
        finally:
            for child in children:
                child.kill()
                child.wait()
            if self.scheme == "postgresql":
                others = (
                    "FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
                )
                until(
                    lambda: self.ask(f"SELECT count(pg_terminate_backend(pid)) {others}", check=False) == "0"
                )
            elif self.scheme == "mysql":
                others = (
                    "SELECT CONCAT('KILL ', id, ';') FROM information_schema.processlist WHERE id <> CONNECTION_ID()"
                    " AND command IN ('Query', 'Sleep', 'Killed') AND user <> 'system user'"
                )
                while kills := self.ask(others):
                    self.ask(kills, check=False)


@contextmanager
def postgres_pair(version=None):
    """A primary and its standby: Debian's, or those of the program initdb-VERSION."""
    debian = ["initdb", *map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    initdb = needs.program(*[f"initdb-{version}"] if version else debian)
    tools = Path(initdb).resolve().parent
    client = [needs.program("psql"), "-XAtq", "-h127.0.0.1", "-p{port}", "-Uadmin", "-dpostgres"]
    with Processes("nobody") as processes:
        primary, standby = (Database(processes, "postgresql", client, ["-c"]) for _ in range(2))

        def start(server, name):
            settings = ["-h127.0.0.1", "-k", "", "-F", "-N20", "-p", server.port, "-cwal_level=logical"]
            server.programs = tools
            processes.start(tools / "postgres", "-D", name, *settings, stop=3)
            until(lambda: server.ask("SELECT 1", check=False))

        processes.run(tools / "initdb", "-Uadmin", "--no-sync", "--no-locale", "-EUTF8", "primary")
        rules = [
            "all admin 127.0.0.1/32 trust",
            "replication admin 127.0.0.1/32 trust",
            "all all 127.0.0.1/32 md5",
        ]
        (processes.folder / "primary/pg_hba.conf").write_text("".join(f"host {one}\n" for one in rules))
        start(primary, "primary")
        primary.ask(
            f"CREATE USER monitor PASSWORD $p${PASSWORD}$p$ IN ROLE pg_monitor;"
            f"CREATE USER plain PASSWORD $p${PASSWORD}$p$;"
            "CREATE TABLE orders AS SELECT n AS id, 'new' AS note FROM generate_series(1, 5000) n;"
            "CREATE TABLE tiny (id int)"
        )
        source = ["-h127.0.0.1", "-p", primary.port, "-Uadmin"]
        processes.run(tools / "pg_basebackup", *source, "-Dstandby", "-R", "--no-sync", "-cfast")
        start(standby, "standby")
        yield primary, standby


@contextmanager
def mariadb_pair():
    """A primary and its replica."""
    server = needs.program("mariadbd", "/usr/sbin/mariadbd")
    client = [needs.program("mysql"), "--no-defaults", "-Nn", "-h127.0.0.1", "-P{port}", "-uroot"]
    small = ["--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M", "--innodb-flush-method=nosync"]
    with Processes("nobody") as processes:
        pair, folder = [Database(processes, "mysql", client, ["-e"]) for _ in range(2)], processes.folder
        setup = ["--auth-root-authentication-method=normal", "--skip-test-db", "--skip-name-resolve"]
        processes.run(
            needs.program("mariadb-install-db"), "--no-defaults", f"--datadir={folder}/1", *setup, *small
        )
        processes.run("cp", "-r", "1", "2")
        for n, one in enumerate(pair, 1):
            own = [
                f"--datadir={folder}/{n}",
                f"--socket={folder}/{n}.sock",
                f"--port={one.port}",
                f"--server-id={n}",
            ]
            processes.start(
                server, "--no-defaults", *own, *small, "--bind-address=127.0.0.1", "--log-bin=log"
            )
        for one in pair:
            until(lambda one=one: one.ask("SELECT 1", check=False))
        primary, replica = pair
        primary.ask(
            f'CREATE USER monitor IDENTIFIED BY "{PASSWORD}", plain IDENTIFIED BY "{PASSWORD}";'
            "GRANT PROCESS, SELECT, SLAVE MONITOR ON *.* TO monitor; CREATE DATABASE shop; USE shop;"
            "CREATE TABLE orders (id int PRIMARY KEY, note text); INSERT INTO orders VALUES (1, 'new')"
        )
        replica.ask(
            f"CHANGE MASTER TO MASTER_HOST='127.0.0.1', MASTER_PORT={primary.port}, MASTER_USER='root'; START SLAVE"
        )
        until(lambda: replica.ask("SELECT id FROM shop.orders", check=False))
        yield primary, replica


@contextmanager
def mysql_server(version):
    """Oracle's MySQL, from the program mysqld-VERSION."""
    program = Path(needs.program(f"mysqld-{version}")).resolve()
    client = [needs.program("mysql"), "--no-defaults", "-Nn", "-h127.0.0.1", "-P{port}", "-uroot"]
    with Processes("nobody") as processes:
        server, folder = Database(processes, "mysql", client, ["-e"]), processes.folder
        quick = [
            "--innodb-flush-method=nosync",
            "--innodb-doublewrite=0",
            "--innodb-flush-log-at-trx-commit=0",
        ]
        common = [
            program,
            "--no-defaults",
            f"--datadir={folder}/data",
            "--innodb-buffer-pool-size=32M",
            *quick,
        ]
        processes.run(*common, "--initialize-insecure")
        own = [
            f"--socket={folder}/sock",
            f"--port={server.port}",
            "--bind-address=127.0.0.1",
            "--server-id=7",
        ]
        processes.start(*common, *own, "--loose-mysqlx=0", "--sync-binlog=0")
        until(lambda: server.ask("SELECT 1", check=False))
        server.ask(
            f'CREATE USER monitor IDENTIFIED BY "{PASSWORD}", plain IDENTIFIED BY "{PASSWORD}";'
            "GRANT PROCESS, SELECT, REPLICATION CLIENT ON *.* TO monitor; CREATE DATABASE shop; USE shop;"
            "CREATE TABLE orders (id int PRIMARY KEY, note text); INSERT INTO orders VALUES (1, 'new')"
        )
        yield server


@contextmanager
def redis_server(*options):
    with Processes() as processes:
        server = Database(processes, "redis", [needs.program("redis-cli"), "-p", "{port}"], [])
        own = ["--bind", "127.0.0.1", "--save", "", "--port", server.port]
        processes.start(needs.program("redis-server"), *own, *options)
        until(lambda: server.ask("PING", check=False))
        yield server


@contextmanager
def redis_pair():
    """A primary and its replica."""
    client = [needs.program("redis-cli"), "-p", "{port}", "--no-auth-warning", "-a", PASSWORD]
    with Processes() as processes:
        primary, replica = (Database(processes, "redis", client, []) for _ in range(2))
        common = ["--bind", "127.0.0.1", "--save", "", "--requirepass", PASSWORD, "--masterauth", PASSWORD]
        server = [needs.program("redis-server"), *common, "--repl-diskless-sync-delay", "0"]
        processes.start(*server, "--port", primary.port)
        until(lambda: primary.ask("PING", check=False))
        processes.start(*server, "--port", replica.port, "--replicaof", "127.0.0.1", primary.port)
        until(lambda: "master_link_status:up" in replica.ask("INFO", check=False))
        yield primary, replica
