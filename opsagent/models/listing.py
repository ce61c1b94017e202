"""The models that a server lists: which to use where none is named, and how large their contexts are."""

import hashlib
import json
import os
import re
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from opsagent.config import paths
from opsagent.config.model import ModelSettings
from opsagent.models.reply import at, count, listed

REMEMBERED_SECONDS = 24 * 3600
# Providers' names for it: Anthropic and LiteLLM, OpenRouter, vLLM, Groq, Mistral.
_CONTEXT_KEYS = (
    "max_input_tokens",
    "context_length",
    "max_model_len",
    "context_window",
    "max_context_length",
)
_NOT_FOR_CHAT = re.compile(
    r"embed|rerank|audio|realtime|live|image|dall-e|sora|veo|tts|whisper|transcri|moderation|guard|search"
    r"|computer-use|robotics"
)
# Lines of models and not versions, the most suitable first: able with tools, and not the dearest.
_LINES = (
    r"claude-sonnet-[\d.-]+",
    r"gpt-[\d.]+(-sol)?",
    r"gemini-[\d.]+-(pro|flash)",
    r"claude-opus-[\d.-]+",
    r"(gpt|gemini)-[\d.]+(?!.*-(mini|nano|lite|codex)).*|claude-.+",
    r"(gpt|gemini)-\d.*",
)


@dataclass(frozen=True)
class Offer:
    """A model in a server's list."""

    name: str
    context_tokens: int = 0
    """0 where the list does not say."""
    ends: str = ""
    """The day on which it is to be shut down."""
    deprecated: bool = False
    owner: str = ""
    created: str = ""


def read_offers(body: Any) -> list[Offer]:
    """Those that can still answer a question, the most suitable first."""
    offers = []
    for entry in listed(at(body, "data")):
        name = str(entry.get("id") or "").removeprefix("models/")
        ends = entry.get("shutdown_date") or entry.get("retires_at") or entry.get("expiration_date") or ""
        offer = Offer(
            name,
            max(count(entry, key) for key in _CONTEXT_KEYS),
            str(ends)[:10],
            entry.get("lifecycle") == "deprecated",
            str(entry.get("owned_by") or ""),
            str(entry.get("created_at") or entry.get("created") or ""),
        )
        # Anthropic says outright whether a model is gone, whatever its date.
        gone = (
            entry.get("lifecycle", "retired" if "" < offer.ends <= time.strftime("%F") else "") == "retired"
        )
        if name and name.isprintable() and not gone:
            offers.append(offer)
    return sorted(offers, key=_suitability, reverse=True)


def _suitability(offer: Offer) -> tuple[Any, ...]:
    line = _line(offer.name)
    version = [
        int(number) for number in re.findall(r"(?<!\d)\d{1,2}(?!\d)", re.split(r"20\d\d", offer.name)[0])
    ]
    lasting = not (offer.ends or offer.deprecated)
    known = line < len(_LINES)
    return _chats(offer), known, lasting, -line, version if known else [], offer.created, offer.name


def _chats(offer: Offer) -> bool:
    return not _NOT_FOR_CHAT.search(offer.name.lower())


def _line(name: str) -> int:
    # A gateway puts the maker first: anthropic/claude-..., us.openai.gpt-...
    bare = re.sub(r"^(.*/|([a-z]+\.)+)", "", name)
    return next((rank for rank, line in enumerate(_LINES) if re.fullmatch(line, bare)), len(_LINES))


def is_large(name: str | None) -> bool:
    """Whether it is of a line that only providers run, whichever gateway it is reached through."""
    # Local servers lend GPT-3's and GPT-4's names to small models, for the sake of old clients.
    return _line(name or "") < len(_LINES) and not re.match(r"gpt-[34]", name or "")


def choose(offers: list[Offer], hosted: bool, before: str | None) -> str | None:
    """`before` is kept while it lasts, so that the cost and the answers do not change from one day to the next."""
    usable = [offer for offer in offers if _chats(offer)]
    if any(offer.name == before and not (offer.ends or offer.deprecated) for offer in usable):
        return before
    # Among a local server's several models nothing says which is meant, and it may have a default of its own.
    return usable[0].name if usable and (hosted or len(usable) == 1 or is_large(usable[0].name)) else None


def find(offers: list[Offer], name: str) -> Offer:
    """What the list says of this name, which may lack Ollama's tag or Anthropic's date."""
    for pattern in (re.escape(name), re.escape(name) + r"(:latest|-\d{8})"):
        for offer in offers:
            if re.fullmatch(pattern, offer.name):
                return replace(offer, name=name)
    # llama.cpp answers to any name.
    return Offer(name, owner=offers[0].owner if offers else "")


def on_offer(offers: list[Offer], without: str | None) -> str:
    names = [offer.name for offer in offers if _chats(offer) and offer.name != without]
    more = f" and {len(names) - 8} more" if len(names) > 8 else ""
    return f" It offers {', '.join(names[:8])}{more}." if names else ""


@dataclass(frozen=True)
class Choice:
    """The model to ask, with what the list said of it."""

    offer: Offer
    listed_at: float

    @property
    def is_fresh(self) -> bool:
        return 0 <= time.time() - self.listed_at < REMEMBERED_SECONDS


def recall(settings: ModelSettings) -> Choice | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        stored = json.loads(_file(settings).read_bytes())
        return Choice(Offer(**stored["offer"]), float(stored["listed_at"]))
    return None


def remember(settings: ModelSettings, choice: Choice) -> None:
    with suppress(OSError):
        path = _file(settings)
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            json.dump(asdict(choice), file)
        os.replace(file.name, path)


def _file(settings: ModelSettings) -> Path:
    # Another key may be offered other models.
    whose = json.dumps([settings.base_url, settings.api_key, settings.name]).encode()
    return paths.cache_home() / "listings" / f"{hashlib.sha256(whose).hexdigest()[:32]}.json"
