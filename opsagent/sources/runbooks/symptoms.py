"""Turns a symptom, as someone on call types it in English or Chinese, into terms to look for."""

import re
from dataclasses import dataclass

from opsagent.language.glossary import STATES, SUBJECTS

_FILLER = """
a about after again alert alerts all almost already also am an and any anyone are as at be because been before
being but by can cant could did do does doesn doing don dont fire fired fires firing fix follow for from get gets
getting give go going got guide had handle happening has have hello help here hey hi how i idea if im in into is
isn issue it its just keep keeps know like look looks lot many me my nearly need next no not now of off ok on one or our
out over paged playbook please pls plz problem procedure quickly re really right run runbook runbooks s say says
see seem seems should show since so some something step steps still super t tell than thanks that the their them
then there these they think this to today too troubleshoot up us ve very want was way we were what whats when where
which while who why will with would you your
怎么办 怎么 怎样 如何 为什么 什么 有没有 应该 请问 帮我 一下 处理 排查 解决 步骤 手册 预案 运维 告警 报警 问题 我们
一直 突然 现在 好像 已经 的 了 吗 呢 啊 是 有 我 该 请 很 太 过 快 又 在 上 要
"""
_HAN = "[一-鿿]"


@dataclass(frozen=True)
class Term:
    phrases: tuple[str, ...]
    """Any one of them will do."""
    vague: bool = False


def spaced(text: str) -> str:
    """Chinese has no spaces, so each character is indexed as a word, and a word is sought as a phrase."""
    return text if text.isascii() else re.sub(_HAN, r" \g<0> ", text)


def terms(symptom: str) -> list[Term]:
    known: dict[str, Term | None] = dict.fromkeys(_FILLER.split())
    for table, vague in ((SUBJECTS, False), (STATES, True)):
        for line in table.strip().splitlines():
            phrases = tuple(line.split(", "))
            known |= dict.fromkeys(phrases, Term(phrases, vague))
    longest_first = sorted(known, key=len, reverse=True)
    pattern = "|".join(
        rf"(?<![a-z\d]){word}(?![a-z\d])" if word.isascii() else word for word in longest_first
    )
    # Host names, addresses and percentages say where and how much, and not what.
    text = re.sub(r"[a-z\d.-]*[-.]\d+\b|[\d.]+ ?%", " ", " ".join(symptom.lower().split()))
    found = [known[word] for word in re.findall(pattern, text)]
    for word in re.findall(rf"{_HAN}+|(?:(?!{_HAN})[^\W_])+", re.sub(pattern, " ", text)):
        pairs = re.findall(rf"(?=({_HAN}{{2}}))", word)
        found.append(Term(tuple(pairs or [word])))
    return list(dict.fromkeys(filter(None, found)))
