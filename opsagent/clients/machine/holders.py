"""Which processes write to the files of a filesystem, or keep deleted ones from being freed.

From /proc, since psutil leaves deleted files out.
"""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from opsagent.clients.machine.files import File
from opsagent.core.deadline import Deadline
from opsagent.core.errors import DeadlineError


@dataclass
class Holders:
    files: dict[tuple[int, int], File] = field(default_factory=dict)
    """Those under the folder, by inode."""
    pids: dict[tuple[int, int], list[int]] = field(default_factory=dict)
    complete: bool = False
    """Every process could be inspected."""


def holders(root: str, deadline: Deadline) -> Holders:
    held: list[tuple[int, File]] = []
    found = Holders()
    # A file on a hung mount blocks whoever asks, so what was found by then is kept.
    with suppress(DeadlineError, FileNotFoundError):
        found.complete = deadline.run(lambda: _scan(root, deadline, held))
    for pid, file in sorted(held):
        if pid not in (pids := found.pids.setdefault(file.inode, [])):
            pids.append(pid)
        # A process in a container has its own name for a file.
        if Path(file.path).is_relative_to(root) or (file.deleted and os.path.ismount(root)):
            found.files[file.inode] = file
    return found


def _scan(root: str, deadline: Deadline, held: list[tuple[int, File]]) -> bool:
    folder = os.open(root, os.O_RDONLY | os.O_DIRECTORY)
    try:
        device, mount = os.fstat(folder).st_dev, _about(f"/proc/self/fdinfo/{folder}").get("mnt_id", "")
    finally:
        os.close(folder)
    complete = True
    for pid in filter(str.isdigit, os.listdir("/proc")):
        deadline.check()
        try:
            held.extend((int(pid), file) for file in _held_by(pid, device, mount))
        except OSError as error:
            complete &= not isinstance(error, PermissionError)
    return complete


def _held_by(pid: str, device: int, mount: str) -> Iterator[File]:
    for descriptor in os.listdir(f"/proc/{pid}/fd"):
        with suppress(FileNotFoundError):
            link = f"/proc/{pid}/fd/{descriptor}"
            if not (path := os.readlink(link)).startswith("/") or not stat.S_ISREG(
                (status := os.stat(link)).st_mode
            ):
                continue
            about, file = _about(f"/proc/{pid}/fdinfo/{descriptor}"), File.of(path, status)
            # On an overlay or btrfs, the files of one mount have several devices.
            if status.st_dev != device and about.get("mnt_id") != mount:
                continue
            if file.deleted:
                yield replace(file, path=path.removesuffix(" (deleted)"))
            elif int(about["flags"], 8) & (os.O_WRONLY | os.O_RDWR):
                yield file


def _about(fdinfo: str) -> dict[str, str]:
    lines = Path(fdinfo).read_text().splitlines()
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}
