"""Whether a reading is recent enough to say how things are."""

from contextlib import suppress
from datetime import datetime

from opsagent.core.readings import Reading
from opsagent.core.records import Step
from opsagent.language import times
from opsagent.tools.declaration import Tool

_OPENS_A_WINDOW = ("start", "since", "from")


def stale_age(reading: Reading, step: Step, tool: Tool | None, now: datetime, max_age: float) -> float | None:
    """Its age in seconds, where that is too much. A call for an earlier moment is measured from that moment."""
    if not reading.at or reading.statistic != "now":
        return None
    began = datetime.fromisoformat(step.started) if step.started else now
    age = (min(now, began, moment_read(step, tool, now)) - reading.at).total_seconds()
    return age if age > max_age else None


def moment_read(step: Step, tool: Tool | None, now: datetime) -> datetime:
    """The day or the time that the call asked for, or else now."""
    moment = now
    for name, param in (tool.params if tool else {}).items():
        if step.params.get(name) and name not in _OPENS_A_WINDOW and param.type in ("date", "time"):
            with suppress(ValueError):
                moment = min(moment, times.parse_time(str(step.params[name]), now))
    return moment
