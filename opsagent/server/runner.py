"""Admits runs, queues them for the model, and drives the service's loop for each."""

import logging
import threading
import time
from contextlib import closing, suppress
from dataclasses import replace

from opsagent.core.database import StorageError
from opsagent.core.errors import OpsagentError, UsageError, explain
from opsagent.core.records import Event, Run
from opsagent.history.recorder import Recorder
from opsagent.investigate import NothingFiringError
from opsagent.server.jobs import Job
from opsagent.server.metrics import Metrics
from opsagent.service import Service

_SHUT_DOWN = "was interrupted because the server shut down"

log = logging.getLogger(__name__)


class BusyError(OpsagentError):
    """No more runs are admitted for now."""


class UnderWayError(OpsagentError):
    """The run is going on already, here or in another process."""


class Runner:
    def __init__(self, service: Service, metrics: Metrics) -> None:
        self._service = service
        self._metrics = metrics
        settings = service.config.settings
        self._limit = settings.server.max_runs
        # The embedded model takes one prompt at a time, and runs in turns would evict each other's cache.
        self._width = 1 if settings.model.provider == "embedded" else self._limit
        self._jobs: dict[str, Job] = {}
        self._queue: list[Job] = []
        """The first `_width` have their turn. A job that waits for an approval is not in it."""
        self._changed = threading.Condition()
        self.closed = False
        metrics.active.set_function(lambda: len(self._jobs))

    def find(self, run_id: str) -> Job | None:
        return self._jobs.get(run_id)

    def submit(self, job: Job) -> None:
        """Run the job on a thread of its own, or raise BusyError or StorageError."""
        with self._changed:
            if len(self._jobs) >= self._limit:
                self._metrics.refused.inc()
                raise BusyError(
                    f"{self._limit} runs are under way or queued, the limit in server.max_runs. Try again shortly."
                )
            self._admit(job)
        try:
            if job.recorder:
                job.recorder.reserve(job.outline)
        except StorageError as error:
            self._release(job)
            raise StorageError(f"The run was not taken on, since it could not be stored: {error}") from None
        threading.Thread(target=self._see_through, args=(job,), daemon=True).start()

    def run(self, job: Job) -> Run:
        """Run the job on this thread, however many are queued."""
        self._admit(job)
        return self._see_through(job)

    def _admit(self, job: Job) -> None:
        with self._changed:
            if self._jobs.setdefault(job.id, job) is not job:
                raise UnderWayError(f"Run {job.id} is still under way.")
            self._queue.append(job)
            if self.closed:
                job.deadline.stop(_SHUT_DOWN)

    def stop(self, job: Job) -> None:
        """A queued job never starts. One under way ends at once, unless it is making an approved change."""
        with self._changed:
            job.deadline.stop()
            self._changed.notify_all()

    def step_aside(self, job: Job) -> None:
        """Let others have the model. The job gets its turn back when it has its next event."""
        with self._changed:
            if job in self._queue:
                self._queue.remove(job)
            self._changed.notify_all()

    def close(self, seconds: float) -> None:
        """Stop every job, and give them this long to be stored."""
        with self._changed:
            self.closed = True
            for job in self._jobs.values():
                job.deadline.stop(_SHUT_DOWN)
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._jobs, seconds)

    def _await_turn(self, job: Job) -> None:
        with job.deadline.paused(), self._changed:
            if job not in self._queue:  # it has waited once, so it goes before those that have not begun
                self._queue.insert(self._width, job)
            self._changed.wait_for(lambda: job.deadline.stopped or job in self._queue[: self._width])

    def _see_through(self, job: Job) -> Run:
        try:
            queued = time.monotonic()
            self._await_turn(job)
            began = time.monotonic()
            self._metrics.waiting.observe(began - queued)
            run = self._follow(job)
            self._metrics.count(run, time.monotonic() - began)
            log.info("Run %s: %s", run.id, "stopped" if job.deadline.stopped else run.status)
            job.events.append(Event.final(run))
            return run
        finally:
            self._release(job)

    def _release(self, job: Job) -> None:
        if job.recorder:
            job.recorder.close()
        with self._changed:
            del self._jobs[job.id]
            self.step_aside(job)
        # Only now, so that a client that has its answer finds its place free and its run counted.
        job.ended = True
        job.wake()

    def _follow(self, job: Job) -> Run:
        """Pass on every event but the last."""
        run = None
        try:
            job.deadline.check()
            # An investigation does without a model that has to be led.
            if not (job.outline.kind == "investigate" and self._service.backend.is_guided):
                with job.deadline.paused():  # a first download may take longer than any run should
                    self._service.backend.pull(job.deadline)
            with closing(job.begin(job)) as events:
                for event in events:
                    if event.name == "final":
                        run = Run.from_json(event.data)
                    else:
                        job.tell(event)
                        self._await_turn(job)
        except NothingFiringError as nothing:
            run = self._unbegun(job, replace(nothing.run, id=job.id))
        except Exception as error:  # the client is told, and the server goes on
            if job.deadline.stopped and not run:
                return self._unbegun(
                    job, replace(job.outline, status="incomplete", error=f"The run {job.deadline.error()}.")
                )
            message = self._service.config.redactor.text(explain(error))
            log.error("%s", message, exc_info=not isinstance(error, OpsagentError))
            if not (run or job.linked):
                job.tell(Event("error", {"message": message}))
            run = run or self._unbegun(job, replace(job.outline, status="error", error=message))
        assert run
        return run

    def _unbegun(self, job: Job, run: Run) -> Run:
        """A resumed run that had begun before is left in the history as it was."""
        if job.linked and job.outline.never_began:
            recorder = job.recorder or Recorder(self._service.history, job.id, job.deadline)
            with suppress(UsageError):  # another process has resumed it meanwhile
                if not job.events:
                    job.tell(start := Event.start(replace(job.outline, question=run.question)))
                    recorder.add(start)
                recorder.add(Event.final(run))
        return run
