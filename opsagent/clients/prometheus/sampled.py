"""When the samples behind an instant result were taken. The reply itself has only the time of the query."""

import math
from contextlib import suppress
from datetime import UTC, datetime

from opsagent.clients.prometheus.client import LOOKBACK_SECONDS, Prometheus, QueryError, Series
from opsagent.clients.prometheus.promql import Outline, Selector, by
from opsagent.language.times import parse_duration

_MOST_SELECTORS = 4
_MOST_STEPS = 2000


def sample_times(prometheus: Prometheus, outline: Outline, found: list[Series]) -> list[datetime]:
    """For each series, the newest sample of the selector that is furthest behind."""
    asked = found[0].points[-1][0]
    labels = sorted({label for one in found for label in one.labels} - {"__name__"})
    behind: list[list[float]] = [[] for _ in found]
    # A query that looks into the past on purpose is not stale.
    selectors = [] if {"offset", "@"} & set(outline.operators) else outline.selectors
    for selector in list({one.text: one for one in selectors}.values())[:_MOST_SELECTORS]:
        with suppress(QueryError, ValueError):
            newest = _newest(prometheus, selector, labels, asked, len(found))
            # A selector may lack some of the result's labels, as one side of a join does.
            shared = sorted({label for one in newest for label in one.labels})
            times = {tuple(map(one.labels.get, shared)): one.value for one in newest}
            for series, own in zip(found, behind, strict=True):
                if time := times.get(tuple(map(series.labels.get, shared))):
                    own.append(time)
    return [datetime.fromtimestamp(min([asked, *own]), UTC) for own in behind]


def _newest(
    prometheus: Prometheus, selector: Selector, labels: list[str], asked: float, wanted: int
) -> list[Series]:
    at, stamps = datetime.fromtimestamp(asked, UTC), f"timestamp({selector.text})"
    window = math.ceil(parse_duration(selector.window)) if selector.window else 0
    found = prometheus.query(f"max{by(labels)}({stamps})", at)
    if len(found) < wanted and window > LOOKBACK_SECONDS:
        # rate(x[1h]) still has a value long after x has stopped.
        earlier = f"max_over_time({stamps}[{window}s:{max(60, window // _MOST_STEPS)}s])"
        found = prometheus.query(f"max{by(labels)}({stamps} or {earlier})", at)
    return [one for one in found if one.value >= asked - window - 12 * LOOKBACK_SECONDS]
