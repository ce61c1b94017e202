"""Starts the servers, loads the past into them, and carries every series and log on while they run."""

import json
import shutil
import threading
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import requests

from evals.shop import alerts, exporters, logs
from evals.shop.faults import DECLARED, State, parse
from evals.shop.layout import DAY, HOUR, SERVICES
from evals.world import model_variables
from tests.support import services
from tests.support.needs import free_port

_SCRAPE_SECONDS = 5


class Past:
    """The shop up to `start`, by default now. `history` is what the servers in tests/support take."""

    def __init__(self, faults=None, days=3, start=None):
        named = DECLARED["usual"] if faults is None else faults
        self.state = State([parse(text) for text in named], start or int(time.time()))
        self.targets = list(exporters.targets(self.state))
        self.history, self.firing, self._counts = {}, [], {}
        t = _times(self.state.start, days)
        for target in self.targets:
            self._record(target, t)
        for alert in alerts.possible(self.state, self.targets):
            self._record_alert(alert, t)

    def _keep(self, metric, labels, t, values):
        if (shown := ~np.isnan(values)).any():
            points = zip(t[shown].tolist(), np.round(values[shown], 4).tolist(), strict=True)
            self.history[_name(metric, labels)] = list(points)

    def _record(self, target, t):
        scraped, started = target.scraped(t), target.started(t)
        self._keep("up", target.labels, t, 1.0 * scraped)
        for series in target.series:
            values = series.level(t)
            if series.counts:
                totals = np.concatenate([[0], np.cumsum(values[:-1] * np.diff(t))])
                values = totals - np.interp(started, t, totals)
                self._counts[id(series)] = t[-1], values[-1]
            self._keep(series.metric, target.labels | series.labels, t, np.where(scraped, values, np.nan))

    def _record_alert(self, alert, t):
        holds = alert.holds(t)
        since = np.maximum.accumulate(np.where(holds & ~np.roll(holds, 1), t, t[0]))
        firing = holds & (t - since >= alerts.HOLD_SECONDS)
        self._keep("ALERTS", alert.labels | {"alertstate": "firing"}, t, np.where(firing, 1, np.nan))
        # Prometheus reads this back when it starts, and so knows since when the alert has been active.
        self._keep("ALERTS_FOR_STATE", alert.labels, t, np.where(holds, since, np.nan))
        if firing[-1]:
            self.firing.append((alert.labels, int(since[-1]) + alerts.HOLD_SECONDS))

    def exposition(self, target):
        now, lines, described = time.time(), [], set()
        for series in target.series:
            value = series.level(np.array([now]))[0]
            if series.counts:
                before, count = self._counts[id(series)]
                self._counts[id(series)] = now, (value := count + value * (now - before))
            if (family := series.family or series.metric) not in described:
                described.add(family)
                lines += [f"# HELP {family} {series.help}"] * bool(series.help)
                lines.append(f"# TYPE {family} {series.kind}")
            lines += [f"{_name(series.metric, series.labels)} {np.round(value, 4)}"] * (not np.isnan(value))
        return "\n".join([*lines, ""]).encode()


def _times(start, days):
    """Denser by stages, since rate() reads low over a window that mixes sparse and dense samples."""
    stages = [(days * DAY, 150), (6 * HOUR, 60), (2 * HOUR, 20), (600, _SCRAPE_SECONDS)]
    ago = np.unique(np.concatenate([np.arange(0, min(span, days * DAY), step) for span, step in stages]))
    wanted = np.select([ago <= span for span, _ in stages[::-1]], [step for _, step in stages[::-1]])
    return (start - ago[ago % wanted == 0][::-1]).astype(int)


def _name(metric, labels):
    pairs = ",".join(f'{key}="{value}"' for key, value in labels.items())
    return f"{metric}{{{pairs}}}" if pairs else metric


@contextmanager
def _scrape_configs(past):
    """Each target is really scraped, on loopback. One that is down has a port where nothing listens."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = past.exposition(past.targets[int(self.path.split("/")[1])])
            self.send_response(200)
            self.send_header("Content-Type", "text/plain; version=0.0.4")
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        jobs = {}
        for n, target in enumerate(past.targets):
            port = server.server_port if target.scraped(np.array([past.state.start]))[0] else free_port()
            labels = target.labels | {"__metrics_path__": f"/{n}/metrics"}
            jobs.setdefault(labels["job"], []).append({"targets": [f"127.0.0.1:{port}"], "labels": labels})
        try:
            yield [
                {"job_name": job, "scrape_interval": f"{_SCRAPE_SECONDS}s", "static_configs": groups}
                for job, groups in jobs.items()
            ]
        finally:
            server.shutdown()


@contextmanager
def _logging(folder, state):
    folder.mkdir()
    logs.append(folder, state, state.start - 12 * HOUR, state.start)
    stopped = threading.Event()

    def carry_on():
        written = state.start
        while not stopped.wait(20):
            logs.append(folder, state, written, written := int(time.time()))

    thread = threading.Thread(target=carry_on, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join()


def _stamp(seconds):
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def _write_records(folder, state):
    """What the site's own tools read."""
    deploys = [(state.first_started(name), name, one.version, one.hosts) for name, one in SERVICES.items()]
    for fault in state.of("deploy", "bad_deploy"):
        about = SERVICES[fault.service]
        hosts = [fault.host] if fault.kind == "bad_deploy" else about.hosts
        deploys.append((state.began(fault), fault.service, about.next_version, hosts))
    lines = [
        f"{name} {version} was deployed to {' and '.join(hosts)} at {_stamp(at)}\n"
        for at, name, version, hosts in sorted(deploys, reverse=True)
    ]
    (folder / "deploys.txt").write_text("".join(lines), encoding="utf-8")
    backups = [
        {"database": "orders", "state": "succeeded", "age_hours": 7, "size_gib": 212},
        {"database": "customers", "state": "failed", "age_hours": 55, "size_gib": 38},
    ]
    (folder / "backups.json").write_text(json.dumps({"backups": backups}), encoding="utf-8")


@contextmanager
def running(faults=None, days=3):
    """The variables to run opsagent with. `faults` is a list of texts, as `--fault` takes them."""
    past = Past(faults, days)
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="shop-")))
        shutil.copytree(Path(__file__).parent / "site", folder, dirs_exist_ok=True)
        _write_records(folder, past.state)
        stack.enter_context(_logging(folder / "logs", past.state))
        alertmanager = stack.enter_context(services.alertmanager())
        # Told first, so that it keeps their true start when Prometheus sends them again.
        told = [{"labels": labels, "startsAt": _stamp(since)} for labels, since in past.firing]
        requests.post(f"{alertmanager}/api/v2/alerts", json=told, timeout=30).raise_for_status()
        prometheus = stack.enter_context(
            services.prometheus(
                past.history,
                scrape_configs=stack.enter_context(_scrape_configs(past)),
                rules=alerts.rules(),
                alertmanager=alertmanager,
                flags=["--rules.alert.for-grace-period=1s"],
            )
        )
        past.history.clear()

        def sent():
            held = requests.get(f"{alertmanager}/api/v2/alerts", timeout=30).json()
            return all(alert["annotations"] for alert in held)

        services.wait_for(sent, "the alerts to fire")
        yield model_variables() | {
            "OPSAGENT_CONFIG": str(folder / "config.yaml"),
            "SHOP": str(folder),
            "SHOP_STARTED": _stamp(past.state.start),
            "EVAL_PROMETHEUS": prometheus,
            "EVAL_ALERTMANAGER": alertmanager,
            "XDG_STATE_HOME": str(folder / "state"),
        }
