"""What /metrics tells Prometheus about this server."""

from collections.abc import Container
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from opsagent.core.records import Kind, Run, RunStatus

_SECONDS = (0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320)


class Metrics:
    def __init__(self, tools: Container[str]) -> None:
        self._tools = tools
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(name, text, labels, namespace="opsagent", registry=registry)

        def histogram(name: str, text: str) -> Histogram:
            return Histogram(name, text, namespace="opsagent", registry=registry, buckets=_SECONDS)

        self._runs = counter("runs", "Runs that have ended.", "kind", "status")
        self._tokens = counter("tokens", "Tokens that the model read and wrote.", "type")
        self._calls = counter("tool_calls", "Calls to tools.", "tool", "status")
        self._errors = counter("tool_errors", "Calls that were neither ok nor empty.", "tool")
        self._duration = histogram("run_duration_seconds", "From a run's start to its end.")
        self.waiting = histogram("queue_duration_seconds", "How long a run waited for its turn.")
        self.refused = counter("runs_refused", "Questions refused because server.max_runs were under way.")
        self.alerts = counter("webhook_alerts", "Firing alerts, by what became of them.", "outcome")
        self.undelivered = counter("notification_failures", "Notifications that were not delivered.")
        self.active = Gauge("opsagent_runs_active", "Runs under way or queued.", registry=registry)
        # A series that first appears at 1 shows no increase.
        for kind in set(get_args(Kind)) - {"check"}:
            for status in set(get_args(RunStatus)) - {"running"}:
                self._runs.labels(kind, status)

    def count(self, run: Run, seconds: float) -> None:
        self._runs.labels(run.kind, run.status).inc()
        self._duration.observe(seconds)
        self._tokens.labels("prompt").inc(run.usage.prompt_tokens)
        self._tokens.labels("completion").inc(run.usage.completion_tokens)
        for step in run.steps:
            # A model can invent any number of names, and each would be a series for good.
            tool = step.tool if step.tool in self._tools else "(unknown)"
            self._calls.labels(tool, step.status).inc()
            self._errors.labels(tool).inc(not step.succeeded)
