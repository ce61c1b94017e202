"""A client for Prometheus and for the stores that speak its API: Thanos, Mimir and VictoriaMetrics."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

from prometheus_api_client.exceptions import PrometheusApiClientException
from prometheus_api_client.prometheus_connect import PrometheusConnect

from opsagent.config.endpoint import Endpoint
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ToolError
from opsagent.sources import web

LOOKBACK_SECONDS = 300
"""How long a series' last sample stands for the present, by default."""
_HINTS = {
    401: "Check prometheus.token, or username and password, and any tenant header.",
    403: "Check prometheus.token, or username and password, and any tenant header.",
    404: "Check prometheus.url, with any path prefix.",
}


class QueryError(ToolError):
    """The server understood the request, and could not parse or evaluate the query."""


@dataclass(frozen=True)
class Series:
    labels: dict[str, str]
    points: list[tuple[float, float]]
    """Unix time and value, oldest first. A value may be NaN or infinite. An instant query gives one."""

    @property
    def value(self) -> float:
        return self.points[-1][1]

    @property
    def name(self) -> str:
        """As PromQL writes it: `up{job="node"}`. Empty for a scalar."""
        pairs = [f"{key}={quote(text)}" for key, text in sorted(self.labels.items()) if key != "__name__"]
        return self.labels.get("__name__", "") + (f"{{{','.join(pairs)}}}" if pairs else "")


def quote(text: str) -> str:
    """A PromQL string, with its quotes."""
    return json.dumps(text, ensure_ascii=False)


def any_of(texts: Iterable[str]) -> str:
    """A PromQL string for `=~` that matches just these texts."""
    return quote("|".join(map(re.escape, texts)))


class Prometheus:
    """One call's conversation with the server. Use it in a `with`, on one thread."""

    def __init__(self, endpoint: Endpoint, deadline: Deadline) -> None:
        if not endpoint.url:
            raise ToolError(
                "No Prometheus is configured. Set prometheus.url in config.yaml, or PROMETHEUS_URL."
            )
        self.warnings: list[str] = []
        """From every reply so far. Any of them means that data may be missing."""
        self.url = endpoint.url.rstrip("/")
        self._session = web.Session(deadline, endpoint)
        # No retries: a query that timed out would run again, and the server's explanation would be lost.
        self._client = PrometheusConnect(self.url, session=self._session, retry=0)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()

    @property
    def partial(self) -> bool:
        return bool(self.warnings)

    def query(self, query: str, at: datetime | None = None) -> list[Series]:
        params = self._limits() | ({"time": f"{at.timestamp():.3f}"} if at else {})
        return self._series(self._data(lambda: self._client.custom_query(query, params)))

    def query_range(self, query: str, start: datetime, end: datetime, step: int) -> list[Series]:
        """`step` is in seconds."""
        # Without nocache, VictoriaMetrics moves start and end to multiples of the step.
        params = self._limits() | {"nocache": "1"}
        return self._series(
            self._data(lambda: self._client.custom_query_range(query, start, end, str(step), params))
        )

    def get(self, path: str, params: Mapping[str, str | list[str]] | None = None) -> Any:
        """The `data` of any other endpoint under /api/v1, such as `alerts`, `rules` or `metadata`."""
        return self._data(lambda: self._session.get(f"{self.url}/api/v1/{path}", params=params))

    def _limits(self) -> dict[str, str]:
        """So that the server stops working when we stop waiting."""
        return {"timeout": f"{math.ceil(self._session.deadline.remaining) + 1}s"}

    def _data(self, send: Callable[[], object]) -> Any:
        # The library drops the result's type, the warnings and the server's reasons, so read the raw reply.
        with suppress(PrometheusApiClientException, json.JSONDecodeError, KeyError, TypeError):
            send()
        response = self._session.last
        assert response is not None
        try:
            reply = json.loads(response.content)
        except ValueError:
            reply = None
        if isinstance(reply, dict) and reply.get("error") and response.status_code not in _HINTS:
            kind = QueryError if response.status_code in (400, 422) else ToolError
            raise kind(f"Prometheus answered with an error: {reply['error']}")
        if not response.ok:
            hint = _HINTS.get(response.status_code, "")
            raise ToolError(f"Prometheus: {web.failure(response).rstrip('.')}. {hint}".strip())
        if not isinstance(reply, dict) or "data" not in reply:
            raise ToolError(f"{web.origin(self.url)} does not answer as Prometheus does. {_HINTS[404]}")
        for warning in reply.get("warnings") or []:
            self._warn(f"Prometheus warns: {warning}")
        if reply.get("isPartial"):
            self._warn("Prometheus gave a partial reply: some of its stores did not answer.")
        return reply["data"]

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)

    def _series(self, data: dict[str, Any]) -> list[Series]:
        if data["resultType"] == "string":
            raise QueryError("The query gives a string, not a measurement.")
        items: Any = [{"value": data["result"]}] if data["resultType"] == "scalar" else data["result"] or []
        found = []
        for item in items:
            labels = item.get("metric", {})
            if samples := [item["value"]] if "value" in item else item.get("values"):
                found.append(Series(labels, [(t, float(value)) for t, value in samples]))
            elif samples := [item["histogram"]] if "histogram" in item else item.get("histograms"):
                self._warn(
                    "Native histograms are shown by count and sum; histogram_quantile() reads the rest."
                )
                for part in ("count", "sum"):
                    points = [(t, float(histogram[part])) for t, histogram in samples]
                    found.append(Series(labels | {"histogram": part}, points))
        return found
