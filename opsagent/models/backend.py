"""Chooses the configured model, and imports only its backend.

OpenAI is called by Responses with `store: false`, Anthropic by Messages, and the rest by Chat Completions;
`api` chooses `chat` or `responses`. Caching is asked for by `prompt_cache_key` (OpenAI, Azure) or
`cache_control` (Anthropic, OpenRouter), and not at Bedrock. A Claude, Gemini or GPT from 5 on gets a hosted
model's defaults behind a gateway too. A hosted model is sent no temperature, since many refuse one and
Gemini's may loop at 0. Leave `max_tokens` unset or high, since thinking counts; Anthropic needs one, and gets
16,000.
"""

import threading
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from opsagent.config.model import ModelSettings
from opsagent.core.deadline import Deadline
from opsagent.models.base import Model

if TYPE_CHECKING:
    from opsagent.models.embedded.default import Selection
    from opsagent.models.remote import RemoteModel


class Backend:
    def __init__(self, settings: ModelSettings, progress: Callable[[str], None]) -> None:
        self._settings = settings
        self._progress = progress
        self._lock = threading.Lock()
        self._model: Model | None = None
        self._remote: RemoteModel | None = None
        self.keep_loaded = 0.0
        """Seconds for which the embedded model outlives its last use. Set it before the first."""

    @cached_property
    def selection(self) -> "Selection":
        """Which model is the embedded one."""
        from opsagent.models.embedded.default import select

        return select(self._settings)

    @property
    def name(self) -> str:
        settings = self._settings
        if settings.provider == "embedded":
            return f"{self.selection.name} (embedded)"
        host = urlsplit(settings.base_url or "").netloc.rpartition("@")[2] or settings.provider
        name = self._remote.server.model_name if self._remote else settings.name
        if not name:
            from opsagent.models.listing import recall

            name = choice.offer.name if (choice := recall(settings)) else None
        return f"{name or 'the default model'} at {host}"

    def model(self) -> Model:
        """Always the same object, so that the embedded model loads once. Raises UsageError."""
        with self._lock:
            self._model = self._model or self._create()
            return self._model

    def _create(self) -> Model:
        settings = self._settings
        if settings.provider != "embedded":
            from opsagent.models.remote import RemoteModel

            self._remote = RemoteModel(settings)
            return self._remote
        from opsagent.models import embedded

        embedded.require_extra()
        model = embedded.EmbeddedModel(
            self.selection.name,
            context_tokens=settings.context_tokens,
            threads=settings.threads,
            temperature=0 if settings.temperature == "auto" else settings.temperature or 0,
            progress=self._progress,
        )
        model.keep_loaded(self.keep_loaded)
        return model

    @property
    def is_guided(self) -> bool:
        return self._settings.harness == "guided"

    @property
    def has_adapter(self) -> bool:
        from opsagent.models.embedded.catalog import adapters_of

        return self._settings.provider == "embedded" and "answers" in adapters_of(self.selection.name)

    def context_tokens(self, deadline: Deadline) -> int | None:
        """The size of the model's context, or None where neither the settings nor the server tell it.

        With no model named, this also chooses one from the server's list, which `name` then gives.
        """
        if self._settings.provider != "embedded":
            self.model()
        return self._remote.server.context_tokens(deadline) if self._remote else self._settings.context_tokens

    def calls_natively(self) -> bool:
        return bool(getattr(self.model(), "calls_natively", False))

    def pull(self, deadline: Deadline | None = None, *, best: bool = False) -> None:
        """Fetch the embedded model, if it is in use and not here. `best` doesn't make do with what is installed."""
        if self._settings.provider == "embedded":
            from opsagent.models import embedded

            embedded.require_extra()
            embedded.pull(self.selection.best if best else self.selection.name, self._progress, deadline)
            if best:
                del self.selection

    def warm(self) -> None:
        """Start loading the embedded model, if it is the one in use and is here, and return at once."""
        if self._settings.provider == "embedded":
            from opsagent.models.embedded import EmbeddedModel

            if isinstance(model := self.model(), EmbeddedModel):
                model.warm()
