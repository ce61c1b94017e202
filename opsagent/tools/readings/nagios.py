"""Reads a monitoring plugin: its exit status, and the performance data after `|`."""

import math
import re
from contextlib import suppress

from opsagent.tools.readings import keys
from opsagent.tools.readings.facts import Facts

STATES = {0: "ok", 1: "warning", 2: "critical"}
"""By exit code. With 3, UNKNOWN, the plugin could not tell, and the call has failed."""
_ITEM = re.compile(
    r"(?<!\S)(?:'(?P<quoted>(?:[^'\n]|''){1,200})'|(?P<label>[^\s=']{1,200}))="
    r"(?P<value>U|[-+]?[\d.,]{1,40}(?:[eE][-+]?\d{1,3})?)(?P<unit>[^\s;]*)(?P<limits>\S*)"
)


def split(text: str) -> tuple[str, str]:
    """The words and the performance data, which follows `|` on the first line and again on a later one."""
    first, _, rest = text.partition("\n")
    summary, _, data = first.partition("|")
    details, _, more = rest.partition("|")
    return f"{summary.strip()}\n\n{details.strip()}".strip(), f"{data} {more}"


def read(facts: Facts, code: int, data: str) -> None:
    facts.add(None, "status", STATES[code])
    for item in _ITEM.finditer(data):
        label = item["label"] or item["quoted"].replace("''", "'")
        # check_disk labels the space that is used by its mount.
        subject = facts.entity(label, "mount") if label.startswith("/") else None
        quantity, in_name = ("disk_used", None) if subject else keys.quantity_and_unit(label)
        unit = None if item["unit"] == "c" else item["unit"] or in_name
        facts.add(subject, quantity, _number(item["value"]), unit)
        for bound in re.split("[;:]", ";".join(item["limits"].split(";")[1:3]).replace("@", "")):
            if math.isfinite(limit := _number(bound)):
                facts.add(subject, quantity, limit, unit, "limit")


def _number(text: str) -> float:
    with suppress(ValueError):
        return float(text.replace(",", "."))  # some plugins print in the locale's way
    return math.nan
