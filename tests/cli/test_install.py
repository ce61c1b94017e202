"""The package as users get it: from a wheel or a git URL, and through make."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support.needs import ROOT, program

_LEFT_OUT = shutil.ignore_patterns("__pycache__")


def run(*argv, **options):
    done = subprocess.run(
        argv, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=300, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """The working tree, so that what is not yet committed is tested too."""
    folder = tmp_path / "source"
    for name in ("opsagent", "tools.d"):
        shutil.copytree(ROOT / name, folder / name, ignore=_LEFT_OUT)
    for path in ROOT.iterdir():
        if path.is_file() and path.name not in (".env", ".git"):
            shutil.copy(path, folder)
    return folder


def wheel(source):
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", cwd=source)
    (sdist,) = (source / "dist").iterdir()
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", sdist, cwd=sdist.parent)
    return next(sdist.parent.glob("*.whl"))


def git_url(source):
    git = [program("git"), "-C", source, "-c", "user.name=Test", "-c", "user.email=test@localhost"]
    for command in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--no-verify", "-m", "All"]):
        run(*git, *command)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_installed_it_runs_from_an_empty_folder(package, source, script, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    target, empty = tmp_path / "venv", tmp_path / "empty"
    venv.create(target, symlinks=True)
    site = Path(sysconfig.get_path("purelib", "venv", {"base": target}))
    # Borrows the dependencies, so nothing is downloaded. That folder's own link to the checkout is not followed.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    install = ["install", "--no-deps", "--no-build-isolation", "--ignore-installed", "--no-compile"]
    run(target / "bin/python", "-m", "pip", *install, package(source), cwd=tmp_path)

    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}

    assert files(source / "opsagent") <= files(site / "opsagent")
    assert files(source / "tools.d") == files(site / "opsagent/bundled/tools.d")
    shutil.rmtree(source)
    empty.mkdir()
    command = target / "bin/opsagent"
    script({"tool": "calculator", "params": "6 * 7"}, "It is 42.")
    assert run(command, "ask", "What is 6 times 7?", cwd=empty) == "It is 42.\n"
    assert not list(empty.iterdir())


def test_make_hands_the_question_over_as_text(source, script, monkeypatch):
    (source / ".venv/bin").mkdir(parents=True)
    python = source / ".venv/bin/python"
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    server = script("Fine.")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    question = """--is "it" $HOME's $(info x) `date` $$ #1 \\ 内存;\n& more?"""
    outside_make = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    argv = [program("make"), "--assume-old=.venv/.askable", "ask", "ARGS=-q", f"Q={question}"]
    assert run(*argv, cwd=source, env=outside_make) == "Fine.\n"
    assert server.requests[0]["messages"][1]["content"] == question
