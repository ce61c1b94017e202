"""Whether a runbook's own text says that it is for an alert, or only for some cases."""

import re
from collections.abc import Iterator

from opsagent.clients.runbooks.library import humps
from opsagent.clients.runbooks.symptoms import cue_pattern, says
from opsagent.language.vocabulary import any_of, words

_BETWEEN_BLOCKS = r"\n[ \t]*\n|\n(?=[ \t]*(?:[#>*+|-]|\d+\.))"


def scopes_claimed(text: str, alert: str) -> Iterator[str]:
    """For each claim, where it holds: "redis" from "For DatabaseDown on redis", and empty for anywhere.

    A claim names the alert in the runbook's opening, or in a sentence that starts like "For" or "Applies to".
    """
    if alert not in text:
        return
    place = any_of(words("runbooks.places"))
    mention = re.compile(
        rf"(?<![\w/-]){re.escape(alert)}(?![\w-])[`*\"']*(?: (?:{place}) ([^,]*))?", re.ASCII
    )
    for sentence, is_opening in _sentences(text):
        if not (found := mention.search(sentence)) or says(sentence, "disclaimers"):
            continue
        # A name that is also a plain word or phrase may just be part of the prose.
        if (is_opening and len(humps(alert)) > 1) or _is_claim(sentence):
            yield found[1] or ""


def may_restrict(text: str) -> bool:
    """Whether a paragraph may say where or when the steps apply."""
    return text.startswith(">") or says(text, "conditions") or _is_claim(text)


def _is_claim(sentence: str) -> bool:
    return bool(cue_pattern("claims").match(sentence.lstrip("#>*_|- \t")))


def _sentences(text: str) -> Iterator[tuple[str, bool]]:
    """Each with whether it is in the opening, before any section, step or code."""
    is_opening, introduction = True, ""
    for place, lines in enumerate(re.split(_BETWEEN_BLOCKS, text)):
        block = " ".join(lines.split())
        if block.startswith(("1.", "```", "~~~")) or (place and block.startswith("#")):
            is_opening = False
        # A list of names takes its meaning from the line above it.
        if re.fullmatch(r"[*+-] \S+", block):
            yield f"{introduction} {block}", is_opening
        elif block:
            introduction = block[-200:]
            for sentence in re.split(rf"[.!?;](?: |$)|{any_of(words('full_stops'))}", block):
                yield sentence, is_opening
