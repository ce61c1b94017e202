"""The wiring: config, tools, model and history, joined to the loop. The terminal and the server both use it.

On a resume, a read with a masked value is made again by the model. An answered run gives its answer, and a
running one is refused.
"""

import time
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import DeadlineError, UsageError, explain
from opsagent.core.masking import MASK
from opsagent.core.records import Call, Event, Run, call_label
from opsagent.history.claims import Claim
from opsagent.history.fold import FAILED, fold, unfinished_calls
from opsagent.history.recorder import Recorder
from opsagent.history.store import History
from opsagent.models.backend import Backend
from opsagent.tools.loader import Catalogue, load_tools
from opsagent.tools.toolbox import Toolbox

if TYPE_CHECKING:
    from opsagent.agent.loop import Loop
    from opsagent.agent.state import Task

MAX_QUESTION_CHARS = 10_000
_EARLIER_RUNS = 5
_LONGEST_CHAIN = 100
# Past its deadline, a run gets this long to hand over what its tools have, and to end by itself.
_GRACE_SECONDS = 1.0

Events = Generator[Event, None, None]


def check_question(question: str) -> None:
    if len(question) > MAX_QUESTION_CHARS:
        raise UsageError(
            f"The question is over the limit of {MAX_QUESTION_CHARS:,} characters. Pipe long text in."
        )
    if not question.strip():
        raise UsageError("The question is empty.")


class Service:
    """Nothing is loaded until it is used. Several threads may run tasks at once."""

    def __init__(
        self,
        config: Config,
        progress: Callable[[str], None] = lambda text: None,
        deadline: Deadline | None = None,
    ) -> None:
        """`deadline` is the command's own limit, which loading the tools must keep to as well."""
        self._deadline = deadline
        self._progress = progress
        self._within: dict[str, Service] = {}
        self.config = config
        self.backend = Backend(config.settings.model, progress)
        self.history = History(config.state_dir, config.settings.history)

    @cached_property
    def catalogue(self) -> Catalogue:
        return load_tools(self.config, deadline=self._deadline)

    @cached_property
    def toolbox(self) -> Toolbox:
        return Toolbox(self.catalogue.tools, self.config, self.backend.model)

    def within(self, environment: str | None) -> "Service":
        """The service for one of the config's environments, or this one for no name. Raises UsageError."""
        config = self.config.within(environment)
        if config is self.config or not config.environment:
            return self
        if config.environment not in self._within:
            service = Service(config, self._progress, self._deadline)
            service.history = self.history
            if config.settings.model == self.config.settings.model:
                service.backend = self.backend
            self._within.setdefault(config.environment, service)
        return self._within[config.environment]

    def ask(self, task: "Task", run_id: str | None = None, recorder: Recorder | None = None) -> Events:
        """The run's events, masked and stored. Closing the stream stops the run, and so does its deadline's `stop`.

        `recorder` is that of a run that was stored while it was queued.

        Raises UsageError at once. Any later failure is told by the events, which end with `final`.
        """
        if (service := self.within(task.environment)) is not self:
            return service.ask(task, run_id, recorder)
        check_question(task.question)
        question = self.config.redactor.text(task.question.strip())
        before = [self.history.get(task.follows)] if task.follows else task.earlier
        if self.config.environments and task.kind == "ask":
            from opsagent.tools.environments.naming import named_in

            if name := named_in(
                question, self.config.environments, before[-1].environment if before else None
            ):
                return self.within(name).ask(task, run_id, recorder)
        run = Run(question=question, kind=task.kind, follows=before[-1].id if before else None)
        run.environment = self.config.environment
        return self._start(replace(run, id=run_id or run.id), task, recorder=recorder)

    def answer(self, task: "Task") -> Run:
        """The finished run, for callers that do not watch."""
        *_, final = self.ask(replace(task, streams=False))
        return Run.from_json(final.data)

    def resume(self, run_id: str, task: "Task") -> Events:
        """Go on with a stored run, under the limits and grants of `task`. One that never began takes all of it."""
        if (run := self.history.get(run_id)).status == "answered":
            return (event for event in [Event.final(run)])
        if (service := self.within(run.environment)) is not self:
            return service.resume(run_id, task)
        run, claim = self.history.take_over(run.id)
        try:
            fresh = replace(
                run, status="running", answer=None, error=None, advice=None, unverified=[], warnings=[]
            )
            if run.never_began:
                question = self.config.redactor.text(task.question.strip()) or run.question
                return self._start(replace(fresh, report=None, question=question), task, claim)
            again = self._to_read_again(run.id)
            labels = {call_label(call.tool, call.params) for call in again}
            kept = [step for step in run.steps if step.status not in FAILED or step.label not in labels]
            return self._start(replace(fresh, report=None, steps=kept), replace(task, calls=again), claim)
        except BaseException:
            claim.release()
            raise

    def _to_read_again(self, run_id: str) -> list[Call]:
        """The read-only calls that were cut short or failed. One with a masked value is left to the model."""
        return [
            call
            for call in unfinished_calls(self.history.events(run_id))
            if not self.toolbox.mutates(call) and self.toolbox.arguments(call) is not None
            if MASK not in call_label(call.tool, call.params)
        ]

    def _withheld(self, run: Run, task: "Task") -> frozenset[str]:
        """Only a plain question may reach a public site. Any other run is handed evidence, often with nobody there."""
        handed = task.evidence or any(step.turn == 0 for step in run.steps)
        if (run.kind == "ask" and not handed) or not self.config.settings.wikipedia.is_public:
            return frozenset()
        tools = self.catalogue.tools.values()
        return frozenset(
            tool.name for tool in tools if tool.python == "opsagent.tools.builtin.wikipedia:look_up"
        )

    def _start(
        self, run: Run, task: "Task", claim: Claim | None = None, recorder: Recorder | None = None
    ) -> Events:
        # Threshold checks and `tools run` start without these.
        from opsagent import guidance
        from opsagent.agent.actor import Actor
        from opsagent.agent.loop import Loop
        from opsagent.agent.state import State
        from opsagent.agent.unled import ReportHarness
        from opsagent.models.budget import Budget

        settings = self.config.settings
        # A small model has nothing to add to find_cause, so it is neither fetched nor loaded.
        is_unled = run.kind == "investigate" and self.backend.is_guided
        model = None if is_unled else self.backend.model()
        if model and task.deadline is None:
            # A first download may take longer than any run should. A limit given for this run covers it too.
            self.backend.pull()
        deadline = task.deadline or Deadline.after(settings.timeout)
        budget = Budget.of(
            self.backend.context_tokens(deadline) if model else None, settings.model.max_tokens
        )
        # A model that is led sees one step at a time, whatever its context.
        limits = Budget() if self.backend.is_guided else budget
        page_chars = self.page_chars(deadline)
        toolbox = self.toolbox.paged(page_chars, limits.pages) if page_chars else self.toolbox
        run.model = self.backend.name if model else ""
        run.warnings += self.catalogue.problems
        turn = max((step.turn for step in run.steps), default=0)
        state = State(
            run,
            self.config.now(),
            _telling(task.earlier) or self.earlier(run.follows),
            budget.room,
            turn,
            turn + (task.max_steps or settings.max_steps or limits.steps),
            tools=self.catalogue.tools,
            max_age=task.max_age or settings.checks.max_age,
        )
        grants = replace(task.grants, withheld=self._withheld(run, task), alerts=task.alerts)
        offered = {name: tool for name, tool in self.catalogue.offered.items() if name not in grants.withheld}
        harness = (
            ReportHarness()
            if is_unled
            else guidance.harness(
                self.config, self.backend, replace(self.catalogue, offered=offered), deadline, page_chars
            )
        )
        if run.kind == "check":
            from opsagent.agent.stating import StatingHarness

            harness = StatingHarness(harness, self.backend.is_guided)
        recorder = recorder or Recorder(self.history, run.id, deadline, claim)
        actor = Actor(toolbox, grants, deadline, recorder.starting, resumed=claim is not None)
        loop = Loop(state, harness, model, actor, deadline, harness.system(state), self.config.redactor.text)
        if task.streams and run.kind != "check" and not self.backend.is_guided:
            from opsagent.models.protocol.draft import Draft

            loop.draft = Draft(self.config.redactor, offered)
        return self._recorded(_events(loop, task, self.history), recorder, deadline)

    def page_chars(self, deadline: Deadline) -> int | None:
        """How much of a result the model is shown at once. None where the usual limit holds, or the user's own."""
        from opsagent.models.budget import Budget

        settings = self.config.settings
        if self.backend.is_guided or settings.tools.observation_chars:
            return None
        budget = Budget.of(self.backend.context_tokens(deadline), settings.model.max_tokens)
        return budget.page_chars if budget.is_ample else None

    def earlier(self, run_id: str | None) -> list[Run]:
        """A stored run and the last few that it follows, oldest first."""
        chain: list[Run] = []
        answered = 0
        with suppress(UsageError):  # the oldest may have been pruned
            while run_id and answered < _EARLIER_RUNS and len(chain) < _LONGEST_CHAIN:
                chain.insert(0, self.history.get(run_id))
                answered += chain[0].status == "answered"
                run_id = chain[0].follows
        return _telling(chain)

    def _recorded(self, events: Iterator[Event], recorder: Recorder, deadline: Deadline) -> Events:
        """Every event passes here: masked, then stored, then handed on."""
        seen = recorder.events

        def masked(event: Event) -> Event:
            return Event(event.name, self.config.redactor.data(event.data))

        def advance() -> Event:
            # A change is seen through, on the thread where a question at the terminal can be interrupted.
            if not seen or (seen[-1].name == "action" and seen[-1].data["mutates"]):
                return masked(next(events))
            # Anything else, be it a harness, the evidence check or masking, is abandoned at the deadline.
            future = in_background(lambda: masked(next(events)))
            if not deadline.wait(future, _GRACE_SECONDS):
                raise deadline.error()
            return future.result()

        try:
            while not seen or seen[-1].name != "final":
                event = advance()
                if event.name != "delta":
                    recorder.add(event)
                yield event
        except BaseException as error:
            if seen and seen[-1].name != "final":
                run = fold(seen, stopped=True)
                if isinstance(error, DeadlineError):
                    run.error = f"The run {error}."
                elif isinstance(error, Exception):
                    run.status, run.error = "error", self.config.redactor.text(explain(error))
                recorder.add(Event.final(run))
                if not isinstance(error, GeneratorExit):
                    yield seen[-1]
            if not isinstance(error, DeadlineError):
                raise
        finally:
            recorder.close()


def _telling(runs: Sequence[Run]) -> list[Run]:
    """The newest few. Failures are counted apart, so that trying again never pushes out what was asked about."""
    kept: list[Run] = []
    counts: Counter[str] = Counter()
    for run in reversed(runs):
        has_results = any(step.succeeded for step in run.steps)
        sort = "answered" if run.status == "answered" else "with results" if has_results else "failed"
        is_retried = sort != "answered" and any(
            later.question == run.question and (later.steps or not has_results) for later in kept
        )
        if not is_retried and counts[sort] < _EARLIER_RUNS:
            counts[sort] += 1
            kept.insert(0, run)
    return kept


def _events(loop: "Loop", task: "Task", history: History) -> Iterator[Event]:
    run, began = loop.state.run, time.monotonic()
    yield Event.start(run, loop.system, task.calls)
    for step in task.evidence:
        run.steps.append(step)
        yield Event("observation", {"index": len(run.steps) - 1, **step.to_json()})
    yield from loop.events(task.calls)
    if run.kind == "investigate" or any(step.report for step in run.steps):
        from opsagent.history.reports import add_report

        add_report(run, history)
    run.usage.seconds = round(run.usage.seconds + time.monotonic() - began, 3)
    yield Event.final(run)
