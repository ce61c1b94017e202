import os
import signal
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.records import Call
from opsagent.tools.loader import load_tools
from opsagent.tools.toolbox import Toolbox

# Some tests load ONNX Runtime themselves, and not in the worker, which sets this.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# The command is started hundreds of times, and each start would compile it anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
# Its idle threads spin, on cores that other workers need.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

pytest.register_assert_rewrite("tests.support")
pytest_plugins = [f"tests.support.{path.stem}" for path in Path(__file__).parent.glob("support/[!_]*.py")]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=150)
settings.load_profile("seeded")

# Under nohup or `&` these are ignored, which children would inherit. A handler they do not inherit.
for number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(number) is signal.SIG_IGN:
        signal.signal(number, lambda *_: None)

_PROVIDERS = ("ANTHROPIC_", "GEMINI_", "GOOGLE_GEMINI_", "OPENROUTER_", "AZURE_OPENAI_", "AWS_")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """The test's own config folder. No test sees the user's settings, keys or history; models are shared."""
    for name in list(os.environ):
        if name.startswith(("OPENAI_", "OPEN_API", "OPSAGENT_", "PROMETHEUS_", "KUBE", *_PROVIDERS)):
            monkeypatch.delenv(name)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("KUBECONFIG", str(tmp_path / "no-kubeconfig"))
    monkeypatch.setattr("opsagent.core.issued._secrets", ())
    folder = tmp_path / "config" / "opsagent"
    folder.mkdir(parents=True)
    # Present, so that /etc/opsagent/config.yaml is never read.
    (folder / "config.yaml").touch()
    return folder


@pytest.fixture
def write(home):
    """write("tools.d/x.yaml", text or data) puts a file in the config folder."""

    def write(name, content):
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = (
            textwrap.dedent(content) if isinstance(content, str) else yaml.safe_dump(content, sort_keys=False)
        )
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def configure(home, write):
    """configure(timezone="UTC") sets top-level keys in the test's config.yaml, and returns the Config."""

    def configure(**keys):
        write("config.yaml", (yaml.safe_load((home / "config.yaml").read_text()) or {}) | keys)
        return load_config()

    return configure


@pytest.fixture
def call():
    """call("calculator", expression="1+1") goes through the real dispatcher, and returns the Step."""

    def call(tool, /, grants=None, **params):
        config = load_config()
        catalogue = load_tools(config)
        assert not catalogue.problems
        toolbox = Toolbox(catalogue.tools, config, lambda: pytest.fail("this call needs no model"))
        return toolbox.run(Call(tool, params), Deadline.after(60), grants)

    return call


@pytest.fixture
def cli(tmp_path):
    """cli("ask", "...") runs the real command in an empty folder, and returns the CompletedProcess."""
    folder = tmp_path / "cwd"
    folder.mkdir()

    def cli(*args, **options):
        defaults = {"cwd": folder, "timeout": 120} | (
            {} if "input" in options else {"stdin": subprocess.DEVNULL}
        )
        argv = [sys.executable, "-m", "opsagent", *map(str, args)]
        return subprocess.run(argv, capture_output=True, encoding="utf-8", **(defaults | options))

    return cli
