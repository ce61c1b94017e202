"""The prompt that turns notes into an answer."""

import re
from collections.abc import Sequence

from opsagent.language.words import CHINESE
from opsagent.models.base import Prompt, few_shot

_SYSTEM = "Answer the question briefly, using only the facts. Copy figures and names exactly."
_REFLECTION = "\nDo not calculate. Repeat the fact that answers this, word for word."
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
_TOKENS_PER_NOTE = 70


def is_chinese(text: str) -> bool:
    return bool(CHINESE.search(re.sub(r'"[^"]*"', "", text)))


def answer_prompt(question: str, notes: Sequence[str], reflecting: bool) -> Prompt:
    chinese = is_chinese(question)
    shown = [(_asking(asked, facts), answer) for facts, asked, answer in (_CHINESE if chinese else _ENGLISH)]
    request = _asking(question, "\n".join(notes)) + _REFLECTION * reflecting
    messages = few_shot(_SYSTEM + " Answer in Chinese." * chinese, shown, request)
    return Prompt(messages, max_tokens=(len(notes) + 1) * _TOKENS_PER_NOTE * (1 + chinese))


def _asking(question: str, facts: str) -> str:
    return f"Facts:\n{facts}\nQuestion: {question}"
