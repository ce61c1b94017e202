"""A recording's file: one JSON object, compressed with xz. README.md describes its keys."""

import json
import lzma
from pathlib import Path

FOLDER = Path(__file__).parent / "recordings"


def path_of(name, folder=FOLDER):
    return folder / f"{name}.json.xz"


def read(name, folder=FOLDER):
    return json.loads(lzma.decompress(path_of(name, folder).read_bytes()))


def write(name, recording, folder=FOLDER):
    folder.mkdir(parents=True, exist_ok=True)
    path_of(name, folder).write_bytes(lzma.compress(json.dumps(recording, separators=(",", ":")).encode()))
