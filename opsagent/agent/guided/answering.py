"""The prompt that turns notes into an answer, and the check that the answer kept to them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from opsagent.agent.facts import mentions_in
from opsagent.agent.guided.entities import entities_in
from opsagent.agent.units import meanings
from opsagent.agent.words import CHINESE
from opsagent.models.base import Message, Prompt

_SYSTEM = "Answer the question briefly, using only the facts. Copy figures and names exactly."
_ENGLISH = [
    (
        "app-3 is using 31.5% of its swap; 2.7 GiB of 4 GiB is free.",
        "how much swap is left on app-3",
        "app-3 has 2.7 GiB of swap free, and is using 31.5%.",
    ),
    (
        "Open tickets of a team (team storage): 14",
        "tickets for storage?",
        "The storage team has 14 open tickets.",
    ),
    (
        "Dune: Dune is a 1965 novel by Frank Herbert.\n2020 - 1965 = 55",
        "How old is Dune?",
        "Dune is 55 years old: it is from 1965.",
    ),
    (
        "mx-1 is at 61 °C.\nmx-2 is at 48 °C.",
        "is mx-2 hotter than mx-1",
        "mx-1 is at 61 °C, and mx-2 is at 48 °C.",
    ),
    (
        'The state of a job (job export): {"state": "failed", "tries": 3, "owner": "data"}',
        "did export finish ok",
        "The export job failed, after 3 tries.",
    ),
    (
        "Of 5 hosts, mx-4 is the hottest, at 77 °C. mx-2 is the coolest, at 48 °C.",
        "coolest box?",
        "mx-2 is the coolest, at 48 °C.",
    ),
    (
        "mx-3 drew 41.5% of its power on average on 2023-05-06, and 90% at the peak.",
        "how much power did mx-3 draw on may 6",
        "mx-3 drew 41.5% of its power on average on 2023-05-06, and 90% at the peak.",
    ),
    ("max(fan_speed_rpm) is 4100.", "what does max(fan_speed_rpm) give", "max(fan_speed_rpm) is 4100."),
]
_CHINESE = [
    (
        "app-3 is using 31.5% of its memory; 2.7 GiB of 4 GiB is available.",
        "app-3 内存还剩多少",
        "app-3 的内存使用率是 31.5%，可用 2.7 GiB。",
    ),
    ("Open tickets of a team (team storage): 14", "storage 团队有多少工单？", "storage 有 14 个工单。"),
    (
        "mx-1 used 20.5% of its CPU on average on 2023-05-06, and 48% at the peak.\n"
        "mx-1 is using 71% of the disk /srv; 9 GiB is free.",
        "mx-1 2023-05-06的CPU和磁盘",
        "mx-1 的 CPU 平均使用率是 20.5%，峰值 48%；磁盘 /srv 的使用率是 71%，剩余 9 GiB。",
    ),
    ("12 * 7 = 84", "12乘7等于多少", "结果是 84。"),
    (
        "Of 5 hosts, mx-4 has the busiest CPU, at 77%. mx-2 has the idlest, at 8%.",
        "哪台机器CPU最高",
        "mx-4 的 CPU 最高，使用率是 77%。",
    ),
    (
        'app.log has 310 lines, with 12 errors. The commonest is "disk quota exceeded" (9 times).',
        "app.log 有什么错误",
        'app.log 有 12 条错误，最多的是 "disk quota exceeded"（9 次）。',
    ),
]
_YES_OR_NO = re.compile(
    r"(?i)\A(?:yes|no|yeah|nope)\b[,.!:]\s*|\A(?:是的|不是|没有|对|不|是)[，。,]\s*",
)
_PEAK = re.compile(r"(?i)\bpeak|\bmax(?:imum)?\b|\bhow high\b|\bspike|峰值|最大值")
_CLAUSE = re.compile(r"[;，；]|,\s(?!\d{4})| and ")
_TOKENS_PER_NOTE = 70


def is_chinese(text: str) -> bool:
    return bool(CHINESE.search(re.sub(r'"[^"]*"', "", text)))


def answer_prompt(question: str, notes: Sequence[str], hint: str = "") -> Prompt:
    chinese = is_chinese(question)
    messages = [Message(role="system", content=_SYSTEM + " Answer in Chinese." * chinese)]
    for facts, asked, answer in _CHINESE if chinese else _ENGLISH:
        messages.append(Message(role="user", content=_asking(asked, facts)))
        messages.append(Message(role="assistant", content=answer))
    messages.append(Message(role="user", content=f"{_asking(question, chr(10).join(notes))}\n{hint}".strip()))
    return Prompt(messages, max_tokens=(len(notes) + 1) * _TOKENS_PER_NOTE * (1 + chinese))


def _asking(question: str, facts: str) -> str:
    return f"Facts:\n{facts}\nQuestion: {question}"


def tidied(reply: str) -> str:
    """Whole sentences, without a leading yes or no: a small model copies figures well, and compares them badly."""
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


def leaves_out(answer: str, note: str, question: str) -> bool:
    """Whether the answer lacks what the note has to tell: the peak where that is asked, or else any news."""
    peaks = [one.value for one in _claims(note, ()) if one.peak]
    if peaks:
        asks_peak = bool(_PEAK.search(question))
        wanted = peaks if asks_peak else [one.value for one in _claims(note, ()) if not one.peak][:1]
        return not {round(value, 1) for value in wanted} & _marks(answer)
    lead, *details = note.splitlines() if note.splitlines()[0].endswith(".") else [note]
    news = [_marks(line) - _marks(question) for line in details or [lead]]
    return any(marks and not marks & _marks(answer) for marks in news)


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
