"""The PromQL for each figure. The server aggregates, so a reply has a series per host or per filesystem."""

from pathlib import PurePosixPath

from opsagent.clients.disk import IN_MEMORY, NEVER_FILLS
from opsagent.clients.prometheus.client import any_of

CPU_WINDOW_SECONDS = 300
SPARSE_WINDOW_SECONDS = 900
"""For old days, which a store may have thinned to one sample in five minutes."""

CPU_METRIC = "node_cpu_seconds_total"
LOAD_METRIC = "node_load1"
MEMORY_METRIC = "node_memory_MemAvailable_bytes"
DISK_METRIC = "node_filesystem_avail_bytes"

# Each function takes `where`: label matchers, without their braces.


def cpu_used(where: str, window: int = CPU_WINDOW_SECONDS) -> str:
    def rate(matcher: str) -> str:
        return f"rate({CPU_METRIC}{{{where},{matcher}}}[{window}s])"

    idle, busy, every = rate('mode="idle"'), rate('mode!="idle"'), rate('mode!=""')
    # As a share of all modes, since one minus the idle rate shows a host that has just started, or just gone,
    # as fully busy. That form remains for stores that keep only the idle mode.
    share = f"sum by (instance) ({busy}) / sum by (instance) ({every})"
    return f"100 * clamp_min({share} or 1 - avg by (instance) ({idle}), 0)"


def cores(where: str) -> str:
    return f'count by (instance) (count by (instance, cpu) ({CPU_METRIC}{{{where},mode="idle"}}))'


def load(where: str, minutes: int = 1) -> str:
    return f"max by (instance) (node_load{minutes}{{{where}}})"


def uptime(where: str) -> str:
    return f"clamp_min(time() - max by (instance) (node_boot_time_seconds{{{where}}}), 0)"


def newest(metric: str, where: str) -> str:
    """For its labels. After an upgrade the old series lingers beside the new."""
    return f"topk by (instance) (1, timestamp({metric}{{{where}}}))"


def memory_used(where: str) -> str:
    return f"100 * max by (instance) (1 - {MEMORY_METRIC}{{{where}}} / node_memory_MemTotal_bytes{{{where}}})"


def memory_free(where: str) -> str:
    return f"min by (instance) ({MEMORY_METRIC}{{{where}}})"


def memory_total(where: str) -> str:
    return f"max by (instance) (node_memory_MemTotal_bytes{{{where}}})"


def filesystems(path: str) -> str:
    """The matcher for the mounts that may hold a path, or without one for all that can fill."""
    if not path:
        return f"fstype!~{any_of([*NEVER_FILLS, *IN_MEMORY])}"
    folder = PurePosixPath(path)
    return f"mountpoint=~{any_of(map(str, (folder, *folder.parents)))}"


def _per_mount(metric: str, where: str) -> str:
    return f"max by (instance, mountpoint) (node_filesystem_{metric}{{{where}}})"


def disk_used(where: str) -> str:
    size, free, available = (_per_mount(f"{name}_bytes", where) for name in ("size", "free", "avail"))
    used = f"(({size} > 0) - ({free} or {available}))"
    return f"100 * {used} / ({used} + {available})"


def disk_free(where: str) -> str:
    return _per_mount("avail_bytes", where)


def disk_total(where: str) -> str:
    return _per_mount("size_bytes", where)


def unreadable(where: str, path: str) -> str:
    # Without a path only network mounts, since the exporter is refused many a user's or container's own.
    kinds = "" if path else ',fstype=~"nfs.*|cifs|smb.*|ceph|fuse.glusterfs"'
    return f"{_per_mount('device_error', where + kinds)} > 0"


def inodes_used(where: str) -> str:
    return f"100 * (1 - {_per_mount('files_free', where)} / ({_per_mount('files', where)} > 0))"
