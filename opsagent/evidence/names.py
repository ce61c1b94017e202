"""Finds the names of hosts, mounts and the like in a text, and tells whether two spellings are one name."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from opsagent.core.readings import Entity
from opsagent.language.concepts import concepts, is_known

_TOKEN = re.compile(r"https?://[!-~]*[\w/]|[A-Za-z\d_/][\w./@-]*+(?::\d++(?![\w.]))?", re.ASCII)
_ADDRESS = re.compile(r"\d+(?:\.\d+){3}(?::\d+)?")
_PLAIN_NUMBER = re.compile(r"v?[\d.:/-]*\d[a-z]*(?:/[a-z]+)?")
_LONGEST = 260


def tokens_in(text: str) -> Iterator[tuple[str, int, int]]:
    """Whatever could be a name, in lower case, with its place."""
    for match in _TOKEN.finditer(text):
        token = match[0].rstrip(".-@")
        if len(token) <= _LONGEST:
            yield token.lower().rstrip("/") or "/", match.start(), match.start() + len(token)


@lru_cache(maxsize=8192)
def looks_like_name(token: str) -> bool:
    """Whether its shape alone sets it apart from words and figures: `db-1`, `db-a`, `/data`, `api.log`, `10.0.0.1`."""
    if _ADDRESS.fullmatch(token) or token.startswith("/") or "://" in token:
        return True
    if re.search(r"\w\w-[a-z]$", token):
        return True
    if _PLAIN_NUMBER.fullmatch(token) or all(map(is_known, concepts(token))):
        return False
    return bool(re.search(r"\d|\w\w\.\w\w", token))


def shape_of(name: str) -> str:
    """The same for peers, such as db-1 and db-2, or any two paths."""
    return "/" if name.startswith("/") else re.sub(r"\d+|(?<=-)[a-z]$", "0", name)


def is_telling(name: str) -> bool:
    """Whether a text that holds the name must mean it. A process called `memory` proves nothing."""
    return looks_like_name(name) or (name[:1].isalpha() and not all(map(is_known, concepts(name))))


@lru_cache(maxsize=8192)
def short_forms(name: str) -> frozenset[str]:
    """The name itself; a host's without its port and domain; a file's without its folder."""
    name = name.lower().rstrip("/") or "/"
    if "://" in name:
        address = name.partition("://")[2]
        return frozenset({name, address, address.partition("/")[0]})
    if "/" in name:
        last = name.rpartition("/")[2]
        return frozenset({name, last} if "." in last or not name.startswith("/") else {name})
    host = re.sub(r":\d+$", "", name)
    return frozenset({name, host, host if _ADDRESS.fullmatch(host) else host.partition(".")[0]})


def spellings_of(entity: Entity) -> frozenset[str]:
    return frozenset(form for name in (entity.name, *entity.aliases) for form in short_forms(name))


def answers_to(token: str, spellings: frozenset[str]) -> bool:
    """`web-1.example.com` names `web-1`, but not `web-1.example.org`."""
    if token in spellings:
        return True
    shared = short_forms(token) & spellings
    return any(
        not any(other.startswith(f"{form}.") for other in spellings) for form in shared if "/" not in token
    )


def named_entities(wording: str, entities: Iterable[Entity]) -> list[Entity]:
    """Those that the wording names, by a name, an alias or a short form of either."""
    tokens, lowered = {token for token, _, _ in tokens_in(wording)}, wording.lower()

    def is_named(entity: Entity) -> bool:
        if not _TOKEN.fullmatch(entity.name):
            return bool(entity.name) and entity.name.lower() in lowered
        return any(answers_to(token, spellings_of(entity)) for token in tokens)

    return list(filter(is_named, dict.fromkeys(entities)))
