"""Tells which environment a question or an alert is about. In any doubt it picks none, which covers them all."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from urllib.parse import urlsplit

from opsagent.config.loading import Config

# Names that a question may use in another sense, as in "tell us", "test the port" and "the main disk".
_EVERYDAY = frozenset(
    """app base ci cloud core data default demo dev edge home in internal it lab live local main me new no old
    ops primary private public release shared stage test testing us""".split()
)
_PLACE = r"(?:env|environment|cluster|region)\b|环境|集群"
_WIDER = re.compile(
    r"(?i)\b(?:environments|envs|clusters|regions|(?:each|every|any|which|other|another) (?:env\w*|cluster|region)"
    r"|everywhere|anywhere|elsewhere|others?|rest|except|besides|apart|outside|unlike|than|compar\w+|versus|vs"
    r"|differ\w*|only|too|also|as well|not (?:in|on))\b"
    r"|(?:所有|各|每个|哪个|其他|其它|别的)(?:环境|集群)|除了|以外|比|只有"
)


def named_in(question: str, names: Collection[str], before: str | None = None) -> str | None:
    """`before` is the environment of the question that this one follows, which stands unless this one moves on."""
    mentioned = [name for name in names if re.search(_alone(name), question)]
    if _WIDER.search(question) or len(mentioned) > 1:
        return None
    if not mentioned:
        return before if before in names else None
    [name] = mentioned
    is_plain = name.lower() not in _EVERYDAY and len(name) > 1 and not name.isdigit()
    as_a_place = (
        rf"(?:\bin\s+(?:the\s+)?|在\s*){_alone(name)}(?!\s+(?:namespace|mode))|{_alone(name)}\s*(?:{_PLACE})"
    )
    return name if is_plain or re.search(as_a_place, question, re.IGNORECASE) else None


def origin_of(
    labels: Mapping[str, str], prometheus: str, config: Config, alertmanager: str = ""
) -> str | None:
    """The one that an alert's labels name, or whose server is at the URL that it came from."""
    known = config.environments
    signs = [
        [name for name in known if labels.get(label) == name] for label in ("environment", "env", "cluster")
    ]
    for server, url in (("prometheus", prometheus), ("alertmanager", alertmanager)):
        with suppress(ValueError):
            sender = urlsplit(url).netloc
            urls = {name: getattr(own.settings, server).url or "" for name, own in known.items()}
            signs.append([name for name in known if sender and urlsplit(urls[name]).netloc == sender])
    return next((names[0] for names in signs if len(names) == 1), None)


def _alone(name: str) -> str:
    """Not as a part of a host's name, a path or a label."""
    return rf"(?i:(?<![A-Za-z0-9_./=\"-]){re.escape(name)}(?![A-Za-z0-9_/-]|\.\w))"
