"""Finds a table with a header in lines of text, as df, psql, kubectl and CSV have them."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

from opsagent.tools.readings import keys
from opsagent.tools.readings.units import figure

Row = dict[str, str | None]
TITLE_LINES = 3
# These take the rest of the line, spaces and all.
_WIDE_COLUMNS = ("mounted_on", "command", "cmd", "description")
_BLOCKS = {"1024": "kib", "1K": "kib", "1M": "mib", "1G": "gib", "1B": "bytes"}


def lines_of(text: str) -> list[str]:
    """Without colours, rules and empty lines."""
    lines = (line.strip() for line in re.sub(r"\x1b\[[\d;]*m", "", text).splitlines())
    return [line for line in lines if line.strip("-+=|:, ")]


def find(lines: list[str]) -> tuple[list[str], list[Row]]:
    """The lines above the table, and its rows. Without a table, all of the lines."""
    body = [line for line in lines if not re.fullmatch(r"\(\d+ rows?\)", line)]
    for start in range(min(TITLE_LINES, len(body) - 2) + 1):
        heading = body[start].replace("Mounted on", "Mounted_on")
        for header, *rows in () if re.search(r"=|: |：", heading) else _splits([heading, *body[start + 1 :]]):
            if table := _table(header, rows):
                return body[:start], table
    return lines, []


def _splits(lines: list[str]) -> Iterator[list[list[str]]]:
    for delimiter in "|\t,;":
        if delimiter in lines[0]:
            with suppress(csv.Error):
                rows = csv.reader(
                    (line.strip("| ") for line in lines), delimiter=delimiter, skipinitialspace=True
                )
                yield [[cell.strip() for cell in row] for row in rows]
            return
    for gap in (r"\s+", r"\s{2,}"):
        yield [re.split(gap, line) for line in lines]


def _table(header: list[str], rows: list[list[str]]) -> list[Row]:
    is_a_row = any(figure(word) for name in header for word in name.split())
    if not rows or len(header) < 2 or is_a_row or _tells_a_state(header, rows):
        return []
    if header[-1].lower() in _WIDE_COLUMNS:
        last = len(header) - 1
        rows = [[*row[:last], " ".join(row[last:])] if row[last:] else row for row in rows]
    # free prints no heading over its first column, and leaves its last row short.
    if len(rows[0]) == len(header) + 1 and all(row and row[0].endswith(":") for row in rows):
        header, rows = ["name", *header], [[row[0].rstrip(":"), *row[1:]] for row in rows]
    elif any(len(row) != len(header) or row[0].endswith(":") for row in rows):
        return []
    if not any(figure(cell) or keys.is_state(cell) for row in rows for cell in row):
        return []
    header = _with_units(header)
    table = [dict(zip(header, row, strict=False)) for row in rows]
    # In a column of figures, a cell without one is a figure that is missing.
    figures = {name for name in header[1:] if any(figure(row.get(name, "")) for row in table)}
    figures -= {name for name in figures if keys.kind_of(name) or name.lower() in keys.NAMING}
    return [
        {name: None if name in figures and not figure(cell) else cell for name, cell in row.items()}
        for row in table
    ]


def _tells_a_state(first: list[str], rows: list[list[str]]) -> bool:
    """Whether a first line such as `nginx active` is a row. In `QUEUE FAILED`, over figures, it names a column."""
    if not keys.is_state(first[1]):
        return False
    below = [row[1] for row in rows if row[1:]]
    if len(first) == 2:
        return not ("".join(first).isupper() and all(map(figure, below)))
    return first[1].islower() and all(map(keys.is_state, below)) and not first[0].isalpha()


def _with_units(header: list[str]) -> list[str]:
    """df gives its sizes in the unit that one heading names."""
    blocks = next((name for name in header if name.endswith("-blocks")), None)
    if not blocks:
        return header
    unit = _BLOCKS.get(blocks.removesuffix("-blocks"), "blocks")
    sizes = {blocks: "size", "Used": "used", "Available": "available", "Avail": "avail"}
    return [f"{sizes[name]}_{unit}" if name in sizes else name for name in header]
