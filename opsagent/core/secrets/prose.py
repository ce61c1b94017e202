"""A secret that no known syntax ties to its name: in a directive, a sentence, or a format that we have never seen.

Most text that speaks of secrets holds none, so the further a word is from the name, the more it must look the part.
"""

import re
from itertools import islice

from opsagent.core.secrets import knowledge, values
from opsagent.core.secrets.knowledge import MASK, Kind
from opsagent.core.secrets.page import Page, Span, compiled

_REACH = 160
_SETS_A_VARIABLE = r"(?:\bENV|\bARG|(?i:\bsetenv|\bsetx|\bset(?: -\w+)?|_header|_param)|\blogin \S+) +$"
# What leads from the name to the value within one clause, in English and in Chinese.
_LEADS = (
    r"(?i)(?:[^\s\0]{0,40}+(?<!,) ){0,8}?(?:(?:is|was|to|now|be|(?<=ed )from)(?: now)?:? +|[^\s:]{0,60}: +|= *)"
    r"|[^\s，。]{0,8}?[是为為成は][:：]? *"
)
_WORD = r"""(?:(?!["'`<>])[!-~])++"""
# Hosts, users, pods, error codes, calls and fields, which have digits and marks as passwords do.
_THING = (
    r"[a-z\d]+(?:[-_./:@]+[a-z\d]+)+|[a-z]+\d+|[A-Z]+[-_]?\d+|[\da-f]+|.*[(\[{=/\\].*|[A-Za-z_.:$-]+\d{0,3}"
)
_COMMON_WORDS = ("pass", "passwords", "pin")
_INFLECTED = ("ed", "ing", "ly", "ble", "ion", "ive", "ent", "ful", "less")


def find(page: Page, name: str, start: int, end: int) -> list[Span]:
    before = page.before(start)
    # Network devices put the kind of hash between, and Chinese needs no space.
    gap = page.match(r"[ \t]++(?:[05789] (?=\S{8}))?|(?<=[^\0-\u04ff])", end)
    if gap and not before.endswith("/"):
        if page.text.startswith(MASK, gap.end()):
            return []
        if span := _directive(page, name, before, gap) or _fitting(page, name, gap.end()):
            return [span]
        if found := _stated(page, name, end):
            return found
    return nearby(page, name, end)


def _directive(page: Page, name: str, before: str, gap: re.Match[str]) -> Span | None:
    """A setting with only space between its name and its value, which may then be any word."""
    kind, start = knowledge.kind_of(name), gap.end()
    line_end = page.line(start)[1]
    if kind == Kind.VAGUE or start == line_end or start == page.holder(gap.start() - 1)[1]:
        return None
    if before.endswith("ENV "):
        return values.quoted(page, start) or (start, line_end)
    word = page.match(r"\S{1,300}", start)
    value = word[0].rstrip(";") if word else ""
    if (
        not word
        or knowledge.is_prose(value)
        or knowledge.is_place(value)
        or re.fullmatch(r"-+[a-z-]+|[})\]]\W*", value)
    ):
        return None
    if not knowledge.holds_secret(name, value.strip("\"'")):
        return None
    if re.search(_SETS_A_VARIABLE, before):
        return values.argument(page, start)
    # "Password updated" also fills a line, but with a plain word that is neither indented nor aligned.
    is_coined = name == "PASS" or name.lower() not in ("password", "passwd", "passphrase", *_COMMON_WORDS)
    is_placed = not before.strip() and (before or len(gap[0]) > 1 or is_coined)
    is_last = page.match(r"[ \t]*$", word.end(), line_end)
    if is_last and kind == Kind.QUALIFIED and "pass" in name.lower() and knowledge.looks_chosen(value):
        return word.span()
    if kind == Kind.PASSWORD and name.isascii() and is_last and (is_placed or re.search("[_-]", name)):
        return values.argument(page, start)
    return None


def _stated(page: Page, name: str, position: int) -> list[Span]:
    """As in "the password for bob is X". "Changed from X to Y" has two."""
    found: list[Span] = []
    if knowledge.kind_of(name) < Kind.TOKEN:
        return found
    limit = min(page.line(position)[1], position + _REACH)
    while len(found) < 2 and (lead := page.match(_LEADS, position, limit)):
        position = lead.end()
        # Only the end of the sentence tells "is swordfish" from "is stored in Vault".
        last = page.match(r"[A-Za-z]{1,40}+(?=[.,]|[ \t]*(?:\r?\n|$))", position)
        if last and lead[0].strip() in ("is", "is:") and _is_password(name):
            is_word = knowledge.is_prose(last[0]) or last[0].endswith(_INFLECTED)
            found += [] if is_word else [last.span()]
        elif span := _fitting(page, name, position):
            found.append(span)
            position = span[1]
    return found


def _is_password(name: str) -> bool:
    return knowledge.kind_of(name) == Kind.PASSWORD and name.lower() not in _COMMON_WORDS


def _fitting(page: Page, name: str, start: int) -> Span | None:
    """The value here, if it looks as that kind of secret does."""
    holder_end = page.holder(start)[1]
    if start < holder_end and page.match(r"""[bENU]?["'`“‘「]|\$\$""", start) and page.is_new("quote", start):
        inside = values.quoted(page, start) or (start, start)
        page.read_to["quote"] = inside[1]
        value = page.text[inside[0] : inside[1]]
        is_secret = _is_password(name) and not knowledge.is_place(value)
        return inside if is_secret or _looks_like(name, value) else None
    word = page.match(r"[!-~]{1,300}", start, holder_end)
    if not word or re.match(r"[\w.-]+=[^=]|[(\[]|\w+\(|\*{3}", word[0]):
        return None
    value = word[0].rstrip(".,;:?)")
    # What ends the line needs less to be taken for the value of any name.
    is_last = word.end() == holder_end and knowledge.looks_chosen(value) and not re.fullmatch(_THING, value)
    if not (is_last or _looks_like(name, value)):
        return None
    whole = page.match(r"[!-~]+", start, holder_end) or word
    return start, start + len(whole[0].rstrip(".,;"))


def _looks_like(name: str, value: str) -> bool:
    lower = name.lower()
    if knowledge.is_placeholder(value):
        return False
    if value.isdecimal():
        return (
            (_is_password(name) or lower.endswith(("code", "码", "otp", "pin")))
            and len(value) >= 4
            and (len(value) >= 6 or lower == "pin")
        )
    if _is_password(name) or (lower == "bearer" and len(value) >= 8):
        return knowledge.looks_chosen(value)
    if lower in ("pass", "creds", "credentials") and not re.fullmatch(_THING, value):
        return knowledge.looks_chosen(value)
    is_hash = knowledge.kind_of(name) < Kind.TOKEN and re.fullmatch(r"(?i)[\da-f-]+", value)
    return knowledge.looks_generated(value) and not is_hash


def nearby(page: Page, name: str, end: int) -> list[Span]:
    """The last resort, which needs no syntax: the next few words that look like a value, whatever lies between."""
    if knowledge.kind_of(name) < Kind.TOKEN:
        return []
    limit = page.line(end)[1]
    # A line that ends with the name, or with a colon, goes on in the next.
    if page.match(r"[^\w\n]{0,8}$|.{0,120}:[ \t]*$", end, limit) and (gap := page.match(r"\s{1,80}+", limit)):
        limit = page.line(gap.end())[1]
    found = []
    words = compiled(_WORD).finditer(page.text, end, min(limit, end + _REACH))
    for word in islice(words, 16):
        value = word[0].strip(".,;:?)")
        start = word.start() + word[0].index(value)
        between = page.text[end:start]
        if MASK in word[0] or re.search(r"[a-z]\. [A-Z]", between):
            break
        # The value of another field is that field's business.
        if re.search(r"""(?<!alue)(?<!alues)["']?(?:=|["']: ?)["']?$""", between[-12:]) and between.strip(
            "\"'=:> "
        ):
            continue
        is_next = not re.search(r"[A-Za-z]{2}", between) or (
            start > page.line(end)[1] and word.end() == limit
        )
        is_quoted = page.text[start - 1] in "\"'" and "(" in between and _is_password(name)
        is_thing = re.fullmatch(_THING, value) and not re.fullmatch(r"(?=.*[A-Z])[A-Za-z\d+/]{20,}=*", value)
        if (is_thing and not (is_next or is_quoted)) or re.match(r"\w*[(\[]|[a-z_]+=\w", value):
            continue
        # Nor is it the rest of a path, an address or a call that the name is part of.
        if start > end and not page.match(r"[/(:@=]\S|\.\w", end) and _looks_like(name, value):
            in_quotes = page.text[start - 1] in "\"'" and values.quoted(page, start - 1)
            whole = page.match(r"(?:(?!</)[!-~])+", start) or word
            found.append(in_quotes or (start, start + len(whole[0].rstrip(".,;"))))
    return found


def is_sentence(page: Page, name: str, start: int, word: re.Match[str]) -> bool:
    """Whether what follows `name:` is a message, as in "cannot fetch token: connection refused"."""
    first, kind = word[0], knowledge.kind_of(name)
    before = page.before(start)
    second = page.match(r" (\S{1,40})", word.end())
    is_key = not before.strip(" \t+-")
    if not first.isascii():
        return kind != Kind.PASSWORD or any(part in first for part in knowledge.listed("values", "refusals"))
    # One error wrapped in another.
    if second and not is_key and re.fullmatch(r"[A-Za-z/.]+:", first):
        return True
    if not re.fullmatch(r"""[A-Z]?[a-z]+(?:'t)?(?:[.,:;!]*|["'].*)|[A-Z]{2,7}""", first):
        return False
    is_setting = kind >= Kind.TOKEN and ("_" in name or (is_key and name.endswith(("password", "phrase"))))
    if knowledge.is_prose(first.split('"')[0].rstrip("'")):
        return not (is_setting and second) or bool(second and knowledge.is_prose(second[1]))
    if second and knowledge.kind_of(first) and name.lower() in ("passwd", "secret", "token"):
        return True
    # "Cannot read secret: shop" names one.
    is_named = name.lower() in ("secret", "secrets") and re.search(r"[a-z] $", before)
    return kind != Kind.PASSWORD and not is_setting and bool(second or is_named)
