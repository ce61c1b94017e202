"""The prompt in which the model picks among tools that the shortlist cannot tell apart, or none of them."""

import json
from collections.abc import Sequence
from contextlib import suppress

from opsagent.agent.guided.schemas import object_of
from opsagent.core.records import to_json
from opsagent.models.base import Prompt, few_shot
from opsagent.tools.declaration import Tool

NONE = "none"
_SYSTEM = "Pick the tool that answers the request, or none."
_EXAMPLES = [
    (
        "is the lift out of order",
        {"door_log": "Who opened a door", "elevator_state": "Whether an elevator is in service."},
        "elevator_state",
    ),
    (
        "how warm is the freezer",
        {"cold_store": "Temperature of a fridge or freezer.", "stock": "Goods on a shelf."},
        "cold_store",
    ),
    (
        "what does a flight to Rome cost",
        {"train_times": "Next trains from a station.", "fuel": "Fuel left in a van."},
        NONE,
    ),
    (
        "did the wages go out",
        {"invoices": "Unpaid invoices", "payroll_run": "Result of the last salary payment run."},
        "payroll_run",
    ),
]


def choice_prompt(request: str, tools: Sequence[Tool], may_decline: bool) -> Prompt:
    # By name, so that the order says nothing of the shortlist's.
    offered = dict(sorted((tool.name, tool.description[:300]) for tool in tools))
    shown = [(_asking(asked, some), to_json({"tool": pick})) for asked, some, pick in _EXAMPLES]
    schema = object_of({"tool": {"enum": [*offered, *[NONE] * may_decline]}})
    return Prompt(few_shot(_SYSTEM, shown, _asking(request, offered)), schema, max_tokens=60)


def _asking(request: str, tools: dict[str, str]) -> str:
    return "\n".join(["Tools:", *(f"{name}: {text}" for name, text in tools.items()), f"Request: {request}"])


def read_choice(reply: str) -> str | None:
    with suppress(ValueError, KeyError, TypeError):
        return str(json.loads(reply)["tool"])
    return None
