"""The one place that masks secrets. Text passes it on its way to the model, the screen or storage."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

MASK = "***"
# Control characters, and those that reorder a line, but not the newline and the tab.
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")

_NAME = (
    r"(?:pass(?:word|phrase|wd)|secret|token|credentials?|[_-](?:pass|pwd)|(?<=;)pwd|requirepass|key-data"
    r"|(?:api|access|secret|private|account|signing|encryption|license|routing)[_-]?key|secret_key_base|密码|口令)"
)
_NAME_HINTS = "pass pwd secret token credential key 密码 口令"
_SECRET_NAME = re.compile(rf"(?:{_NAME}|authorization|cookie)$", re.IGNORECASE)
_WORD_END = r"(?![^\s,;.)}])"
_NO_VALUE = rf"(?:true|false|null|none|nil|yes|no|\(null\)|\{{\}}|\[\]){_WORD_END}"
# What follows "token:" in an ordinary log line, as opposed to a dump of settings.
_PROSE = (
    r"(?:not|is|was|has|the|an?|expired|invalid|incorrect|missing|required|ok|denied|failed|unexpected"
    rf"|permission|authentication|signature|context|connection|(?:password|token)(?= \w)){_WORD_END}"
)
# As in "failed to refresh token: dial tcp".
_IN_A_SENTENCE = r"(?<=[a-z] )(?:token|secret|credentials?): (?-i:[a-z]{1,12}) "
_COLOUR = r"(?:\x1b\[[\d;]{0,12}m){0,2}"
_GETS = rf"""\\?["']?{_COLOUR}(?:=>?|[ \t]{{1,40}}=>?[ \t]*+|[ \t]?[:：]=?[ \t]*+(?!{_PROSE})){_COLOUR}"""
_QUOTED = r"""\\"(?P<escaped>[^"\n]+?)\\"|"(?P<double>(?:[^"\\\n]|\\.)++)"|'(?P<single>[^'\n]++)'"""
# Also a quoted value that was cut off, but not the start of a list or an object.
_BARE = (
    r"""(?!\\"|["'](?!\w)|[\[{](?:\\?["'\s]|$))[^\s&=}][^\s"&]*?"""
    r"""(?=[,;)}']?(?:[\s"&]|$)|;\w[\w ]{0,30}=)"""
)
_SCHEME = r"(?:(?:bearer|basic|token|api-?key|negotiate|ntlm|oauth|splunk|ssws|geniekey|bot) )"
_ARGUMENTS = r"\b(?: [^\s|;&]{1,200}){0,12}?"
# How a label or a server's message ends once it has been shortened, perhaps in the middle of a secret.
_CUT = r"(?= \.\.\.)"

# Each pattern masks its one matching named group, or else its whole match. It is compiled and tried only
# where the text holds one of the words before it, which saves most of the time.
_BUILT_IN = [
    ("private", r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?P<v>(?s:.*?))(?:-----END [A-Z ]{1,40}-----|\Z)"),
    ("@", r"""://[^\s:/@"]{0,200}:(?!\d{1,5}[/?#"',])(?P<v>[^\s/"]{1,500}|[^\s@"]{1,100})@"""),
    ("...", rf"""://[^\s:/@"]{{0,200}}:(?!\d{{1,5}}\b)(?P<v>[^\s/@"\]]{{1,100}}){_CUT}"""),
    ("@", r"https?://(?P<v>[\w-]{20,200})@"),
    ("@tcp(", r"(?<![\w.-])[\w.-]{1,100}:(?P<v>\S{1,100})@tcp\("),
    ("digest", r'(?i)\bdigest [^\n]{0,500}?\bresponse="(?P<v>\w+)'),
    (
        "authorization cookie",
        rf"""(?i)(?:authorization|cookie){_GETS}\[?\\?["']?{_SCHEME}?+(?!{_NO_VALUE}|digest |token=|\[)"""
        r"""(?P<v>[^\s"'\\;,\]]+(?:[;,] ?\w+=[^\s"'\\;,]+)*)""",
    ),
    ("bearer", r"(?i)\bbearer (?P<v>(?=[\w.~+/=-]{0,40}\d)[\w.~+/=-]{8,})"),
    (
        _NAME_HINTS,
        rf"(?i)(?<!/)(?!{_IN_A_SENTENCE}|passwd:chauthtok){_NAME}{_GETS}(?!{_NO_VALUE})(?:{_QUOTED}|(?P<bare>{_BARE}))",
    ),
    ("_key= pass= pwd=", rf"(?:[A-Z]_KEY|\bpass(?!=\d+\b)|\bpwd(?!=/))=(?:{_QUOTED}|(?P<bare>{_BARE}))"),
    (
        _NAME_HINTS,
        rf"(?i)(?<!\S)(?:--?(?!-|no-)[\w-]{{0,30}}?{_NAME}|requirepass|masterauth)[ \t]++"
        rf"(?!-|{_NO_VALUE}|{_PROSE})(?:{_QUOTED}|(?P<bare>\S+))",
    ),
    ("</", rf"(?i){_NAME}>(?P<v>[^<\n]{{1,500}})</"),
    ("password identified", r"(?:PASSWORD|(?i:with password|identified (?:with \w+ )?by)) '(?P<v>[^'\n]+)'"),
    ('"auth"', r'"auth": ?"(?P<v>[\w+/=]{12,})"'),
    ("key= sig auth=", r"(?i)[?&](?:key|sig|signature|x-amz-signature|auth)=(?P<v>[^\s&\"']+)"),
    ("mysql mariadb", r"\b(?:mysql\w{0,8}|mariadb)(?:-\w+)?(?: -[^\s|;]+(?: [^\s|;-]\S*)?| \w+){0,8}? -p(?P<v>\S+)"),
    ("sshpass redis-cli", rf"\b(?:sshpass -p|redis-cli{_ARGUMENTS} -a) ?(?P<v>[^\s-]\S*)"),
    ("login", rf"\b(?:docker|podman|registry) login{_ARGUMENTS} -p ?(?P<v>[^\s-]\S*)"),
    ("curl", r"""\bcurl\b[^\n]{0,200}? (?:-u|--user) ?[^\s:]{1,100}:(?P<v>[^\s"']+)"""),
    ("hooks.slack", r"hooks\.slack\.com/\w+/(?P<v>[\w/]+)"),
    ("eyj", r"(?<![A-Za-z\d_-])eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}+\.[\w-]*"),
    (
        "sk- k_live_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glsa_ xox hf_ aiza hvs.",
        r"(?<![A-Za-z\d])(?:sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|glsa_|xox[abprs]-|hf_|AIza|hvs\.)"
        rf"(?=[\w-]{{0,60}}[A-Z\d])(?:[\w-]{{20,}}|[\w-]+{_CUT})",
    ),
    ("akia asia", r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
]  # fmt: skip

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
        self._patterns = [re.compile(pattern) for pattern in patterns]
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
            if secret[:_SHORTEST_SECRET] in text:
                text = _mask_start(secret, text.replace(secret, MASK))
        for pattern in self._patterns:
            text = pattern.sub(_mask, text)
        lower = text.lower()
        for hints, source in _BUILT_IN:
            if any(hint in lower for hint in hints.split()):
                text = re.sub(source, _mask, text)
        # Lone surrogates, from undecodable arguments or JSON escapes, could be neither printed nor stored.
        return text.encode("utf-8", "replace").decode()

    def values(self, values: Mapping[str, float]) -> dict[str, float]:
        return {self.text(name): value for name, value in values.items() if self.may_show(name, value)}

    def may_show(self, name: str, value: float | str) -> bool:
        """A number cannot be masked, so one that is a secret is left out."""
        return not names_a_secret(name) and not self._is_secret(str(value).removesuffix(".0"))

    def _is_secret(self, number: str) -> bool:
        return number in self._secrets or any(pattern.fullmatch(number) for pattern in self._patterns)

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


def _mask_start(secret: str, text: str) -> str:
    if " ..." not in text:
        return text
    start = rf"{re.escape(secret[:_SHORTEST_SECRET])}\S{{0,{len(secret)}}}{_CUT}"
    return re.sub(start, lambda match: MASK if secret.startswith(match[0]) else match[0], text)


def _holds_secret(key: str, value: object) -> bool:
    return isinstance(value, str) and bool(value) and names_a_secret(key)


def _mask(match: re.Match[str]) -> str:
    if not match[0]:
        return ""
    start, end = match.span(match.lastgroup or 0)
    return match.string[match.start() : start] + MASK + match.string[end : match.end()]
