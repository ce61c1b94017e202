"""Reads knowledge.yaml, and judges names and values by it."""

import re
from enum import IntEnum
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

MASK = "***"


class Kind(IntEnum):
    """How surely a name is a secret's."""

    NONE = 0
    VAGUE = 1
    """As `key`: only a value that looks generated is one."""
    QUALIFIED = 2
    """As `token_prod`, which goes on with a word that we don't know: a figure is none."""
    TOKEN = 3
    PASSWORD = 4


@cache
def section(name: str) -> Any:
    return _knowledge()[name]


@cache
def _knowledge() -> Any:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    return yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), loader)


@cache
def listed(part: str, name: str) -> frozenset[str]:
    return frozenset(section(part)[name].split())


@cache
def stems() -> tuple[str, ...]:
    """Every secret's name holds one of these."""
    words = {word.lstrip("*") for name in ("password", "token", "vague") for word in listed("names", name)}
    # The end of a pair lies within its second word, and so is found however the two are joined.
    words |= {pair[-3:] if pair.endswith("key") else pair[-4:] for pair in listed("names", "pairs")}
    short = [word for word in words if len(word) <= 4]
    return (*short, *(word for word in words if not any(stem in word for stem in short)))


def words_of(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![^\W\dA-Z_])|[A-Z]?[^\W\dA-Z_]+", name)]


@lru_cache(maxsize=4096)
def kind_of(name: str) -> Kind:
    """The last telling word decides, with the words around it."""
    lower = name.lower()
    if not any(stem in lower for stem in stems()):
        return Kind.NONE
    words = words_of(name)
    best = Kind.NONE
    for index in reversed(range(len(words))):
        before = words[index - 1] if index else ""
        kind = _kind_of_word(before, words[index].removesuffix("s")) or _kind_of_word(before, words[index])
        if kind and (before in listed("names", "switches") or words[0] in ("has", "is", "max", "num")):
            return Kind.NONE
        if kind == Kind.VAGUE and name.isupper() and before and words[index:] in (["key"], ["auth"]):
            kind = Kind.TOKEN
        if kind:
            is_last = index == len(words) - 1 or words[index + 1 :] in (["code"], ["hash"], ["confirmation"])
            best = max(best, kind if is_last else min(kind, Kind.QUALIFIED))
        # In `secret_key_ref` and `password_reset_token` the last word settles it.
        if not kind and is_about(words[index]):
            return Kind.VAGUE if not best and words[index - 1 :] == ["session", "id"] else best
        if best > Kind.VAGUE:
            break
    return best


def _kind_of_word(before: str, word: str) -> Kind:
    if not listed("names", "plain").isdisjoint((word, before + word)):
        return Kind.NONE
    if not listed("names", "pairs").isdisjoint((word, before + word)) or word.endswith("apikey"):
        return Kind.TOKEN
    for kind in (Kind.PASSWORD, Kind.TOKEN, Kind.VAGUE):
        name = kind.name.lower()
        if word in listed("names", name) or word.endswith(_endings(name)):
            return kind
    return Kind.NONE


@cache
def _endings(name: str) -> tuple[str, ...]:
    return tuple(word[1:] for word in listed("names", name) if word[0] == "*")


def is_one_name(words: str) -> bool:
    """Whether two words, joined, mean something that the second does not alone."""
    words = words.lower().removesuffix("s")
    return words in listed("names", "pairs") or words in listed("names", "plain")


def is_about(word: str) -> bool:
    return word in listed("names", "about")


def is_prose(word: str) -> bool:
    return word.lower().rstrip(".,:;!?)") in listed("values", "prose")


def is_placeholder(value: str) -> bool:
    """Whether it stands for a secret that is absent, hidden already or kept elsewhere."""
    if not value or value.strip("()[]<>").lower() in listed("values", "none"):
        return True
    if value[0] not in "$<{[(%*•":
        return False
    return bool(
        re.fullmatch(
            r"[*•]+|\{\}|\[\]|\$\d\d?|\$\{[\w.]+(?::?\?[^}]*)?\}|\$(?:[A-Z]+|[A-Za-z]+_[\w]*|password|token)|\$\(.*\)"
            r"|\$?\{\{.*\}\}|<[A-Za-z_-]+(?: [^<>]*)?>|\([a-z]+(?: [a-z]+)+\)|%[A-Z_]+%|%\(\w+\)s",
            value,
        )
    )


def _is_complaint(value: str) -> bool:
    """As a form's errors put it, under the field's name: "must not be blank"."""
    words = value[:80].split()
    return len(words) > 2 and words[0] in listed("values", "complaints") and is_prose(words[1])


def is_figure(value: str) -> bool:
    """A number with or without a unit, a time, an address or a version."""
    return bool(
        re.fullmatch(
            r"(?i)[-+v^~]?\d[\d.,:/TZ+-]*(?:e[+-]\d+|%|[nuµm]?s|[mhdwyx]|[kmgt]i?b?|b|min|sec)?|(?:[\d.]+[dhms]){2,4}|nan|[-+]?inf",
            value,
        )
    )


def is_place(value: str) -> bool:
    """A path, a URL, a file, a host or a mailbox."""
    return bool(
        re.fullmatch(
            r"(?:~|\.\.?|[A-Z]:|file:|unix:)?[/\\][a-z._A-Z][a-z\d._-]*(?:[/\\][\w.@~-]*)*|[a-z+]+://\S*|arn:\S+"
            r"|[\w/@-]+(?:\.[\w-]+)*\.[a-z]{2,5}(?::\d+)?",
            value[:300],
        )
    )


def looks_chosen(value: str) -> bool:
    """Whether it is more like a password than like a word, a figure or the name of a thing."""
    if len(value) < 4 or is_place(value) or not value.isascii():
        return False
    if value.isdecimal():
        return len(value) >= 6
    if re.fullmatch(
        r"[A-Za-z_/'()-]+|(?i:sha|md|utf|base|argon|pbkdf|scram-sha|aes|ssh|tlsv?|http/|[rhe]s|0x)-?\d[\w.]*",
        value,
    ):
        return looks_generated(value)
    return not is_figure(value) and bool(re.search(r"[A-Za-z]", value) and re.search(r"[\d!@#$%^&*]", value))


def looks_generated(value: str) -> bool:
    """Whether it changes between digits, capitals and small letters more often than names do."""
    value = value[:200]
    if len(value) < 10 or " " in value or is_place(value) or re.match(r"\d{4}-\d\d-|SHA256:|sha256:", value):
        return False
    if re.fullmatch(r"(?i)[\da-f-]{16,}", value):
        return not value.isdecimal()
    for part in re.findall(r"[A-Za-z\d+/]{10,}", value.replace("_", "") if not value.islower() else value):
        if "/" in part and part.islower():
            continue
        runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|\d+", part)
        if len(runs) >= 4 and len(part) < 3.4 * len(runs) and (len(part) > 11 or not part.islower()):
            return True
    return bool(re.search(r"(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{16}|[A-Z\d]{20}", value))


def holds_secret(name: str, value: str) -> bool:
    """Whether a value that is plainly this name's is a secret."""
    kind = kind_of(name)
    if not kind or is_placeholder(value) or _is_complaint(value):
        return False
    if kind == Kind.VAGUE:
        # Alone, `key` is as often a row's or a cache entry's, which may be a hash, or it gives a secret's name.
        if name.lower() == "key" and re.search(r"^[\da-f-]+$|(?i:passw|token|secret|api_?key)", value):
            return False
        is_login = (
            name.lower().endswith("auth") and re.fullmatch(r"[^\s()=,]+=*", value) and not is_place(value)
        )
        return bool(is_login and (looks_chosen(value) or len(value) > 15)) or looks_generated(value)
    if re.search(r"(?i)pass(?:word|wd|phrase)$", name):
        return True
    if value.isdecimal():
        is_count = name.lower().endswith(("tokens", "secrets", "keys")) or (
            kind == Kind.QUALIFIED and "pass" not in name.lower()
        )
        return not is_count and len(value) >= (4 if kind == Kind.PASSWORD and name.lower() != "pass" else 6)
    is_quantity = (
        kind != Kind.PASSWORD
        and is_figure(value)
        and (len(value) < 8 or kind == Kind.QUALIFIED or name.endswith("s"))
    )
    return not is_quantity and not (
        is_place(value) and (value[0] in "/.~" or "://" in value or value.startswith("arn:"))
    )
