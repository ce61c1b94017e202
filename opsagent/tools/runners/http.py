"""Makes the request that a tool declares. Values are encoded, and never choose the host."""

import json
from typing import Any
from urllib.parse import quote

from opsagent.clients import web
from opsagent.config.endpoint import Endpoint
from opsagent.core.errors import InvalidCallError, ToolError
from opsagent.core.records import Result, as_text
from opsagent.tools.context import Context
from opsagent.tools.declaration import Tool
from opsagent.tools.jsonpath import keys_of, select
from opsagent.tools.parameters import Value
from opsagent.tools.placeholders import fill, left_out, names_in, text_of, whole
from opsagent.tools.readings.interpret import interpret

_MAX_BYTES = 8 << 20


def run(tool: Tool, arguments: dict[str, Value], context: Context) -> Result:
    http = tool.http
    assert http

    def filled(templates: dict[str, str]) -> dict[str, str]:
        given = {key: text for key, text in templates.items() if not left_out(text, tool.params, arguments)}
        return {key: fill(text, tool.params, arguments) for key, text in given.items()}

    url = fill(http.url, tool.params, arguments, lambda value: quote(value, safe=""))
    for name in names_in(http.url.partition("?")[0], tool.params):
        text = text_of(arguments.get(name, ""))
        if text in (".", "..") or (not text and tool.params[name].is_required):
            raise InvalidCallError(f"Parameter {name!r}: {arguments[name]!r} would lead to another path.")
    # A list repeats its key: tag=a&tag=b.
    lists = {
        key: items for key, text in http.query.items() if isinstance(items := whole(text, arguments), list)
    }
    query = filled(http.query) | {key: [*map(as_text, items)] for key, items in lists.items()}
    with web.Session(context.deadline, Endpoint(headers=filled(http.headers)), _MAX_BYTES) as session:
        response = session.request(http.method, url, params=query, json=_body(http.json, tool, arguments))
    if response.status_code >= 300:
        raise ToolError(web.failure(response))
    text = web.body_text(response)
    try:
        data = json.loads(text)
    except (ValueError, RecursionError):
        if http.select:
            raise ToolError(f"The reply is not JSON, so {http.select} cannot be selected: {text}") from None
        return (
            interpret(tool, arguments, context, text)
            if text
            else Result(f"HTTP {response.status_code}, with no body.")
        )
    if http.select:
        # Split before filling, so that a value with a dot in it is one key.
        data = select(data, [fill(key, tool.params, arguments) for key in keys_of(http.select)])
    if data in (None, [], {}, ""):
        return Result(f"The reply holds no data: {json.dumps(data)}", status="empty")
    return interpret(tool, arguments, context, data)


def _body(template: Any, tool: Tool, arguments: dict[str, Value]) -> Any:
    if isinstance(template, dict):
        absent = [
            key
            for key, item in template.items()
            if isinstance(item, str) and left_out(item, tool.params, arguments)
        ]
        return {key: _body(item, tool, arguments) for key, item in template.items() if key not in absent}
    if isinstance(template, list):
        return [_body(item, tool, arguments) for item in template]
    if not isinstance(template, str):
        return template
    value = whole(template, arguments)
    return fill(template, tool.params, arguments) if value is None else value
