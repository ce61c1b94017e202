"""A file for each API that a model server may speak. Retries, errors and limits are in `remote.py`.

Prompts come in the form of Chat Completions, and each API gives its responses back in that form.
"""

from importlib import import_module
from typing import Any, Protocol, cast

from opsagent.config.model import ModelSettings
from opsagent.models.base import Prompt
from opsagent.models.dialect import ApiName, Dialect


class Stream(Protocol):
    """Puts a streamed response together."""

    ended: bool
    """No more events are to come."""

    def add(self, event: Any) -> str:
        """The text that this event adds to the reply."""
        ...

    def body(self) -> dict[str, Any] | None:
        """The response as it would have come whole. None if it broke off."""
        ...


class Api(Protocol):
    def url(self, settings: ModelSettings, model: str | None) -> str: ...

    def request(self, prompt: Prompt, settings: ModelSettings, dialect: Dialect) -> dict[str, Any]: ...

    def as_chat(self, response: Any) -> Any: ...

    def stream(self) -> Stream: ...


def load(name: ApiName) -> Api:
    return cast(Api, import_module(f"{__name__}.{name}"))
