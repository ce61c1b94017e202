"""A secret under a column's heading, or in the cell beside its name."""

import re
from collections.abc import Iterator

from opsagent.core.secrets import knowledge
from opsagent.core.secrets.knowledge import MASK, Kind
from opsagent.core.secrets.page import Page, Span, compiled

_WIDEST = 4000
_RULE = r"[-=+|:_ \t\u2500-\u257f]{3,}$"
_HEADING = r"[^\W\d][\w./()%-]*(?: [\w./()%-]+){0,3}|#|"
# For each way to part cells, a pattern whose group is one cell. The first that parts the line is taken.
_CELLS = {
    "[|│┃║]": r"(?:^|[|│┃║])([^|│┃║]*)",
    "\t": r"(?:^|\t)([^\t]*)",
    r"\S  +\S": r"(\S+(?: \S+)*)",
    ",": r'(?:^|,)("(?:[^"]|"")*+"|[^,]*)',
    ";": r'(?:^|;)("(?:[^"]|"")*+"|[^;]*)',
    " ": r"(\S+)",
}
_ITEM = r"""\s*+((?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|\([^()]*+\)|[^,()\[\]"'])*+)([,)\]])"""


def find(page: Page, name: str, start: int, end: int) -> list[Span]:
    if found := [*_tuples(page, name, start, end), *_copied(page, name, start, end)]:
        return found
    line = page.line(start)
    if line[1] - line[0] > _WIDEST or not page.is_new("table", start):
        return []
    page.read_to["table"] = line[1]
    parting = next((parting for parting in _CELLS if page.search(parting, *line)), None)
    if not parting:
        return []
    cells = _cells(page, line, parting)
    headings = [page.text[cell_start:cell_end] for cell_start, cell_end in cells]
    is_header = _is_header(page, line, parting, headings)
    found = list(_columns(page, line, parting, cells, headings)) if is_header else []
    # Or it is a row of a name and its value. Among more cells, the next may be a heading or a column's type.
    if parting not in (" ", ";") and name in headings[:-1]:
        index = headings.index(name) + 1
        value = headings[index]
        is_pair = sum(map(bool, headings)) == 2 and parting != "," and not found and not value.isupper()
        is_plausible = not knowledge.is_prose(value) and not re.match(r"[a-z ]+\(\d", value)
        if _is_secret(name, value) and is_plausible and (is_pair or knowledge.looks_chosen(value)):
            found.append(cells[index])
    return found


def _cells(page: Page, line: Span, parting: str) -> list[Span]:
    cells = []
    for cell in compiled(_CELLS[parting]).finditer(page.text[line[0] : line[1]]):
        start = line[0] + cell.end(1) - len(cell[1].lstrip(' "'))
        cells.append((start, start + len(cell[1].strip(' "'))))
    return cells


def _is_header(page: Page, line: Span, parting: str, headings: list[str]) -> bool:
    if not all(re.fullmatch(_HEADING, heading) for heading in headings):
        return False
    if parting == " ":
        known = knowledge.listed("values", "columns")
        return all(heading.lower() in known or knowledge.kind_of(heading) for heading in headings)
    # A table's first row has no row above it, though it may have a rule.
    for _ in range(2):
        if not line[0]:
            break
        line = page.line(line[0] - 1)
        if line[1] - line[0] > _WIDEST:
            break
        if not page.match(_RULE, *line):
            return any(map(str.isupper, headings)) or len(_cells(page, line, parting)) != len(headings)
    return True


def _columns(page: Page, line: Span, parting: str, cells: list[Span], headings: list[str]) -> Iterator[Span]:
    secret = [index for index, heading in enumerate(headings) if knowledge.kind_of(heading[:80])]
    if not secret or not page.is_new("rows", line[0]):
        return
    for row in page.lines_after(line[0]):
        if page.match(_RULE, *row):
            continue
        found = _cells(page, row, parting)
        if len(found) < 2:
            return
        page.read_to["rows"] = row[1]
        is_masked = MASK in page.text[row[0] : row[1]]
        for index in secret:
            if len(found) == len(cells):
                under = [found[index]]
            elif is_masked:
                continue
            elif parting == r"\S  +\S":
                # An empty cell, or one with a gap in it: go by what stands under the heading.
                left = cells[index][0] - line[0] + row[0]
                right = cells[index + 1][0] - line[0] + row[0] if index + 1 < len(cells) else row[1]
                under = [cell for cell in found if cell[1] > left and cell[0] < right]
            else:
                # The secret may itself hold the mark that parts cells.
                under = found[index : index + 1 + max(0, len(found) - len(cells))]
            if under and _is_secret(headings[index], page.text[under[0][0] : under[-1][1]]):
                yield under[0][0], under[-1][1]


def _is_secret(heading: str, value: str) -> bool:
    if not knowledge.holds_secret(heading, value):
        return False
    # Kubernetes heads a column of names with SECRET, and has objects with names such as `db-secret`.
    is_object = re.fullmatch(r"(?:[a-z\d]+-)*(?:secret|token|credential)s?", heading) and "-" in heading
    if is_object or heading.lower() in ("secret", "secrets") or knowledge.kind_of(heading) == Kind.QUALIFIED:
        is_name = re.fullmatch(r"[a-z\d]+(?:-[a-z\d]+)+", value)
        return knowledge.looks_generated(value) or (knowledge.looks_chosen(value) and not is_name)
    return True


def _copied(page: Page, name: str, start: int, end: int) -> Iterator[Span]:
    """The rows under a COPY statement, as pg_dump writes them."""
    names = page.match(r'[\w ,"]{0,2000}+\) FROM stdin;', end) and re.search(
        r"\([^()]*$", page.before(start, 2000)
    )
    if not names:
        return
    column = names[0].count(",")
    for row in page.lines_after(start):
        cells = _cells(page, row, "\t")
        if len(cells) <= column or page.search(r"\\\.$|FROM stdin;", *row):
            return
        if _is_secret(name, page.text[cells[column][0] : cells[column][1]].replace("\\N", "")):
            yield cells[column]


def _tuples(page: Page, name: str, start: int, end: int) -> Iterator[Span]:
    """Names in one list and rows in others, as INSERT and the JSON of databases have them."""
    rows = page.match(
        r"""(?i)[\w\s,"'`]{0,400}+(?:\)\s*values\s*(?=\()|\],\s*"(?:rows|values|data)":\s*\[\s*(?=\[))""", end
    )
    names = rows and re.search(r"""[(\[][\w\s,"'`]*$""", page.text[max(0, start - 400) : start])
    if not rows or not names:
        return
    column, position = names[0].count(","), rows.end()
    while opening := page.match(r"\s*+,?\s*+[(\[]", position):
        position, index = opening.end(), 0
        while item := page.match(_ITEM, position, position + _WIDEST):
            if index == column and knowledge.holds_secret(name, item[1].strip("\"' ")):
                is_string = item[1][0] in "\"'"
                yield item.start(1) + is_string, item.start(1) + len(item[1].rstrip()) - is_string
            position, index = item.end(), index + 1
            if item[2] != ",":
                break
        else:
            return
