"""Infers readings from lines of text: a table with a header, `key=value` pairs, and a label beside a figure.

Where a line could mean two things it gives nothing, so that a check on it is UNKNOWN and never a false OK.
"""

import re
from collections import Counter
from collections.abc import Iterator

from opsagent.core.readings import Entity, Reading
from opsagent.language.vocabulary import any_of, meanings
from opsagent.tools.readings import from_json, keys, tables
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
    lines = [line for line in tables.lines_of(text) if len(line) <= _MAX_LINE_CHARS]
    if any(map(_LOG_LINE.match, lines[:3])) and len(lines) > 1:
        return
    # Alone, a figure or a word is what the tool tells. Among others, it could be anything.
    if len(lines) == 1 and re.fullmatch(r"[^\W\d_]{2,30}", lines[0]) and not figure(lines[0]):
        facts.add(None, "state", lines[0])
        return
    is_alone = len(lines) == 1 and len(_between(lines[0])[1]) == 1
    lines, rows = tables.find(lines)
    from_json.infer(facts, rows)
    # In "orders lag 5 s" and "users lag 9 s", the first words are names because the rest is alike.
    rests = Counter(rest for _, rest in set(map(_first_and_rest, lines)) if rest)
    for line in lines:
        if not _LOG_LINE.match(line):
            _line(facts, line, rests[_first_and_rest(line)[1]] > 1, is_alone)


def _first_and_rest(line: str) -> tuple[str, tuple[str, ...]]:
    first, _, rest = " ".join(line.split()).partition(" ")
    if keys.is_state(rest):
        return first, ("state",) * (not first.endswith(":"))
    return first, tuple(keys.words_of(" ".join(_between(rest)[0])))


def _line(facts: Facts, line: str, starts_with_name: bool, is_alone: bool) -> None:
    line = " ".join(line.replace("`", "").split()).removeprefix("- ").removesuffix(".")
    pairs = re.findall(r"""([\w.%-]+)=("[^"]*"|[^\s,;]*)""", line)
    if len(pairs) > 1 and line.startswith(f"{pairs[0][0]}="):
        from_json.infer(facts, {key: value.strip('"') for key, value in pairs})
        return
    if sized := re.fullmatch(r"(\S+) (/\S*)", line):  # as du and wc print
        line = f"{sized[2]} {sized[1]}"
    clauses = re.split(f"{_CLAUSE_END}| {any_of(keys.said('joins'))} ", line)
    subject, start = None, len(facts.readings)
    for n, clause in enumerate(filter(None, map(str.strip, clauses))):
        first, _, rest = clause.partition(" ")
        name = first.removesuffix(":")
        second, _, after = rest.partition(" ")
        is_first_of_many = n == 0 and (starts_with_name or (not rest and bool(pairs)))
        if (rest or n == 0) and (facts.was_given(name) or _is_subject(first, rest, is_first_of_many)):
            subject, clause = facts.entity(name, None), rest
            if first != name and meanings("state_words").get(rest.lower(), "negation") != "negation":
                clause = f"state: {rest}"
        elif first == name and after and keys.kind_of(first) and _NAME.fullmatch(second.rstrip(":")):
            subject, clause = (
                facts.entity(second.rstrip(":"), keys.kind_of(first)),
                after,
            )  # host db-1: load 3
        _clause(facts, subject, clause, facts.readings[-1:], is_alone)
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
        return name.startswith("/") or _is_one_of_a_series(name)
    # That `io_running: yes` and `sql_running: yes` are alike makes no names of their labels.
    return (
        is_one_of_many and not (first.endswith(":") and rest.lower() in ("yes", "no", "true", "false"))
    ) or bool(_NAME.fullmatch(name))


def _is_one_of_a_series(name: str) -> bool:
    """As db-1 and db-a are, where free-space is a label."""
    return bool(_NAME.fullmatch(name) and re.search(r"\d|\w\w-[a-zA-Z]$", name))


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


def _clause(facts: Facts, subject: Entity | None, clause: str, before: list[Reading], is_alone: bool) -> None:
    texts, figures = _between(clause)
    if not figures:
        _text(facts, subject, clause)
        return
    if figures[0][1] and in_base(*figures[0])[1] == "seconds" and not texts[0].rstrip().endswith((":", "=")):
        is_state = _state(facts, subject, texts[0])  # the backup failed 3 hours ago
        if is_state and not subject and texts[0].split()[0].endswith(":"):
            subject, texts[0] = facts.readings[-1].subject, texts[0].partition(" ")[2]
    # "on /data" names what the figures are about.
    paths = [path for text in texts for path in re.findall(r"(?<!\S)/[^\s:]*", text)]
    if len(paths) == 1:
        subject = facts.entity(paths[0], None, subject)
        texts = [text.replace(paths[0], " ") for text in texts]
    for (value, unit), label in _labelled(texts, figures):
        words = [word for word in label.split() if word.lower().strip(":") not in keys.said("filler")]
        names = [word.strip(":") for word in words if _is_one_of_a_series(word.strip(":"))]
        about = facts.entity(names[0], None, subject) if len(names) == 1 else subject
        key = " ".join(word for word in words if word.strip(":") not in names)
        if len(keys.words_of(key)) <= _MAX_LABEL_WORDS and not keys.is_identifier(key) and not names[1:]:
            quantity, in_name = keys.quantity_and_unit(key)
            # In "/ has 40 GB free, /data has 1 GB", the second figure is of the same thing.
            alike = [
                one
                for one in before
                if one.subject not in (None, about) and one.unit == in_base(value, unit)[1]
            ]
            if quantity in keys.LIMITS and before:
                facts.add(before[0].subject, before[0].quantity, value, unit, "limit")
            elif quantity or about or is_alone:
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
    pair, words = _PAIR.fullmatch(clause), clause.split()
    if pair and len(pair[1].split()) <= 3 and (" " not in pair[2] or keys.is_state(pair[2])):
        from_json.add_field(facts, subject, pair[1], pair[2].strip("\"'"))
        return
    # A short sentence that ends by naming something: "checkout is owned by team payments".
    names_one = subject and 2 < len(words) <= _MAX_LABEL_WORDS + 2 and words[-2] in keys.BELONGS_TO
    if not _state(facts, subject, clause) and names_one:
        facts.add(subject, words[-2], words[-1])


def _state(facts: Facts, subject: Entity | None, clause: str) -> bool:
    """A state ends its clause, or only a time or a reason follows it: "the backup failed at 02:00"."""
    words, filler = clause.split(), keys.said("filler")
    for end in range(1, min(len(words), _MAX_LABEL_WORDS + 1) + 1):
        start = end - 2 if end > 1 and keys.is_state(" ".join(words[end - 2 : end])) else end - 1
        label, state, rest = words[:start], " ".join(words[start:end]), words[end:]
        is_over = not rest or (label and (state.endswith(":") or rest[0] in filler))
        if not (keys.is_state(state) and is_over):
            continue
        if keys.said("negations").intersection(word.lower() for word in (*label, *rest[:1])):
            return False
        if label[1:] and not subject and (label[0].endswith(":") or set(label[1:]) <= filler):
            subject, label = facts.entity(label[0].rstrip(":"), None), label[1:]
        named = [word for word in keys.words_of(" ".join(label)) if word not in filler]
        facts.add(subject, "_".join(named) or "state", state.rstrip(":"))
        return True
    return False
