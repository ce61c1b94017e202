"""All that the commands print. Text is masked, and control characters are shown, not obeyed."""

import io
import math
import os
import re
import sys
from contextlib import redirect_stdout
from typing import Any, TextIO

import typer

from opsagent.core.masking import CONTROL, Redactor
from opsagent.core.records import to_json

_redactor = Redactor()
_results: TextIO | None = None


def mask_with(redactor: Redactor) -> None:
    global _redactor
    _redactor = redactor


class _Notes(io.RawIOBase):
    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return sys.stderr.fileno()

    def write(self, data: Any) -> int:
        note(bytes(data).decode(errors="replace").removesuffix("\n"))
        return len(data)


def reserve_stdout() -> None:
    """Keep standard output for the result: what a user's Python tool prints goes to standard error."""
    global _results
    _results = _results or sys.stdout
    # By the line, since print() writes a name and its value apart.
    sys.stdout = io.TextIOWrapper(io.BufferedWriter(_Notes()), "utf-8", "replace", line_buffering=True)


def safe(text: str) -> str:
    text = _redactor.text(text).replace("\r\n", "\n")
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def result(text: str, marked: list[str] | None = None) -> None:
    """To standard output. On a terminal, the `marked` pieces stand out."""
    text = safe(text)
    if marked:
        pieces = "|".join(map(re.escape, sorted(marked, key=len, reverse=True)))
        text = re.sub(
            rf"(?<![\d.])(?:{pieces})(?!\.?\d)", lambda m: typer.style(m[0], fg="red", underline=True), text
        )
    typer.echo(text, file=_results)


def is_terminal() -> bool:
    """Whether a person is reading the result as it is written."""
    stream = _results or sys.stdout
    return bool(stream and stream.isatty())


def write(text: str) -> None:
    """A piece of the result, which leaves the line open."""
    typer.echo(safe(text), file=_results, nl=False)


def erase(text: str) -> bool:
    """Take the pieces just written off the terminal. Where they have scrolled off it, only end their line."""
    from unicodedata import east_asian_width

    columns, height = os.get_terminal_size((_results or sys.stdout).fileno())
    rows = 0
    for line in safe(text).expandtabs().split("\n"):
        width = sum(2 if east_asian_width(char) in "WF" else 1 for char in line)
        rows += max(1, math.ceil(width / max(1, columns)))
    is_erasable = rows < height and os.environ.get("TERM") != "dumb"
    up = f"\x1b[{rows - 1}A" if rows > 1 else ""
    typer.echo(f"\r{up}\x1b[J" if is_erasable else "\n", file=_results, nl=False)
    return is_erasable


def result_json(data: object) -> None:
    text = to_json(_redactor.data(data), indent=2)
    typer.echo(CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text), file=_results)


def note(text: str, colour: str | None = None, *, dim: bool = False) -> None:
    """To standard error."""
    try:
        typer.secho(safe(text), err=True, fg=colour, dim=dim)
    except OSError:
        # Nobody is watching the progress any more, but the result may still be wanted.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def warn(text: str) -> None:
    note(f"warning: {text}", "yellow")


def error(text: str) -> None:
    note(f"error: {text}", "red")


def confirm(question: str) -> bool:
    # On one line, so that a value cannot push the real call out of sight.
    typer.secho(safe(question).replace("\n", "\\n") + " [y/N] ", err=True, nl=False, bold=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def read_line(prompt: str) -> str:
    """Raises EOFError at the end of the input."""
    if sys.stdin is None:
        raise EOFError
    if not sys.stdin.isatty():
        return input()
    # input() edits lines only when it can draw on the real standard output.
    with redirect_stdout(_results if _results and _results.isatty() else sys.stderr):
        return input(prompt)


def table(rows: list[list[str]]) -> None:
    cells = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        result("  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())
