"""A named process that uses CPU, memory or disk, within bounds, until its standard input closes.

The pipe closes however its parent ends, even by kill -9, so that no load is left behind.
"""

import json
import os
import select
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

_TICK = 0.1


@dataclass(frozen=True)
class Workload:
    name: str
    cpu: float = 0
    """The share of one core."""
    memory_mib: int = 0
    file_mib: int = 0
    over_seconds: float = 0
    """How long the memory and the file take to grow to their sizes."""


@contextmanager
def running(workload, disk=None):
    """Its file goes into the folder `disk`."""
    with TemporaryDirectory(prefix="opsagent-workload-") as folder:
        # Through a link, so that both the process's name and its command line are the workload's.
        program = Path(folder) / workload.name
        program.symlink_to(os.path.realpath(sys.executable))
        (Path(folder) / "main").write_bytes(Path(__file__).read_bytes())
        env = {"WORKLOAD": json.dumps(asdict(workload)), "PYTHONHOME": sys.base_prefix}
        argv = [program, Path(folder) / "main"]
        with subprocess.Popen(argv, stdin=subprocess.PIPE, cwd=disk or folder, env=env) as child:
            try:
                yield child
            finally:
                child.kill()


def _work(workload, file):
    began, held = time.monotonic(), []
    while not select.select([sys.stdin], [], [], _TICK * (1 - workload.cpu))[0]:
        now = time.monotonic()
        grown = min(1, (now - began) / workload.over_seconds) if workload.over_seconds else 1
        while len(held) < workload.memory_mib * grown:
            held.append(b"\1" * (1 << 20))
        while file.tell() < (workload.file_mib << 20) * grown:
            file.write(bytes(1 << 16))
        while time.monotonic() < now + _TICK * workload.cpu:
            pass


if __name__ == "__main__":
    given = Workload(**json.loads(os.environ["WORKLOAD"]))
    with open(f"{given.name}.out", "wb", buffering=0) as output:
        _work(given, output)
