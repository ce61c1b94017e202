"""The sentences that this machine and other hosts share."""

from opsagent.clients.disk import Disk
from opsagent.clients.machine import machine_name
from opsagent.language.amounts import number, percent, size

ROWS = 20
_INODES_SCARCE_PERCENT = 80


def this_machine() -> str:
    return f"This machine ({machine_name()})"


def cores(count: float) -> str:
    return f"{number(count)} core{'' if count == 1 else 's'}"


def zfs_cache(reclaimable: float | None) -> str:
    return (
        f" That counts as free {size(reclaimable)} of ZFS's cache, which ZFS gives back."
        if reclaimable
        else ""
    )


def first_rows(rows: list[str]) -> list[str]:
    return rows if len(rows) <= ROWS else [*rows[:ROWS], f"... and {len(rows) - ROWS:,} more."]


def disk_place(mount: str, host: str, path: str) -> str:
    """The subject of a sentence on one filesystem."""
    if not path:
        return f"The fullest disk on {host}, {mount},"
    if path.rstrip("/") == mount.rstrip("/"):
        return f"Disk {mount} on {host}"
    return f"Disk {mount} on {host}, which holds {path},"


def describe_disks(disks: list[Disk], host: str, path: str) -> tuple[str, list[str]]:
    """The lead and the details."""
    ranked = sorted(disks, key=lambda disk: -disk.used_percent)
    fullest = ranked[0]
    lead = f"{disk_place(fullest.mount, host, path)} is {percent(fullest.used_percent)} full, with {_room(fullest)}."
    # Without inodes a disk is as good as full, however many bytes it has left.
    scarce = max(disks, key=lambda disk: disk.inodes_used_percent or 0)
    if (inodes := scarce.inodes_used_percent or 0) >= _INODES_SCARCE_PERCENT:
        lead += f" {scarce.mount} has used {percent(inodes)} of its inodes."
    rows = [
        f"{disk.mount}: {percent(disk.used_percent)} used, {_room(disk)}"
        + (
            ""
            if disk.inodes_used_percent is None
            else f", {percent(disk.inodes_used_percent)} of inodes used"
        )
        for disk in ranked
    ]
    return lead, first_rows(rows)


def _room(disk: Disk) -> str:
    return f"{size(disk.free_bytes)} free" + (f" of {size(disk.total_bytes)}" if disk.total_bytes else "")
