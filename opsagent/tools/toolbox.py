"""The one dispatcher: every call is validated, approved, timed, masked and cut here."""

import math
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import DeadlineError, DeniedError, InvalidCallError, OpsagentError, suggest
from opsagent.core.records import Call, Result, Step, StepStatus, by_name, timestamp
from opsagent.core.text import shorten
from opsagent.models.base import Model
from opsagent.tools.context import Context
from opsagent.tools.declaration import Tool
from opsagent.tools.parameters import Value, bind, validate

# Time for a runner that met its deadline to hand over what it has.
_GRACE_SECONDS = 0.5
# Masking reads this far past what can be shown: more than any secret, and far less than a large reply.
_MARGIN_CHARS = 50_000
_STATUS: dict[type, StepStatus] = {
    InvalidCallError: "invalid",
    DeniedError: "denied",
    DeadlineError: "timeout",
}


@dataclass(frozen=True)
class Grants:
    """What the person behind a run has allowed. Nothing that a model or a tool writes can add to it."""

    approve: Callable[[Call], bool] = lambda call: False
    """Asked about each valid call to a mutating tool, with the exact arguments."""
    readable: tuple[Path, ...] = ()


class Toolbox:
    def __init__(self, tools: dict[str, Tool], config: Config, model: Callable[[], Model]) -> None:
        self.tools = tools
        self._config = config
        self._model = model

    def mutates(self, call: Call) -> bool:
        return call.tool in self.tools and bool(self.tools[call.tool].mutates)

    def bound(self, call: Call) -> Call:
        """The call with a bare input named, where that can be done. `run` refuses it where not."""
        with suppress(InvalidCallError):
            if call.tool in self.tools:
                return replace(call, params=bind(self.tools[call.tool].params, call.params))
        return call

    def run(self, call: Call, deadline: Deadline, grants: Grants | None = None) -> Step:
        """Never raises: a failure is a step too."""
        started, clock = timestamp(), time.monotonic()
        try:
            if call.tool not in self.tools:
                raise InvalidCallError(f"There is no tool {call.tool!r}. {suggest(call.tool, self.tools)}")
            tool = self.tools[call.tool]
            call = replace(call, params=(given := bind(tool.params, call.params)))
            arguments = validate(tool.params, given, self._config.now())
            observation = self._dispatch(tool, arguments, deadline, grants or Grants())
        except OpsagentError as error:
            observation = Result(str(error), status=_STATUS.get(type(error), "error"))
        except Exception as error:  # noqa: BLE001 - a user's function may raise anything
            observation = Result(f"{type(error).__name__}: {error}", status="error")
        return replace(
            self.record(call, observation), started=started, seconds=round(time.monotonic() - clock, 3)
        )

    def _dispatch(
        self, tool: Tool, arguments: dict[str, Value], deadline: Deadline, grants: Grants
    ) -> Result:
        if tool.mutates and not grants.approve(Call(tool.name, arguments)):
            raise DeniedError(f"{tool.name} changes things and was not approved, so it did not run.")
        deadline = deadline.within(tool.timeout or self._config.settings.tools.timeout)
        context = Context(self._config, deadline, self._model, grants.readable)
        runner = import_module(f"opsagent.tools.runners.{tool.runner}")
        observation: Result = deadline.run(lambda: runner.run(tool, arguments, context), _GRACE_SECONDS)
        return observation

    def record(self, call: Call, observation: Result) -> Step:
        """The step for an observation: masked first, so that the cut cannot leave half a secret."""
        redactor = self._config.redactor
        limit = self._config.settings.tools.observation_chars
        text, skipped = _ends(observation.text, limit + _MARGIN_CHARS)
        return Step(
            reason=redactor.text(call.reason),
            tool=redactor.text(call.tool),
            params=redactor.data(by_name(call.params)),
            status=observation.status,
            observation=shorten(redactor.text(text), limit, observation.skipped_bytes + skipped),
            values={
                name: value
                for name, value in redactor.values(observation.values).items()
                if isinstance(value, int) or math.isfinite(value)
            },
            subject=redactor.text(observation.subject),
            warnings=redactor.data(observation.warnings),
            partial=observation.partial,
            estimate=call.tool in self.tools and self.tools[call.tool].runner == "prompt",
            charts=[replace(chart, label=redactor.text(chart.label)) for chart in observation.charts],
            started=timestamp(),
        )


def _ends(text: str, chars: int) -> tuple[str, int]:
    """The first and the last `chars` characters, and how many bytes lay between."""
    if len(text) <= 2 * chars:
        return text, 0
    return text[:chars] + text[-chars:], len(text[chars:-chars].encode(errors="replace"))
