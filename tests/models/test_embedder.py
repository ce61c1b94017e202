"""The real embedder, against what tokenizers 0.23 and transformers 5.27 (mean-pooled, normalised) give."""

import sqlite3
from contextlib import closing

import pytest

from opsagent.config.loading import load_config
from opsagent.models.embedded import Embedder
from opsagent.models.embedded.catalog import model_folder
from opsagent.tools.loader import load_tools
from tests.support.embedded import own_cache

REFERENCE = {
    "How much memory is free?": (
        [0, 11249, 5045, 98323, 83, 4092, 32, 2],
        [0.0368, 0.0267, -0.0128, -0.0054, -0.0063],
    ),
    "查询192.168.1.100的内存使用率": (
        [0, 6, 115106, 2947, 5442, 93657, 22892, 3559, 43, 3182, 11189, 2229, 5133, 2],
        [0.0219, 0.006, -0.0504, -0.0405, 0.0015],
    ),
    "ＣＰＵ\u3000café\u200b🔥 rate(x[5m])": (
        [0, 86039, 26216, 6, 222326, 34515, 132, 425, 1065, 758, 39, 268, 16, 2],
        [-0.0093, -0.0005, 0.0133, 0.0407, -0.0713],
    ),
}


@pytest.fixture
def cache(embedder_name, tmp_path, monkeypatch):
    return own_cache(tmp_path / "cache", monkeypatch)


@pytest.fixture
def embed(embedder_name, cache):
    return Embedder(embedder_name, print).embed


def kept(cache):
    with closing(sqlite3.connect(cache / "vectors.db")) as database:
        return database.execute("SELECT count(*) FROM vectors").fetchone()[0]


def test_tokens_and_vectors_match_the_reference(embedder_name, embed):
    from opsagent.models.embedded.unigram import tokenize

    tokens, beginnings = zip(*REFERENCE.values(), strict=True)
    assert tokenize(model_folder(embedder_name), list(REFERENCE), 128) == list(tokens)
    for vector, beginning in zip(embed(list(REFERENCE)), beginnings, strict=True):
        assert vector[:5] == pytest.approx(beginning, abs=5e-4)


def test_a_translation_is_nearer_than_another_subject(embed):
    asked, chinese, other = embed(["How much memory is free?", "内存还剩多少？", "Which alerts are firing?"])
    assert asked @ chinese > 0.6 > 0.3 > asked @ other


def test_any_text_gives_a_unit_vector(embed):
    vectors = embed(["", "\x00\x1b[31m\udcff", "x" * 100_000, "word " * 5000])
    assert (vectors**2).sum(axis=1) == pytest.approx([1] * 4, abs=1e-4)
    assert embed([]).shape == (0, 384)


def test_vectors_are_stored_only_on_request(embed, cache):
    fresh = embed(["an example"], keep=True)
    assert (embed(["my question", "an example"])[1] == fresh[0]).all()
    assert kept(cache) == 1


def test_a_damaged_store_only_costs_time(embed, cache):
    fresh = embed(["an example"], keep=True)
    (cache / "vectors.db").write_bytes(b"not a database" * 100)
    assert (embed(["an example"], keep=True) == fresh).all()


def test_a_guided_run_stores_the_examples_and_not_the_question(cache, configure, script, cli):
    configure(tools={"disabled": [name for name in load_tools(load_config()).tools if name != "clock"]})
    script({"tool": "clock", "params": {}}, harness="guided")
    cli("ask", "Tell me what the time is over here")
    examples = kept(cache)
    cli("ask", "Would you know the hour, by any chance?")
    assert kept(cache) == examples > 0
