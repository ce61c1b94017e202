"""What every model backend implements."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NotRequired, Protocol, TypedDict

from opsagent.core.deadline import Deadline
from opsagent.core.errors import DeadlineError, ModelError
from opsagent.core.records import to_json

Job = Literal["answers", "conditions"]


class Message(TypedDict):
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    native: NotRequired[dict[str, Any]]
    """The fields that native tool calls add to a message, as the server takes them."""


class UnreadableCallError(ModelError):
    """The server could not parse the model's call. The same request would fail in the same way."""


class NoNativeCallsError(ModelError):
    """The server turned out to take no tools, so the turn is to be made again with calls as text."""


@dataclass(frozen=True)
class Prompt:
    messages: list[Message]
    """At most one system message, then user and assistant in strict alternation, ending with the user.

    With `tools`, the results of native calls stand in for the user.
    """
    schema: dict[str, Any] | None = None
    """A JSON Schema to hold the reply to. Properties are written in the order given."""
    max_tokens: int | None = None
    model: str | None = None
    """Another model on the same server, for `prompt` tools. The embedded backend has only one."""
    job: Job | None = None
    """It is in the wording that this job's adapter is trained on, so a model that has one uses it."""
    guesses: Sequence[str] = ()
    """Likely replies, the likeliest last. A backend may try them to save time, which tips only a near tie."""
    tools: list[dict[str, Any]] = field(default_factory=list)
    """Declarations for a server's native tool calls."""
    on_text: Callable[[str], None] | None = field(default=None, compare=False)
    """Asks for a streamed reply, and gets each piece of its text as it arrives, unmasked, on any thread.

    A backend that can't stream never calls it. `Reply.text` is what counts.
    """
    on_restart: Callable[[], None] | None = field(default=None, compare=False)
    """Called when the pieces so far are void, because the reply broke off and is asked for again."""

    @property
    def cache_key(self) -> str:
        """The same for prompts that start alike, so that a provider sends them to the same cache."""
        return f"opsagent-{zlib.crc32(self.messages[0]['content'][:1000].encode(errors='replace')):08x}"

    @property
    def size(self) -> int:
        """In bytes."""
        texts = [message["content"] for message in self.messages]
        structures = [self.tools, *(message.get("native") for message in self.messages)]
        return sum(
            len(text.encode(errors="replace")) for text in texts + [to_json(one) for one in structures if one]
        )


@dataclass(frozen=True)
class Reply:
    text: str
    prompt_tokens: int = 0
    """All of them, cached ones included."""
    cached_tokens: int = 0
    completion_tokens: int = 0
    cut_off: bool = False
    """The reply ended at a token limit."""
    wire: dict[str, Any] = field(default_factory=dict)
    """The exact exchange: `request` and `response` hold the JSON bodies."""
    warnings: list[str] = field(default_factory=list)
    chances: list[tuple[str, float]] = field(default_factory=list)
    """Each token that the model chose, as against those that a schema forced, with its probability. Where known."""
    native_calls: list[tuple[str, dict[str, Any]]] = field(default_factory=list)
    """Each native call as JSON text, with what the server wants back of its `call` and its `message`."""


def few_shot(system: str, examples: Iterable[tuple[str, str]], request: str) -> list[Message]:
    """Each example is a request with its reply."""
    messages = [Message(role="system", content=system)]
    for asked, reply in examples:
        messages += [Message(role="user", content=asked), Message(role="assistant", content=reply)]
    return [*messages, Message(role="user", content=request)]


def deadline_error(deadline: Deadline, model: str) -> DeadlineError:
    """For a run whose time ran out, or that was stopped, while this model had the prompt."""
    return deadline.error() if deadline.stopped else DeadlineError(f"{deadline.error()}, waiting for {model}")


class Model(Protocol):
    def complete(self, prompt: Prompt, deadline: Deadline) -> Reply:
        """Safe to call from several threads. Raises ModelError, ContextOverflowError or DeadlineError."""
        ...
