"""Calls a tool of an MCP server."""

import json
from dataclasses import replace
from typing import Any

from opsagent.core.errors import OpsagentError, ToolError, suggest
from opsagent.core.records import Result
from opsagent.core.text import one_line
from opsagent.sources.mcp import listing, require_sdk
from opsagent.tools.context import Context
from opsagent.tools.mcp_tools import McpTool
from opsagent.tools.parameters import Value
from opsagent.tools.readings.interpret import interpret


def run(tool: McpTool, arguments: dict[str, Value], context: Context) -> Result:
    require_sdk()
    from opsagent.sources.mcp.connection import connected

    config, deadline = context.config, context.deadline
    with connected(tool.server, config) as connection:
        # Listed anew each time, which keeps the stored list fresh and shows that a kept connection still works.
        try:
            tools = connection.list_tools(deadline)
        except ToolError:
            if connection.is_reused:
                return run(tool, arguments, context)
            raise
        listing.store(tool.server, config, tools)
        if refusal := _refusal(tool, arguments, tools):
            return refusal
        try:
            reply = connection.call(tool.remote_name, arguments, deadline)
        except OpsagentError as error:
            raise type(error)(f"{error}{' The change may have been made.' * bool(tool.mutates)}") from None
    texts = [_text_of(part) for part in reply.content]
    text, data = "\n".join(texts).strip(), reply.structured_content
    if reply.is_error:
        raise ToolError(f"The tool reported an error: {text or json.dumps(data, ensure_ascii=False)}")
    if isinstance(data, dict) and list(data) == ["result"]:  # how servers wrap what is no object
        data = data["result"]
    if data in ([], {}, "") or (data is None and text in ("", "[]", "{}", "null")):
        return Result(f"The reply holds no data. {text}".strip(), status="empty")
    result = interpret(tool, arguments, context, text if data is None else data)
    # Text that only repeats the data is shown once, and text that says more is kept.
    is_prose = (
        data is not None
        and text
        and not isinstance(data, str)
        and text[0] not in "[{"
        and text != result.text
    )
    return replace(result, text=f"{text}\n\n{result.text}") if is_prose else result


def _refusal(tool: McpTool, arguments: dict[str, Value], tools: listing.Listing) -> Result | None:
    """Holds the call to the server's whole schema, as it is now."""
    from jsonschema.exceptions import best_match
    from jsonschema.validators import validator_for
    from referencing import Registry

    schemas = {entry["name"]: entry["schema"] for entry in tools}
    if tool.remote_name not in schemas:
        gone = f"The MCP server {tool.server} no longer has the tool {tool.remote_name}."
        return Result(f"{gone} {suggest(tool.remote_name, schemas)}", status="error")
    schema = schemas[tool.remote_name]
    # With an empty registry, a reference to a URL is never fetched.
    fault = best_match(validator_for(schema)(schema, registry=Registry()).iter_errors(arguments))
    if fault is None:
        return None
    place = ".".join(map(str, fault.absolute_path))
    what = f"Parameter {place!r}" if place else "The call"
    return Result(
        f"{what} does not fit the server's schema: {one_line(fault.message, 300)}.", status="invalid"
    )


def _text_of(part: Any) -> str:
    text = getattr(getattr(part, "resource", part), "text", None)
    if isinstance(text, str):
        return text
    return (
        f"[a link to {part.uri}]"
        if part.type == "resource_link"
        else f"[{part.type} content, which is not shown]"
    )
