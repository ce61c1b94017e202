"""Takes an expected figure's value from where the file says, with none of the agent's tools."""

import math
from dataclasses import dataclass
from datetime import datetime, time
from pathlib import Path

from opsagent.config.fields import parse_number
from opsagent.config.loading import Config
from opsagent.core import process
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ToolError
from opsagent.core.text import one_line
from opsagent.evaluation.questions import Expected
from opsagent.language.times import parse_date


@dataclass(frozen=True)
class Truth:
    config: Config
    folder: Path
    """Where a command's relative paths start."""

    def read(self, expected: Expected) -> float:
        """Raises ToolError or DeadlineError."""
        if expected.value is not None:
            return expected.value
        deadline = Deadline.after(self.config.settings.tools.timeout)
        if expected.command:
            return self._printed(expected.command, deadline)
        return self._queried(expected.promql or "", expected.day, deadline)

    def _printed(self, command: list[str], deadline: Deadline) -> float:
        argv = [str(self.folder / item) if item.startswith(("./", "../")) else item for item in command]
        finished = process.run(argv, self.config.child_env, deadline)
        if finished.code is None:
            raise ToolError(f"{command[0]} {deadline.error()}")
        if finished.code:
            said = one_line(finished.stderr.text, 200)
            raise ToolError(f"{command[0]} failed with exit code {finished.code}: {said or 'no output'}")
        try:
            return parse_number(finished.stdout.text)
        except ValueError:
            printed = one_line(finished.stdout.text, 80)
            raise ToolError(f"{command[0]} must print one plain number, not {printed!r}") from None

    def _queried(self, query: str, day: str | None, deadline: Deadline) -> float:
        from opsagent.clients.prometheus.client import Prometheus

        now = self.config.now()
        at = datetime.combine(parse_date(day, now.date()), time(23, 59, 59), now.tzinfo) if day else None
        with Prometheus(self.config.settings.prometheus, deadline) as prometheus:
            found = prometheus.query(query, at)
        if len(found) != 1:
            raise ToolError(f"{query} must give one series, not {len(found)}")
        if not math.isfinite(found[0].value):
            raise ToolError(f"{query} gives {found[0].value}")
        return found[0].value
