"""This machine's filesystems. A dead network mount blocks whoever asks, so each is asked on its own thread."""

import os
from concurrent.futures import wait
from functools import partial
from pathlib import Path

import psutil

from opsagent.clients.disk import IN_MEMORY, NEVER_FILLS, Disk
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import DeadlineError, InvalidCallError, ToolError

HUNG_SECONDS = 3
_IN_MEMORY_FROM_PERCENT = 50
"""A machine has many small tmpfs mounts. One is worth a line only once it is filling."""


def disk_holding(path: str, deadline: Deadline) -> Disk:
    def read() -> Disk | None:
        real = Path(os.path.realpath(os.path.expanduser(path), strict=True))
        mounts = {partition.mountpoint for partition in psutil.disk_partitions(all=True)}
        return _read(
            next((str(folder) for folder in (real, *real.parents) if str(folder) in mounts), str(real))
        )

    try:
        disk = deadline.within(HUNG_SECONDS).run(read)
    except DeadlineError:
        raise DeadlineError(f"{path} does not answer; its mount may be hung.") from None
    except OSError as error:
        kind = InvalidCallError if isinstance(error, FileNotFoundError) else ToolError
        raise kind(f"Cannot read {path} on this machine: {error.strerror}.") from None
    if not disk:
        raise InvalidCallError(f"{path} is on a virtual filesystem, which has no size.")
    return disk


def all_disks(deadline: Deadline) -> tuple[list[Disk], list[str]]:
    """The filesystems that can fill, and the mounts that are hung or broken."""
    kinds = _mounts()
    readings = {mount: in_background(partial(_read_folder, mount)) for mount in kinds}
    wait(readings.values(), min(HUNG_SECONDS, deadline.remaining))
    disks: dict[int, Disk] = {}
    silent = []
    for mount, reading in readings.items():
        if reading.done() and isinstance(reading.exception(), PermissionError | FileNotFoundError):
            continue  # another user's, or hidden under a later mount
        if not reading.done() or reading.exception():
            silent.append(mount)
            continue
        device, disk = reading.result()
        if disk and (
            mount == "/" or kinds[mount] not in IN_MEMORY or disk.used_percent >= _IN_MEMORY_FROM_PERCENT
        ):
            disks.setdefault(device, disk)
    return list(disks.values()), silent


def _mounts() -> dict[str, str]:
    """Each mount's type, shortest path first. psutil's own selection lacks NFS and a container's overlay."""
    latest = {partition.mountpoint: partition for partition in psutil.disk_partitions(all=True)}
    kinds = {"/": ""}
    for mount, partition in sorted(latest.items(), key=lambda item: len(item[0])):
        # Looking at an autofs mount would mount it. Each overlay but our own is some container's.
        skipped = partition.fstype in (*NEVER_FILLS, "autofs", "overlay", "devfs")
        # A real disk that is read-only still counts: errors may have made it so.
        sealed = partition.fstype in IN_MEMORY and "ro" in partition.opts.split(",")
        if not (skipped or sealed or f"{mount}/".startswith(("/proc/", "/sys/"))):
            kinds[mount] = partition.fstype
    return kinds


def _read_folder(mount: str) -> tuple[int, Disk | None]:
    """With its device, which bind mounts share. A container's /etc/hosts is a mount, but not a disk."""
    return os.stat(mount).st_dev, _read(mount) if os.path.isdir(mount) else None


def _read(mount: str) -> Disk | None:
    usage, stats = psutil.disk_usage(mount), os.statvfs(mount)
    if usage.used + usage.free <= 0:
        return None
    inodes = 100 * (1 - stats.f_ffree / stats.f_files) if 0 <= stats.f_ffree <= stats.f_files > 0 else None
    return Disk(
        mount, 100 * usage.used / (usage.used + usage.free), usage.free, usage.total, inodes, usage.used
    )
