"""Cuts a ranking down to the end that was asked for. Shown both, a small model takes the first."""

import re

_MORE = re.compile(
    r"(?i)\b(?:most|highest|max(?:imum)?|fullest|busiest|heaviest)\b|最(?:[高多大满忙]|(?=空闲))"
)
_LESS = re.compile(r"(?i)\b(?:least|lowest|min(?:imum)?|emptiest|idlest|quietest|lightest)\b|最[低少小闲]")
_SPARE = re.compile(
    r"(?i)\b(?:free|idle|available|left|remaining|unused|spare|headroom|room|lowest on (?:disk|mem|ram|space)\w*)\b"
    r"|空闲|剩|可用"
)
_USE = re.compile(
    r"(?i)\b(?:us(?:e[ds]?|age|ing)|cpu|load\w*|full\w*|busy|\w+iest|idlest)\b|CPU|使用|占用|负载|[满忙闲]"
)
_ASIDE = re.compile(r" \([^()]*\)")


def asked_end(lead: str, question: str) -> str:
    """All of the lead, unless it ranks and the question plainly wants one end."""
    among, wanted = re.match(r"Of [\d,]+ hosts, (?:on average [^,]+, )?", lead), _end(question)
    if not among or not wanted:
        return lead
    sentences = re.split(r"(?<=\.) (?=[A-Z])", lead[among.end() :])
    ends = [_end(_ASIDE.sub("", sentence)) for sentence in sentences]
    fitting = {wanted} if wanted in ends else {(wanted[0], not wanted[1])}
    if fitting.isdisjoint(ends):
        return lead
    kept = " ".join(text for text, end in zip(sentences, ends, strict=True) if end in {*fitting, None})
    return among[0] + re.sub(r"^[A-Z](?=[a-z])", lambda first: first[0].lower(), kept)


def without_figures(ranking: str) -> str:
    return _ASIDE.sub("", ranking) if ranking.startswith("Of ") else ranking


def _end(text: str) -> tuple[bool, bool] | None:
    """Whether it is the worse end, and whether it goes by what is spare."""
    more, less, spare = (bool(pattern.search(text)) for pattern in (_MORE, _LESS, _SPARE))
    return (more != spare, spare) if more != less and (spare or _USE.search(text)) else None
