"""The addresses that an error says could not be reached. How programs say so is in formats.yaml."""

import re
from functools import cache

from opsagent.clients.logs.formats import DECLARED
from opsagent.language.vocabulary import filled

_REACH = 4000
_IP = r"\[[\da-fA-F:]+\]|::1|\d+(?:\.\d+){3}"
_PORT = r"(?P<port>\d{1,5})\b"
_PARTS = {
    "SOCKET": r"(?P<host>/[\w./-]+)",
    # In "connection to server failed" there is no host. With a port, a dot or a digit, a word is one.
    "ADDRESS": rf"(?P<host>{_IP}|(?=[\w-]+(?:\.\w|:\d|\d))[a-zA-Z][\w.-]*\w)(?::{_PORT})?",
    "NAME": rf"(?P<host>{_IP}|\w(?:[\w.-]*\w)?)",
    "PORT": _PORT,
}


def unreachable(entry: str) -> list[str]:
    """Each as `host:port`, `host` or a socket's path. The first form that fits decides."""
    # A stack trace names its cause first or last.
    text = entry if len(entry) <= 2 * _REACH else f"{entry[:_REACH]}\n{entry[-_REACH:]}"
    text = text.replace('\\"', '"')
    if not _failure().search(text.lower()):
        return []
    for form in _forms():
        found = [match.groupdict() for match in form.finditer(text)]
        if found:
            return list(dict.fromkeys(":".join(filter(None, (a["host"], a.get("port")))) for a in found))
    return []


@cache
def _failure() -> re.Pattern[str]:
    return re.compile("|".join(DECLARED["unreachable"]["when"]))


@cache
def _forms() -> list[re.Pattern[str]]:
    return [re.compile(filled(form["pattern"], _PARTS)) for form in DECLARED["unreachable"]["forms"]]
