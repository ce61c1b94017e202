"""Reads an index of Elasticsearch or OpenSearch."""

import re
from collections.abc import Generator
from contextlib import closing, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any
from urllib.parse import quote

from opsagent.clients import web
from opsagent.clients.logs import fields
from opsagent.clients.logs.entries import JOINER
from opsagent.clients.logs.formats import FIELDS, Level
from opsagent.clients.logs.messages import MAX_FETCHED, Message, described, feed
from opsagent.clients.logs.origins import Origin, Scope, names_of
from opsagent.clients.logs.search import Search
from opsagent.config.logs import LogSource
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError, ToolError
from opsagent.core.readings import Entity
from opsagent.core.records import as_text

_PAGE = 1000
_KEEP_OPEN = "1m"
# Left to itself, the server calls a failed shard, or a pattern that matches no index, a success.
_STRICT = {"allow_partial_search_results": "false", "allow_no_indices": "false"}


def read(source: LogSource, since: datetime, scope: Scope, origin: Origin, search: Search) -> None:
    with closing(_messages(source, since, scope, search)) as messages:
        feed(messages, origin, search, MAX_FETCHED)


def _messages(
    source: LogSource, since: datetime, scope: Scope, search: Search
) -> Generator[Message | None, None, None]:
    # A scroll, since search_after would lose messages that share a time across two pages.
    base, scroll = (source.url or "").rstrip("/"), None
    url = f"{base}/{quote(source.index or '', safe='*,:')}/_search"
    with web.Session(search.deadline, source) as session:
        try:
            body = _query(source, since, scope, search.text)
            response = session.post(url, params={"scroll": _KEEP_OPEN, **_STRICT}, json=body)
            while True:
                if not response.ok:
                    raise ToolError(web.failure(response))
                reply = response.json()
                scroll, hits = reply.get("_scroll_id"), reply["hits"]["hits"]
                _refuse_partial(reply)
                yield from (_message(hit, source, scope) for hit in hits)
                if len(hits) < _PAGE:
                    return
                response = session.post(
                    f"{base}/_search/scroll", json={"scroll": _KEEP_OPEN, "scroll_id": scroll}
                )
        except (ValueError, LookupError, TypeError, AttributeError):
            raise ToolError(
                f"{web.origin(base)} did not reply as {source.type} does. Check its url."
            ) from None
        finally:
            if scroll:
                session.deadline = Deadline.after(0.3)
                with suppress(OpsagentError):  # the server drops it by itself soon
                    session.delete(f"{base}/_search/scroll", json={"scroll_id": [scroll]})


def _query(source: LogSource, since: datetime, scope: Scope, contains: str) -> dict[str, Any]:
    window = {"gte": int(since.timestamp() * 1000), "format": "epoch_millis"}
    # The server matches tokens, not text: a phrase query for "timeout" would miss "ReadTimeout". So it
    # only narrows by parts of words, and the search finds the exact text in what comes back.
    words = sorted(re.findall(r"[A-Za-z]{3,50}|\d{3,50}|[一-鿿]", contains), key=len)[-3:]
    filters = [{"range": {source.time_field: window}}, *(_holding(word, source) for word in words)]
    filters += [_named(scope.service, [*FIELDS["service"], *FIELDS["pod"]])] if scope.service else []
    filters += [_named(scope.host, FIELDS["host"])] if scope.host else []
    return {
        "size": _PAGE,
        # Without unmapped_type, one index that lacks the field fails the whole search.
        "sort": [{source.time_field: {"order": "desc", "numeric_type": "date", "unmapped_type": "date"}}],
        "query": {"bool": {"filter": filters}},
    }


def _named(entity: Entity, names: list[str]) -> dict[str, Any]:
    """A keyword field is matched by its start, as a pod's name must be, and a text field by its words."""
    either: list[dict[str, Any]] = []
    for name in names_of(entity):
        either += [
            {"multi_match": {"query": name, "type": "phrase", "fields": names, "lenient": True}},
            {
                "query_string": {
                    "query": re.sub(r"\W", r"\\\g<0>", name) + "*",
                    "fields": names,
                    "lenient": True,
                }
            },
        ]
    return {"bool": {"should": either}}


def _holding(word: str, source: LogSource) -> dict[str, Any]:
    # With lenient, since a level may be mapped as a number.
    names = [source.message_field, *FIELDS["service"], *FIELDS["level"], *FIELDS["error"]]
    spelt = {"wildcard": {source.message_field: {"value": f"*{word}*", "case_insensitive": True}}}
    named = {
        "multi_match": {"query": f"{word} {word.lower()} {word.upper()}", "fields": names, "lenient": True}
    }
    unnamed = {"bool": {"must_not": {"exists": {"field": source.message_field}}}}
    return {"bool": {"should": [spelt, named, unnamed]}}


def _refuse_partial(reply: dict[str, Any]) -> None:
    if reply.get("timed_out") or reply.get("terminated_early"):
        raise ToolError("The server stopped before it had searched everything.")
    if failed := reply.get("_shards", {}).get("failed"):
        raise ToolError(f"The search failed on {failed} of {reply['_shards']['total']} shards.")
    clusters = reply.get("_clusters", {})
    if unread := sum(clusters.get(state, 0) for state in ("skipped", "partial", "failed")):
        raise ToolError(f"The search left out all or part of {unread} of {clusters['total']} clusters.")


def _message(hit: dict[str, Any], source: LogSource, scope: Scope) -> Message | None:
    document = hit["_source"]
    own, error = fields.value(document, source.message_field), fields.error(document)
    text = as_text(own) if own else next(fields.texts(document, "message"), "")
    if error and error not in text:
        first, newline, rest = text.partition("\n")
        text = JOINER.join(filter(None, [first, error])) + newline + rest
    message = described(hit["sort"][0] / 1000, text or as_text(document), document, scope)
    hint = Level.ERROR if error else fields.level_under_any_key(document)
    return replace(message, hint=hint) if message and hint is not None else message
