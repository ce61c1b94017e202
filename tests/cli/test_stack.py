"""The containers' files, as far as they can be checked with no Docker engine, and the demo."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import psutil
import requests

from opsagent.config.loading import load_config
from tests.support.needs import ROOT, free_port, program
from tests.support.services import api, wait_for
from tests.support.serving import events_in, until


def test_compose_file_is_valid_and_fits_the_dockerfile_and_the_config(monkeypatch):
    monkeypatch.setenv("OPSAGENT_TOKEN", "a-token-for-the-test")
    argv = [program("docker-compose"), "config", "--format", "json"]
    services = json.loads(subprocess.run(argv, cwd=ROOT, capture_output=True, check=True).stdout)["services"]
    assert set(services) == {"opsagent", "prometheus", "node-exporter"}
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", []))
        mounts = [volume for volume in service["volumes"] if volume["type"] == "bind"]
        assert all(os.path.exists(mount["source"]) and mount["read_only"] for mount in mounts)
    ours = services["opsagent"]
    assert f" AS {ours['build']['target']}\n" in (ROOT / "Dockerfile").read_text()
    server = load_config(ROOT / ours["environment"]["OPSAGENT_CONFIG"].removeprefix("/app/")).settings.server
    assert server.token == ours["environment"]["OPSAGENT_TOKEN"] and server.hosts == ["opsagent"]


def test_make_up_writes_one_token_and_keeps_the_rest_of_dotenv(tmp_path):
    shutil.copy(ROOT / "Makefile", tmp_path)
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    (tmp_path / ".env").write_text("OPENAI_MODEL=mine")
    for target in ("up", "up-d"):
        subprocess.run([program("make"), target, "COMPOSE=true"], cwd=tmp_path, check=True)
    assert re.fullmatch(r"OPENAI_MODEL=mine\nOPSAGENT_TOKEN=[0-9a-f]{32}\n", (tmp_path / ".env").read_text())


def test_the_demo_answers_from_its_own_prometheus_and_leaves_nothing_behind(script, tmp_path):
    program("prometheus"), program("prometheus-node-exporter", "node_exporter")
    model = script({"tool": "prometheus_query", "params": {"query": "sum(up)"}}, "2 targets are up.")
    ports = {name: str(free_port()) for name in ("PORT", "PROMETHEUS_PORT", "EXPORTER_PORT")}
    (scratch := tmp_path / "scratch").mkdir()
    env = os.environ | ports | {"OPENAI_BASE_URL": model.url, "TMPDIR": str(scratch)}
    with psutil.Popen([ROOT / "deploy/demo.sh", sys.executable], env=env) as demo:
        try:
            prometheus = f"http://127.0.0.1:{ports['PROMETHEUS_PORT']}"
            wait_for(lambda: requests.get(f"{prometheus}/-/ready", timeout=30).ok, "Prometheus")
            wait_for(lambda: len(api(prometheus, "query", query="up == 1")["result"]) == 2, "both targets")
            url, children = f"http://127.0.0.1:{ports['PORT']}/api/run", demo.children()
            run = until(events_in(requests.post(url, json={"question": "Up?"}, timeout=60)), "final")
        finally:
            demo.terminate()
    assert (run["steps"][0]["values"]["value"], run["unverified"]) == (2, [])
    assert not any(child.is_running() for child in children) and not os.listdir(scratch)


def test_the_image_is_given_every_file_that_the_wheel_is_built_from():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wheel = project["tool"]["hatch"]["build"]["targets"]["wheel"]
    let_in = [line[1:] for line in (ROOT / ".dockerignore").read_text().splitlines() if line.startswith("!")]
    for path in (project["project"]["readme"], *wheel["packages"], *wheel["force-include"]):
        assert any(Path(path).is_relative_to(entry) for entry in let_in), path
