"""What a runner is given besides its arguments."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ToolError
from opsagent.core.records import Call, Step
from opsagent.models.base import Model
from opsagent.tools.declaration import Health, Tool

if TYPE_CHECKING:
    from opsagent.analysis.alerts.firing import Alert


def _no_call(call: Call, deadline: Deadline) -> Step:
    raise ToolError(f"{call.tool} cannot be called from here.")


@dataclass(frozen=True)
class Context:
    """A built-in tool's function gets this by annotating its first parameter with the class."""

    config: Config
    deadline: Deadline
    """A function that returns by then, with what it has, is heard. A little later it is abandoned."""
    model: Callable[[], Model]
    readable: tuple[Path, ...] = ()
    """Paths typed at this machine's command line, links resolved: readable besides `logs.allow`."""
    health: Mapping[str, Health] = field(default_factory=dict)
    """The limits that the tool's own YAML declares."""
    plan: object = None
    """For a change: the detail of the plan that its preview made, which is what was approved."""
    tools: Mapping[str, Tool] = field(default_factory=dict)
    call: Callable[[Call, Deadline], Step] = _no_call
    """Calls another tool through the dispatcher. No change is ever approved this way."""
    alerts: Sequence["Alert"] = ()
    """Those that the run was started for, which no server may be able to list."""
