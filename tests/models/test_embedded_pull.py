"""Fetching a model, from a hub on loopback that has the real tokenizer with a few random weights."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import psutil
import pytest

from opsagent.config import paths
from opsagent.models.embedded import is_pulled
from opsagent.models.embedded.catalog import model_folder
from tests.support.asking import wait_until_gone
from tests.support.embedded import unshared
from tests.support.needs import free_port

NAME = "test/tiny"
COMMIT = "a" * 40
WIDTH, LAYERS = 64, 4
SAY_HELLO = f"""
from opsagent.core.deadline import Deadline
from opsagent.models.base import Prompt
from opsagent.models.embedded import EmbeddedModel
messages = [{{"role": "system", "content": "Be brief. " * 30}}, {{"role": "user", "content": "Hi"}}]
print(EmbeddedModel("{NAME}", threads=1).complete(Prompt(messages, {{"enum": [1, 2]}}), Deadline.after(60)).text)
"""


def random_safetensors(vocabulary):
    import numpy as np

    shapes = {"embed_tokens": [vocabulary, WIDTH], "norm": [WIDTH]}
    for layer in (f"layers.{n}" for n in range(LAYERS)):
        shapes |= {f"{layer}.self_attn.{part}_proj": [WIDTH, WIDTH] for part in "qkvo"}
        shapes |= {f"{layer}.mlp.{part}_proj": [WIDTH, WIDTH] for part in ("gate", "up", "down")}
        shapes |= {f"{layer}.{part}_layernorm": [WIDTH] for part in ("input", "post_attention")}
    header, body, random = {}, bytearray(), np.random.default_rng(0)
    for name, shape in shapes.items():
        start = len(body)
        body += random.normal(0, 0.1, shape).astype("<f2").tobytes()
        header[f"model.{name}.weight"] = {"dtype": "F16", "shape": shape, "data_offsets": [start, len(body)]}
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + body


@pytest.fixture(scope="module")
def files(small_model):
    real = model_folder(small_model)
    config = json.loads((real / "config.json").read_bytes())
    config |= {"hidden_size": WIDTH, "num_hidden_layers": LAYERS}
    config |= {"num_attention_heads": 1, "num_key_value_heads": 1}
    template = json.loads((real / "chat.json").read_bytes())["template"]
    return {
        "config.json": json.dumps(config).encode(),
        "tokenizer.json": (real / "tokenizer.json").read_bytes(),
        "tokenizer_config.json": json.dumps({"chat_template": template}).encode(),
        "model.safetensors": random_safetensors(config["vocab_size"]),
    }


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.rpartition("/")[2]
        listing = {"id": NAME, "sha": COMMIT, "siblings": [{"rfilename": f} for f in self.server.files]}
        self.body = self.server.files.get(name) or json.dumps(listing).encode()
        self.server.requests.append((self.command, name))
        self.send_response(200 if NAME in self.path else 404)
        self.send_header("Content-Length", str(len(self.body)))
        self.send_header("ETag", hashlib.sha256(self.body).hexdigest())
        self.send_header("X-Repo-Commit", COMMIT)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with suppress(ConnectionError):
            self.wfile.write(self.body[: len(self.body) // 2])
            if self.path.endswith(".safetensors"):
                self.server.halfway()
            self.wfile.write(self.body[len(self.body) // 2 :])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(files, tmp_path, monkeypatch, configure):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.files, server.requests, server.halfway = dict(files), [], lambda: None
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hf"))
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        for name in "HF_HUB_OFFLINE", "HF_HUB_CACHE", "HF_TOKEN":
            monkeypatch.delenv(name, raising=False)
        configure(model={"name": NAME, "harness": "free"})
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def run(*argv):
    return subprocess.run(argv, capture_output=True, encoding="utf-8", timeout=120)


def mounted(folder, mount, *argv):
    """Run Python with `mount` on `folder`, then list the files there on standard output."""
    folder.mkdir(parents=True, exist_ok=True)
    script = f'mount {mount} "$0" || exit; "$@"; status=$?; find "$0" -type f; exit $status'
    return run(*unshared("--mount"), "sh", "-c", script, folder, sys.executable, *argv)


def error_line(done):
    lines = [line for line in done.stderr.splitlines() if not line.startswith(("Downloading", "Converting"))]
    assert done.returncode == 1 and len(lines) == 1, done.stderr
    return lines[0]


def assert_runs(*start):
    done = run(*start, sys.executable, "-c", SAY_HELLO)
    assert done.stdout in ("1\n", "2\n"), done.stderr


def assert_whole():
    assert not list(paths.cache_home().glob("models/*.partial"))
    assert_runs()


def test_a_pull_says_what_it_fetches_and_nothing_needs_the_network_after_it(hub, cli):
    done = cli("model", "pull")
    assert (done.returncode, done.stdout) == (0, f"{NAME} (embedded) is ready.\n")
    assert f"Downloading {NAME} (9 MB)" in done.stderr and "to 8 bits: 100%" in done.stderr
    hub.requests.clear()
    assert cli("model", "pull").stderr == ""
    assert_whole()
    assert hub.requests == []
    assert_runs(*unshared("--net"))


def test_a_download_that_is_killed_leaves_no_model_and_is_taken_up_again(hub, launch, cli):
    stopped = threading.Event()

    def kill():
        (worker,) = psutil.Process(command.pid).children()
        command.kill()
        wait_until_gone(worker.pid)
        stopped.set()

    hub.halfway = kill
    command = launch("model", "pull")
    assert stopped.wait(60) and not is_pulled(NAME)

    hub.halfway = lambda: None
    assert cli("model", "pull").returncode == 0
    assert hub.requests.count(("GET", "tokenizer.json")) == 1
    assert_whole()


def test_a_conversion_that_is_killed_leaves_no_model_and_needs_no_second_download(hub, cli):
    script = f"""
import os
from opsagent.models.embedded.install import install_model
install_model("{NAME}", lambda text: "8 bits: 50%" in text and os.kill(os.getpid(), 9))
"""
    assert run(sys.executable, "-c", script).returncode == -9
    assert not is_pulled(NAME)
    assert cli("model", "pull").returncode == 0
    assert hub.requests.count(("GET", "model.safetensors")) == 1
    assert_whole()


def test_two_pulls_at_once_download_once(hub, launch):
    commands = [launch("model", "pull") for _ in range(2)]
    assert [command.wait(120) for command in commands] == [0, 0]
    assert hub.requests.count(("GET", "model.safetensors")) == 1


def test_an_unreachable_hub_gives_one_line(hub, cli, monkeypatch):
    endpoint = f"127.0.0.1:{free_port()}"
    monkeypatch.setenv("HF_ENDPOINT", f"http://{endpoint}")
    line = error_line(cli("ask", "How much memory is free?"))
    assert f"Could not download {NAME} from {endpoint}" in line and "Connection refused" in line
    assert not is_pulled(NAME)


@pytest.mark.parametrize("name", ["test/other", "not a name"])
def test_a_wrong_name_gives_one_line(hub, cli, configure, name):
    configure(model={"name": name})
    assert f"Could not download {name}" in error_line(cli("model", "pull"))


def test_another_architecture_is_refused_before_its_weights_are_fetched(hub, cli):
    hub.files["config.json"] = b'{"model_type": "qwen2"}'
    assert "this one is qwen2. Name a GGUF file" in error_line(cli("model", "pull"))
    assert ("GET", "model.safetensors") not in hub.requests


def test_damaged_weights_give_one_line_and_are_not_kept(hub, cli):
    hub.files["model.safetensors"] = hub.files["model.safetensors"][:-1000]
    assert "not as expected" in error_line(cli("model", "pull"))
    assert not list(paths.cache_home().rglob("*.safetensors"))


@pytest.mark.parametrize(
    ("options", "cause"), [("ro", "Read-only"), ("size=4m", "No space"), ("size=17m", "No space")]
)
def test_a_cache_that_cannot_take_the_model_gives_one_line_and_keeps_no_fragment(hub, options, cause):
    done = mounted(paths.cache_home(), f"-t tmpfs -o {options} tmpfs", "-m", "opsagent", "model", "pull")
    line = error_line(done)
    assert f"Could not store {NAME}" in line and cause in line and "XDG_CACHE_HOME" in line
    assert "/staged/" not in done.stdout and ".incomplete" not in done.stdout


def test_a_pulled_model_runs_from_a_read_only_or_full_cache(hub, cli):
    assert cli("model", "pull").returncode == 0
    read_only = mounted(paths.cache_home(), '--bind -o ro "$0"', "-c", SAY_HELLO)
    assert read_only.returncode == 0, read_only.stderr

    full = mounted(paths.cache_home() / "prefixes", "-t tmpfs -o size=4k tmpfs", "-c", SAY_HELLO)
    assert full.returncode == 0, full.stderr
    assert "prefixes/" not in read_only.stdout + full.stdout


def test_a_model_whose_files_were_damaged_later_says_what_to_do(hub, cli):
    assert cli("model", "pull").returncode == 0
    os.truncate(model_folder(NAME) / "weights.bin", 1000)
    done = cli("ask", "-q", "Hi")
    assert done.returncode == 1 and f"delete {model_folder(NAME)}" in done.stderr


def test_a_missing_model_file_is_a_usage_error(hub, cli, configure):
    configure(model={"name": "/nowhere/model.gguf"})
    done = cli("ask", "Hi")
    assert done.returncode == 2 and "no model file at /nowhere/model.gguf" in done.stderr


def test_without_the_extra_the_error_gives_both_ways_forward():
    without = "import sys; sys.modules['onnxruntime'] = None; import opsagent.__main__"
    done = run(sys.executable, "-c", without, "ask", "--no-stdin", "Hi")
    assert done.returncode == 2 and done.stderr.count("\n") == 1
    assert all(way in done.stderr for way in ("pip install '.[local]'", "model.base_url", "OPENAI_API_KEY"))
