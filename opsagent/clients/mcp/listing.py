"""Each server's list of tools, kept on disk so that a command need not start a server to know them."""

import hashlib
import json
import os
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from opsagent.clients.mcp import require_sdk
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError, ToolError

Listing = list[dict[str, Any]]
_KEPT = ("name", "description", "schema", "hint")
RETRY_SECONDS = 300
"""A server that could not be listed is left alone this long, or it would hold up every command."""


def stored(name: str, config: Config) -> Listing | None:
    """None where the server is yet to be asked. Raises ToolError where it has lately failed."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        entry = json.loads(_path(name, config).read_bytes())
        if "error" not in entry:
            return [{key: tool[key] for key in _KEPT} for tool in entry["tools"]]
        if 0 <= time.time() - entry["at"] < RETRY_SECONDS:
            raise ToolError(f"{entry['error']} `opsagent doctor` tries again.")
    return None


def fetch(name: str, config: Config, deadline: Deadline) -> Listing:
    """Asks the server. A failure leaves an earlier list in place."""
    require_sdk()
    from opsagent.clients.mcp.connection import connected

    try:
        with connected(name, config, keep=False) as connection:
            tools = connection.list_tools(deadline)
    except OpsagentError as error:
        message = config.redactor.text(str(error))
        with suppress(ToolError):
            if stored(name, config) is None:
                _write(name, config, {"error": message, "at": time.time()})
        raise ToolError(message) from None
    store(name, config, tools)
    return tools


def store(name: str, config: Config, tools: Listing) -> None:
    masked = [
        {key: tool[key] for key in _KEPT} | {"description": config.redactor.text(tool["description"])}
        for tool in tools
    ]
    _write(name, config, {"tools": masked})


def is_legacy(name: str, config: Config) -> bool:
    """Whether the server last spoke a version that opens with `initialize`."""
    return os.path.exists(_path(name, config).with_suffix(".legacy"))


def note_legacy(name: str, config: Config, legacy: bool) -> None:
    mark = _path(name, config).with_suffix(".legacy")
    with suppress(OSError):
        if legacy:
            _make_folder(config, mark)
            mark.touch()
        else:
            mark.unlink(missing_ok=True)


def _make_folder(config: Config, path: Path) -> None:
    config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)


def _write(name: str, config: Config, entry: dict[str, Any]) -> None:
    path = _path(name, config)
    draft = path.with_suffix(f".{os.getpid()}-{threading.get_ident()}")
    # Without a place to keep it, the server is only asked more often.
    with suppress(OSError):
        _make_folder(config, path)
        draft.write_text(json.dumps(entry), encoding="utf-8")
        draft.replace(path)


def _path(name: str, config: Config) -> Path:
    server = config.settings.mcp.servers[name]
    reached_by = json.dumps([str(config.folder), server.command, server.env, server.url, server.headers])
    return config.state_dir / "mcp" / f"{name}-{hashlib.sha256(reached_by.encode()).hexdigest()[:16]}.json"
