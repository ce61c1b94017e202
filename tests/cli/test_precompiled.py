"""What is kept between starts changes nothing but the time that a start takes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = r"""
import re, sys
from pathlib import Path
from opsagent.cli import precompiled

if sys.argv[1]:
    precompiled.use(Path(sys.argv[1]))
from dataclasses import dataclass, field

@dataclass(frozen=True, order=True)
class Disk:
    name: str
    parts: tuple = field(default_factory=tuple)

def built_from(word):
    return re.compile(f"{word}+")

for pattern in re.compile(r"(?i)(?P<n>\d++)(é|x)?(?P<unit>GB)"), re.compile(r"a  # b", re.X | re.A):
    print(pattern, pattern.flags, pattern.groupindex, pattern.findall("a 12Égb, 3GB"))
    print([match.lastgroup for match in pattern.finditer("1GB")])
print(Disk("b") > Disk("a"), Disk("a"), len({Disk("a"), Disk("a")}), built_from(sys.argv[2]))
try:
    re.compile("(")
except re.error as error:
    print(error)
"""


def start(folder=""):
    command = [sys.executable, "-c", PROGRAM, folder, "hunter22"]
    return subprocess.run(command, capture_output=True, check=True, cwd=Path(__file__).parents[2]).stdout


@pytest.fixture
def kept(tmp_path):
    start(tmp_path / "cache")
    (file,) = (tmp_path / "cache").iterdir()
    return file


def test_a_second_start_compiles_nothing_and_gives_the_same(kept):
    first = kept.stat()
    assert start(kept.parent) == start()
    assert kept.stat().st_ino == first.st_ino
    assert b"(?P<unit>GB)" in kept.read_bytes()
    assert b"hunter22" not in kept.read_bytes()


@pytest.mark.parametrize("spoil", [lambda file: os.truncate(file, 200), lambda file: file.chmod(0o666)])
def test_a_file_that_is_broken_or_that_others_can_write_is_replaced(kept, spoil):
    spoil(kept)
    spoilt = kept.stat().st_ino
    assert start(kept.parent) == start()
    assert (kept.stat().st_ino != spoilt, kept.stat().st_mode & 0o777) == (True, 0o600)


def test_a_folder_that_cannot_be_made_is_no_error(tmp_path):
    (tmp_path / "file").touch()
    assert start(tmp_path / "file" / "cache") == start()
