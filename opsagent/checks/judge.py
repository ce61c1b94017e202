"""Judges checks side by side, each inside its deadline. Whatever goes wrong makes that one check UNKNOWN."""

import threading
import time
from concurrent.futures import Future
from dataclasses import replace

from opsagent.checks import queries, questions, thresholds
from opsagent.checks.declaration import Broken, Check
from opsagent.checks.judgement import Judgement
from opsagent.checks.state import Ledger, Memory
from opsagent.checks.subjects import Monitor, Watch
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import explain
from opsagent.core.text import one_line
from opsagent.tools.toolbox import Toolbox

_THRESHOLDS_AT_ONCE = 128
_QUESTIONS_AT_ONCE = 8
# A little more than a tool gets to hand over what it has.
_GRACE_SECONDS = 0.6


class Judge:
    def __init__(
        self,
        config: Config,
        toolbox: Toolbox,
        agent: questions.Agent,
        deadline: Deadline,
        forget: bool = False,
    ) -> None:
        """With `forget`, no subject of an earlier run is missed."""
        self._config = config
        self._toolbox = toolbox
        self._agent = agent
        self._deadline = deadline
        self._forget = forget
        self._memories = {} if forget else Ledger(config, deadline).read()
        self._monitor = Monitor(config)
        self._monitors = {name: Monitor(own) for name, own in config.environments.items()}
        self._thresholds = threading.Semaphore(_THRESHOLDS_AT_ONCE)
        # The embedded model has one turn at a time. Taking turns, all questions would run out of time together.
        embedded = config.settings.model.provider == "embedded"
        self._questions = threading.Semaphore(1 if embedded else _QUESTIONS_AT_ONCE)

    def start(self, check: Check | Broken) -> Future[Judgement]:
        return in_background(lambda: self._judge(check))

    def _judge(self, check: Check | Broken) -> Judgement:
        if isinstance(check, Broken):
            return self._masked(Judgement(check.name, "unknown", check.problem))
        with self._questions if check.question else self._thresholds:
            began = time.monotonic()
            deadline = self._deadline.within(check.timeout) if check.timeout else self._deadline
            try:
                result = deadline.run(lambda: self._measure(check, deadline), _GRACE_SECONDS)
            except Exception as error:  # noqa: BLE001 - like tool dispatch: one check must not end the others
                result = Judgement(check.name, "unknown", f"No result: {explain(error)}")
        return self._masked(replace(result, seconds=round(time.monotonic() - began, 3)))

    def _measure(self, check: Check, deadline: Deadline) -> Judgement:
        watch = Watch(check, self._memories.get(check.name, Memory()).subjects, self._monitor, deadline)
        result = self._in_environments(watch) if self._monitors else self._judged(self._toolbox, watch)
        if here := self._config.environment:
            result = replace(result, summary=f"{here}: {result.summary}", environment=here)
        # A call that failed saw nothing, and so has nothing to put in the place of what was seen before.
        return replace(result, subjects=watch.seen if watch.seen or self._forget else None)

    def _judged(self, toolbox: Toolbox, watch: Watch) -> Judgement:
        check, config = watch.check, watch.monitor.config
        if check.question:
            return questions.judge_question(check, self._agent, toolbox.tools, watch)
        if check.promql:
            return queries.judge_query(check, config, toolbox, watch)
        return thresholds.judge_tool(check, config, toolbox, watch)

    def _in_environments(self, watch: Watch) -> Judgement:
        from opsagent.checks.environments import judge_each, places

        def measure(name: str, own: Watch) -> Judgement:
            return self._judged(self._toolbox.within(name), own)

        names, is_shared = places(watch.check, self._config, self._toolbox)
        if not names:
            return self._judged(self._toolbox, watch)
        if is_shared:
            watch.monitor = self._monitors[names[0]]
            return measure(names[0], watch)
        return judge_each(names, measure, watch, self._monitors)

    def explain(self, check: Check, result: Judgement) -> Judgement:
        tools, deadline = list(self._toolbox.tools), self._deadline
        settings = self._config.within(result.environment).settings
        try:
            return deadline.run(
                lambda: questions.explain(check, result, self._agent, tools, settings, deadline),
                _GRACE_SECONDS,
            )
        except Exception as error:  # noqa: BLE001 - the notification must go out whatever became of the agent
            why = self._config.redactor.text(explain(error))
            return replace(result, explanation=f"No cause was found: {one_line(why, 300)}")

    def _masked(self, result: Judgement) -> Judgement:
        return replace(result, summary=one_line(self._config.redactor.text(result.summary), 1000))
