"""The largest_files tool."""

import os
import shlex
import time

from opsagent.clients.disk import Disk
from opsagent.clients.machine import machine_name
from opsagent.clients.machine.disks import all_disks, disk_holding
from opsagent.clients.machine.files import KEPT, File, Walk, growth, walk
from opsagent.clients.machine.holders import Holders, holders
from opsagent.clients.machine.load import process_name
from opsagent.core.deadline import Deadline
from opsagent.core.errors import InvalidCallError, ToolError
from opsagent.core.readings import Entity, Finding
from opsagent.core.records import Result
from opsagent.language.amounts import size, span
from opsagent.tools.builtin.hosts.culprits import SOON_SECONDS, dominates
from opsagent.tools.builtin.hosts.facts import Facts, process_entity, this_host
from opsagent.tools.context import Context

WALK_SECONDS = 5
HOLDERS_SECONDS = 2
_REAL_SHARE = 0.1
_PATH_CHARS = 160
_HOLDERS_NAMED = 2


def largest_files(context: Context, path: str = "") -> Result:
    deadline = context.deadline
    root, disk = _folder(path, deadline)
    held = holders(root, deadline.within(min(HOLDERS_SECONDS, deadline.remaining / 2)))
    walked = walk(root, deadline.within(WALK_SECONDS))
    # What is open comes in too, so a writer is found beyond where the walk stopped.
    known = held.files | {file.inode: file for file in [*walked.largest, *walked.largest_recent]}
    files = sorted((file for file in known.values() if file.size), reverse=True)
    here, gaps = f"On this machine ({machine_name()})", _gaps(walked)
    if not files:
        text = " ".join([f"{here}, no file that takes space was found under {_shown(root)}.", *gaps])
        return Result(text, {}, "empty", machine_name(), gaps, partial=bool(gaps))
    largest, deleted = files[0], [file for file in files if file.deleted]
    deleted_bytes = sum(file.size for file in deleted)
    real = _REAL_SHARE * (walked.total_bytes + deleted_bytes)
    files.sort(key=lambda file: not (file.is_recent and file.size >= real))
    first = files[0]
    kind = "file" if first is largest else "recently written file"
    lead = f"{here}, the largest {kind} under {_shown(root)} is {_described(first, held)}."
    if first is not largest:
        lead += f" The largest of all is {_described(largest, held)}."
    if deleted and deleted[0].size >= real and deleted[0] not in (first, largest):
        lead += f" Space is also taken by {_described(deleted[0], held)}."
    details = [_described(file, held) for file in files[:KEPT]]
    rates = growth([file for file in files[:KEPT] if file.size >= real], deadline)
    details += [f"{_shown(file.path)} is growing by {size(rate)} a second." for file, rate in rates.items()]
    details.append(f"Files seen: {walked.files:,}, taking {size(walked.total_bytes)}.")
    if deleted:
        details.append(f"Deleted files that are still open take {size(deleted_bytes)} more.")
    if not held.complete:
        unseen = "Not every process could be inspected, so writers and deleted files may be missing."
        (details if first.inode in held.pids else gaps).append(unseen)
    facts, folder = Facts(), Entity("folder", _shown(root), this_host())
    for file in dict.fromkeys([first, largest, *files[:KEPT], *deleted[:1]]):
        _add_file(facts, file, held, disk, rates.get(file))
    facts.add(folder, None, "count", files=walked.files)
    facts.add(folder, "bytes", total_size=walked.total_bytes, deleted_open_size=deleted_bytes)
    facts.show(Entity("file", _shown(largest.path), this_host()), largest_bytes="size")
    facts.show(folder, files="files", deleted_open_bytes="deleted_open_size")
    if facts.findings:
        facts.suggest("runbook", "what to do about it", query="disk filling")
    facts.suggest("query_disk_usage", "how much room is left there", path=root)
    return facts.result(lead, details, machine_name(), gaps)


def _add_file(facts: Facts, file: File, held: Holders, disk: Disk, rate: float | None) -> None:
    entity = Entity("file", _shown(file.path), this_host())
    facts.add(entity, "bytes", size=file.size)
    facts.add(entity, "seconds", age=_age(file))
    facts.add(entity, "bytes_per_second", growth=rate)
    for pid in held.pids.get(file.inode, [])[:_HOLDERS_NAMED]:
        facts.add(process_entity(pid), None, pid=pid)
    used, place = disk.used_bytes or 0, f"Disk {disk.mount} on {machine_name()}"
    if rate and disk.free_bytes / rate < SOON_SECONDS:
        kind, summary = "file_growing", f"{place} is being filled at {size(rate)} a second by"
    elif dominates(file.size, used, used + disk.free_bytes):
        kind = "deleted_file_open" if file.deleted else "large_file"
        summary = f"{place} is short of space, and much of it is taken by"
    else:
        return
    confirm = "lsof +L1" if file.deleted else f"ls -ls {shlex.quote(file.path)}" * file.path.isprintable()
    facts.findings.append(
        Finding(entity, kind, f"{summary} {_described(file, held)}.", "cause", confirm=confirm)
    )


def _age(file: File) -> int:
    return max(0, round(time.time() - file.written))


def _folder(path: str, deadline: Deadline) -> tuple[str, Disk]:
    if not path:
        if not (disks := all_disks(deadline)[0]):
            raise ToolError("No filesystem of this machine could be read.")
        path = max(disks, key=lambda disk: disk.used_percent).mount
    disk = disk_holding(path, deadline)  # refuses what is missing, hung or virtual
    if not os.path.isdir(root := os.path.realpath(os.path.expanduser(path))):
        raise InvalidCallError(f"{path} is not a folder.")
    if not os.access(root, os.R_OK | os.X_OK):
        raise ToolError(f"Cannot read {path} on this machine: Permission denied.")
    return root, disk


def _gaps(walked: Walk) -> list[str]:
    reasons = [f"it stopped after {walked.entries:,} entries"] if walked.stopped else []
    if walked.unreadable:
        reasons.append(f"{walked.unreadable:,} folder{'s' * (walked.unreadable > 1)} could not be read")
    return [f"The search was partial: {' and '.join(reasons)}."] if reasons else []


def _described(file: File, held: Holders) -> str:
    age = span(_age(file))
    text = f"{_shown(file.path)} ({size(file.size)}, written {age} ago)"
    if not (pids := held.pids.get(file.inode)):
        return text
    names = " and ".join(f"{process_name(pid)} (pid {pid})" for pid in pids[:_HOLDERS_NAMED])
    more = f" and {len(pids) - _HOLDERS_NAMED:,} more" if pids[_HOLDERS_NAMED:] else ""
    return f"{text}, {'deleted but still ' * file.deleted}held open by {names}{more}"


def _shown(path: str) -> str:
    """A name may hold line breaks, and bytes that are no text."""
    text = path if path.isprintable() else repr(path)
    return text if len(text) <= _PATH_CHARS else f"{text[: _PATH_CHARS // 2]}...{text[-_PATH_CHARS // 2 :]}"
