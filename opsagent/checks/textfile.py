"""Writes results for node_exporter's textfile collector."""

import os
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from opsagent.checks.judgement import EXIT_CODES, Judgement

# Every series has the check's name, so that files with different checks can lie side by side.
_METRICS: dict[str, tuple[str, Callable[[Judgement], float | None]]] = {
    "status": ("0 OK, 1 WARNING, 2 CRITICAL, 3 UNKNOWN.", lambda result: EXIT_CODES[result.status]),
    "value": ("What was compared with the thresholds.", lambda result: result.value),
    "duration_seconds": ("How long the check took.", lambda result: result.seconds),
    "last_run_timestamp_seconds": ("When the check last ran.", lambda result: int(time.time())),
}


def write(path: Path, results: Sequence[Judgement], environment: str | None = None) -> None:
    """Replaces the file in one move. Failing that, it raises OSError and leaves no old status to be served."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise OSError("not a regular file; name one that ends in .prom")
    text = _render(results, environment)
    try:
        _replace(target, text)
    except OSError:
        try:
            target.unlink(missing_ok=True)
        except OSError:
            # The folder is closed to us, but the file may not be.
            target.write_text(text, encoding="utf-8")
        else:
            _replace(target, text)  # on a full disk, the old file's block is free now


def _replace(target: Path, text: str) -> None:
    handle, draft = tempfile.mkstemp(prefix=f".{target.name}.", suffix=".tmp", dir=target.parent)
    try:
        with open(handle, "w", encoding="utf-8") as file:
            os.fchmod(handle, 0o644)  # the exporter runs as another user
            file.write(text)
            file.flush()
            os.fsync(handle)
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _render(results: Sequence[Judgement], environment: str | None) -> str:
    lines, where = [], f',environment="{environment}"' if environment else ""
    for suffix, (meaning, read) in _METRICS.items():
        metric = f"opsagent_check_{suffix}"
        lines += [f"# HELP {metric} {meaning}", f"# TYPE {metric} gauge"]
        for result in results:
            name = result.name.replace("\\", "\\\\").replace('"', '\\"')
            if (value := read(result)) is not None:
                lines.append(f'{metric}{{check="{name}"{where}}} {value}')
    return "\n".join(lines) + "\n"
