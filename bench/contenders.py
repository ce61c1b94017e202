"""How each program in bench/peers.py is installed, set up and told to make its one call."""

import json
import shutil
import subprocess
import sys
import venv
from dataclasses import dataclass
from pathlib import Path

from tests.support.model_server import completion

USAGE = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}


@dataclass(frozen=True)
class Question:
    text: str
    evidence: str
    """A pattern that only the tool's result can put in the next prompt."""
    calls: dict


QUESTIONS = {
    "memory": Question(
        "How much memory is free?",
        r"MemAvailable:\s+\d+ kB|\d [GM]iB",
        {
            "opsagent": ("query_mem_usage", {}),
            "llm": ("memory", {}),
            "HolmesGPT": ("bash", {"command": "grep Mem /proc/meminfo", "suggested_prefixes": ["grep"]}),
        },
    ),
    "calculator": Question(
        "What is 1729 times 37?",
        r"63,?973",
        {
            "opsagent": ("calculator", {"expression": "1729 * 37"}),
            "llm": ("multiply", {"a": 1729, "b": 37}),
            "HolmesGPT": ("bash", {"command": "expr 1729 '*' 37", "suggested_prefixes": ["expr"]}),
        },
    ),
}


class Contender:
    name: str
    requirement: str

    def __init__(self, folder):
        self.venv = folder / self.name.lower()
        self.bin = self.venv / "bin"

    def install(self):
        """pip builds a wheel where it must and byte-compiles. The environment holds nothing else."""
        stamp = self.venv / "requirement"
        if "==" in self.requirement and stamp.is_file() and stamp.read_text() == self.requirement:
            return
        print(f"Installing {self.name} in {self.venv}", file=sys.stderr)
        venv.create(self.venv, clear=True, symlinks=True)
        pip = [sys.executable, "-m", "pip", "--python", self.bin / "python"]
        if subprocess.run([*pip, "install", "-q", self.requirement]).returncode:
            sys.exit(f"{self.requirement} could not be installed.")
        stamp.write_text(self.requirement)

    def installed_bytes(self):
        return sum(path.lstat().st_size for path in (self.venv / "lib").rglob("*") if path.is_file())

    def environment(self, home):
        """None of the user's keys, proxies, tracing endpoints or programs."""
        return {"HOME": str(home), "PATH": str(home), "LANG": "C.UTF-8"}

    def call(self, tool, params):
        function = {"name": tool, "arguments": json.dumps(params)}
        calls = [{"id": "call_1", "type": "function", "function": function}]
        return completion(None, "tool_calls", USAGE, tool_calls=calls)


class Opsagent(Contender):
    name = "opsagent"
    requirement = str(Path(__file__).resolve().parents[1])

    def set_up(self, home, url):
        (home / "config.yaml").write_text(json.dumps({"model": {"base_url": url, "name": "scripted"}}))
        return [self.bin / "opsagent", "ask", "--config", home / "config.yaml"]

    def call(self, tool, params):
        return {"reason": "It has the figure.", "tool": tool, "params": params}


class Llm(Contender):
    """It has no telemetry and no update check. It has no such tools either, so it is given two."""

    name = "llm"
    requirement = "llm==0.36"
    FUNCTIONS = '''
def memory() -> str:
    """How much memory this machine has, and has free."""
    return open("/proc/meminfo").read(90)

def multiply(a: int, b: int) -> int:
    """The product of two numbers."""
    return a * b
'''

    def environment(self, home):
        return super().environment(home) | {"LLM_USER_PATH": str(home)}

    def set_up(self, home, url):
        model = {"model_id": "scripted", "model_name": "scripted", "api_base": url, "supports_tools": True}
        (home / "extra-openai-models.yaml").write_text(json.dumps([model]))
        return [self.bin / "llm", "--model", "scripted", "--no-stream", "--functions", self.FUNCTIONS]


class Holmes(Contender):
    """Only its interactive mode looks for updates."""

    name = "HolmesGPT"
    requirement = "holmesgpt==0.45.0"
    # By default it switches on every toolset that it can, and tries Docker, Kubernetes, Prometheus and more.
    # These are on by default too, and probe nothing.
    KEPT = ("bash", "connectivity_check", "core_investigation", "internet", "skills")
    LIST_TOOLSETS = """
from holmes.plugins.toolsets import load_builtin_toolsets
print(*(toolset.name for toolset in load_builtin_toolsets()))
"""

    def environment(self, home):
        bundled = ("MODEL_COST_MAP", "ANTHROPIC_BETA_HEADERS", "BLOG_POSTS", "POLICY_TEMPLATES")
        offline = {f"LITELLM_LOCAL_{name}": "True" for name in bundled}
        quiet = {"ENABLE_TELEMETRY": "false", "ROBUSTA_AI": "false", "OTEL_SDK_DISABLED": "true"}
        return super().environment(home) | offline | quiet | {"OPENAI_API_KEY": "unused"}

    def set_up(self, home, url):
        # Not the whole PATH: it runs kubectl even with that toolset off, and some builds look for a cluster.
        for program in "bash", "expr", "grep":
            (home / program).symlink_to(shutil.which(program))
        listing = [self.bin / "python", "-c", self.LIST_TOOLSETS]
        names = subprocess.check_output(listing, env=self.environment(home), cwd=home, text=True)
        toolsets = {name: {"enabled": name in self.KEPT} for name in names.splitlines()[-1].split()}
        toolsets["bash"]["config"] = {"allow": ["expr"]}
        config = {"model": "openai/gpt-4.1", "api_base": url, "toolsets": toolsets}
        (home / "config.yaml").write_text(json.dumps(config))
        return [self.bin / "holmes", "ask", "--no-interactive", "--config", home / "config.yaml"]
