"""The calls that the search for a cause starts with, for an alert and for a check alike."""

from opsagent.core.records import Call


def vital_signs(host: str, mount: str = "", filling: bool = False) -> list[Call]:
    """An empty `host` is this machine, and an empty `mount` its fullest disk. `filling` is that disk's trouble."""
    where, disk = {"host": host} if host else {}, {"path": mount} if mount else {}
    wanted = [("query_cpu_usage", where), ("query_mem_usage", where), ("query_disk_usage", where | disk)]
    # This machine's files and processes say nothing about another host.
    if not host:
        wanted += [("largest_files", disk)] if filling else []
        wanted += [("top_processes", {"sort_by": key}) for key in ("cpu", "memory")]
    return [Call(tool, dict(params), "the host's vital signs") for tool, params in wanted]
