"""What a runner is given besides its arguments."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.models.base import Model
from opsagent.tools.declaration import Health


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
