"""The top_processes and host_info tools, and what they say of this machine."""

import platform
import time
from contextlib import suppress

import psutil

from opsagent.clients.machine import cgroup, is_this_machine, load, machine_name
from opsagent.core.readings import Entity, Finding
from opsagent.core.records import Result
from opsagent.language.amounts import number, percent, size, span
from opsagent.tools.builtin.hosts.culprits import dominates
from opsagent.tools.builtin.hosts.facts import HOST_VALUES, Facts, process_entity, this_container, this_host
from opsagent.tools.builtin.hosts.sentences import cores, first_rows, this_machine
from opsagent.tools.context import Context

_LEAD_PROCESSES = 3
_LEAD_PORTS = 12


def top_processes(sort_by: str, limit: int) -> Result:
    processes, denied = load.sample_processes()
    by_cpu = sort_by == "cpu"
    processes.sort(key=lambda one: (one.cpu_percent if by_cpu else 0, one.memory_bytes), reverse=True)
    gaps = [f"Some processes are left out: {denied} denied access."] if denied else []
    if not processes:
        text = " ".join([f"{this_machine()} shows no process but opsagent's own.", *gaps])
        return Result(text, status="empty", subject=machine_name(), warnings=gaps, partial=bool(gaps))
    named = {process_entity(one.pid): one for one in processes[:limit]}
    shown = {f"{entity.name} (pid {one.pid})": one for entity, one in named.items()}
    leaders = [
        f"{name} at {percent(one.cpu_percent)}" if by_cpu else f"{name} with {size(one.memory_bytes)}"
        for name, one in list(shown.items())[:_LEAD_PROCESSES]
        if one.cpu_percent or not by_cpu
    ]
    if leaders:
        lead = (
            f"{this_machine()}: the most {'CPU' if by_cpu else 'memory'} goes to {', then '.join(leaders)}."
        )
    else:
        lead = f"{this_machine()}: no process is using measurable CPU."
    total = psutil.virtual_memory().total
    rows = [
        f"{name}: CPU {percent(one.cpu_percent)}, memory {size(one.memory_bytes)} "
        f"({percent(100 * one.memory_bytes / total)})"
        for name, one in shown.items()
    ]
    note = f"{len(processes):,} processes, without opsagent's own. 100% CPU is one core."
    facts = Facts()
    for entity, one in named.items():
        figures = [("percent", "cpu_used", one.cpu_percent), ("bytes", "memory_used", one.memory_bytes)]
        for unit, quantity, value in figures if by_cpu else figures[::-1]:
            facts.add(entity, unit, "", None, **{quantity: value})
        facts.add(entity, "percent", memory_used=100 * one.memory_bytes / total)
        facts.add(entity, None, pid=one.pid)
    facts.add(this_host(), None, "count", processes=len(processes))
    facts.show(this_host(), processes="processes")
    facts.show(next(iter(named)), top_cpu_percent="cpu_used", top_memory_bytes="memory_used")
    if cause := (_cpu_hog if by_cpu else _memory_hog)(next(iter(named)), processes):
        facts.findings.append(cause)
        facts.suggest("runbook", "what to do about it", query="high CPU" if by_cpu else "memory pressure")
    facts.suggest("query_cpu_usage" if by_cpu else "query_mem_usage", "how much the machine has to spare")
    return facts.result(lead, [*rows, note], machine_name(), gaps)


def _cpu_hog(process: Entity, ranked: list[load.Process]) -> Finding | None:
    top, limit = ranked[0], cgroup.cpu_limit(load.core_count())
    capacity = 100 * (limit.cores if limit else load.core_count())
    if not dominates(top.cpu_percent, sum(one.cpu_percent for one in ranked), capacity):
        return None
    summary = f"{machine_name()} is short of CPU, and {process.name} (pid {top.pid}) takes the most: "
    summary += f"{percent(top.cpu_percent)}, where 100% is one core."
    return Finding(process, "cpu_hog", summary, "cause", confirm=f"top -b -n 1 -p {top.pid}")


def _memory_hog(process: Entity, ranked: list[load.Process]) -> Finding | None:
    top, memory = ranked[0], psutil.virtual_memory()
    pools = [(memory.total - memory.available - load.reclaimable_zfs_cache(), memory.total)]
    if group := cgroup.memory_limit(memory.total):
        pools.append((group.used, group.limit))
    if not any(dominates(top.memory_bytes, used, capacity) for used, capacity in pools):
        return None
    summary = f"{machine_name()} is short of memory, and {process.name} (pid {top.pid}) takes the most: "
    summary += f"{size(top.memory_bytes)}."
    return Finding(process, "memory_hog", summary, "cause", confirm=f"ps -o pid,rss,etime,comm -p {top.pid}")


def host_info(context: Context, host: str = "") -> Result:
    if not is_this_machine(host):
        from opsagent.tools.builtin.hosts import remote, remote_info

        return remote.observe(remote_info.info, context, host)
    uptime, count = round(time.time() - psutil.boot_time()), load.core_count()
    load1, load5, load15 = (round(one, 2) for one in psutil.getloadavg())
    lead = f"{this_machine()} has been up {span(uptime)}, has a load of {number(load1)} on {cores(count)}, "
    lead += f"and runs {_system()}."
    details = [
        f"Load average over 1, 5 and 15 minutes: {number(load1)}, {number(load5)}, {number(load15)}.",
        f"Kernel: {platform.system()} {platform.release()} on {platform.machine()}.",
    ]
    facts, here = Facts(), this_host()
    facts.add(here, "seconds", uptime=uptime)
    facts.add(
        here, None, load=load1, cores=count, load_5m=load5, load_15m=load15, load_per_core=load1 / count
    )
    facts.add(
        here, None, os=_system(), kernel=f"{platform.system()} {platform.release()}", hostname=here.name
    )
    facts.show(here, **HOST_VALUES)
    if load1 > count:
        facts.suggest("top_processes", "more work is waiting than there are cores", sort_by="cpu")
    if limit := cgroup.cpu_limit(count):
        facts.add(this_container(), None, "limit", cores=limit.cores)
        lead += f" This container is limited to {cores(limit.cores)}."
        facts.show(this_container(), container_limit_cores="cores")
    try:
        ports = load.listening_ports()
    except psutil.AccessDenied:
        return facts.result(f"{lead} Only root may list its listening ports.", details, machine_name())
    listed = ", ".join(map(str, list(ports)[:_LEAD_PORTS]))
    more = f" and {len(ports) - _LEAD_PORTS} more" if len(ports) > _LEAD_PORTS else ""
    lead += (
        f" It listens on TCP port{'s' * (len(ports) > 1)} {listed}{more}."
        if ports
        else " It listens on no TCP port."
    )
    owners: dict[int | None, list[str]] = {}
    for port, pid in ports.items():
        owners.setdefault(pid, []).append(str(port))
        facts.add(here, None, listening_port=port)
    facts.add(here, None, "count", listening_ports=len(ports))
    facts.show(here, listening_ports="listening_ports")
    for pid, its_ports in owners.items():
        if pid:
            facts.add(process_entity(pid), None, pid=pid, ports=", ".join(its_ports))
    rows = [
        f"{f'{load.process_name(pid)} (pid {pid})' if pid else 'Other users'}: port {', '.join(its_ports)}"
        for pid, its_ports in owners.items()
    ]
    return facts.result(lead, [*details, *first_rows(rows)], machine_name())


def _system() -> str:
    with suppress(OSError):
        return platform.freedesktop_os_release()["PRETTY_NAME"]
    return platform.platform(terse=True)
