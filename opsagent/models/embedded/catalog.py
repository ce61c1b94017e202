"""What a model's name refers to, and whether this machine has what it takes to run it."""

from importlib.util import find_spec
from pathlib import Path
from typing import get_args
from urllib.parse import unquote

from opsagent.config import paths
from opsagent.core.errors import UsageError
from opsagent.models.base import Job

GGUF_FILE = "model.gguf"
# Raise this when a conversion's output changes, so that older files are not read as the new kind.
_FORMAT = 2
_EXTRA = ("filelock", "huggingface_hub", "jinja2", "llguidance", "numpy", "onnx", "onnxruntime", "xllamacpp")


def missing_libraries() -> list[str]:
    return [module for module in _EXTRA if find_spec(module) is None]


def require_extra() -> None:
    if missing := missing_libraries():
        raise UsageError(
            f"The embedded model needs the `local` extra (missing: {', '.join(missing)}). Either install it, "
            "with `pip install '.[local]'` in a checkout or `pip install 'opsagent[local] @ git+URL'` with "
            "the repository's URL, or use a model server: set model.base_url, "
            "or a provider's key, such as OPENAI_API_KEY or ANTHROPIC_API_KEY."
        )


def local_file(name: str) -> Path | None:
    """The path that `name` gives, or None if it names something on the hub."""
    path = Path(name).expanduser()
    is_gguf = name.lower().endswith(".gguf")
    if name.startswith((".", "~")) or path.is_absolute():
        return path
    return path if is_gguf and (len(path.parts) < 3 or path.is_file()) else None


def model_folder(name: str) -> Path:
    """Where a model from the hub is kept. The folder appears only once it is complete."""
    return Path(f"{paths.model_stem(name)}.v{_FORMAT}")


def adapter_path(name: str, job: Job) -> Path:
    return Path(__file__).parent / "adapters" / f"{paths.model_stem(name).name}.{job}.npz"


def adapters_of(name: str) -> dict[Job, Path]:
    """Those that the package has for this model."""
    every = {} if local_file(name) else {job: adapter_path(name, job) for job in get_args(Job)}
    return {job: path for job, path in every.items() if path.is_file()}


def installed() -> dict[str, int]:
    """The bytes on disk of each model from the hub, by name."""
    return {
        unquote(folder.stem).replace("--", "/"): sum(file.stat().st_size for file in folder.iterdir())
        for folder in sorted((paths.cache_home() / "models").glob(f"*.v{_FORMAT}"))
    }


def is_pulled(name: str) -> bool:
    """Whether a model can run without the network."""
    path = local_file(name)
    return path.is_file() if path else model_folder(name).is_dir()
