"""The `model` section of config.yaml, and what its `auto` values come to."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

from opsagent.config.endpoint import Url, url_in
from opsagent.config.fields import Count, Seconds, SecondsOrZero

KEY_VARIABLES = ("OPENAI_API_KEY", "OPEN_API_KEY")


@dataclass(frozen=True)
class ModelDefaults:
    base_url: Url
    openai: str
    embedded: str
    smaller: str
    embedder: str | None


@dataclass(frozen=True)
class ModelSettings:
    provider: Literal["auto", "embedded", "openai"]
    base_url: Url | None
    name: str | None
    api_key: str | None
    temperature: float | None
    context_tokens: Count | None
    max_tokens: Count | None
    timeout: Seconds
    headers: dict[str, str]
    extra: dict[str, Any]
    harness: Literal["auto", "guided", "free"]
    threads: Count | None
    keep_loaded: SecondsOrZero
    tool_calls: Literal["text", "native", "auto"]
    defaults: ModelDefaults


def resolve_model(model: ModelSettings, env: dict[str, str], folder: Path) -> ModelSettings:
    base_url = model.base_url or url_in(env, "OPENAI_BASE_URL")
    key = model.api_key
    if not key and not model.base_url:
        # Only here: the environment's key was not issued for a server that the file names.
        key = next((env[name] for name in KEY_VARIABLES if env.get(name)), None)
    # Whoever names a GGUF file means it to run here, whatever key the environment holds.
    gguf = (model.name or "").lower().endswith(".gguf")
    if model.provider == "embedded" or (model.provider == "auto" and not base_url and (gguf or not key)):
        name = model.name or model.defaults.embedded
        file = folder / os.path.expanduser(name)
        harness = "guided" if model.harness == "auto" else model.harness
        # On the hub, a file is owner/repo/file.gguf.
        local = os.path.isfile(file) or name.startswith((".", "~")) or (gguf and name.count("/") < 2)
        name = str(file) if local else name
        # A model that the user names is never swapped for a smaller one.
        defaults = replace(model.defaults, smaller=name) if model.name else model.defaults
        return replace(model, provider="embedded", name=name, harness=harness, defaults=defaults)
    return replace(
        model,
        provider="openai",
        base_url=base_url or model.defaults.base_url,
        api_key=key.strip() if key else None,
        name=model.name or env.get("OPENAI_MODEL") or (None if base_url else model.defaults.openai),
        harness="free" if model.harness == "auto" else model.harness,
    )
