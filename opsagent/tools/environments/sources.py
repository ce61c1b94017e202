"""What a call reads in one environment, which tells whether another environment would answer differently."""

from collections.abc import Mapping

from opsagent.clients.machine import is_this_machine
from opsagent.config.endpoint import Endpoint
from opsagent.config.settings import Settings
from opsagent.tools.declaration import Tool
from opsagent.tools.packs import AUTOMATIC
from opsagent.tools.parameters import Value

_BUILT_IN = "opsagent.tools.builtin."
_SOURCELESS = ("calculator", "clock", "wikipedia", "hosts.largest", "hosts.machine:top_processes")


def source_of(tool: Tool, settings: Settings, arguments: Mapping[str, Value] | None = None) -> object:
    """The settings that lead to it, or None for a call that stays on this machine. Without arguments, any call's."""
    if tool.runner == "mcp":
        return settings.mcp.servers[vars(tool)["server"]]
    if tool.pack == AUTOMATIC:
        return settings.kubernetes
    if tool.promql or tool.needs:
        return getattr(settings, tool.needs or "prometheus")
    if tool.pack:
        return (settings.packs.get(tool.pack) or None) if isinstance(settings.packs, dict) else None
    function = (tool.python or "").removeprefix(_BUILT_IN)
    if not tool.is_built_in or function.startswith(_SOURCELESS):
        return None
    match function.partition(":")[0].partition(".")[0]:
        case "notify":
            return settings.notify
        case "runbook":
            return settings.runbooks_dirs
        case "logs":
            return settings.logs.allow if arguments and arguments.get("path") else settings.logs
        case "alerts" | "silences":
            return settings.alertmanager if settings.alertmanager.url else settings.prometheus
        case "hosts" if arguments is not None and _is_here_and_now(arguments):
            return None
        case "hosts" | "services" | "prometheus_query" | "prometheus_metrics":
            return settings.prometheus
    return settings.prometheus, settings.alertmanager, settings.kubernetes, settings.logs, settings.packs


def is_missing(source: object) -> bool:
    return isinstance(source, Endpoint) and not source.url


def _is_here_and_now(arguments: Mapping[str, Value]) -> bool:
    return is_this_machine(str(arguments.get("host", ""))) and not arguments.keys() & {"date", "window"}
