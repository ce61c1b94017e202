"""The quick paths of the log reader give what reading each line gives."""

import json
import random
import string
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from opsagent.clients.logs import entries, envelopes, second_core, window
from opsagent.clients.logs.formats import Level
from tests.clients.test_log_formats import searched
from tests.support.logs import stamped

TELLING = ["ERROR", "error", "Warning", "failed", "refused", "KeyError", "panic", "null", "失败", "E"]
LINES = [
    "2026-03-01T10:00:00Z LEVEL user WORD@example.com signed in",
    "WORD job took 3 ms on the night queue",
    "[WORD] INFO the job is done now",
    '10.0.0.7 - - [01/Mar/2026:10:00:00 +0000] "GET /shop/WORD HTTP/1.1" STATUS 9',
    '{"level":"LEVEL","msg":"request done","id":"WORD7"}',
    '{"msg":"request done","error":"WORD"}',
    "msg=done user=WORD status=STATUS",
    "LEVEL WORD WORD WORD WORD",
]


def word(rng):
    return "".join(rng.choices(string.ascii_letters, k=rng.randint(5, 9)))


@pytest.mark.parametrize("form", LINES)
def test_a_word_that_changes_the_level_fits_no_template(form):
    rng, lines = random.Random(form), []
    for n in range(1500):
        line = form.replace("LEVEL", rng.choice(["INFO", "INFO", "WARN", "ERROR"]))
        line = line.replace("STATUS", "503" if n % 97 == 96 else "200")
        while "WORD" in line:
            line = line.replace("WORD", rng.choice(TELLING) if n % 50 == 49 else word(rng), 1)
        lines.append(line)
    levels, values = Counter(entries.read(line).level for line in lines), searched("\n".join(lines)).values
    assert (values["fatal"], values["errors"] - values["fatal"], values["warnings"]) == (
        levels[Level.FATAL],
        levels[Level.ERROR],
        levels[Level.WARNING],
    )


def test_lines_with_a_new_name_each_are_not_read_and_hide_no_rare_one(monkeypatch):
    rng, read, texts = random.Random(0), entries.read, []
    monkeypatch.setattr(entries, "read", lambda text, *mask: texts.append(text) or read(text, *mask))
    lines = [f"ERROR cannot find user {word(rng)} id={word(rng)}7" for _ in range(5000)]
    result = searched("\n".join([*lines, "ERROR cannot write journal block id=x7"]))
    assert (result.values["patterns"], result.verbatim[1]) == (2, "cannot write journal block id=x7")
    assert len(texts) < 50


@pytest.mark.parametrize("odd", ["a\n", "a", "a\nb\n", "a\r\n", "a\rb\n", "\n", "", "é\udc80\n", 7, None])
def test_dockers_lines_read_the_same_together_and_alone(odd):
    records = [
        {"log": text, "stream": "stderr", "time": "2026-03-01T10:00:00Z"} for text in ("x\n", odd, "y\n")
    ]
    lines = [json.dumps(record).encode() for record in records]
    assert envelopes.from_docker(b"\n".join(lines)) == b"\n".join(map(envelopes._as_cri, lines))


def test_two_processes_share_what_follows_a_skipped_start(logs, call, monkeypatch):
    monkeypatch.setattr(window, "WHOLLY_READ_BYTES", 0)
    monkeypatch.setattr(second_core, "is_worth_it", bool)
    start = datetime.now(UTC).replace(microsecond=0) - timedelta(seconds=60_000)
    (logs / "a.log").write_text(stamped(["ERROR no stock"] * 60_000, start))
    step = call("search_logs", path="a.log", since=(start + timedelta(seconds=20_000)).isoformat())
    assert (step.values["errors"], "was skipped" in step.observation) == (40_000, True)
