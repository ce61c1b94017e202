"""Alertmanager's silences."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from urllib.parse import quote

from opsagent.analysis.alerts.firing import Alert
from opsagent.analysis.alerts.matchers import Matcher
from opsagent.clients.alertmanager import RefusedError, each, request
from opsagent.config.endpoint import Endpoint
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError, ToolError, UnconfirmedError
from opsagent.core.readings import Json

_GOSSIP_SECONDS = (0.3, 0.7, 1.0)


@dataclass(frozen=True)
class Silence:
    matchers: tuple[Matcher, ...]
    starts: datetime
    ends: datetime
    author: str
    comment: str
    id: str = ""
    state: str = "active"
    """Or pending, or expired."""

    @classmethod
    def from_json(cls, data: Json) -> "Silence":
        return cls(
            tuple(map(Matcher.from_json, data["matchers"])),
            datetime.fromisoformat(data["startsAt"]),
            datetime.fromisoformat(data["endsAt"]),
            data["createdBy"],
            data["comment"],
            data["id"],
            data["status"]["state"],
        )

    @property
    def selector(self) -> str:
        return f"{{{', '.join(map(str, self.matchers))}}}"

    def covered(self, alerts: Iterable[Alert]) -> list[Alert]:
        """As Alertmanager says, since its patterns are not Python's. None until the silence begins."""
        return [alert for alert in alerts if self.id in alert.silenced_by]

    def matching(self, alerts: Iterable[Alert]) -> list[Alert]:
        """Those that a draft would cover."""
        return [alert for alert in alerts if all(one.matches(alert.labels) for one in self.matchers)]


def read_all(endpoint: Endpoint, deadline: Deadline) -> list[Silence]:
    """Expired ones too, for as long as Alertmanager keeps them. Those that end first come first."""
    return sorted(
        request(endpoint, deadline, "GET", "silences", each(Silence.from_json)), key=lambda one: one.ends
    )


def create(endpoint: Endpoint, deadline: Deadline, wanted: Silence) -> Silence:
    """The silence as Alertmanager then holds it."""
    body = {
        "matchers": [one.to_json() for one in wanted.matchers],
        "startsAt": wanted.starts.isoformat(),
        "endsAt": wanted.ends.isoformat(),
        "createdBy": wanted.author,
        "comment": wanted.comment,
    }
    with _in_doubt("made"):
        made = request(endpoint, deadline, "POST", "silences", lambda reply: str(reply["silenceID"]), body)
    stored = _read_back(endpoint, deadline, made, "made")
    if (
        set(stored.matchers) != set(wanted.matchers)
        or stored.ends != wanted.ends
        or stored.state == "expired"
    ):
        raise UnconfirmedError(
            f"Alertmanager holds silence {made} otherwise than it was sent: {stored.state}, {stored.selector}, "
            f"until {stored.ends.isoformat()}. Expire it."
        )
    return stored


def expire(endpoint: Endpoint, deadline: Deadline, silence: Silence) -> Silence:
    def has_ended(stored: Silence) -> bool:
        # Alertmanager counts a silence as active up to and including the moment of its end, which it has just set.
        return stored.state == "expired" or stored.ends < silence.ends

    with _in_doubt("expired"):
        request(endpoint, deadline, "DELETE", _path(silence.id), lambda reply: None)
    stored = _read_back(endpoint, deadline, silence.id, "expired", has_ended)
    if not has_ended(stored):
        raise ToolError(f"Alertmanager took the request, but silence {silence.id} is still {stored.state}.")
    return stored


@contextmanager
def _in_doubt(done: str) -> Iterator[None]:
    """A request may have had its effect though its reply was lost, as behind a proxy that gave up."""
    try:
        yield
    except RefusedError:
        raise
    except OpsagentError as error:
        raise UnconfirmedError(
            f"{str(error).rstrip('.')}. The silence may or may not have been {done}: list the silences."
        ) from None


def _read_back(
    endpoint: Endpoint,
    deadline: Deadline,
    silence_id: str,
    done: str,
    is_current: Callable[[Silence], bool] = lambda stored: True,
) -> Silence:
    """Behind a load balancer, the reply may come from a replica that has not yet heard of the change."""
    read = partial(request, endpoint, deadline, "GET", _path(silence_id), Silence.from_json)
    try:
        for pause in _GOSSIP_SECONDS:
            with suppress(RefusedError):
                if is_current(stored := read()):
                    return stored
            deadline.sleep(pause)
        return read()
    except OpsagentError as error:
        raise UnconfirmedError(
            f"Silence {silence_id} was {done}, but could not be read back: {error}"
        ) from None


def _path(silence_id: str) -> str:
    return f"silence/{quote(silence_id, safe='')}"
