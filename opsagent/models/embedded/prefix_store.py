"""Keeps the keys and values of prompts' fixed beginnings on disk, for later processes."""

import hashlib
import os
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from opsagent.models.embedded.weights import Floats


class PrefixStore:
    """Each file holds the last positions of one run of tokens, in 8 bits. A broken disk only costs time."""

    def __init__(self, folder: Path, model: str, limit: int = 10**9) -> None:
        self._folder = folder
        self._model = model
        self._limit = limit

    def load(self, tokens: list[int], cache: Floats) -> bool:
        """Fill `cache` with the last positions of `tokens`, if they are stored."""
        path, layout = self._path(tokens, cache), _layout(cache)
        try:
            with path.open("rb") as file:
                if os.fstat(file.fileno()).st_size != layout.itemsize * len(cache):
                    return False
                for part in cache:
                    _expand(np.frombuffer(file.read(layout.itemsize), layout)[0], part)
        except OSError:
            return False
        with suppress(OSError):
            os.utime(path)
        return True

    def save(self, tokens: list[int], cache: Floats) -> None:
        """Store `cache`, and round it in place, so that this process replies as later ones will."""
        record = np.zeros(1, _layout(cache))[0]
        with suppress(OSError), ExitStack() as leftovers:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._make_room(record.nbytes * len(cache))
            with tempfile.NamedTemporaryFile(dir=self._folder, suffix=".partial", delete=False) as file:
                leftovers.callback(Path(file.name).unlink, missing_ok=True)
                for part in cache:
                    _compress(part, record)
                    _expand(record, part)
                    file.write(record.tobytes())
            os.replace(file.name, self._path(tokens, cache))

    def _path(self, tokens: list[int], cache: Floats) -> Path:
        return self._folder / hashlib.sha256(repr((self._model, cache.shape, tokens)).encode()).hexdigest()

    def _make_room(self, needed: int) -> None:
        files = [(path.stat(), path) for path in self._folder.iterdir()]
        for status, path in sorted(files, key=lambda entry: -entry[0].st_mtime_ns):
            needed += status.st_size
            if needed > self._limit:
                path.unlink(missing_ok=True)


def _layout(cache: Floats) -> np.dtype[np.void]:
    _, heads, positions, channels = cache.shape
    return np.dtype(
        [
            ("by_channel", np.float32, (heads, 1, channels)),
            ("by_position", np.float32, (heads, positions, 1)),
            ("levels", np.int8, (heads, positions, channels)),
        ]
    )


def _compress(part: Floats, record: np.void) -> None:
    # Keys differ in size mostly by channel, and values by position.
    record["by_channel"] = np.abs(part).max(axis=1, keepdims=True) + 1e-12
    scaled = part / record["by_channel"]
    record["by_position"] = np.abs(scaled).max(axis=2, keepdims=True) / 127 + 1e-12
    record["levels"] = np.rint(scaled / record["by_position"])


def _expand(record: np.void, part: Floats) -> None:
    np.multiply(record["levels"] * record["by_position"], record["by_channel"], out=part)
