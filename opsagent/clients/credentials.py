"""Gets the credentials that expire, and renews each once however many threads need it."""

import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, ClassVar, Protocol

from opsagent.config.endpoint import Expiring
from opsagent.config.tokens import CredentialError, parse_token, read_token
from opsagent.core import process
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.errors import DeadlineError, ToolError
from opsagent.core.masking import Redactor, named_secrets
from opsagent.core.text import one_line

if TYPE_CHECKING:
    from requests import PreparedRequest


class Credential(Protocol):
    """Equal to another where a server could not tell them apart."""

    REFUSALS: ClassVar[tuple[int, ...]]
    """The statuses that may mean that it has expired."""

    def sign(self, request: "PreparedRequest") -> None: ...


@dataclass(frozen=True)
class Token:
    REFUSALS: ClassVar[tuple[int, ...]] = (401,)
    text: str = field(repr=False)

    def sign(self, request: "PreparedRequest") -> None:
        request.headers["Authorization"] = f"Bearer {self.text}"


@dataclass(frozen=True)
class _Fetch:
    result: Future[Credential]
    began: float
    """By the wall clock, since a token also ages while a laptop sleeps."""

    def is_spent(self, max_age: float, refused: Credential | None) -> bool:
        if not self.result.done():
            return False
        # By identity: a command may print the same token again, and is then not run for each thread.
        failed = self.result.exception() is not None
        return failed or self.result.result() is refused or not 0 <= time.time() - self.began < max_age


_fetches: dict[object, _Fetch] = {}
_lock = threading.Lock()


def current(source: Expiring, deadline: Deadline, refused: Credential | None = None) -> Credential | None:
    """None where nothing expires. Raises CredentialError or DeadlineError."""
    if not source.expiring_key:
        return None
    if path := source.token_file:
        return Token(deadline.run(partial(read_token, path)))
    env = source.surroundings.env if source.surroundings else dict(os.environ)
    fetch: Callable[[], Credential]
    if source.sigv4:
        from opsagent.clients.aws import find_keys

        what, fetch = "AWS credentials", partial(find_keys, source.sigv4, source.AWS_SERVICE, env)
    else:
        assert source.token_command
        what = f"the token_command {source.token_command[0]}"
        fetch = partial(_run, source.token_command, env, deadline)
    key = (source.sigv4, source.AWS_SERVICE) if source.sigv4 else tuple(source.token_command or ())
    while True:
        result = _shared((key, frozenset(env.items())), fetch, source.token_max_age, refused)
        ended = deadline.wait(result)
        if ended and not isinstance(result.exception(), DeadlineError):
            return result.result()
        # Otherwise it may have been another caller's time that ran out.
        if deadline.expired:
            raise DeadlineError(f"{deadline.error()} while waiting for {what}")


def _shared(
    key: object, fetch: Callable[[], Credential], max_age: float, refused: Credential | None
) -> Future[Credential]:
    with _lock:
        if key not in _fetches or _fetches[key].is_spent(max_age, refused):
            _fetches[key] = _Fetch(in_background(fetch), time.time())
        return _fetches[key].result


def _run(command: list[str], env: dict[str, str], deadline: Deadline) -> Token:
    try:
        finished = process.run(command, env, deadline)
    except ToolError as error:
        raise CredentialError(f"token_command: {str(error).rstrip('.')}") from None
    if finished.code is None:
        raise deadline.error()
    if finished.code:
        # Masked before it is cut. What it printed may be a token, whatever went wrong after that.
        redactor = Redactor([*named_secrets(env), finished.stdout.text.strip()])
        said = one_line(redactor.text(finished.stderr.text), 300).rstrip(".")
        ending = f"the token_command {command[0]} ended with {process.ending(finished.code)}"
        raise CredentialError(f"{ending}: {said}" if said else ending)
    return Token(parse_token(bytes(finished.stdout.head), f"the token_command {command[0]} printed"))
