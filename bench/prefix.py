"""How much of a 20-step run's prompts was sent before, with an instant model: `python -m bench.prefix`.

The run has results of several sizes, a broken reply, a search for tools and a rejected draft. A prompt counts as
sent before up to the first byte in which it differs from the one before it, with the tools' declarations first.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.model_server import ModelServer, native_calls

TARGET = 0.9
STEPS = 20
CONTEXTS = (128_000, 32_000)
"""The target is for the first, which holds the whole run. In the second, old results have to be folded."""
ROWS = {
    "name": "rows",
    "description": "Lists a batch's rows.",
    "params": {"count": {"type": "integer"}},
    "command": ["seq", "-f", "row %g of the batch was written to the orders table", "{{ count }}"],
}


def replies(mode):
    def call(tool, **params):
        return native_calls(("id", tool, params)) if mode == "native" else {"tool": tool, "params": params}

    script = [call("rows", count=(5, 40, 300)[step % 3] + step) for step in range(STEPS)]
    script.insert(5, '{"tool": "rows", "params": {')
    script.insert(10, call("find_tools", query="tickets"))
    return [*script, "The batch is 87.3% done.", "The rows were written."]


def as_bytes(request):
    parts = [request.get("tools"), *request["messages"]]
    return "\n".join(json.dumps(part, ensure_ascii=False) for part in parts).encode()


def shared(before, after):
    pairs = enumerate(zip(before, after, strict=False))
    return next((at for at, (old, new) in pairs if old != new), min(len(before), len(after)))


def measure(mode, context):
    with tempfile.TemporaryDirectory() as name, ModelServer(*replies(mode)) as server:
        folder = Path(name)
        (folder / "tools.d").mkdir()
        (folder / "tools.d/rows.yaml").write_text(json.dumps(ROWS))
        model = {"base_url": server.url, "name": "scripted", "tool_calls": mode, "context_tokens": context}
        (folder / "config.yaml").write_text(json.dumps({"model": model, "state_dir": "state"}))
        began = time.perf_counter()
        done = subprocess.run(
            [
                sys.executable,
                "-m",
                "opsagent",
                "ask",
                "--json",
                "--config",
                folder / "config.yaml",
                "Read it",
            ],
            env={"PATH": os.environ["PATH"], "HOME": name},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        seconds = time.perf_counter() - began
    if done.returncode or len(json.loads(done.stdout)["steps"]) != STEPS:
        sys.exit(
            f"The run did not take its {STEPS} steps:\n{done.stdout.decode()[:2000]}{done.stderr.decode()}"
        )
    prompts = list(map(as_bytes, server.requests))
    sent = sum(map(len, prompts))
    share = sum(map(shared, prompts, prompts[1:])) / sent
    print(
        f"{mode:>6} calls, {context:>9,} tokens: {share:.1%} of {sent:,} bytes was sent before ({seconds:.1f} s)"
    )
    return share


def main():
    whole, _ = ([measure(mode, context) for mode in ("text", "native")] for context in CONTEXTS)
    lowest = min(whole)
    print(f"Where the context holds the run: {lowest:.1%} (target: at least {TARGET:.0%})")
    sys.exit(lowest < TARGET)


if __name__ == "__main__":
    main()
