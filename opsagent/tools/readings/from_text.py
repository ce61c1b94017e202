"""Infers readings from lines of text: a table with a header, `key=value` pairs, and a label beside a figure.

Where a line could mean two things it gives nothing, so that a check on it is UNKNOWN and never a false OK.
"""

import re
from collections import Counter
from collections.abc import Iterator

from opsagent.core.readings import Entity, Reading
from opsagent.language.vocabulary import any_of
from opsagent.tools.readings import from_json, keys
from opsagent.tools.readings.facts import Facts
from opsagent.tools.readings.units import NO_NUMBER, NUMBER, SPAN, UNIT, figure, in_base, is_unit

_MAX_LINE_CHARS = 500
_MAX_LABEL_WORDS = 5
_LOG_LINE = re.compile(r"\W?(?:\w{3} +\d{1,2} |\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d")
_FIGURE = re.compile(
    rf"(?<![^\s:=(：一-鿿])(?<!\d:)(?:(?P<span>{SPAN})|(?P<number>{NUMBER}|{NO_NUMBER})(?P<gap> ?)(?P<unit>{UNIT})?)"
    r"(?![\w/:%-]|[.,]\d)"
)
_CLAUSE_END = r"[,;，；] |[|;，；。()]|\. |\s(?=[\w.%-]+=)"
_PAIR = re.compile(r"([^:=：]{1,60}?) ?(?:=|：|: |:(?=[^\W\d]))\s*(.+)")
_NAME = re.compile(r"/\S*|[^\W\d][\w@]*(?:[.-][\w@]+)+(?::\d+)?|\d+(?:\.\d+){3}(?::\d+)?")


def infer(facts: Facts, text: str) -> None:
    lines = [line.strip() for line in re.sub(r"\x1b\[[\d;]*m", "", text).splitlines()]
    lines = [line for line in lines if line.strip("-+=| ") and len(line) <= _MAX_LINE_CHARS]
    if any(map(_LOG_LINE.match, lines[:3])) and len(lines) > 1:
        return
    if rows := _table(lines):
        from_json.infer(facts, rows)
        return
    # In "orders lag 5 s" and "users lag 9 s", the first words are names because the rest is alike.
    rests = Counter(rest for _, rest in set(map(_first_and_rest, lines)) if rest)
    for line in lines:
        if not _LOG_LINE.match(line):
            _line(facts, line, rests[_first_and_rest(line)[1]] > 1)


def _first_and_rest(line: str) -> tuple[str, tuple[str, ...]]:
    first, _, rest = " ".join(line.split()).partition(" ")
    if keys.is_state(rest):
        return first, ("state",) * (not first.endswith(":"))
    return first, tuple(keys.words_of(" ".join(_between(rest)[0])))


def _table(lines: list[str]) -> list[dict[str, str]]:
    lines = [line for line in lines if not re.fullmatch(r"\(\d+ rows?\)", line)]
    if len(lines) < 2 or re.search(r"=|: |：", lines[0]):
        return []
    lines[0] = lines[0].replace("Mounted on", "Mounted_on")
    for separator in (r"\s*\|\s*", r"\t+", r"\s*,\s*", r"\s+", r"\s{2,}"):
        header, *rows = (re.split(separator, line.strip("| ")) for line in lines)
        if len(header) < 2 or any(figure(name) or _FIGURE.search(name) for name in header):
            continue
        # free prints no heading over its first column, and leaves its last row short.
        unheaded = all(row[0].endswith(":") and len(row) <= len(header) + 1 for row in rows)
        if header[-1].lower() in ("mounted_on", "command", "cmd", "description"):
            last = len(header) - 1
            rows = [[*row[:last], " ".join(row[last:])] if row[last:] else row for row in rows]
        is_a_row = len(header) == 2 and keys.is_state(header[1])
        if unheaded and len(rows[0]) == len(header) + 1:
            header, rows = ["name", *header], [[row[0].rstrip(":"), *row[1:]] for row in rows]
        elif is_a_row or any(len(row) != len(header) for row in rows):
            continue
        if not any(figure(cell) or keys.is_state(cell) for row in rows for cell in row):
            continue
        blocks = next((match for name in header if (match := re.fullmatch(r"(\w+)-blocks", name))), None)
        if blocks:  # df gives sizes in the unit that this heading names
            unit = {"1024": "kib", "1K": "kib", "1M": "mib", "1G": "gib", "1B": "bytes"}.get(
                blocks[1], "blocks"
            )
            sizes = {blocks[0]: "size", "Used": "used", "Available": "available", "Avail": "avail"}
            header = [f"{sizes[name]}_{unit}" if name in sizes else name for name in header]
        return [dict(zip(header, row, strict=False)) for row in rows]
    return []


def _line(facts: Facts, line: str, starts_with_name: bool) -> None:
    line = " ".join(line.replace("`", "").split()).removeprefix("- ").removesuffix(".")
    pairs = re.findall(r"""([\w.%-]+)=("[^"]*"|[^\s,;]*)""", line)
    if len(pairs) > 1 and line.startswith(f"{pairs[0][0]}="):
        from_json.infer(facts, {key: value.strip('"') for key, value in pairs})
        return
    if sized := re.fullmatch(r"(\S+) (/\S*)", line):  # as du and wc print
        line = f"{sized[2]} {sized[1]}"
    if re.fullmatch(r"[^\W\d_]{2,30}", line) and not figure(line):  # as systemctl is-active prints
        facts.add(None, "state", line)
        return
    clauses = re.split(f"{_CLAUSE_END}| {any_of(keys.said('joins'))} ", line)
    subject, start = None, len(facts.readings)
    for n, clause in enumerate(filter(None, map(str.strip, clauses))):
        first, _, rest = clause.partition(" ")
        name = first.removesuffix(":")
        second, _, after = rest.partition(" ")
        is_first_of_many = n == 0 and (starts_with_name or (not rest and bool(pairs)))
        if (rest or n == 0) and (facts.was_given(name) or _is_subject(first, rest, is_first_of_many)):
            subject, clause = facts.entity(name, None), rest
        elif first == name and after and keys.kind_of(first) and _NAME.fullmatch(second.rstrip(":")):
            subject, clause = (
                facts.entity(second.rstrip(":"), keys.kind_of(first)),
                after,
            )  # host db-1: load 3
        _clause(facts, subject, clause, facts.readings[start:][-1:])
        if facts.readings[start:] and not subject and isinstance(facts.readings[-1].value, str):
            subject = facts.readings[-1].subject


def _is_subject(first: str, rest: str, is_one_of_many: bool) -> bool:
    name = first.removesuffix(":")
    if (
        name.lower() in keys.said("filler")
        or figure(name)
        or "=" in name
        or name.lower() in keys.said("negations")
    ):
        return False
    if first.endswith(":") and (figure(rest) or keys.is_state(rest)):
        return name.startswith("/") or bool(_NAME.fullmatch(name) and re.search(r"\d", name))
    return is_one_of_many or bool(_NAME.fullmatch(name))


def _between(clause: str) -> tuple[list[str], list[tuple[float, str | None]]]:
    """The figures, and the texts before, between and after them."""
    texts, figures, end = [], [], 0
    for match in _FIGURE.finditer(clause):
        stop = match.end()
        if match["unit"] and not is_unit(match["unit"]):
            if not match["gap"]:
                continue
            stop = match.end("number")
        if found := figure(clause[match.start() : stop]):
            texts.append(clause[end : match.start()])
            figures.append(found)
            end = stop
    return [*texts, clause[end:]], figures


def _clause(facts: Facts, subject: Entity | None, clause: str, before: list[Reading]) -> None:
    texts, figures = _between(clause)
    if not figures:
        _text(facts, subject, clause)
        return
    # "on /data" names what the figures are about.
    paths = [path for text in texts for path in re.findall(r"(?<!\S)/[^\s:]*", text)]
    if len(paths) == 1:
        subject = facts.entity(paths[0], None, subject)
        texts = [text.replace(paths[0], " ") for text in texts]
    for (value, unit), label in _labelled(texts, figures):
        words = [word for word in label.split() if word.lower().strip(":") not in keys.said("filler")]
        names = [
            word.strip(":") for word in words if _NAME.fullmatch(word.strip(":")) and re.search(r"\d", word)
        ]
        about = facts.entity(names[0], None, subject) if len(names) == 1 else subject
        key = " ".join(word for word in words if word.strip(":") not in names)
        if len(keys.words_of(key)) <= _MAX_LABEL_WORDS and not keys.is_identifier(key) and not names[1:]:
            quantity, in_name = keys.quantity_and_unit(key)
            # In "/ has 40 GB free, /data has 1 GB", the second figure is of the same thing.
            alike = [one for one in before if one.subject != about and one.unit == in_base(value, unit)[1]]
            facts.add(about, quantity or (alike[0].quantity if alike else ""), value, unit or in_name)


def _labelled(
    texts: list[str], figures: list[tuple[float, str | None]]
) -> Iterator[tuple[tuple[float, str | None], str]]:
    before = [(keys.words_of(text) or [""])[-1] for text in texts]
    if len(figures) == 1 or (before[1] in keys.said("bounds") and len(figures) == 2):
        # In "3 errors in the last 5 minutes" and "40 of 100 used", only the first is the reading.
        own = re.split(f" {any_of(keys.said('links'))} ", texts[1])[0]
        after = texts[1] if len(figures) == 1 else f"{own} {texts[2]}"
        is_bound = before[0] in keys.said("bounds") and not texts[0].rstrip().endswith((":", "="))
        if not is_bound and not keys.is_identifier(texts[0]):
            yield figures[0], f"{texts[0]} {after}"
    elif all(before[:-1]) and not before[-1]:
        yield from zip(figures, texts, strict=False)
    elif all(before[1:]) and not before[0]:
        yield from zip(figures, texts[1:], strict=True)


def _text(facts: Facts, subject: Entity | None, clause: str) -> None:
    words = clause.split()
    negated = len(words) > 1 and words[-2].lower() in keys.said("negations")
    state = " ".join(words[-1 - negated :])
    label = words[: -1 - negated]
    pair = _PAIR.fullmatch(clause)
    if pair and len(pair[1].split()) <= 3 and len(pair[2].split()) <= 1 + negated:
        from_json.add_field(facts, subject, pair[1], pair[2].strip("\"'"))
    elif (
        keys.is_state(state)
        and len(label) <= _MAX_LABEL_WORDS
        and not keys.said("negations") & set(keys.words_of(" ".join(label)))
    ):
        if (
            label
            and not subject
            and (label[0].endswith(":") or (len(label) == 2 and label[1] in keys.said("filler")))
        ):
            subject, label = facts.entity(label[0].rstrip(":"), None), label[1:]
        named = [word for word in keys.words_of(" ".join(label)) if word not in keys.said("filler")]
        facts.add(subject, "_".join(named) or "state", state)
