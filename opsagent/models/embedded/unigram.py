"""A SentencePiece unigram tokenizer whose vocabulary stays on disk.

The `tokenizers` package takes over a second and 350 MB, in every run, to load the embedder's 250,000 pieces.
A question needs a few hundred of them, which this looks up in 10 ms.
"""

import json
import math
import sqlite3
import unicodedata
from contextlib import closing
from pathlib import Path

from opsagent.core.errors import ModelError

_FILE = "vocabulary.db"
_LONGEST_PIECE = 16
_UNKNOWN_SCORE = -100.0
# SentencePiece's normaliser reads invisible separators as spaces, and drops control characters.
_CLEANUP = {
    **dict.fromkeys([*range(1, 9), 11, *range(14, 32), 0x7F, 0x8F, 0x9F], ""),
    **dict.fromkeys([*range(0x200B, 0x2010), 0x2581, 0xFEFF, 0xFFFD, *range(0xD800, 0xE000)], " "),
}


def index_vocabulary(tokenizer_file: Path, folder: Path) -> None:
    model = json.loads(tokenizer_file.read_bytes())["model"]
    if model.get("type") != "Unigram":
        raise ModelError("An embedder needs a unigram tokenizer, as the multilingual MiniLM models have.")
    rows = sorted((piece, token, score) for token, (piece, score) in enumerate(model["vocab"]))
    with closing(sqlite3.connect(folder / _FILE)) as database, database:
        database.execute("CREATE TABLE pieces (piece TEXT PRIMARY KEY, token, score) WITHOUT ROWID")
        database.executemany("INSERT OR IGNORE INTO pieces VALUES (?, ?, ?)", rows)


def tokenize(folder: Path, texts: list[str], limit: int) -> list[list[int]]:
    """Each text's first tokens, at most `limit` with the marks for its start and end."""
    with closing(sqlite3.connect(f"{(folder / _FILE).as_uri()}?immutable=1", uri=True)) as database:
        marks = _look_up(database, ["<s>", "</s>", "<unk>"])
        start, end, unknown = (marks[mark][0] for mark in ("<s>", "</s>", "<unk>"))
        results = []
        for text in texts:
            clean = unicodedata.normalize("NFKC", text[: limit * _LONGEST_PIECE].translate(_CLEANUP))
            tokens = [token for word in clean.split() for token in _split(database, f"▁{word}", unknown)]
            results.append([start, *tokens[: limit - 2], end])
        return results


def _look_up(database: sqlite3.Connection, pieces: list[str]) -> dict[str, tuple[int, float]]:
    query = "SELECT piece, token, score FROM pieces WHERE piece IN (SELECT value FROM json_each(?))"
    return {piece: (token, score) for piece, token, score in database.execute(query, [json.dumps(pieces)])}


def _split(database: sqlite3.Connection, word: str, unknown: int) -> list[int]:
    """The likeliest way to spell `word` in pieces."""
    spans = [
        (start, end) for end in range(1, len(word) + 1) for start in range(max(0, end - _LONGEST_PIECE), end)
    ]
    known = _look_up(database, [word[start:end] for start, end in spans])
    best: list[tuple[float, list[int]]] = [(0.0, []), *((-math.inf, []) for _ in word)]
    for start, end in spans:
        token, score = known.get(
            word[start:end], (unknown, _UNKNOWN_SCORE if end - start == 1 else -math.inf)
        )
        total, tokens = best[start]
        if total + score > best[end][0]:
            repeated = token == unknown and tokens[-1:] == [unknown]
            best[end] = total + score, tokens if repeated else [*tokens, token]
    return best[-1][1]
