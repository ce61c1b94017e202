"""Tells of an MCP server, which has just been asked for its tools as the catalogue was loaded."""

from typing import Literal

from opsagent.clients.mcp import listing
from opsagent.core.deadline import Deadline
from opsagent.core.text import first_few, one_line
from opsagent.service import Service


def probe(name: str, service: Service, _deadline: Deadline) -> tuple[Literal["ok", "warning", "failed"], str]:
    """The server's own hints are only passed on, for the user to weigh."""
    server = service.config.settings.mcp.servers[name]
    key = f"mcp.servers.{name}: "
    if failures := [one.removeprefix(key) for one in service.catalogue.problems if one.startswith(key)]:
        return "failed", failures[0]
    listed = listing.stored(name, service.config)
    if listed is None:
        return "warning", "its list of tools was not stored, so every command has to start it"
    tools = [tool for tool in listed if server.tools is None or tool["name"] in server.tools]
    asking = [tool for tool in tools if server.mutates(tool["name"])]
    said = f"it answers; tools: {len(tools)}, of which {len(asking)} need approval"
    if hinted := [one_line(tool["name"], 64) for tool in asking if tool["hint"]]:
        said += f". It calls these read-only; if you agree, list them in read_only: {first_few(hinted, 8)}"
    return "ok" if tools else "warning", said
