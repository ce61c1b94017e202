"""What the three clients share: running the program, and telling a refusal from any other failure."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NoReturn

from opsagent.config.loading import Config
from opsagent.core import process
from opsagent.core.deadline import Deadline
from opsagent.core.errors import ToolError
from opsagent.core.text import one_line

Row = dict[str, str | None]
Table = tuple[list[str], list[list[str | None]]]
"""The names of the columns, and the rows."""


class RefusedError(ToolError):
    """A server turned the connection away. `cause` is a finding's word for why."""

    def __init__(self, message: str, cause: str, host: str, port: int) -> None:
        super().__init__(message)
        self.cause, self.host, self.port = cause, host, port


@dataclass(frozen=True)
class Client:
    config: Config
    deadline: Deadline
    settings: Mapping[str, str]
    """The pack's, with the parts of its URL."""

    pack: ClassVar[str]
    default_port: ClassVar[int]
    refusals: ClassVar[dict[str, str]]
    """For each cause, a pattern for what the client says of it."""

    def execute(self, argv: list[str], env: Mapping[str, str], text: str = "") -> process.Finished:
        """Passwords go in `env`, since `ps` shows arguments."""
        # A client takes an empty variable for a choice, and its messages are matched in English.
        given = {name: value for name, value in env.items() if value} | {"LANGUAGE": "en"}
        finished = process.run(argv, self.config.child_env | given, self.deadline, text.encode())
        if finished.code is None:
            raise self.deadline.error()
        if finished.stdout.skipped:
            raise ToolError(f"{self.pack} sent over 1 MiB. Ask for fewer or shorter columns.")
        return finished

    def fail(self, said: str) -> NoReturn:
        message = one_line(self.config.redactor.text(said), 500) or "the client failed, and said nothing"
        for cause, pattern in self.refusals.items():
            if re.search(pattern, message):
                port = int(self.settings["url_port"] or self.default_port)
                raise RefusedError(message, cause, self.settings["url_host"] or "localhost", port)
        raise ToolError(f"{self.pack}: {message}")

    def refuse_url(self, why: str) -> NoReturn:
        raise ToolError(f"packs.{self.pack}.url: {why}")
