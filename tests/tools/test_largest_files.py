import os
import socket
import subprocess
import time
from types import SimpleNamespace

import psutil
import pytest

from opsagent.clients.machine import files, holders
from opsagent.tools.builtin.hosts import largest

KIB = 1024


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


def put(path, kib, days_old=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(b"contents" + os.urandom(kib * KIB - 8))
        os.fsync(file.fileno())
    os.utime(path, (time.time() - days_old * 86400,) * 2)
    return path


@pytest.fixture
def hold():
    """hold(path, mode) gives a process that has the file open until the test ends."""
    children = []

    def hold(path, mode="ab"):
        with path.open(mode) as file:
            children.append(subprocess.Popen(["sleep", "60"], pass_fds=[file.fileno()]))
        return children[-1]

    yield hold
    for child in children:
        child.kill()
        child.wait()


def test_the_lead_names_the_file_and_its_writer_but_no_reader(call, data, hold):
    file = put(data / "deep/x.out", 512, days_old=2)
    put(data / "small", 64, days_old=3)
    writer, reader = hold(file), hold(file, "rb")
    step = call("largest_files", path=str(data))
    assert step.lead == (
        f"On this machine ({socket.gethostname()}), the largest file under {data} is {file} "
        f"(512 KiB, written 2 days ago), held open by sleep (pid {writer.pid})."
    )
    assert f"pid {reader.pid}" not in step.observation and "contents" not in step.observation
    assert step.values == {"largest_bytes": 512 * KIB, "files": 2, "deleted_open_bytes": 0}


def test_a_recent_file_comes_first_only_with_a_real_share(call, data):
    for n in range(12):
        put(data / f"old{n}", 256, days_old=9)
    put(data / "new", 16)
    assert "/new" not in call("largest_files", path=str(data)).lead
    put(data / "ancient", 1024, days_old=90)
    put(data / "new", 768)
    lead = call("largest_files", path=str(data)).lead
    assert f"recently written file under {data} is {data}/new" in lead
    assert f"largest of all is {data}/ancient" in lead


def test_a_deleted_file_that_is_still_open(call, data, tmp_path, hold):
    inside, outside = put(data / "gone.log", 256, days_old=1), put(tmp_path / "other.log", 512)
    reader = hold(inside, "rb")
    hold(outside)
    inside.unlink()
    outside.unlink()
    step = call("largest_files", path=str(data))
    assert (
        f"{inside} (256 KiB, written 1 day ago), deleted but still held open by sleep (pid {reader.pid})"
        in step.lead
    )
    assert step.values["deleted_open_bytes"] == 256 * KIB


def test_links_holes_and_other_mounts_take_no_space(call, data, tmp_path, monkeypatch):
    os.link(put(data / "real", 64), data / "twin")
    (data / "file").symlink_to(put(tmp_path / "outside/big", 512))
    (data / "folder").symlink_to(tmp_path / "outside")
    put(data / "mounted/big", 512)
    os.mkfifo(data / "pipe")
    with (data / "sparse").open("wb") as file:
        file.truncate(1 << 30)
    mounts = [*psutil.disk_partitions(all=True), SimpleNamespace(mountpoint=str(data / "mounted"))]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: mounts)
    values = call("largest_files", path=str(data)).values
    assert (values["largest_bytes"], values["files"]) == (64 * KIB, 2)


@pytest.mark.parametrize(("module", "limit"), [(files, "MAX_ENTRIES"), (largest, "WALK_SECONDS")])
def test_a_stopped_walk_says_so_and_still_finds_the_writer(call, data, hold, monkeypatch, module, limit):
    writer = hold(put(data / "a/b/c/x.out", 64))
    monkeypatch.setattr(module, limit, 0)
    step = call("largest_files", path=str(data))
    assert step.partial and "The search was partial" in step.lead and f"pid {writer.pid}" in step.lead


def test_what_is_denied_is_said(call, data, monkeypatch):
    put(data / "seen", 8)
    put(data / "private/big", 64)
    scandir = os.scandir

    def deny(*_):
        raise PermissionError

    monkeypatch.setattr(
        os, "scandir", lambda path: deny() if str(path).endswith("private") else scandir(path)
    )
    monkeypatch.setattr(holders, "_held_by", deny)
    step = call("largest_files", path=str(data))
    assert step.partial and "1 folder could not be read" in step.lead and "Not every process" in step.lead


def test_an_odd_name_stays_in_the_lead(call, data):
    put(data / os.fsdecode(b"a\n\nb\xff"), 8)
    assert b"a\\n\\nb\\udcff' (8 KiB" in call("largest_files", path=str(data)).lead.encode()


def test_what_is_no_folder_of_files(call, data):
    assert call("largest_files", path=str(data)).status == "empty"
    for path in (data / "missing", put(data / "file", 4), "/proc"):
        assert call("largest_files", path=str(path)).status == "invalid"
