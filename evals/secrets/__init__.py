"""Model-labelled text with and without secrets, and how masking is scored on it.

In the files, «...» is a secret. ⏎, ⇥, ␛ and ␀ are a newline, a tab, an escape and a NUL. ‹a20› becomes 20 random
characters of one of ALPHABETS, ‹u› a UUID and ‹› nothing, so that no file holds what looks like a live credential.
"""

import hashlib
import random
import re
import string
import uuid
from pathlib import Path

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
    "l": string.ascii_lowercase + string.digits,
    "U": string.ascii_uppercase + "234567",
    "x": "0123456789abcdef",
    "X": "0123456789ABCDEF",
}
_SECRET = re.compile("(?s)«.*?»")


def cases(name, half=None):
    """The cases of a file. A line's hash puts it in the half `tuning` or `unseen`."""
    lines = (Path(__file__).parent / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [spelt(line) for line in lines if not line.startswith("## ") and half in (None, _half(line))]


def _half(line):
    return "unseen" if hashlib.sha256(line.encode()).digest()[0] % 2 else "tuning"


def spelt(line):
    rng = random.Random(line)
    line = re.sub(r"‹(\w)(\d+)›", lambda mark: "".join(rng.choices(ALPHABETS[mark[1]], k=int(mark[2]))), line)
    line = re.sub("‹u›", lambda _: str(uuid.UUID(int=rng.getrandbits(128), version=4)), line)
    # The quotes around a value are no part of it.
    line = re.sub(r"""«(["'])([^"'«»]*)\1»""", r"\1«\2»\1", line)
    return line.replace("‹›", "").translate(str.maketrans("⏎⇥␛␀", "\n\t\x1b\0"))


def unmarked(case):
    return re.sub("[«»]", "", case)


def leaks(case, masked):
    """Whether even one character of a secret shows: what is left must all come from around the secrets, in order."""
    around = _SECRET.sub("«»", case)
    first, *others = masked.split("***")
    if not others or not around.startswith(first) or not around.endswith(others[-1]):
        return True
    position = len(first)
    for piece in others:
        position = around.find(piece, position)
        if position < 0:
            return True
        position += len(piece)
    return False
