"""Masking on hostile text: the CPU time for four times the input, which is 4 where it is linear.

python -m bench.masking [--pairs] [--cases]

--pairs adds every two pieces joined, and --cases every labelled case. Both take minutes.
"""

import itertools
import sys
import time

from evals.secrets import cases, unmarked
from opsagent.core.masking import Redactor

PIECES = [
    "password", "password=", "password: ", "password ", "password=a ", "token: {", "token=[", 'token="', "token='''",
    "secret:\n ", "secret: |\n", "<password>", "key=", "key: a ", "--token ", "cookie: a ", "name: token\n",
    "a", "A1", "QUFB", "</td><td>", " -u a ", "user a on ",
    "mysql ", "curl -u ", "://a:", "a:b@", "@", "eyJ", "sk-", "AUTH ", "echo ", "-----BEGIN PRIVATE KEY",
    "$6$", "%25",
    "\\", '\\"', '"', "'", "&amp;", "\n", " ", "|", ",", "(", "token,user\n", "password  a\n",
    "(token) values ", "密码",
    "kind: Secret data: {", "data:\n", "password=<<A\n", "password=$$", "/hook/", "identified by ",
    "the password is ", "password=*** ", "password=null ", "token=1 ", 'password:"" ', "password=“",
    "key=“", "\"key='", '"key=', 'auth: "a"b',
]  # fmt: skip


def cost(piece, size, head=""):
    text = head + piece * (size // len(piece))
    started = time.process_time()
    Redactor().text(text)
    return time.process_time() - started


def main():
    pieces = list(PIECES)
    if "--pairs" in sys.argv:
        pieces += map("".join, itertools.permutations(PIECES, 2))
    if "--cases" in sys.argv:
        pieces += [unmarked(case) + " " for case in cases("forms") + cases("harmless")]
    rows = []
    for piece, head in itertools.product(pieces, ["", "password= @ "][: 1 + (len(pieces) < 100)]):
        size = 1000
        # Only what grows too fast on a small text is tried on a large one.
        if len(pieces) < 100 or cost(piece, 4 * size, head) > 6 * cost(piece, size, head):
            small, large = cost(piece, 25_000, head), cost(piece, 100_000, head)
            rows.append((large / small, large * 10, head, piece))
    for title, key in (("growth", 0), ("seconds for a megabyte", 1)):
        print(f"Worst {title}:")
        for row in sorted(rows, key=lambda row: -row[key])[:8]:
            print(f"  x{row[0]:.1f}  {row[1]:.1f} s/MB  {row[2]!r} {row[3][:60]!r}")


if __name__ == "__main__":
    main()
