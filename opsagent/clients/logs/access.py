"""The status and the path of an HTTP request that a line records. The forms are in formats.yaml."""

import re
from functools import cache

from opsagent.clients.logs.formats import DECLARED
from opsagent.language.vocabulary import filled

_PARTS = {
    "STATUS": r"([1-5]\d\d)(?!\w|\.\d)",
    "METHOD": r"(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|CONNECT)\b",
    "PATH": r"""(?:\w+://[^/\s"]*)?(/[^\s"'?#\\,]*)""",
}
_MAY_HAVE_STATUS = re.compile(r"[ \t=:\"/(\[][1-5]\d\d\b|^[1-5]\d\d ")
_REACH = 4000


def status(line: str) -> str:
    return _first("status", line) if _MAY_HAVE_STATUS.search(line, 0, _REACH) else ""


def path(line: str) -> str:
    """Without its query. PHP's JSON escapes each slash."""
    return _first("path", line.replace("\\/", "/"))


def _first(kind: str, line: str) -> str:
    for index in range(len(DECLARED["requests"][kind])):
        if match := _form(kind, index).search(line, 0, _REACH):
            return match[1]
    return ""


@cache
def _form(kind: str, index: int) -> re.Pattern[str]:
    form = DECLARED["requests"][kind][index]
    return re.compile(filled(form if isinstance(form, str) else form["pattern"], _PARTS))
