"""Reads the streams of a LogQL query from Loki."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import NamedTuple

from opsagent.clients import web
from opsagent.clients.logs.formats import FIELDS
from opsagent.clients.logs.messages import MAX_FETCHED, Message, described, feed
from opsagent.clients.logs.origins import Origin, Scope
from opsagent.clients.logs.search import Search
from opsagent.config.logs import LogSource
from opsagent.core.errors import ToolError
from opsagent.core.records import to_json
from opsagent.core.text import one_line

_PAGE = 1000
_AHEAD = timedelta(minutes=10)
"""By default, Loki takes lines from a host whose clock is so far ahead."""


class _Line(NamedTuple):
    nanoseconds: int
    labels: tuple[tuple[str, str], ...]
    text: str


def read(source: LogSource, since: datetime, scope: Scope, origin: Origin, search: Search) -> None:
    feed(_messages(source, since, scope, search), origin, search, MAX_FETCHED)


def _narrowed(query: str, scope: Scope) -> str:
    """By label filters, which can follow any query and can say "or", unlike a stream's selector."""

    def any_label(kind: str, pattern: str) -> list[str]:
        return [f"{name}=~{to_json(pattern)}" for name in FIELDS[kind] if name.isidentifier()]

    service = [*any_label("service", scope.service_pattern), *any_label("pod", scope.pod_pattern)]
    wanted = [service] * bool(scope.service) + [any_label("host", scope.host_pattern)] * bool(scope.host)
    return " | ".join([query, *map(" or ".join, wanted)])


def _messages(source: LogSource, since: datetime, scope: Scope, search: Search) -> Iterator[Message | None]:
    query = _narrowed(source.query or "", scope)
    if search.text:
        query += " |~ " + to_json("(?i)" + re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", search.text))
    start, end = (int(moment.timestamp() * 1e6) * 1000 for moment in (since, search.config.now() + _AHEAD))
    url = f"{(source.url or '').rstrip('/')}/loki/api/v1/query_range"
    seen: set[_Line] = set()
    with web.Session(search.deadline, source) as session:
        while start < end:
            lines, warnings = _page(session, url, {"query": query, "start": start, "end": end})
            for line in lines:
                if line not in seen:
                    yield described(line.nanoseconds / 1e9, line.text, dict(line.labels), scope)
            if warnings:
                raise ToolError(f"Loki's reply is incomplete: {one_line('; '.join(warnings), 300)}")
            if len(lines) < _PAGE:
                return
            # Loki has no cursor. The next page takes in this one's oldest moment, which may have more lines.
            oldest = lines[-1].nanoseconds
            seen = {line for line in lines if line.nanoseconds == oldest}
            crowded = lines[0].nanoseconds == oldest
            if crowded:
                search.missed(f"Of the lines that share one time, Loki gives only {_PAGE:,}.")
            end = min(end - 1, oldest + (not crowded))


def _page(session: web.Session, url: str, params: dict[str, str | int]) -> tuple[list[_Line], list[str]]:
    """Lines, newest first over all streams, and the server's warnings."""
    response = session.get(url, params={**params, "limit": _PAGE, "direction": "backward"})
    if not response.ok:
        raise ToolError(web.failure(response))
    try:
        reply = response.json()
        if reply["data"]["resultType"] != "streams":
            raise ToolError(
                'The source\'s query must select lines, such as {job="api"}, not compute a metric.'
            )
        lines = []
        for result in reply["data"]["result"]:
            labels = tuple(sorted(result["stream"].items()))
            lines += [_Line(int(time), labels, text) for time, text, *_ in result["values"]]
        return sorted(lines, key=lambda line: -line.nanoseconds), list(reply.get("warnings") or [])
    except (ValueError, LookupError, TypeError, AttributeError):
        raise ToolError(f"{web.origin(url)} did not reply as Loki does. Check its url.") from None
