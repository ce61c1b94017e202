"""Hands stored questions to the runner, one at a time in each thread, and stores their answers."""

import logging
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from opsagent.core.database import StorageError
from opsagent.core.deadline import Deadline
from opsagent.core.errors import UsageError
from opsagent.core.readings import Json
from opsagent.core.records import Run
from opsagent.server.approvals import Approvals, Decision
from opsagent.server.jobs import Job
from opsagent.server.runner import BusyError, Runner, UnderWayError
from opsagent.server.slack import messages
from opsagent.server.slack.store import Question, Store
from opsagent.server.unbegun import first_task
from opsagent.service import Events, Service, check_question
from opsagent.tools.toolbox import Grants

MAX_ATTEMPTS = 5
"""So that a question whose run kills the process cannot do so for ever."""
SOURCE = "Slack member "
"""Before the member's ID, in an approval's `source`."""
_RETRY_SECONDS = 2.0

log = logging.getLogger(__name__)


@dataclass
class Questions:
    service: Service
    runner: Runner
    approvals: Approvals
    store: Store
    link: Callable[[str], str]
    wake: Callable[[], None]
    """Called when there may be more to do here, or a message to send."""
    asking: set[str] = field(default_factory=set)
    """The approvals that are waiting in Slack."""
    _jobs: dict[str, Job] = field(default_factory=dict)

    def advance(self) -> float | None:
        """The seconds until it should be called again, unless it is woken."""
        busy, wait = set(), None
        for question in self.store.unanswered():
            if (thread := (question.channel, question.thread)) in busy:
                continue
            try:
                if not self._advance(question):
                    busy.add(thread)
            except (BusyError, UnderWayError):
                busy.add(thread)
                wait = _RETRY_SECONDS
        return wait

    def _advance(self, question: Question) -> bool:
        """Whether it is settled."""
        job = self._jobs.get(question.run)
        if self.runner.closed or (job and not job.ended):  # after a restart it is resumed
            return False
        if job:
            return self._settle(question, self._answer(Run.from_json(job.events[-1].data)))
        if question.channel not in self.service.config.settings.slack.channels:
            self.store.settle(question)
            return True
        try:
            check_question(question.text)
        except UsageError as error:
            hint = 'Mention me with a question, such as "what is firing?"'
            return self._settle(
                question, messages.notice(str(error).partition(" Pipe")[0] if question.text else hint)
            )
        begun = self._stored(question.run)
        if begun and begun.status == "running":
            raise UnderWayError(f"Run {begun.id} is still under way.")
        if begun and (begun.status == "answered" or question.attempts >= MAX_ATTEMPTS):
            return self._settle(question, self._answer(begun))
        if question.attempts >= MAX_ATTEMPTS:
            return self._settle(
                question, messages.notice("No answer. The server stopped each time that it tried.")
            )
        self._submit(question, begun)
        return False

    def _submit(self, question: Question, begun: Run | None) -> None:
        service = self.service
        follows = next((run for run in self.store.earlier_runs(question) if self._stored(run)), None)
        outline = begun or Run(question.run, question.text, follows=follows)

        def begin(job: Job) -> Events:
            task = replace(
                first_task(service, outline, job.deadline), grants=self._grants(question, job), streams=False
            )
            return service.resume(job.id, task) if begun else service.ask(task, job.id)

        events = service.history.events(outline.id) if begun else []
        job = Job(begin, outline, Deadline.after(service.config.settings.timeout), events)
        job.watchers.add(lambda: self.wake() if job.ended else None)
        self.store.count_attempts(question, question.attempts + 1)
        try:
            self.runner.submit(job)
        except (BusyError, UnderWayError):
            self.store.count_attempts(question, question.attempts)
            raise
        self._jobs[job.id] = job

    def _grants(self, question: Question, job: Job) -> Grants:
        if not self.service.config.settings.slack.approvers:
            return Grants(source=lambda: "Slack, where slack.approvers lists nobody")

        def show(request: Json, decision: Decision | None) -> None:
            (self.asking.discard if decision else self.asking.add)(request["id"])
            body = messages.approval(request, self.link(job.id), _outcome(decision) if decision else "")
            try:
                self.store.put(f"approval-{request['id']}", question.channel, question.thread, body)
            except StorageError as error:
                log.error("An approval can be seen only on the page: %s", error)
            self.wake()

        return self.approvals.grants(job, show)

    def _stored(self, run_id: str) -> Run | None:
        with suppress(UsageError):
            return self.service.history.get(run_id)
        return None

    def _answer(self, run: Run) -> Json:
        return messages.answer(run, self.link(run.id))

    def _settle(self, question: Question, body: Json) -> bool:
        self.store.put(f"answer-{question.run}", question.channel, question.thread, body)
        self.store.settle(question)
        self._jobs.pop(question.run, None)
        self.wake()
        return True


def _outcome(decision: Decision) -> str:
    if not decision.source:
        return "Not approved: it was not answered in time, or its run was stopped."
    member = decision.source.removeprefix(SOURCE)
    who = f"by <@{member}>" if member != decision.source else "on the page or through the API"
    return f"{'Approved' if decision.approved else 'Denied'} {who}."
