"""The one place that masks secrets. Text passes it on its way to the model, the screen or storage."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

MASK = "***"

_NAME = (
    r"(?:pass(?:word|phrase|wd)|secret|token|credentials?|[_-](?:pass|pwd)|(?<=;)pwd|requirepass"
    r"|(?:api|access|secret|private|account|signing|encryption|license|routing)[_-]?key|secret_key_base|密码|口令)"
)
_SECRET_NAME = re.compile(rf"(?:{_NAME}|authorization|cookie)$", re.IGNORECASE)
# What follows "token:" in an ordinary log line, as opposed to a dump of settings.
_PROSE = (
    r"(?:true|false|null|none|nil|yes|no|not|is|was|has|the|an?|expired|invalid|incorrect|missing|required|ok"
    r"|failed|unexpected|permission|authentication|password|token|signature|context|connection|\(null\))(?![^\s,;.)}])"
)
_VALUE = (
    r"""(?:\\"(?P<escaped>[^"\n]+?)\\"|"(?P<double>(?:[^"\\\n]|\\.)+)"|'(?P<single>[^'\n]+)'|(?P<bare>%s))"""
)

# Each pattern masks its one matching named group, or else its whole match.
_PATTERNS = [
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?P<v>(?s:.*?))(?:-----END [A-Z ]{1,40}-----|\Z)",
    r"://[^\s:/@]{0,200}:(?P<v>[^\s/]{1,500})@",
    r"https?://(?P<v>[\w-]{20,200})@",
    r"""(?i)(?:authorization|cookie)\\?["']?[ \t]?[:=][ \t]*\\?["']?(?:(?:bearer|basic|token) )?"""
    rf"""(?!{_PROSE})(?P<v>[^\s"'\\;,]+(?:[;,] ?\w+=[^\s"'\\;,]+)*)""",
    r"(?i)\bbearer (?P<v>(?=[\w.~+/=-]{0,40}\d)[\w.~+/=-]{8,})",
    rf"""(?i)(?<![/(]){_NAME}\\?["']?[ \t]?(?:=>|[:=：])[ \t]*(?!{_PROSE})"""
    + _VALUE % r"""[^\s"'&\[{\\=][^\s"&]*?(?=[,;)}]?(?:[\s"&]|$)|;\w[\w ]{0,30}=)""",
    rf"(?i)(?<!\S)--?[\w-]{{0,30}}?{_NAME}[ \t]+(?!-|{_PROSE})" + _VALUE % r"\S+",
    r"(?i)[?&](?:key|sig|signature|x-amz-signature|auth)=(?P<v>[^\s&\"']+)",
    r"\b(?:mysql\w{0,8}|mariadb)\b[^\n]{0,200}? -p(?P<v>[^\s-]\S*)",
    r"\b(?:sshpass -p|redis-cli\b[^\n]{0,200}? -a) ?(?P<v>\S+)",
    r"\bcurl\b[^\n]{0,200}? (?:-u|--user) ?[^\s:]{1,100}:(?P<v>[^\s\"']+)",
    r"hooks\.slack\.com/\w+/(?P<v>[\w/]+)",
    r"\beyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*",
    r"\b(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|hf_|AIza|hvs\.)(?=[\w-]{0,60}[A-Z\d])[\w-]{20,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
]
_BUILT_IN = [re.compile(pattern) for pattern in _PATTERNS]

# A shorter value would match ordinary words and figures all over the text.
_SHORTEST_SECRET = 6


def names_a_secret(name: str) -> bool:
    return _SECRET_NAME.search(name[-40:]) is not None


def named_secrets(values: Mapping[str, str]) -> Iterator[str]:
    """The values that their names give away as secrets, among variables or headers. Paths are not."""
    for name, value in values.items():
        secret = names_a_secret(name) or name.upper().endswith(("_KEY", "-KEY"))
        if secret and not value.startswith("/"):
            yield re.sub(r"(?i)^(bearer|basic|token) ", "", value)


class Redactor:
    def __init__(self, secrets: Iterable[str] = (), patterns: Iterable[str] = ()) -> None:
        self._secrets: list[str] = []
        self._patterns = [re.compile(pattern) for pattern in patterns] + _BUILT_IN
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        """Mask these values wherever they occur, also as a URL or JSON would spell them."""
        spellings = {
            spelling
            for secret in secrets
            if len(secret) >= _SHORTEST_SECRET
            for spelling in (secret, quote(secret, safe="", errors="replace"), json.dumps(secret)[1:-1])
        }
        self._secrets = sorted(spellings.union(self._secrets), key=len, reverse=True)

    def text(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        for pattern in self._patterns:
            text = pattern.sub(_mask, text)
        # Lone surrogates, from undecodable arguments or JSON escapes, could be neither printed nor stored.
        return text.encode("utf-8", "replace").decode()

    def data(self, value: Any) -> Any:
        """A masked copy of JSON-like data, with no NaN or infinity left in it."""
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, dict):
            return {
                self.text(str(key)): MASK if _holds_secret(str(key), item) else self.data(item)
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.data(item) for item in value]
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return value


def _holds_secret(key: str, value: object) -> bool:
    return isinstance(value, str) and bool(value) and names_a_secret(key)


def _mask(match: re.Match[str]) -> str:
    if not match[0]:
        return ""
    start, end = match.span(match.lastgroup or 0)
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]
