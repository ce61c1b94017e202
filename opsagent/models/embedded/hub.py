"""Fetches a model's files from the Hugging Face hub, or finds them in its standard cache."""

import errno
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import huggingface_hub as hub
from huggingface_hub.errors import HFValidationError, HTTPError  # type: ignore[attr-defined]
from tqdm import tqdm

from opsagent.core.errors import ModelError

_DESCRIPTIONS = ["config.json", "tokenizer.json", "tokenizer_config.json"]
_PREFERRED_GGUF = ("q4_k_m", "q4_0", "q8_0")
_SECONDS_BETWEEN_REPORTS = 2
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS, errno.EACCES)


def size_text(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"


def choose_files(repo: str, files: list[str]) -> list[str]:
    """Of a repository's files, either one GGUF or the safetensors with what describes them."""
    # Projectors for images, and models split over several files, can't run on their own.
    ggufs = sorted(f for f in files if f.endswith(".gguf") and "mmproj" not in f and "-of-0" not in f)
    if ggufs:
        return [next((f for kind in _PREFERRED_GGUF for f in ggufs if kind in f.lower()), ggufs[0])]
    weights = [f for f in files if f.startswith("model") and f.endswith(".safetensors") and "/" not in f]
    if not weights or not set(_DESCRIPTIONS) <= set(files):
        raise ModelError(f"{repo} holds neither a whole GGUF file nor safetensors with a tokenizer.json.")
    return [*_DESCRIPTIONS, *(f for f in files if f == "chat_template.jinja"), *weights]


def fetch(
    name: str, scratch: Path, progress: Callable[[str], None], check: Callable[[Path], object]
) -> list[Path]:
    """The files of `name`. `check` sees the folder with config.json before any weights are downloaded."""
    parts = name.split("/")
    repo, file = "/".join(parts[:2]), "/".join(parts[2:])
    try:
        usual = [file] if file else [*_DESCRIPTIONS, "model.safetensors"]
        cached = [Path(path) for f in usual if isinstance(path := hub.try_to_load_from_cache(repo, f), str)]
        if len(cached) == len(usual):
            return cached
        info = hub.model_info(repo)
        files = [file] if file else choose_files(repo, [entry.rfilename for entry in info.siblings or []])
        urls = [hub.hf_hub_url(repo, f, revision=info.sha) for f in files]
        total = sum(hub.get_hf_file_metadata(url).size or 0 for url in urls)
        progress(f"Downloading {name} ({size_text(total)}) from Hugging Face. This happens once.")
        fetched = []
        for f in files:
            meter = _meter(f, progress)
            fetched.append(
                Path(hub.hf_hub_download(repo, f, revision=info.sha, local_dir=scratch, tqdm_class=meter))
            )
            if f == "config.json":
                check(scratch)
    except (HTTPError, HFValidationError, OSError) as error:
        if getattr(error, "errno", None) in _DISK_ERRORS:
            raise
        reason = " ".join(str(error).split())[:300].rstrip(".")
        host = urlsplit(hub.constants.ENDPOINT).netloc.rpartition("@")[2]
        raise ModelError(
            f"Could not download {name} from {host}: {reason}. "
            "Check the name and the network, or name a local .gguf file."
        ) from error
    return fetched


def _meter(file: str, progress: Callable[[str], None]) -> Any:
    class Meter(tqdm):  # type: ignore[misc]
        def __init__(self, *_: Any, total: int | None = None, initial: int = 0, **__: Any) -> None:
            super().__init__(total=total, initial=initial, disable=True)
            self.reported = time.monotonic()

        def update(self, n: float = 1) -> None:
            self.n += n
            if self.total and time.monotonic() - self.reported >= _SECONDS_BETWEEN_REPORTS:
                self.reported = time.monotonic()
                progress(f"Downloading {file}: {self.n / self.total:.0%} of {size_text(self.total)}")

    return Meter
