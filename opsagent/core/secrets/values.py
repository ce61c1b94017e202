"""Where a value ends: at the end of whatever holds it, be that quotes, brackets, a block, a field or the line."""

import re
from collections.abc import Iterator

from opsagent.core.secrets import knowledge
from opsagent.core.secrets.page import Page, Span, compiled

# A string's prefix in Python, SQL, C# or a shell, or a call around it such as Some( or crypt(.
_OPENS = r"""(?:[A-Za-z_.:]{1,30}\(|<<|[bruENU@$])?(\"{3}|'{3}|\$\$|["'`“‘「])"""
_CLOSES = {"“": "”", "‘": "’", "「": "」"}
_SHELL_WORD = r"""(?:(?:[^\s"'\\\0]|\\.)++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+'){1,20}+"""
_FIELD = r"""["']?[A-Za-z_][\w.\[\]-]{0,60}+["']?"""
_LEAF = (
    r"""(?P<text>"(?:[^"\\\n]|\\.?)*+"?|'[^'\n]*+'?|[^\s,:=\[\]{}()"']++)"""
    r"""(?P<names>\s{0,9}(?::(?!//)|=>?))?|[\[\]{}()]"""
)


def quoted(page: Page, start: int) -> Span | None:
    """The inside of the string that opens here. One that was cut off runs to the end of its line."""
    opening = page.match(_OPENS, start)
    if not opening:
        return None
    quote, inside = _CLOSES.get(opening[1], opening[1]), opening.end()
    if len(quote) > 1:
        closing = page.text.find(quote, inside)
        return inside, closing if closing >= 0 else page.line(inside)[1]
    # A quote that a letter follows closes nothing: it was part of the value, and nobody escaped it.
    plain = rf"(?:[^{quote}{opening[1]}\\]|\\.?|{quote}{quote}(?![,}}\]]))*+"
    body = rf"{plain}(?:{quote}(?=[A-Za-z\d]){plain}){{0,8}}+"
    line_end = page.line(inside)[1]
    found = page.match(body, inside, line_end)
    end = found.end() if found else inside
    if end == line_end and (more := page.match(rf"[^{quote}]{{1,4000}}+(?={quote}[,;]?\r?(?:\n|$))", end)):
        end = more.end()
    return inside, end


def argument(page: Page, start: int) -> Span:
    """One word as a shell reads it, less the quotes around the whole of it."""
    holder_end = page.holder(start)[1]
    word = page.match(_SHELL_WORD, start, holder_end)
    end = word.end() if word else start
    if (
        page.text[start : start + 1] in ("'", '"')
        and (inside := quoted(page, start))
        and inside[1] + 1 >= end
    ):
        return inside
    if end < holder_end and (rest := page.match(r"""["']\S{1,500}+""", end, holder_end)):
        end = rest.end()
    if substitution := page.match(
        r"\$\([^()\n]{1,200}\)|\{\{[^{}\n]{1,200}\}\}|<[A-Za-z][^<>\n]{1,80}>", start
    ):
        end = max(end, substitution.end())
    return start, end


def bare(page: Page, name: int, start: int, has_spaces: bool) -> Span:
    """A value without quotes. The mark that stands before its name is the one that parts it from the next field."""
    holder_start, end = page.holder(name)
    if end < start:
        holder_start, end = page.line(start)
    before = page.text[max(holder_start, name - 80) : name]
    if "]" in page.text[name:start]:
        # The field began earlier, as in user[password].
        before = re.sub(r"""[\w.]*\[["']?$""", "", before)
    mark = before.rstrip()[-1:]
    is_tight = page.text[start - 1] != " "
    is_setting = not before.strip(" \t+-#") or before.endswith("export ")
    stops = [r" \.\.\. ", r"</\w"]
    if page.text[holder_start - 1 : holder_start] == '"':
        stops.append(r"(?<!\\)\\[rn]")
    if before[-1:] in ("?", "&"):
        stops += [r"\s", rf"&{_FIELD}="]
    elif mark == ";":
        stops += [r";\s?[A-Za-z][\w ]{0,40}=", r";$"]
    elif mark and mark in ",{([":
        stops += [rf",\s?{_FIELD}\s?[=:]"]
    if is_tight or not is_setting:
        programs = (
            r"\./|/usr/|/bin/|(?:psql|pg_\w+|mysql\w*|docker|kubectl|curl|python3?|java|node|sudo|ssh)\s"
        )
        stops += [rf"[,;]?\s(?:{_FIELD}(?:=(?!=|$)|:\s)|--?[A-Za-z]|{programs}|&&|\|\s)", "[，。；]"]
        if not is_tight or page.text[start - 1] == ":":
            stops += [rf"\s{_FIELD}:"]
    if not has_spaces and not is_setting:
        stops.append(r"(?<!\\)[,;]?\s")
    stop = page.search("|".join(stops), start + 1, end)
    end = stop.start() if stop else end
    value = page.text[start:end].rstrip()
    for opening, closing in (("{", "}"), ("(", ")"), ("[", "]")):
        if before.count(opening) > before.count(closing) and value.count(closing) > value.count(opening):
            value = value[: value.rindex(closing)]
    return start, start + len(value)


def indented(page: Page, name: int) -> list[Span]:
    """The lines that belong to the key at `name`, as YAML nests them, each without its indent."""
    line_start = page.line(name)[0]
    if not page.is_new("indented", name):
        return []
    key = page.match(r"[ \t]*+(?:- +)?", line_start, min(name, line_start + 200))
    depth = key.end() - line_start if key else 0
    lines = []
    page.read_to["indented"] = page.line(name)[1]
    for start, end in page.lines_after(name):
        text = page.text[start:end]
        indent = len(text) - len(text.lstrip())
        if indent == len(text):
            continue
        if indent < depth or (indent == depth and not text.startswith("- ", indent)):
            break
        lines.append((start + indent, end))
        page.read_to["indented"] = end
    return lines


def nested(page: Page, lines: list[Span], every_key: bool = False) -> Iterator[Span]:
    """The values in the lines of a list or a mapping, but for those that only describe a secret."""
    for start, end in lines:
        entry = page.match(r"""(?:- +)?(?:["']?([\w./-]++)["']?:(?: +|$))?""", start, end)
        if entry and page.text[start] != "#" and (every_key or not _describes(entry[1] or "")):
            span = quoted(page, entry.end()) or (entry.end(), end)
            if page.text[span[0] : span[1]] not in ("|", "|-", ">", ">-"):
                yield span


def bracketed(page: Page, start: int, every_key: bool = False) -> Iterator[Span]:
    """The same for a list or an object in brackets."""
    if not page.is_new("bracketed", start):
        return
    depth, key = 0, ""
    for token in compiled(_LEAF).finditer(page.text, start):
        page.read_to["bracketed"] = token.end()
        if not token["text"]:
            depth += 1 if token[0] in "[{(" else -1
            if depth <= 0:
                return
        elif token["names"]:
            key = token["text"].strip("\"'")
        elif (every_key or not _describes(key)) and token[0] not in ("b", "u"):
            is_string = token[0][0] in "\"'"
            yield token.start() + is_string, token.end() - (is_string and token[0][-1] == token[0][0])


def _describes(key: str) -> bool:
    words = knowledge.words_of(key[-80:])
    return bool(words) and (knowledge.is_about(words[-1]) or words == ["key"])
