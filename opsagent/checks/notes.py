"""Remembers what was told of a check while its state could not be saved, so that its recovery is told too.

A note is an empty file whose name says it all, since a full disk still takes one of those.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from opsagent.checks.state import Memories, scope
from opsagent.config.loading import Config
from opsagent.core.limits import SEVERITY
from opsagent.core.records import Verdict

_PREFIX = "opsagent-told-"


class Notes:
    def __init__(self, config: Config) -> None:
        self._scope = f"{config.state_dir}\0{scope(config)}"
        # The second is for a state folder that takes no file at all.
        folders = [config.state_dir, Path(os.environ.get("TMPDIR") or "/tmp")]
        self._folders = folders if config.settings.notify else []
        self._found: dict[str, list[Path]] = {}
        for folder in self._folders:
            with suppress(OSError):
                for path in folder.glob(f"{_PREFIX}*"):
                    if path.lstat().st_uid == os.geteuid():
                        self._found.setdefault(path.stem, []).append(path)

    def told(self, name: str) -> Verdict | None:
        noted = {path.suffix for path in self._found.get(self._stem(name), [])}
        return next((status for status in reversed(SEVERITY) if f".{status}" in noted), None)

    def forget(self, name: str) -> None:
        for path in self._found.pop(self._stem(name), []):
            with suppress(OSError):
                path.unlink()

    def update(self, unsaved: Memories) -> None:
        for name, memory in unsaved.items():
            # A recovery that has not arrived is still owed.
            if memory.told == self.told(name) or (memory.told == "ok" and memory.outbox):
                continue
            self.forget(name)
            for folder in self._folders:
                with suppress(OSError):
                    (folder / f"{self._stem(name)}.{memory.told}").touch(0o600, exist_ok=False)
                    break

    def _stem(self, name: str) -> str:
        return _PREFIX + hashlib.sha256(f"{self._scope}\0{name}".encode(errors="replace")).hexdigest()[:24]
