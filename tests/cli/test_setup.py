"""init, doctor and model pull."""

import re

import pytest

from opsagent.config.loading import load_config
from tests.support.asking import strict_json
from tests.support.model_server import ModelServer, Raw, refusal
from tests.support.needs import free_port
from tests.support.services import alertmanager, prometheus


@pytest.fixture
def doctor(cli):
    def doctor(*args):
        done = cli("doctor", "--json", *args)
        return done.returncode, {
            one["part"]: (one["status"], one["detail"]) for one in strict_json(done.stdout)
        }

    return doctor


def test_init_writes_a_private_starter_that_changes_nothing(cli, home):
    defaults, path = load_config().settings, home / "config.yaml"
    path.unlink()
    assert cli("init", "--no-find").stdout == f"{path}\n"
    assert (path.stat().st_mode & 0o777, load_config().settings) == (0o600, defaults)
    assert sorted(folder.name for folder in home.iterdir()) == [
        "checks.d",
        "config.yaml",
        "runbooks",
        "tools.d",
    ]
    path.write_text(re.sub(r"(?m)^# ", "", path.read_text().partition("\n\n")[2]))
    assert "max_steps: null" in path.read_text()
    assert load_config().settings == defaults


@pytest.mark.parametrize("name", ["config.yaml", "config.yml"])
def test_init_never_overwrites_or_hides_a_config(cli, home, name):
    (home / "config.yaml").unlink()
    (home / name).write_text("max_steps: 3")
    assert cli("init", "--no-find").returncode == 2
    assert {path.name: path.read_text() for path in home.iterdir()} == {name: "max_steps: 3"}


def test_init_writes_where_it_is_told(cli, tmp_path):
    assert cli("--config", "new/mine.yaml", "init", "--no-find").stdout == f"{tmp_path}/cwd/new/mine.yaml\n"


def test_doctor_passes_what_works_and_sends_no_message(script, configure, doctor):
    script("ok")
    with prometheus() as metrics, alertmanager() as alerts, ModelServer("unused") as hook:
        configure(
            prometheus={"url": metrics},
            alertmanager={"url": alerts},
            notify=[hook.url.replace("http", "json")],
            logs={"allow": ["."]},
        )
        code, found = doctor()
    assert (code, hook.paths) == (0, [])
    assert "node_exporter" in found.pop("prometheus")[1]
    assert found.pop("kubernetes")[0] == "skipped"
    assert "has taken no sample" in found.pop("alertmanager")[1]
    assert {part: said for part, said in found.items() if said[0] != "ok"} == {}
    assert {"tools", "checks", "model", "runbooks", "notify[0] (json)", "state"} <= set(found)


def test_doctor_names_every_part_that_fails(script, configure, write, doctor):
    script(refusal(401, "Bad key"))
    down = f"http://user:canary-secret@127.0.0.1:{free_port()}"
    configure(
        prometheus={"url": down},
        alertmanager={"url": down},
        runbooks_dirs=["nowhere"],
        logs={"sources": {"app": {"type": "loki", "url": down, "query": '{job="app"}'}}},
        notify=["nonsense://canary-secret"],
        state_dir="config.yaml",
    )
    write("tools.d/bad.yaml", "name: bad")
    write("checks.d/bad.yaml", "tool: nope")
    code, found = doctor()
    causes = {
        "tools": "tools.d/bad.yaml",
        "checks": "checks.d/bad.yaml",
        "model": "HTTP 401",
        "prometheus": "refused",
        "alertmanager": "refused",
        "runbooks": "nowhere",
        "logs.sources.app": "refused",
        "notify[0] (nonsense)": "Apprise",
        "state": "config.yaml",
    }
    assert code == 1
    assert {
        part: (found[part][0], cause in found[part][1]) for part, cause in causes.items()
    } == dict.fromkeys(causes, ("failed", True))
    assert "canary" not in str(found)


def test_doctor_does_not_wait_for_a_model_that_hangs(script, doctor):
    script(Raw(delay=600))
    code, found = doctor("--timeout", 1)
    assert (code, found["model"][0], found["config"][0]) == (1, "failed", "ok")
    assert found["model"][1].startswith("timed out after 1 s")


def test_doctor_exits_2_for_a_config_that_cannot_be_read(write, doctor):
    write("config.yaml", "max_step: 3")
    code, found = doctor()
    assert (code, "max_steps" in found["config"][1]) == (2, True)


def test_doctor_downloads_nothing(doctor, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    status, detail = doctor()[1]["model"]
    assert (status, "opsagent model pull" in detail) == ("warning", True)
    assert list((tmp_path / "cache").glob("*/*")) == []


def test_pull_fetches_nothing_for_a_server_and_names_a_missing_file(script, configure, cli):
    script("unused")
    assert "No model was fetched" in cli("model", "pull").stdout
    configure(model={"name": "./gone.gguf"})
    done = cli("model", "pull")
    assert (done.returncode, "gone.gguf" in done.stderr) == (2, True)
