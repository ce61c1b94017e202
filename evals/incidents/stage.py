"""Starts a scenario's servers and its fault, and takes them away again."""

import json
import random
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from evals import logs, site, workload, world
from tests.support import services

_USUAL = "INFO request # served in # ms"


class CannotStageError(Exception):
    """This machine cannot have the fault."""


@contextmanager
def staged(scenario):
    """Once the alerts fire: a config file for opsagent, and the scenario as it is to be graded."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="incident-")))
        for name in ("log", "metrics", "spool"):
            (folder / name).mkdir()
        if scenario.filesystem_mib:
            stack.enter_context(_tmpfs(folder / "spool", scenario.filesystem_mib))
        doomed = stack.enter_context(ExitStack())
        targets = {"node": [stack.enter_context(services.node_exporter(folder / "metrics"))]}
        for job in scenario.exporters:
            targets[job] = [
                (doomed if job in scenario.killed else stack).enter_context(services.node_exporter())
            ]
        alertmanager = stack.enter_context(services.alertmanager())
        prometheus = stack.enter_context(
            services.prometheus(targets=targets, rules=_rules(scenario.alerts), alertmanager=alertmanager)
        )

        doomed.close()
        for process in scenario.processes:
            stack.enter_context(workload.running(process, folder / "spool"))
        stack.enter_context(_logging(scenario.logs, folder))
        services.wait_for(lambda: world.firing(alertmanager) >= set(scenario.alerts), "the alerts to fire")

        # An exporter is named as well by its address as by its job.
        addresses = [services.address(targets[job][0]) for job in scenario.killed if job == scenario.culprit]
        yield (
            _config(folder, prometheus, alertmanager),
            replace(scenario, culprit="|".join([scenario.culprit, *addresses])),
        )


def _rules(names):
    rules = {rule["alert"]: rule for rule in yaml.safe_load((site.DATA / "incident-rules.yaml").read_bytes())}
    return {"groups": [{"name": "host", "rules": [rules[name] for name in names]}]}


def _config(folder, prometheus, alertmanager):
    settings = {
        "model": {"name": "${EVAL_MODEL}", "harness": "${EVAL_HARNESS}"},
        "prometheus": {"url": prometheus},
        "alertmanager": {"url": alertmanager},
        "logs": {"allow": ["log"]},
        "tools": {"disabled": ["wikipedia"]},
        "state_dir": "state",
    }
    (folder / "config.yaml").write_text(json.dumps(settings), encoding="utf-8")
    return folder / "config.yaml"


@contextmanager
def _tmpfs(folder, mib):
    mount = ["mount", "-t", "tmpfs", "-o", f"size={mib}m", "spool", folder]
    mounted = subprocess.run(mount, capture_output=True, text=True)
    if mounted.returncode:
        raise CannotStageError(f"cannot mount a tmpfs: {' '.join(mounted.stderr.split())}")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


@contextmanager
def _logging(wanted, folder):
    """Writes the logs among ordinary lines, and counts their errors for node_exporter, as mtail would."""
    stop, chance = threading.Event(), random.Random(0)

    def write():
        errors = 0
        while True:
            for file, line, count in [
                ("access.log", _USUAL, 5),
                *((w.file, w.line, w.per_second) for w in wanted),
            ]:
                with open(folder / "log" / file, "a", encoding="utf-8") as log:
                    stamp = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"
                    log.writelines(f"{stamp} {logs.numbered(line, chance)}\n" for _ in range(count))
                errors += count * line.startswith("ERROR")
            draft = folder / "metrics" / "draft"
            draft.write_text(
                f"# TYPE log_errors_total counter\nlog_errors_total {errors}\n", encoding="utf-8"
            )
            draft.replace(folder / "metrics" / "logs.prom")
            if stop.wait(1):
                return

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()
