"""The words of human languages, read from data/LANGUAGE.yaml. One more language is one more file.

A section is named by its keys, joined with dots: `times.counts`. It holds a list of words, written as
one text with commas between them; a table of such lists; or a phrase. Without `language`, a function
answers for all languages together, since a question may mix them.
"""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).with_name("data")
DEFAULT_LANGUAGE = "en"


@cache
def languages() -> tuple[str, ...]:
    """The default first."""
    others = sorted(path.stem for path in FOLDER.glob("*.yaml") if path.stem != DEFAULT_LANGUAGE)
    return (DEFAULT_LANGUAGE, *others)


def language_of(text: str) -> str:
    """The first language whose own `letters` are in the text, or the default."""
    if text.isascii():
        return DEFAULT_LANGUAGE
    written_in = (
        name for name in languages() for own in words("letters", name) if re.search(f"[{own}]", text)
    )
    return next(written_in, DEFAULT_LANGUAGE)


@cache
def words(section: str, language: str | None = None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(word for found in _found(section, language) for word in _split(found)))


@cache
def table(section: str, language: str | None = None) -> dict[str, tuple[str, ...]]:
    """For each meaning, the words that say it."""
    merged: dict[str, tuple[str, ...]] = {}
    for found in _found(section, language):
        for meaning, entries in found.items():
            merged[meaning] = (*merged.get(meaning, ()), *_split(entries))
    return merged


@cache
def meanings(section: str, language: str | None = None) -> dict[str, str]:
    """A table turned round: for each word, what it means."""
    return {word: meaning for meaning, entries in table(section, language).items() for word in entries}


@cache
def listed(section: str) -> tuple[str, ...]:
    """All the words of a section, be it a list or a table."""
    is_table = isinstance(_found(section, None)[0], dict)
    return tuple(meanings(section)) if is_table else words(section)


def phrase(section: str, language: str = DEFAULT_LANGUAGE) -> str:
    """One text as it stands, such as a sentence to fill in. A language that lacks it gets the default's."""
    return str((_found(section, language) or _found(section, DEFAULT_LANGUAGE))[0])


def any_of(entries: Iterable[str]) -> str:
    """A pattern for one of the words, the longest first. With no words it matches nothing."""
    return f"(?:{'|'.join(map(re.escape, sorted(entries, key=len, reverse=True))) or '(?!)'})"


def pattern(section: str, language: str | None = None) -> str:
    """For a section that lists regular expressions, not words: a pattern for any of them, in order."""
    return f"(?:{'|'.join(words(section, language)) or '(?!)'})"


def filled(shape: str, parts: Mapping[str, str]) -> str:
    """A pattern from a word file, with these parts in place of the words in capitals that name them."""
    return re.sub(any_of(parts), lambda name: parts[name[0]], shape)


def _split(entries: str | list[str]) -> list[str]:
    # A YAML list is for entries that hold a comma themselves.
    return (
        entries
        if isinstance(entries, list)
        else [word.strip() for word in entries.split(",") if word.strip()]
    )


def _found(section: str, language: str | None) -> list[Any]:
    top, *keys = section.split(".")
    found = {name: _parsed(name, top) for name in languages()}
    for key in keys:
        found = {name: (held or {}).get(key) for name, held in found.items()}
    if all(held is None for held in found.values()):
        raise LookupError(f"no file in {FOLDER} has the section {section}")
    return [held for name, held in found.items() if held is not None and language in (None, name)]


@cache
def _parsed(language: str, top: str) -> Any:
    """Only the section asked for is parsed, so that start-up does not slow as the files grow."""
    import yaml

    text = _sections(language).get(top)
    # The base loader leaves every value a text: `no` and `off` are words here.
    return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))[top] if text else None


@cache
def _sections(language: str) -> dict[str, str]:
    """By each top-level key, its part of the file."""
    text = (FOLDER / f"{language}.yaml").read_text(encoding="utf-8-sig")
    return {part.partition(":")[0]: f"{part}\n" for part in re.split(r"\n(?=\w)", text)}
