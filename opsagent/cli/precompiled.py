"""Keeps what Python would compile anew at each start: constant patterns, and the methods of dataclasses.

That is a quarter of a short run's time, and a .pyc file holds neither. Python has no public way to store them,
so this stands in for two private calls, in the versions where that was tested. Without it all is the same, but slower.
"""

import atexit
import dataclasses
import marshal
import os
import re
import sys
import zlib
from contextlib import suppress
from inspect import CO_OPTIMIZED
from pathlib import Path
from types import FrameType
from typing import Any

_TESTED = ((3, 11), (3, 12), (3, 13))
_MAX_BYTES = 8 << 20
"""Upgrades leave entries behind, so a file that has grown this large starts afresh."""
_GIVEN_ONLY_CONSTANTS = ("opsagent.language.cues", "opsagent.core.secrets.page")

Kept = dict[str | tuple[str, int], bytes]
"""By its whole source, so that no entry can go stale."""


def use(folder: Path) -> None:
    """Call it before the imports that it is to speed up."""
    if sys.version_info[:2] not in _TESTED:
        return
    path = folder / f"precompiled-{zlib.crc32(sys.version.encode()):08x}"
    kept = _read(path)
    if not (kept or _is_ours(folder)):
        return
    known = len(kept)
    _keep_patterns(kept)
    _keep_methods(kept)
    atexit.register(_write, path, kept, known)


def _keep_patterns(kept: Kept) -> None:
    compiler = vars(re)["_compiler"]
    usual = compiler.compile

    def compile_pattern(pattern: Any, flags: int = 0) -> Any:
        key = pattern, int(flags)
        if type(pattern) is not str or not (key in kept or _is_constant(pattern, sys._getframe(1))):
            return usual(pattern, flags)
        if key not in kept:
            parsed = compiler._parser.parse(pattern, flags)
            code = list(map(int, compiler._code(parsed, flags)))
            numbers = parsed.state.groupdict
            by_number = {number: name for name, number in numbers.items()}
            names = tuple(map(by_number.get, range(parsed.state.groups)))
            kept[key] = marshal.dumps((int(flags | parsed.state.flags), code, len(names) - 1, numbers, names))
        return compiler._sre.compile(pattern, *marshal.loads(kept[key]))

    compiler.compile = compile_pattern


def _is_constant(pattern: str, frame: FrameType) -> bool:
    """Whether the code that asks for a pattern can have put no question, log or secret into it."""
    while frame.f_globals is vars(re) and frame.f_back:
        frame = frame.f_back
    module, code = frame.f_globals.get("__name__", ""), frame.f_code
    is_importing = not code.co_flags & CO_OPTIMIZED  # the body of a module or a class
    is_literal = pattern in code.co_consts
    takes_nothing = not (code.co_argcount or code.co_kwonlyargcount or code.co_freevars)
    return (
        is_importing
        or is_literal
        or module in _GIVEN_ONLY_CONSTANTS
        or (takes_nothing and module.startswith("opsagent."))
    )


def _keep_methods(kept: Kept) -> None:
    def run_source(source: str, *scopes: Any) -> None:
        if source not in kept:
            kept[source] = marshal.dumps(compile(source, "<string>", "exec"))
        exec(marshal.loads(kept[source]), *scopes)

    # The module writes each class's methods as text, with the names of its fields and none of their values.
    vars(dataclasses)["exec"] = run_source


def _is_ours(folder: Path) -> bool:
    """Under sudo the home may be another's, who could not use a folder that root had made there."""
    nearest = next(filter(os.path.exists, (folder, *folder.parents)), None)
    return bool(nearest and nearest.stat().st_uid == os.geteuid() and os.access(nearest, os.W_OK))


def _read(path: Path) -> Kept:
    """It holds code, so it is used only if it is whole, and nobody else could have written it."""
    with suppress(OSError), open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        status = os.fstat(file.fileno())
        if status.st_uid == os.geteuid() and not status.st_mode & 0o022 and 4 < status.st_size < _MAX_BYTES:
            checksum, data = file.read(4), file.read()
            if checksum == zlib.crc32(data).to_bytes(4):
                kept: Kept = marshal.loads(data)
                return kept
    return {}


def _write(path: Path, kept: Kept, known: int) -> None:
    """It is only a cache, so a folder that cannot be written costs time and nothing else."""
    if len(kept) == known:
        return
    import tempfile

    data = marshal.dumps(kept.copy())
    with suppress(OSError):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
            fresh = Path(scratch, path.name)
            fresh.touch(mode=0o600)
            fresh.write_bytes(zlib.crc32(data).to_bytes(4) + data)
            fresh.replace(path)
