"""What MCP tools cost a question that needs none: python -m bench.mcp [--tools 150] [--runs 15]

The model is scripted, so this is opsagent's own time, from the start of the process to its end. The first
prompt is counted in bytes, and with --tokenizer PATH, a model's tokenizer.json, in tokens too.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import islice, product
from pathlib import Path

from tests.support import mcp_server
from tests.support.model_server import ModelServer

QUESTION = "What is 17 * 23?"
VERBS = "list get search create update delete export compare archive summarise".split()
THINGS = """tickets pages incidents dashboards repositories pipelines invoices customers channels documents
contracts meetings releases boards comments""".split()


def listed(count: int) -> list[dict]:
    """Tools as wordy as real servers' are."""
    properties = {
        "query": {"type": "string", "description": "Words to look for, in the syntax of the search page"},
        "limit": {"type": "integer", "minimum": 1, "default": 20, "description": "The most results to give"},
        "labels": {
            "type": "array",
            "items": {"type": "string"},
            "description": "Only those with all of these",
        },
        "order": {"enum": ["newest", "oldest"], "description": "How the results are sorted"},
    }
    return [
        {
            "name": f"{verb}_{thing}{n or ''}",
            "description": f"{verb.title()} the {thing} of the workspace. Gives each one's id, title, owner and date.",
            "inputSchema": {"type": "object", "properties": properties, "required": ["query"]},
        }
        for n, verb, thing in islice(product(range(7), VERBS, THINGS), count)
    ]


def configured(folder: Path, count: int, url: str) -> Path:
    folder.mkdir()
    (folder / "tools.json").write_text(json.dumps(listed(count)))
    server = {"command": [sys.executable, mcp_server.__file__, str(folder)], "read_only": True}
    settings = {"model": {"base_url": url, "name": "scripted"}, "state_dir": "state"}
    (folder / "config.yaml").write_text(
        json.dumps(settings | ({"mcp": {"servers": {"work": server}}} if count else {}))
    )
    return folder / "config.yaml"


def measure(config: Path) -> tuple[float, float]:
    """Seconds by the clock, and of CPU."""
    began = time.perf_counter()
    argv = [sys.executable, "-m", "opsagent", "--config", str(config), "ask", "-q", QUESTION]
    with subprocess.Popen(
        argv, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as child:
        complaints = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"The run failed: {complaints.decode()}")
    return time.perf_counter() - began, usage.ru_utime + usage.ru_stime


def tokens(prompt: str, tokenizer: str | None) -> str:
    if not tokenizer:
        return "-"
    from llguidance import LLTokenizer

    return str(len(LLTokenizer(tokenizer).tokenize_str(prompt)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=int, default=150)
    parser.add_argument("--runs", type=int, default=15)
    parser.add_argument("--tokenizer", metavar="PATH")
    args = parser.parse_args()
    replies = ["I cannot tell."] * 2 * (args.runs + 1)
    with tempfile.TemporaryDirectory() as scratch, ModelServer(*replies) as model:
        configs = [configured(Path(scratch, str(count)), count, model.url) for count in (0, args.tools)]
        # In turn, so that a busy moment falls on both alike. The first round stores the server's list.
        _, *rounds = [[measure(config) for config in configs] for _ in range(args.runs + 1)]
        prompts = ["\n".join(one["content"] for one in body["messages"]) for body in model.requests[-2:]]
        starts = len(Path(scratch, str(args.tools), "pids").read_text().split())
    medians = [[*map(statistics.median, zip(*runs, strict=True))] for runs in zip(*rounds, strict=True)]
    print("MCP tools  seconds  ratio  CPU s  ratio  prompt bytes  tokens")
    for count, (seconds, cpu), prompt in zip((0, args.tools), medians, prompts, strict=True):
        times = f"{seconds:7.3f}  {seconds / medians[0][0]:5.2f}  {cpu:5.3f}  {cpu / medians[0][1]:5.2f}"
        print(f"{count:9}  {times}  {len(prompt.encode()):12,}  {tokens(prompt, args.tokenizer):>6}")
    print(f"The server was started {starts} time(s) in {args.runs + 1} runs.")


if __name__ == "__main__":
    main()
