import gzip
import io
import json
import os
import subprocess

import pytest

from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.tools.logs.digest import digest
from tests.support.logs import stamped

DF = """\
Filesystem      Size  Used Avail Use% Mounted on
/dev/sda1        50G   20G   30G  40% /
/dev/sdb1       100G   97G    3G  97% /data1
/dev/sdc1       100G   10G   90G  10% /data2"""
CONF = "server {\n    listen 80;\n\n    error_log /var/log/nginx/error.log warn;\n}"
LONG = stamped(["INFO fine"] * 9000 + ["FATAL disk corrupt"] + ["ERROR timeout"] * 999)


def read(text):
    return digest(io.BytesIO(text.encode()), "piped input", load_config(), Deadline.after(30))


@pytest.fixture
def ask(cli, script):
    """The steps of a run, with the first prompt's text."""

    def ask(*args, **options):
        server = script("Seen.")
        done = cli("ask", "--json", "What is wrong?", *args, **options)
        assert server.requests, done.stderr
        return json.loads(done.stdout)["steps"], server.requests[0]["messages"][-1]["content"]

    return ask


@pytest.mark.parametrize("text", [DF, CONF])
def test_short_text_that_is_no_log_stays_whole(text):
    observation = read(text + "\n")
    assert (observation.text, observation.values) == (text, {"lines": text.count("\n") + 1})


def test_a_short_log_stays_whole_under_its_lead():
    text = stamped(["INFO up", "ERROR down", "ERROR down"])
    lead = 'piped input has 3 lines, 2 of them errors; the main error (2 times) is "down".'
    assert read(text).text == f"{lead}\n\n{text.rstrip()}"


def test_a_longer_text_that_does_not_repeat_keeps_its_order():
    words = [first + second for first in "ghijklmnopqrstuvwxyz" for second in "ghijklmnopqrstuvwxyz"]
    observation = read("".join(f"set_{word} = {word}{word}\n" for word in words))
    assert observation.text.startswith("set_gg = gggg\nset_gh = ghgh\n")
    assert observation.text.endswith("set_zz = zzzz")
    assert observation.partial


def test_a_pipe_that_stalls_gives_its_whole_lines():
    out, into = os.pipe()
    os.write(into, b"ERROR down\nINFO key AKIAIOSFOD")
    with open(out, "rb", buffering=0) as stream, open(into, "wb"):
        observation = digest(stream, "piped input", load_config(), Deadline.after(0.3))
    assert observation.partial
    assert observation.text.startswith("The part of piped input that was read has 1 line")
    assert "AKIA" not in observation.text


def test_piped_text_reaches_the_model_whole_and_masked(ask):
    _, prompt = ask(input=f"{DF}\npassword=hunter2\n")
    assert f"{DF}\npassword=***" in prompt


def test_a_pipe_a_file_and_an_archive_get_the_same_treatment(ask, tmp_path):
    (tmp_path / "a.log").write_text(LONG)
    (tmp_path / "a.gz").write_bytes(gzip.compress(LONG.encode()))
    steps, prompt = ask("--file", tmp_path / "a.log", "--file", tmp_path / "a.gz", input=LONG)
    assert len(steps) == prompt.count('The most severe (once) is "disk corrupt"') == 3
    assert {(step["values"]["lines"], step["values"]["errors"]) for step in steps} == {(10_000, 1000)}


def test_an_endless_pipe_leaves_time_for_the_answer(ask):
    with subprocess.Popen(["yes", "ERROR again"], stdout=subprocess.PIPE) as endless:
        (step,), prompt = ask("--timeout", 6, stdin=endless.stdout)
        endless.kill()
    assert (step["partial"], step["values"]["patterns"]) == (True, 1)
    assert "Time ran out before piped input ended" in prompt


def test_a_named_pipe_without_a_writer_times_out(ask, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (step,), _ = ask("--timeout", 4, "--file", tmp_path / "pipe")
    assert step["status"] == "timeout"


@pytest.mark.parametrize(("args", "text"), [([], ""), (["--no-stdin"], "ERROR x\n")])
def test_empty_or_unwanted_input_is_no_evidence(ask, args, text):
    assert ask(*args, input=text)[0] == []


@pytest.mark.parametrize(
    ("name", "cause"), [("absent", "No such file"), (".", "directory"), ("blob", "binary")]
)
def test_a_file_that_cannot_be_evidence_is_bad_usage(cli, script, tmp_path, name, cause):
    server = script("Seen.")
    (tmp_path / "blob").write_bytes(bytes(range(32)) * 99)
    done = cli("ask", "Why?", "--file", tmp_path / name)
    assert (done.returncode, cause in done.stderr, server.requests) == (2, True, [])
