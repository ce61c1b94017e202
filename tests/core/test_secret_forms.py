"""Masking on the labelled sets, under encodings, and on hostile text."""

import html
import json
import random
import subprocess
import sys
from urllib.parse import quote

import pytest

from bench.masking import PIECES
from evals.secrets import cases, leaks, unmarked
from opsagent.core.masking import Redactor
from opsagent.core.secrets import page

mask = Redactor().text
TUNED_ON = ["", "second-", "third-", "review-"]


@pytest.mark.parametrize(
    "case",
    [
        "DB_PASSWORD=«ab&tail»",
        "DB_PASSWORD=«ab&c=d;e=f»",
        "DB_PASSWORD=«on the hill»\nDB_HOST=db-1",
        "login failed password=«two words» user=bob",
        "app.yaml:12:password: «two words»",
        "alter role app password '«it''s»' valid until '2030-01-01'",
        "mongodump -u app -p «hunter2» --gzip",
        "backup --pass «hunter2» --to /mnt",
        "ldapsearch -x -w «swordfish» -b dc=example",
        "AUTH «swordfish»",
        "USER   PASSWORD   ROLE\nbob    «two words»  admin\neve               none",
        "body=user%3Dbob%26password%3D«a%2526b»",
        r'{"body": "{\"password\": \"«a\\\"b c»\"}", "status": 200}',
        "Server=db;Pwd=«a b&c»;Encrypt=true",
        "jdbc:oracle:thin:scott/«tiger»@db-1:1521/orcl",
        "数据库密码是«Abc@1234»，请勿外传",
        "COPY users (id, password) FROM stdin;\n1\t«hunter2»\n2\t\\N\n\\.\n1\tkept",
        '{"secrets": [], "token": "«abc»", "total": 0}',
        "İİİİ password=«hunter2»",
    ],
)
def test_exactly_the_value_is_hidden(case):
    pieces = case.replace("»", "«").split("«")
    assert mask(unmarked(case)) == "***".join(pieces[::2])


@pytest.mark.parametrize("name", TUNED_ON)
def test_the_labelled_sets_keep_their_rates(name):
    forms, harmless = cases(f"{name}forms"), cases(f"{name}harmless")
    leaked = [case for case in forms if leaks(case, mask(unmarked(case)))]
    changed = [case for case in harmless if mask(case) != case]
    assert len(leaked) <= len(forms) // 100, leaked
    assert len(changed) <= len(harmless) * 3 // 100, changed


def test_one_character_that_shows_is_a_leak():
    assert not leaks("a=«bcd» e", "a=*** e")
    assert not leaks("a=«bcd» e", "***")
    assert all(leaks("a=«bcd» e", masked) for masked in ("a=bcd e", "a=***d e", "a=b*** e", "a=***c*** e"))


ENCODINGS = [lambda text: json.dumps({"log": text}), quote, html.escape, lambda text: repr(text.encode())]


@pytest.mark.parametrize("outer", ENCODINGS)
@pytest.mark.parametrize("inner", ENCODINGS)
def test_encodings_hide_no_name(outer, inner):
    for text in (
        '{"password": "qq zz"}',
        "HOME=/\nDB_PASSWORD=qq&zz\n",
        "mongodump -p 'qq zz'",
        "db://a:qqzz@h",
    ):
        masked = mask(outer(inner(text))).replace("quot", "")
        assert "qq" not in masked and "zz" not in masked, masked


def test_masking_again_changes_nothing():
    rng = random.Random(1)
    texts = [*map(unmarked, cases("forms")), *cases("harmless"), *PIECES]
    for _ in range(1000):
        parts = [rng.choice(texts)[: rng.choice([10, 30, None])] for _ in range(rng.randint(1, 4))]
        masked = mask(rng.choice(["", " ", "\n", "\r\n"]).join(parts))
        assert mask(masked) == masked


def test_what_is_added_to_masked_text_stays():
    line = "12x " + mask("login failed password=two words") + " (first at 03:00)"
    assert mask(line) == line


def test_a_known_secret_and_a_named_one_may_overlap():
    assert Redactor(["abc def=ghi"]).text("sent token=abc def=ghi today") == "sent token=*** today"


def test_hostile_text_is_read_a_bounded_number_of_times(monkeypatch):
    """Counts the characters that patterns pass over. bench/masking.py measures the time."""
    read = []
    match = page.Page.match

    def counted(self, pattern, start, end=None):
        found = match(self, pattern, start, end)
        read.append(1 + (found.end() - start if found else 0))
        return found

    def work(text):
        read.clear()
        mask(text)
        return sum(read)

    monkeypatch.setattr(page.Page, "match", counted)
    for piece in PIECES:
        assert work(piece * 400) <= 3 * work(piece * 200) + 100, piece


def test_the_finders_are_not_imported_for_names_and_words():
    program = (
        "import sys; from opsagent.core.masking import *; list(named_secrets({'DB_PASSWORD': 'hunter2'}));"
        "Redactor().data({'prompt_tokens': 'ok'}); sys.exit('opsagent.core.secrets.search' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_the_short_cut_for_long_text_misses_nothing(monkeypatch):
    texts = [unmarked(case) for case in cases("forms")]
    expected = list(map(mask, texts))
    monkeypatch.setattr(page, "_LONG", 0)
    assert list(map(mask, texts)) == expected
