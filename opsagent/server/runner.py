"""Admits runs, queues them for the model, and drives the service's loop for each."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace

from opsagent.agent.state import Task
from opsagent.core.errors import OpsagentError, explain
from opsagent.core.records import Event, Run
from opsagent.history.fold import fold
from opsagent.investigate import NothingFiringError
from opsagent.server.metrics import Metrics
from opsagent.service import Service

log = logging.getLogger(__name__)


class BusyError(OpsagentError):
    """No more runs are admitted for now."""


@dataclass(eq=False)
class Job:
    plan: Callable[[], Task]
    """Called when the job's turn comes, so that no time spent in the queue counts against its deadline."""
    outline: Run
    """What is known of the run beforehand, to report a failure that comes before its start."""
    emit: Callable[[Event], None] = lambda event: None
    stopped: threading.Event = field(default_factory=threading.Event)


class Runner:
    def __init__(self, service: Service, metrics: Metrics) -> None:
        self._service = service
        self._metrics = metrics
        settings = service.config.settings
        self._limit = settings.server.max_runs
        # The embedded model takes one prompt at a time, and runs in turns would evict each other's cache.
        self._width = 1 if settings.model.provider == "embedded" else self._limit
        self._jobs: list[Job] = []
        """In order of arrival. The first `_width` of them are under way."""
        self._changed = threading.Condition()
        self._closed = False
        metrics.active.set_function(lambda: len(self._jobs))

    def submit(self, job: Job) -> None:
        """Run the job on a thread of its own, or raise BusyError."""
        with self._changed:
            if len(self._jobs) >= self._limit:
                self._metrics.refused.inc()
                raise BusyError(
                    f"{self._limit} runs are under way or queued, the limit in server.max_runs. Try again shortly."
                )
            self._jobs.append(job)
        threading.Thread(target=self._in_turn, args=(job,), daemon=True).start()

    def run(self, job: Job) -> Run | None:
        """Run the job on this thread, however many are queued. None if it was stopped."""
        with self._changed:
            self._jobs.append(job)
        return self._in_turn(job)

    def stop(self, job: Job) -> None:
        """A queued job never starts. One under way ends before its next step."""
        with self._changed:
            job.stopped.set()
            self._changed.notify_all()

    def close(self, seconds: float) -> None:
        """Stop every job, and give the steps under way this long to be stored."""
        with self._changed:
            self._closed = True
            for job in self._jobs:
                self.stop(job)
            self._changed.wait_for(lambda: not self._jobs, seconds)

    def _in_turn(self, job: Job) -> Run | None:
        queued = time.monotonic()
        try:
            with self._changed:
                self._changed.wait_for(lambda: job.stopped.is_set() or job in self._jobs[: self._width])
            if job.stopped.is_set() or self._closed:
                return None
            began = time.monotonic()
            self._metrics.waiting.observe(began - queued)
            run, finished = self._follow(job)
            self._metrics.count(run, time.monotonic() - began)
        finally:
            with self._changed:
                self._jobs.remove(job)
                self._changed.notify_all()
        log.info("Run %s: %s", run.id, run.status if finished else "stopped")
        if not finished:
            return None
        # Only now, so that a client that has its answer finds its place free and its run counted.
        job.emit(Event.final(run))
        return run

    def _follow(self, job: Job) -> tuple[Run, bool]:
        """Pass on every event but the last. The run, and whether it came to its own end."""
        seen: list[Event] = []
        try:
            with closing(self._service.ask(job.plan())) as events:
                for event in events:
                    seen.append(event)
                    if event.name == "final":
                        continue
                    job.emit(event)
                    # A call that the client has been told of is seen through, so that it has an outcome.
                    if job.stopped.is_set() and event.name != "action":
                        break
        except NothingFiringError as nothing:
            return nothing.run, True
        except Exception as error:  # the client is told, and the server goes on
            message = self._service.config.redactor.text(explain(error))
            log.error("%s", message, exc_info=not isinstance(error, OpsagentError))
            job.emit(Event("error", {"message": message}))
            run = fold(seen, stopped=True) if seen else job.outline
            return replace(run, status="error", error=message), True
        return fold(seen, stopped=True), seen[-1].name == "final"
