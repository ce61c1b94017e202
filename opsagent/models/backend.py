"""Chooses the configured model, and imports only its backend."""

import threading
from collections.abc import Callable
from urllib.parse import urlsplit

from opsagent.models.base import Model
from opsagent.settings import ModelSettings


class Backend:
    def __init__(self, settings: ModelSettings, progress: Callable[[str], None]) -> None:
        self._settings = settings
        self._progress = progress
        self._lock = threading.Lock()
        self._model: Model | None = None

    @property
    def name(self) -> str:
        settings = self._settings
        if settings.provider == "embedded":
            return f"{settings.name} (embedded)"
        host = urlsplit(settings.base_url or "").netloc.rpartition("@")[2]
        return f"{settings.name or 'the default model'} at {host}"

    def model(self) -> Model:
        """Always the same object, so that the embedded model loads once. Raises UsageError."""
        with self._lock:
            self._model = self._model or self._create()
            return self._model

    def _create(self) -> Model:
        settings = self._settings
        if settings.provider != "embedded":
            from opsagent.models.openai_compat import OpenAICompatible

            return OpenAICompatible(settings)
        from opsagent.models import embedded

        embedded.require_extra()
        return embedded.EmbeddedModel(
            settings.name or "",
            context_tokens=settings.context_tokens,
            threads=settings.threads,
            temperature=settings.temperature or 0,
            progress=self._progress,
        )

    def pull(self) -> None:
        """Fetch what the embedded model needs and does not have yet."""
        if self._settings.provider == "embedded":
            from opsagent.models import embedded

            embedded.require_extra()
            if not embedded.is_pulled(self._settings.name or ""):
                embedded.pull(self._settings.name or "", self._progress)

    def warm(self) -> None:
        """Start loading the embedded model, and return at once. Raises UsageError."""
        if self._settings.provider == "embedded":
            from opsagent.models.embedded import EmbeddedModel

            model = self.model()
            assert isinstance(model, EmbeddedModel)
            model.warm()
