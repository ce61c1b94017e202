"""The formulas for a sum, a mean or a difference of what several calls found."""

import re
from collections.abc import Sequence

from opsagent.agent.guided.phrases import Phrase
from opsagent.evidence.mentions import Mention, mentions_in
from opsagent.language.units import meanings

DIFFERENCE = re.compile(
    r"(?i)\bhow (?:much|many) (?:[\w%]+ ){0,3}?(?:more|less|fewer|\w{2,}er)\b.* than\b"
    r"|\bby how (?:much|many)\b|\bdiff(?:erence)?\b|\bgap between\b|\byears (?:apart|between)\b"
    r"|相差|差[多了]|比.*[多少高低早晚大小]了?(?:多少|几)"
)
_DOWNWARDS = re.compile(
    r"(?i)\b(?:less|fewer|lower|smaller|older|earlier|shorter)\b|[少低早小]了?(?:多少|几)"
)
_SUM = re.compile(r"(?i)\b(?:together|combined|altogether|total|add|sum|plus)\b|一共|总共|加起来|合计|总和")
_MEAN = re.compile(r"(?i)\b(?:average|avg|mean)\b|平均")
_SPARE = re.compile(r"(?i)\b(?:free|idle|available|left|remaining|spare)\b|空闲|剩|可用")
_USED = re.compile(r"(?i)\b(?:us(?:e[ds]?|age|ing)|full\w*|percent\w*|points)\b|%|使用|占用")


def combines(question: Phrase) -> bool:
    return bool(DIFFERENCE.search(question.text) or may_mean_each(question))


def may_mean_each(question: Phrase) -> bool:
    """The "total memory of a and b" may be one figure or two, so all three are given."""
    is_of_a_day = bool(question.named("date", "duration"))
    return bool(_SUM.search(question.text) or (_MEAN.search(question.text) and not is_of_a_day))


def combined(question: Phrase, notes: Sequence[str]) -> str | None:
    if len(notes) < 2 or not combines(question) or question.named("number"):
        return None
    chosen = [_asked_for(question, note.partition("\n")[0]) for note in notes]
    figures = [one.figure for one in chosen if one]
    if len(figures) < len(notes) or len({meanings(one.unit)[0].dimension for one in figures}) > 1:
        return None
    texts = [one.text if one.unit not in ("", "count") else f"{one.value:.15g}" for one in figures]
    if not DIFFERENCE.search(question.text):
        total = " + ".join(texts)
        return f"({total}) / {len(texts)}" if _MEAN.search(question.text) else total
    if len(texts) > 2:
        return None
    if re.search(r"(?i)\bthan\b|比", question.text):
        is_turned = bool(_DOWNWARDS.search(question.text))
    else:
        first, second = (one.value * meanings(one.unit)[0].scale for one in figures)
        is_turned = first < second
    return " - ".join(texts[::-1] if is_turned else texts)


def _asked_for(question: Phrase, lead: str) -> Mention | None:
    def of(dimension: str) -> list[Mention]:
        return [one for one in mentions if meanings(one.figure.unit)[0].dimension == dimension]

    mentions = [one for one in mentions_in(lead) if not one.figure.readings]
    if "<age>" in question.terms:
        return next((one for one in mentions if re.fullmatch(r"[12]\d{3}", one.figure.text)), None)
    if _SPARE.search(question.text):
        return next((one for one in [*of("bytes"), *mentions] if one.spare), None)
    if of("bytes") and not _USED.search(question.text) and not _MEAN.search(question.text):
        # In "2 GiB free of 8 GiB", the size.
        return of("bytes")[-1]
    return next(iter(of("percent") or mentions), None)
