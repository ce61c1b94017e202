"""Reads which of a prompt's choices a server's reply makes, and how likely each of them was."""

import math
import re
from dataclasses import replace
from typing import Any

from opsagent.models.base import Prompt, Reply
from opsagent.models.reasoning import without_reasoning

ASK_FOR_ODDS = {"logprobs": True, "top_logprobs": 20}
_WRAPPING = " \n\t\"'`*([:"


def choice_schema(choices: tuple[str, ...]) -> dict[str, Any]:
    """An object, because some servers take no other kind of schema."""
    return {
        "type": "object",
        "properties": {"choice": {"type": "string", "enum": list(choices)}},
        "required": ["choice"],
        "additionalProperties": False,
    }


def read_choice(prompt: Prompt, reply: Reply, logprobs: Any) -> Reply | None:
    """`reply` as the opening and one choice, or None if it makes none. `logprobs` is as the server gave it."""
    text = without_reasoning(reply.text)
    found = _find(prompt, text)
    if found is None:
        return None
    choice, start = found
    return replace(
        reply, text=prompt.opening + choice, cut_off=False, odds=_odds(prompt.choices, text[start:], logprobs)
    )


def _find(prompt: Prompt, text: str) -> tuple[str, int] | None:
    """A choice that is the whole value or starts the reply, else the only one that the reply names."""
    by_length = sorted(prompt.choices, key=len, reverse=True)
    names = "|".join(re.escape(choice.strip()) for choice in by_length)
    start = rf"(?:\A|\"choice\"\s*:)\W*(?:{re.escape(prompt.opening.strip())}\W*)?"
    # Not followed by a word, so that "A disk is full" does not choose A.
    first = re.search(rf"{start}({names})(?![ \t]*\w)", text, re.IGNORECASE)
    named = [first] if first else list(re.finditer(rf"(?<!\w)({names})(?!\w)", text))
    if len({match[1] for match in named}) != 1:
        return None
    said = named[0][1]
    alike = [choice for choice in prompt.choices if choice.strip().casefold() == said.casefold()]
    if not alike:
        return None
    return next((choice for choice in alike if choice.strip() == said), alike[0]), named[0].start(1)


def _odds(choices: tuple[str, ...], rest: str, logprobs: Any) -> dict[str, float]:
    """From the alternatives to the token at which `rest`, the end of the reply, begins."""
    weights = dict.fromkeys(choices, 0.0)
    try:
        written = ""
        for place in reversed(logprobs["content"]):
            written = place["token"] + written
            if rest in written:
                break
        else:
            return {}
        for other in place["top_logprobs"]:
            token = other["token"].strip(_WRAPPING)
            whole = [choice for choice in choices if choice.strip() == token]
            begun = whole or [choice for choice in choices if token and choice.strip().startswith(token)]
            if len(begun) > 1:
                return {}
            for choice in begun:
                weights[choice] += math.exp(other["logprob"])
    except (LookupError, TypeError, AttributeError, OverflowError):
        return {}
    total = sum(weights.values())
    return {choice: weight / total for choice, weight in weights.items()} if total else {}
