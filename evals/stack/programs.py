"""The stack's programs: where each is installed, its port, its command and its log."""

import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path

HOST = "shop-1"
# A live stack has free ports. Recordings show these, as a real host would.
USUAL_PORTS = {
    "http": 80,
    "https": 443,
    "nginx-status": 8080,
    "checkout-1": 8001,
    "checkout-2": 8002,
    "payments": 8100,
    "fulfilment": 8200,
    "postgres": 5432,
    "redis": 6379,
    "prometheus": 9090,
    "alertmanager": 9093,
    "node-exporter": 9100,
    "nginx-exporter": 9113,
    "blackbox-exporter": 9115,
    "redis-exporter": 9121,
    "postgres-exporter": 9187,
    "process-exporter": 9256,
}
EXPORTERS = [name for name in USUAL_PORTS if name.endswith("-exporter")]
NEEDED = [
    *(
        "unshare",
        "nsenter",
        "setpriv",
        "mount",
        "nginx",
        "initdb",
        "postgres",
        "psql",
        "redis-server",
        "redis-cli",
    ),
    *("prometheus", "prometheus-alertmanager", *(f"prometheus-{name}" for name in EXPORTERS)),
]


@dataclass
class Program:
    argv: list
    log: str
    """Below the stack's folder."""
    env: dict = field(default_factory=dict)


def search_path():
    """Debian keeps nginx and PostgreSQL's server off a user's PATH."""
    postgres = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")))[-1:]
    return os.pathsep.join([*postgres, os.environ["PATH"], "/usr/sbin"])


def not_installed():
    return [name for name in NEEDED if not shutil.which(name, path=search_path())]


def as_postgres(*argv):
    """PostgreSQL refuses to run as root."""
    other_user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []
    return [*other_user, *argv]


def programs(root, ports):
    """By name, in the order in which they start."""

    def shop(name, script, log, version):
        env = {"NAME": name, "PORT": ports[name], "VERSION": version, "MALLOC_ARENA_MAX": 1}
        return Program([sys.executable, root / f"opt/shop/{script}.py"], f"var/log/{log}", env)

    def monitor(name, *flags, **env):
        argv = [name if name == "prometheus" else f"prometheus-{name}", *flags]
        return Program([*argv, f"--web.listen-address=127.0.0.1:{ports[name]}"], f"run/{name}.log", env)

    collectors = ["cpu", "meminfo", "filesystem", "loadavg", "stat", "uname", "vmstat", "time", "filefd"]
    database = f"postgresql://monitor:watch-the-shop@127.0.0.1:{ports['postgres']}/shop?sslmode=disable"
    nginx = ["nginx", "-e", "stderr", "-c", root / "etc/nginx.conf"]
    return {
        "postgres": Program(
            as_postgres("postgres", "-D", root / "var/lib/postgresql"),
            "var/log/postgresql/postgresql-main.log",
        ),
        "redis": Program(["redis-server", root / "etc/redis.conf"], "var/log/redis/redis-server.log"),
        "payments": shop("payments", "payments", "payments/payments.log", "3.2.1"),
        "checkout-1": shop("checkout-1", "checkout", "checkout/checkout-1.log", "1.8.0"),
        "checkout-2": shop("checkout-2", "checkout", "checkout/checkout-2.log", "1.8.0"),
        "fulfilment": shop("fulfilment", "fulfilment", "fulfilment/worker.log", "0.9.4"),
        "nginx": Program(nginx, "run/nginx.log"),
        "node-exporter": monitor(
            "node-exporter",
            "--collector.disable-defaults",
            *(f"--collector.{name}" for name in collectors),
            "--collector.filesystem.mount-points-exclude=^/(dev|proc|sys)($|/)",
            "--collector.filesystem.fs-types-exclude=^$",
        ),
        "process-exporter": monitor(
            "process-exporter",
            f"--config.path={root}/etc/process-exporter.yml",
            "--threads=false",
            "--gather-smaps=false",
            "--children=false",
        ),
        "postgres-exporter": monitor("postgres-exporter", DATA_SOURCE_NAME=database),
        "redis-exporter": monitor(
            "redis-exporter", f"--redis.addr=127.0.0.1:{ports['redis']}", "--check-single-keys=queue:orders"
        ),
        "nginx-exporter": monitor(
            "nginx-exporter",
            f"--nginx.scrape-uri=http://127.0.0.1:{ports['nginx-status']}/stub_status",
            "--nginx.retries=20",
            "--nginx.retry-interval=1s",
        ),
        "blackbox-exporter": monitor("blackbox-exporter", f"--config.file={root}/etc/blackbox.yml"),
        "alertmanager": monitor(
            "alertmanager",
            f"--config.file={root}/etc/alertmanager.yml",
            f"--storage.path={root}/var/lib/alertmanager",
            "--cluster.listen-address=",
        ),
        "prometheus": monitor(
            "prometheus",
            f"--config.file={root}/etc/prometheus.yml",
            f"--storage.tsdb.path={root}/var/lib/prometheus",
            "--rules.alert.resend-delay=10s",
        ),
    }
