"""opsagent, llm and HolmesGPT on a one-tool question, against one instant scripted model: make bench

Each is installed in an environment of its own, and run in a network namespace that has only loopback.
"""

import argparse
import fcntl
import json
import re
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import psutil

from bench.contenders import QUESTIONS, USAGE, Holmes, Llm, Opsagent
from opsagent.config import paths
from tests.support.model_server import ModelServer, completion

ISOLATED = ["unshare", "--map-root-user", "--net"]
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
ANSWER = "The tool has answered."
# A child's peak memory starts at its parent's, so a bare interpreter starts it and takes the figures.
METER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("\\n", time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)
sys.exit(status != 0)
"""
COLUMNS = {"time s": ".2f", "CPU s": ".2f", "peak MiB": ".1f", "prompt bytes": ",.0f", "install MB": ",.0f"}


def require_isolation():
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        sys.exit(
            "The other programs are run only where they can reach nothing but loopback, and "
            f"`{' '.join(ISOLATED)}` does not work here. Use Linux with user namespaces allowed."
        )


def raise_loopback():
    if any(state.isup for state in psutil.net_if_stats().values()):
        sys.exit("--inside is for a new network namespace, and this is not one.")
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))


def stray_attempts():
    """Connections and datagrams, such as name look-ups, that had nowhere to go in this namespace."""
    lines = [line.split() for line in Path("/proc/net/snmp").read_text().splitlines()]
    counts = {
        name: n
        for names, row in zip(lines[::2], lines[1::2], strict=True)
        for name, n in zip(names, row, strict=True)
    }
    return sum(int(counts[name]) for name in ("OutNoRoutes", "NoPorts", "AttemptFails"))


def prompt_bytes(request):
    """The messages' text, and the tools' declarations where those are sent apart."""
    parts = [message["content"] for message in request["messages"]] + request.get("tools", [])
    texts = (part if isinstance(part, str) else json.dumps(part, separators=(",", ":")) for part in parts)
    return sum(len(text.encode()) for text in texts)


class Race:
    def __init__(self, contenders, scratch, server, replies):
        self.server, self.replies = server, replies
        self.homes = {one: Path(tempfile.mkdtemp(dir=scratch)) for one in contenders}
        self.commands = {one: one.set_up(home, server.url) for one, home in self.homes.items()}
        if stray_attempts():
            sys.exit("A program tried to reach something while it was set up.")

    def run(self, one, question):
        """One run's figures. It counts only if the tool's result reached the model and the answer was shown."""
        self.replies[:] = [one.call(*question.calls[one.name]), completion(ANSWER, usage=USAGE)]
        self.server.requests.clear()
        done = subprocess.run(
            [sys.executable, "-IS", "-c", METER, *self.commands[one], question.text],
            env=one.environment(self.homes[one]),
            cwd=self.homes[one],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        requests = self.server.requests
        called = len(requests) == 2 and re.search(
            question.evidence, str(requests[1]["messages"][-1]["content"])
        )
        if done.returncode or not called or ANSWER not in done.stdout:
            sys.exit(f"{one.name} did not make its call and answer:\n{done.stdout}{done.stderr}")
        if stray_attempts():
            sys.exit(f"{one.name} tried to reach something other than the model, which would skew its time.")
        return [*map(float, done.stdout.split()[-3:]), prompt_bytes(requests[0])]

    def medians(self, question, runs):
        """They take turns, so that a change in the machine's load falls on all. The first round fills caches."""
        rounds = [[self.run(one, question) for one in self.homes] for _ in range(runs + 1)][1:]
        return {
            one.name: [*map(median, zip(*its, strict=True)), one.installed_bytes() / 1e6]
            for one, its in zip(self.homes, zip(*rounds, strict=True), strict=True)
        }


def show(figures):
    ours = figures["opsagent"]
    print(f"{'':10}" + "".join(f"{title:>18}" for title in COLUMNS))
    for name, row in figures.items():
        cells = [
            f"{value:{form}}" + ("" if row is ours else f" ({value / own:.{1 if value > own else 2}f}x)")
            for value, own, form in zip(row, ours, COLUMNS.values(), strict=True)
        ]
        print(f"{name:10}" + "".join(f"{cell:>18}" for cell in cells))
    targets = {
        "at most 0.3 of llm's time": ours[0] <= 0.3 * figures["llm"][0],
        "at most 0.25 of it": ours[0] <= 0.25 * figures["llm"][0],
        "at most a twelfth of HolmesGPT's": ours[0] * 12 <= figures["HolmesGPT"][0],
        "under 60 MiB": ours[2] < 60,
    }
    print("; ".join(f"{target}: {'yes' if met else 'NO'}" for target, met in targets.items()), flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument(
        "--folder", type=Path, default=paths.cache_home() / "bench", help="for the environments"
    )
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.runs < 1:
        parser.error("--runs must be at least 1")
    contenders = [kind(args.folder.resolve()) for kind in (Opsagent, Llm, Holmes)]
    if not args.inside:
        require_isolation()
        for one in contenders:
            one.install()
        again = [sys.executable, "-m", "bench.peers", *sys.argv[1:], "--inside"]
        sys.exit(subprocess.run([*ISOLATED, *again]).returncode)

    raise_loopback()
    replies = []
    with (
        tempfile.TemporaryDirectory() as scratch,
        ModelServer(lambda _: replies.pop(0) if replies[1:] else replies[0]) as server,
    ):
        race = Race(contenders, scratch, server, replies)
        for question in QUESTIONS.values():
            print(f"\n{question.text} Medians of {args.runs}, and their ratios to opsagent's.", flush=True)
            show(race.medians(question, args.runs))


if __name__ == "__main__":
    main()
