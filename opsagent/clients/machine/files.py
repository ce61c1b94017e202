"""What takes the space under a folder. Only names, sizes and times are read, and no file is opened."""

import heapq
import os
import stat
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

from opsagent.core.deadline import Deadline

MAX_ENTRIES = 500_000
KEPT = 10
RECENT_SECONDS = 3600
GROWTH_SAMPLE_SECONDS = 0.5
_BEING_WRITTEN_SECONDS = 5


@dataclass(frozen=True, order=True)
class File:
    size: int
    """The space that it takes, which for a sparse file is less than its length."""
    path: str
    written: float
    inode: tuple[int, int]
    """With its device."""
    deleted: bool = False

    @classmethod
    def of(cls, path: str, status: os.stat_result) -> "File":
        inode = status.st_dev, status.st_ino
        return cls(status.st_blocks * 512, path, status.st_mtime, inode, deleted=not status.st_nlink)

    @property
    def is_recent(self) -> bool:
        return time.time() - self.written < RECENT_SECONDS


@dataclass
class Walk:
    largest: list[File] = field(default_factory=list)
    largest_recent: list[File] = field(default_factory=list)
    files: int = 0
    total_bytes: int = 0
    entries: int = 0
    unreadable: int = 0
    stopped: bool = False
    """By the deadline or MAX_ENTRIES."""


def walk(root: str, deadline: Deadline) -> Walk:
    found, linked = Walk(), set[tuple[int, int]]()
    for path, status in _regular_files(root, deadline, found):
        file = File.of(path, status)
        if status.st_nlink > 1:
            if file.inode in linked:
                continue
            linked.add(file.inode)
        found.files += 1
        found.total_bytes += file.size
        for heap in [found.largest, *([found.largest_recent] if file.is_recent else [])]:
            (heapq.heappush if len(heap) < KEPT else heapq.heappushpop)(heap, file)
    return found


def growth(files: list[File], deadline: Deadline) -> dict[File, float]:
    """Bytes a second, of those that grow. It takes time only where one has just been written."""
    active = [file for file in files if time.time() - file.written < _BEING_WRITTEN_SECONDS]
    if not active or deadline.remaining < 2 * GROWTH_SAMPLE_SECONDS:
        return {}
    before, started = _sizes(active), time.monotonic()
    time.sleep(GROWTH_SAMPLE_SECONDS)
    after, seconds = _sizes(active), time.monotonic() - started
    return {
        file: (after[file] - size) / seconds for file, size in before.items() if after.get(file, 0) > size
    }


def _sizes(files: list[File]) -> dict[File, int]:
    sizes = {}
    for file in files:
        with suppress(OSError):
            if (now := File.of(file.path, os.lstat(file.path))).inode == file.inode:
                sizes[file] = now.size
    return sizes


def _regular_files(root: str, deadline: Deadline, found: Walk) -> Iterator[tuple[str, os.stat_result]]:
    # By the mount table, since asking a hung mount for its device would block.
    mounts = {partition.mountpoint for partition in psutil.disk_partitions(all=True)}
    # Breadth first, so that a walk that is stopped has not spent itself in one deep tree.
    folders = deque([root])
    while folders:
        try:
            with os.scandir(folders.popleft()) as entries:
                for entry in entries:
                    if found.entries >= MAX_ENTRIES or deadline.expired:
                        found.stopped = True
                        return
                    found.entries += 1
                    if entry.path in mounts:
                        continue
                    with suppress(FileNotFoundError):
                        if entry.is_dir(follow_symlinks=False):
                            folders.append(entry.path)
                        elif stat.S_ISREG((status := entry.stat(follow_symlinks=False)).st_mode):
                            yield entry.path, status
        except OSError as error:
            found.unreadable += not isinstance(error, FileNotFoundError)
