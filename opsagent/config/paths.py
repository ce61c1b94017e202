"""Where things live on disk."""

import os
from pathlib import Path
from urllib.parse import quote

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries config.yaml and tools.d inside the package. A checkout has them beside it.
BUNDLED = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent


def _xdg(variable: str, fallback: str) -> Path:
    # The XDG specification says to ignore a relative path, which would make the working directory count.
    value = Path(os.environ.get(variable, ""))
    return (value if value.is_absolute() else Path.home() / fallback) / "opsagent"


def config_home() -> Path:
    return _xdg("XDG_CONFIG_HOME", ".config")


def state_home() -> Path:
    return _xdg("XDG_STATE_HOME", ".local/state")


def cache_home() -> Path:
    return _xdg("XDG_CACHE_HOME", ".cache")


def model_stem(name: str) -> Path:
    """Where a model from the hub is kept, but for the ending that gives its format."""
    return cache_home() / "models" / quote(name.replace("/", "--"), safe="")


def was_pulled(name: str) -> bool:
    """In this release's format or an earlier one."""
    stem = model_stem(name)
    return any(path.is_dir() for path in stem.parent.glob(f"{stem.name}.v*"))
