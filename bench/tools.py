"""How start-up grows with the number of tool files: python -m bench.tools [--tools 50 500] [--runs 7]"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "examples/tools.d/unit_logs.yaml"
COMMAND = ["tools", "run", "calculator", "expression=1+1"]


def write_tools(folder: Path, count: int) -> Path:
    (folder / "tools.d").mkdir(parents=True)
    sample = SAMPLE.read_text(encoding="utf-8")
    for n in range(count):
        text = sample.replace("name: unit_logs", f"name: tool_{n}")
        (folder / f"tools.d/tool_{n}.yaml").write_text(text, encoding="utf-8")
    (folder / "config.yaml").touch()
    return folder / "config.yaml"


def measure(config: Path) -> tuple[float, float]:
    """Seconds and peak MiB of one whole process, which loads every tool and makes one call."""
    began = time.perf_counter()
    argv = [sys.executable, "-m", "opsagent", "--config", str(config), *COMMAND]
    with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as child:
        complaints = child.stderr.read()
        _, status, usage = os.wait4(child.pid, 0)
    if status or complaints:
        sys.exit(f"The run failed: {complaints.decode()}")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tools", type=int, nargs="+", default=[50, 500])
    parser.add_argument("--runs", type=int, default=7)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        configs = [write_tools(Path(scratch, str(n)), count) for n, count in enumerate(args.tools)]
        # In turn, so that a busy moment falls on every size alike.
        rounds = [[measure(config) for config in configs] for _ in range(args.runs)]
    medians = [[*map(statistics.median, zip(*runs, strict=True))] for runs in zip(*rounds, strict=True)]
    print("tools  seconds  ratio  peak MiB")
    for count, (seconds, memory) in zip(args.tools, medians, strict=True):
        print(f"{count:5}  {seconds:7.3f}  {seconds / medians[0][0]:5.2f}  {memory:8.1f}")


if __name__ == "__main__":
    main()
