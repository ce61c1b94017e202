"""Checks that a small model's draft kept to its notes. That each figure occurs in them is not enough."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose

from opsagent.agent.guided.entities import entities_in
from opsagent.core.records import Step
from opsagent.evidence.mentions import mentions_in, supports
from opsagent.language.units import meanings
from opsagent.language.words import terms

_YES_OR_NO = re.compile(
    r"(?i)\A(?:yes|no|yeah|nope)\b[,.!:]\s*|\A(?:是的|不是|没有|对|不|是)[，。,]\s*",
)
_PEAK = re.compile(r"(?i)\bpeak|\bmax(?:imum)?\b|\bhow high\b|\bspike|峰值|最大值")
_CIRCLING = re.compile(r"(.{8,80})\1\1")
_CLAUSE = re.compile(r"[;，；]|,\s(?!\d{4})| and ")


def tidied(reply: str) -> str:
    """Whole sentences, without a leading yes or no: a small model copies figures well, and compares them badly.

    Of a reply that goes round in circles, nothing is kept.
    """
    if _CIRCLING.search(reply):
        return ""
    text = _YES_OR_NO.sub("", reply.strip().partition("\n\nQuestion")[0])
    whole = re.match(r"(?s).*(?:[.!?](?=\s|$)|[。！？])", text)
    return whole[0] if whole and len(text) > 120 else text


def is_faithful(answer: str, notes: Sequence[str], hosts: Sequence[str]) -> bool:
    """Whether each figure keeps its host, and stays what it was: used or free, the mean or the peak."""
    known = [claim for note in notes for claim in _claims(note, hosts)]
    for claim in _claims(answer, hosts):
        sources = [one for one in known if (one.value, one.unit) == (claim.value, claim.unit)]
        if sources and not any(claim.agrees_with(one) for one in sources):
            return False
    return True


def leaves_out(answer: str, note: str, question: str, others: Sequence[str]) -> bool:
    """Whether the answer lacks what the note has to tell, beyond the question and the `others` before it."""
    claims = _claims(note, ())
    if peaks := [one.value for one in claims if one.peak]:
        wanted = peaks if _PEAK.search(question) else [one.value for one in claims if not one.peak][:1]
        return not {round(value, 1) for value in wanted} & _marks(answer)
    lead, *details = note.splitlines() if note.partition("\n")[0].endswith(".") else [note]
    # The detail is there for a word of the question, such as "inodes", without which its figure misleads.
    reasons = set(terms(question)).intersection(terms(" ".join(details))).difference(terms(lead))
    if answer.isascii() and reasons and reasons.isdisjoint(terms(answer)):
        return True
    known = _marks("\n".join([question, *others]))
    news = [_marks(line) - known for line in details or [lead]]
    return any(marks and not marks & _marks(answer) for marks in news)


def lacks_value(answer: str, step: Step) -> bool:
    """Whether the answer gives none of the figures of a result that is one number, or a few series."""
    values = [step.values[name] for name in ("value", "min", "max") if name in step.values]
    claims = mentions_in(answer, every_word=True)
    facts = [
        one
        for one in mentions_in(step.lead)
        if any(isclose(one.figure.value, value, rel_tol=0.01) for value in values)
    ]
    return (
        bool(facts)
        and not step.charts
        and not any(supports(fact, claim) for fact in facts for claim in claims)
    )


def _marks(text: str) -> set[object]:
    figures = {
        round(one.figure.value, 1) for one in mentions_in(text, every_word=True) if not one.figure.readings
    }
    names = {one.text for one in entities_in(text) if one.kind in ("host", "name", "quoted")}
    return {*figures, *names}


@dataclass(frozen=True)
class _Claim:
    value: float
    unit: str
    host: str | None
    """The last that its sentence names before it."""
    spare: bool
    peak: bool

    def agrees_with(self, source: "_Claim") -> bool:
        same_host = None in (self.host, source.host) or self.host == source.host
        return same_host and (self.spare, self.peak) == (source.spare, source.peak)


def _claims(text: str, hosts: Sequence[str]) -> list[_Claim]:
    """The percentages and sizes."""
    claims = []
    for sentence in re.split(r"(?<=[.。])\s|\n", text):
        named = [one for one in entities_in(sentence, hosts) if one.kind == "host"]
        for mention in mentions_in(sentence):
            figure, (start, end) = mention.figure, mention.figure.span
            if not figure.readings and meanings(figure.unit)[0].dimension in ("percent", "bytes"):
                before = [one.text for one in named if one.end <= start]
                clause = f"{_CLAUSE.split(sentence[:start])[-1]} {_CLAUSE.split(sentence[end:])[0]}"
                # In "2 GiB free of 8 GiB", the 8 is not free.
                spare = mention.spare and not re.search(r"(?:of|total(?: is)?|共有?) ?$", sentence[:start])
                owner = before[-1].partition(":")[0] if before else None
                claims.append(_Claim(figure.value, figure.unit, owner, spare, bool(_PEAK.search(clause))))
    return claims
