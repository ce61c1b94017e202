"""The tools' entry points, and what they say of this machine now."""

import psutil

from opsagent.clients.machine import cgroup, is_this_machine, machine_name
from opsagent.clients.machine.disks import all_disks, disk_holding
from opsagent.clients.machine.load import SAMPLE_SECONDS, sample_cpu
from opsagent.core.errors import ToolError
from opsagent.core.records import Result
from opsagent.language.amounts import number, percent, size
from opsagent.tools.builtin.hosts.facts import Facts, this_container, this_host
from opsagent.tools.builtin.hosts.sentences import cores, describe_disks, this_machine
from opsagent.tools.context import Context

# `remote` is imported where it is needed, since its HTTP client takes longer to load than a reading here.


def query_cpu_usage(context: Context, host: str = "", date: str = "", window: str = "") -> Result:
    if _is_for_prometheus(context, host, date, window):
        from opsagent.tools.builtin.hosts import remote, remote_usage

        return remote.observe(remote_usage.cpu, context, host, date, window)
    cpu, load = sample_cpu(), psutil.getloadavg()
    lead = f"{this_machine()} is using {percent(cpu.used_percent)} of its CPU ({cores(cpu.cores)}), "
    lead += f"with {percent(100 - cpu.used_percent)} idle."
    values = {"used_percent": cpu.used_percent, "cores": cpu.cores, "load1": load[0]}
    values |= {"iowait_percent": cpu.iowait_percent, "steal_percent": cpu.steal_percent}
    facts, here = Facts(context.health), this_host()
    facts.add_cpu(here, cpu.used_percent)
    facts.add(here, None, cores=cpu.cores, load=load[0], load_5m=load[1], load_15m=load[2])
    facts.add(here, "percent", iowait=cpu.iowait_percent, steal=cpu.steal_percent)
    facts.judge(here, "cpu", cpu.used_percent, here.name)
    if cpu.limit_cores:
        facts.add_cpu(this_container(), cpu.limit_used_percent)
        facts.add(this_container(), None, "limit", cores=cpu.limit_cores)
        facts.judge(this_container(), "cpu", cpu.limit_used_percent, f"The container on {here.name}")
        lead += f" This container is using {percent(cpu.limit_used_percent)} of its limit of {cores(cpu.limit_cores)}."
        values |= {"container_used_percent": cpu.limit_used_percent, "container_limit_cores": cpu.limit_cores}
    details = [
        f"Load average: {', '.join(number(round(one, 2)) for one in load)}.",
        f"Waiting for I/O: {percent(cpu.iowait_percent)}. Taken by the hypervisor: {percent(cpu.steal_percent)}.",
        f"Measured over {SAMPLE_SECONDS} s, without opsagent's own use.",
    ]
    if facts.findings:
        facts.suggest("top_processes", "what is using the CPU", sort_by="cpu")
        facts.suggest("runbook", "what to do about it", query="high CPU")
    return facts.result(lead, details, values, machine_name(), _no_history(window))


def query_mem_usage(context: Context, host: str = "", date: str = "", window: str = "") -> Result:
    if _is_for_prometheus(context, host, date, window):
        from opsagent.tools.builtin.hosts import remote, remote_usage

        return remote.observe(remote_usage.memory, context, host, date, window)
    memory, swap = psutil.virtual_memory(), psutil.swap_memory()
    used = memory.total - memory.available
    values = {"used_percent": 100 * used / memory.total, "used_bytes": used}
    values |= {"available_bytes": memory.available, "total_bytes": memory.total}
    lead = f"{this_machine()} is using {percent(values['used_percent'])} of its memory, "
    lead += f"with {size(memory.available)} free of {size(memory.total)}."
    facts, here = Facts(context.health), this_host()
    facts.add_space(here, "memory", values["used_percent"], used, memory.available, memory.total)
    facts.judge(here, "memory", values["used_percent"], here.name)
    if group := cgroup.memory_limit(memory.total):
        share, left = 100 * group.used / group.limit, min(memory.available, max(0, group.limit - group.used))
        lead += f" This container is using {percent(share)} of its {size(group.limit)} limit, with {size(left)} free."
        values |= {"container_used_percent": share, "container_limit_bytes": group.limit}
        values |= {"container_available_bytes": left}
        facts.add_space(this_container(), "memory", share, group.used, left, group.limit)
        name = f"The container on {here.name}"
        facts.judge(this_container(), "memory", share, name, value="container_used_percent")
    details = [f"In use: {size(used)}. Free memory includes cache that programs can take."]
    if swap.total:
        values["swap_used_percent"] = swap.percent
        facts.add_space(here, "swap", 100 * swap.used / swap.total, swap.used, swap.free, swap.total)
        details.append(f"Swap: {size(swap.used)} used of {size(swap.total)} ({percent(swap.percent)}).")
    else:
        details.append("There is no swap.")
        facts.add(here, "bytes", swap_total=0, swap_used=0)
    if facts.findings:
        facts.suggest("top_processes", "what is using the memory", sort_by="memory")
        facts.suggest("runbook", "what to do about it", query="memory pressure")
    return facts.result(lead, details, values, machine_name(), _no_history(window))


def query_disk_usage(
    context: Context, path: str = "", host: str = "", date: str = "", window: str = ""
) -> Result:
    if _is_for_prometheus(context, host, date, window):
        from opsagent.tools.builtin.hosts import remote, remote_disks

        return remote.observe(lambda survey: remote_disks.disk(survey, path), context, host, date, window)
    disks, silent = ([disk_holding(path, context.deadline)], []) if path else all_disks(context.deadline)
    gaps = [f"No answer from {', '.join(silent)}; the mount may be hung."] if silent else []
    if not disks:
        raise ToolError(" ".join(["No filesystem of this machine could be read.", *gaps]))
    lead, details, values = describe_disks(disks, f"this machine ({machine_name()})", path)
    # A filesystem that counts no inodes, such as btrfs, has no table of them to fill.
    values["max_inodes_used_percent"] = values["max_inodes_used_percent"] or 0
    facts = Facts(context.health)
    for disk in sorted(disks, key=lambda disk: -disk.used_percent):
        if facts.add_disk(this_host(), disk):
            facts.suggest("largest_files", f"what is filling {disk.mount}", path=disk.mount)
    if facts.findings:
        facts.suggest("runbook", "what to do about it", query="disk filling")
    return facts.result(lead, details, values, machine_name(), gaps + _no_history(window))


def _is_for_prometheus(context: Context, host: str, date: str, window: str) -> bool:
    return bool(date or not is_this_machine(host) or (window and context.config.settings.prometheus.url))


def _no_history(window: str) -> list[str]:
    return [
        f"That is the present only: the last {window} would come from Prometheus, and none is configured."
    ] * bool(window)
