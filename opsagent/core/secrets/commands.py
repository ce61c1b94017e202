"""Secrets in the arguments of programs whose flags do not name them, such as `mongodump -p`."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any

from opsagent.core.secrets import knowledge, values
from opsagent.core.secrets.page import Page, Span

_MOST_ARGUMENTS = 100
# What parts arguments in a shell, in a list of JSON or Python, in YAML, and in an audit record.
_GAP = (
    r"""["']?(?:,\s{0,80}+(?=["'])|\r?\n[ \t]{0,80}+(?:args:\s{1,80}+)?- +| a\d+=|[ \t]++(?:\\\r?\n\s*+)?)"""
)
_STARTS_A_COMMAND = ("ssh", "scp", "rsync", "sftp")


@cache
def programs() -> dict[str, dict[str, Any]]:
    return {
        program: usage for names, usage in knowledge.section("programs").items() for program in names.split()
    }


def find(page: Page) -> Iterator[Span]:
    for start, program in page.find(programs()):
        end = start + len(program)
        end += 4 * page.lower.startswith(".exe", end)
        is_word = (
            page.text[end : end + 1] in " \t\"'\r\n"
            and not page.text[start - 1 : start].replace("-", "a").isalnum()
        )
        if is_word and page.is_new(program, start):
            arguments = [(start, end), *_arguments(page, end)]
            page.read_to[program] = arguments[-1][1]
            for span in _secrets(page, programs()[program], arguments):
                if not knowledge.is_placeholder(page.text[span[0] : span[1]]):
                    yield span


def _arguments(page: Page, position: int) -> Iterator[Span]:
    for _ in range(_MOST_ARGUMENTS):
        gap = page.match(_GAP, position)
        if not gap or page.match(r"[|;&#]|\d?>", gap.end()):
            return
        is_listed = "," in gap[0] or "=" in gap[0]
        start, position = (is_listed and values.quoted(page, gap.end())) or values.argument(page, gap.end())
        if position <= gap.end() or page.text[start:position] in _STARTS_A_COMMAND:
            return
        yield start, position
        if start == gap.end() and page.text[position - 1] == ";":
            return


def _secrets(page: Page, usage: dict[str, Any], arguments: list[Span]) -> Iterator[Span]:
    words = [page.text[start:end] for start, end in arguments]
    if len(words) < 2 or ("when" in usage and usage["when"] not in words[1:4]):
        return
    # A program's name may be a word in a sentence, as in "mysql is down".
    if words[1] not in ("a", usage.get("when"), *usage.get("after", ())) and knowledge.is_prose(words[1]):
        return
    for index, word in enumerate(words):
        yield from _of_flag(page, usage, arguments[index : index + 2])
        if usage.get("login") and (login := re.match(r"(?:\w+=)?\w+/(.+?)(?:@[^@]*)?$", word[:300])):
            yield arguments[index][0] + login.start(1), arguments[index][0] + login.end(1)
        if nth := usage.get("after", {}).get(word):
            rest = [span for span in arguments[index + 1 :] if not page.text.startswith("-", span[0])]
            for start, end in rest[nth - 1 : nth]:
                value = page.text[start:end]
                if knowledge.looks_generated(value) or not (
                    usage.get("generated") or knowledge.is_prose(value)
                ):
                    yield start, end


def _of_flag(page: Page, usage: dict[str, Any], arguments: list[Span]) -> Iterator[Span]:
    """The value of the first argument, if it is a flag that takes a secret. It may be in the second."""
    (start, end), *following = arguments
    word = page.text[start:end]
    for how in ("flags", "joined", "apart", "pairs"):
        for flag in usage.get(how, "").split():
            # Short flags may be run together, as in `curl -fsSLu`.
            is_last = how == "pairs" and word.endswith(flag[1:]) and re.fullmatch("-[A-Za-z]{2,7}", word)
            joined = flag if len(flag) == 2 or how == "joined" else f"{flag}="
            if word == flag or is_last:
                if how == "joined" or not following or page.match(r"--|-[A-Za-z]$", *following[0]):
                    continue
                span = following[0]
            elif how != "apart" and word.startswith(joined):
                span = start + len(joined), end
            else:
                continue
            if how != "pairs":
                yield span
            elif user := page.match(r"(?!file:|env:|fd:)[^:%,=]*[:%,=]", *span):
                yield user.end(), span[1]
