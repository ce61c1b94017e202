"""Does one job in several places at once, without letting a slow place hold up the others."""

from collections.abc import Callable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import DeadlineError, OpsagentError

T = TypeVar("T")
PATIENCE_SECONDS = 5.0
_SHARE = 1 / 6
_LONGEST_PATIENCE_SECONDS = 15.0
# A little more than a tool gets to hand over what it has.
_GRACE_SECONDS = 0.55


def side_by_side(
    jobs: Mapping[str, Callable[[], T]], deadline: Deadline, is_answer: Callable[[T], bool] = lambda _: True
) -> dict[str, T | OpsagentError]:
    """Each job's result, or why there is none.

    After each answer, the rest get a sixth of the deadline's time more, from 5 to 15 s. A failure or a
    "not here" starts no clock, since it comes quickly and the answer may be with the slow one.
    """
    running = {name: in_background(job) for name, job in jobs.items()}
    patience, limit = (
        min(max(PATIENCE_SECONDS, deadline.seconds * _SHARE), _LONGEST_PATIENCE_SECONDS),
        deadline,
    )
    pending: set[Future[Any]] = set(running.values())
    while pending and not limit.expired:
        done, _ = wait([*pending, deadline.clock.stop], min(limit.remaining, 3600), FIRST_COMPLETED)
        if any(not future.exception() and is_answer(future.result()) for future in pending & done):
            limit = deadline.within(patience)
        pending -= done
    if deadline.expired:
        wait(pending, _GRACE_SECONDS)
        late = deadline.error()
    else:
        late = DeadlineError(f"it was still busy {patience:.0f} s after the others had answered")
    return {name: _outcome(future) if future.done() else late for name, future in running.items()}


def _outcome(future: Future[T]) -> T | OpsagentError:
    try:
        return future.result()
    except OpsagentError as error:
        return error
