"""Reads an index of Elasticsearch or OpenSearch."""

import re
from collections.abc import Generator
from contextlib import closing, suppress
from datetime import datetime
from typing import Any
from urllib.parse import quote

from opsagent.config.logs import LogSource
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError, ToolError
from opsagent.core.records import as_text
from opsagent.sources import web
from opsagent.sources.logs.messages import MAX_FETCHED, Message, feed
from opsagent.sources.logs.search import Search

_PAGE = 1000
_KEEP_OPEN = "1m"
_LEVEL_FIELDS = ("log.level", "level", "severity")
_SENDER_FIELD = "service.name"
# Left to itself, the server calls a failed shard, or a pattern that matches no index, a success.
_STRICT = {"allow_partial_search_results": "false", "allow_no_indices": "false"}


def read(source: LogSource, since: datetime, search: Search) -> None:
    with closing(_messages(source, since, search)) as messages:
        feed(messages, search, MAX_FETCHED)


def _messages(source: LogSource, since: datetime, search: Search) -> Generator[Message, None, None]:
    # A scroll, since search_after would lose messages that share a time across two pages.
    base, scroll = (source.url or "").rstrip("/"), None
    url = f"{base}/{quote(source.index or '', safe='*,:')}/_search"
    with web.Session(search.deadline, source) as session:
        try:
            body = _query(source, since, search.contains)
            response = session.post(url, params={"scroll": _KEEP_OPEN, **_STRICT}, json=body)
            while True:
                if not response.ok:
                    raise ToolError(web.failure(response))
                reply = response.json()
                scroll, hits = reply.get("_scroll_id"), reply["hits"]["hits"]
                _refuse_partial(reply)
                yield from (_message(hit, source) for hit in hits)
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


def _query(source: LogSource, since: datetime, contains: str) -> dict[str, Any]:
    window = {"gte": int(since.timestamp() * 1000), "format": "epoch_millis"}
    # The server matches tokens, not text: a phrase query for "timeout" would miss "ReadTimeout". So it
    # only narrows by parts of words, and the search finds the exact text in what comes back.
    words = sorted(re.findall(r"[A-Za-z]{3,50}|\d{3,50}|[一-鿿]", contains), key=len)[-3:]
    filters = [{"range": {source.time_field: window}}, *(_holding(word, source) for word in words)]
    return {
        "size": _PAGE,
        "sort": [{source.time_field: {"order": "desc", "numeric_type": "date"}}],
        "query": {"bool": {"filter": filters}},
    }


def _holding(word: str, source: LogSource) -> dict[str, Any]:
    # With lenient, since a level may be mapped as a number.
    fields = [source.message_field, _SENDER_FIELD, *_LEVEL_FIELDS]
    spelt = {"wildcard": {source.message_field: {"value": f"*{word}*", "case_insensitive": True}}}
    named = {
        "multi_match": {"query": f"{word} {word.lower()} {word.upper()}", "fields": fields, "lenient": True}
    }
    unnamed = {"bool": {"must_not": {"exists": {"field": source.message_field}}}}
    return {"bool": {"should": [spelt, named, unnamed]}}


def _refuse_partial(reply: dict[str, Any]) -> None:
    if reply.get("timed_out") or reply.get("terminated_early"):
        raise ToolError("The server stopped before it had searched everything.")
    if failed := reply.get("_shards", {}).get("failed"):
        raise ToolError(f"The search failed on {failed} of {reply['_shards']['total']} shards.")
    if skipped := reply.get("_clusters", {}).get("skipped"):
        raise ToolError(f"The search left out {skipped} of {reply['_clusters']['total']} clusters.")


def _message(hit: dict[str, Any], source: LogSource) -> Message:
    document = hit["_source"]
    return Message(
        hit["sort"][0] / 1000,
        next(filter(None, (_field(document, name) for name in _LEVEL_FIELDS)), ""),
        _field(document, _SENDER_FIELD),
        _field(document, source.message_field) or as_text(document),
    )


def _field(document: Any, name: str) -> str:
    """A dotted name may be one key, or a path through objects."""
    if not isinstance(document, dict):
        return ""
    if document.get(name) is not None:
        return as_text(document[name])
    outer, dot, inner = name.partition(".")
    return _field(document.get(outer), inner) if dot else ""
