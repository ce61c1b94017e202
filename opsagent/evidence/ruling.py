"""A verdict with its grounds, and the sentences that give them."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from opsagent.core.limits import SEVERITY
from opsagent.core.readings import Json, Reading
from opsagent.core.records import Verdict
from opsagent.core.text import first_few, one_line
from opsagent.evidence.conditions import Condition
from opsagent.evidence.readings import Origin
from opsagent.language import amounts, vocabulary

_NAMED = 3


@dataclass(frozen=True)
class Ruling:
    verdict: Verdict
    text: str
    condition: Json | None = None
    """What decided it. None with `unknown`."""
    open_to_alarm: bool = False
    """A call worked and the question states no limit, so a model may see trouble that no limit covers."""


@dataclass(frozen=True)
class Speaker:
    """Words a ruling in one language."""

    language: str = vocabulary.DEFAULT_LANGUAGE

    def say(self, key: str, **parts: object) -> str:
        return " ".join(vocabulary.phrase(f"verdicts.{key}", self.language).format(**parts).split())

    def objects(self, key: str, **parts: object) -> str:
        return vocabulary.phrase(f"objections.{key}", self.language).format(**parts)

    def unknown(self, key: str, **parts: object) -> Ruling:
        return Ruling("unknown", self.say(key, **parts))

    def what(self, reading: Reading) -> str:
        quantity = reading.quantity.replace("_", " ")
        if reading.statistic not in ("now", "count"):
            quantity += f" ({reading.statistic})"
        return (
            self.say("of", quantity=quantity, subject=reading.subject.label) if reading.subject else quantity
        )

    def judged(self, condition: Condition, breach: Verdict = "critical") -> Ruling:
        reading = condition.reading
        assert not isinstance(reading.value, str) and not isinstance(condition.limit, str)
        value, limit = _told_apart(reading.value, condition.limit, reading.unit)
        text = self.say(
            "judged", what=self.what(reading), value=value, healthy=self.say(condition.healthy), limit=limit
        )
        return Ruling("ok" if condition.holds else breach, text, condition.to_json())

    def seen(self, origins: Sequence[Origin]) -> str:
        """What there was to judge."""
        names = dict.fromkeys(self.what(one) for origin in origins for one in origin.step.readings)
        if names:
            return self.say("seen", names=one_line(first_few(list(names), 6), 300))
        step = origins[-1].step
        return self.say("said", call=one_line(step.label, 100), said=one_line(step.lead, 200))

    def worst(self, rulings: Iterable[Ruling]) -> Ruling:
        """The first of the worst, with the grounds of a few more."""
        ranked = sorted({one.text: one for one in rulings}.values(), key=lambda one: -SEVERITY[one.verdict])
        first = ranked[0]
        alike = [one.text for one in ranked if (one.verdict == "ok") == (first.verdict == "ok")]
        shown = alike[: 1 if first.verdict == "unknown" else _NAMED]
        if len(alike) > len(shown):
            count = len(alike) if first.verdict == "ok" else len(alike) - len(shown)
            shown.append(self.say("all" if first.verdict == "ok" else "others", count=f"{count:,}"))
        return replace(first, text=" ".join(shown))


def spell(value: float | str, unit: str | None) -> str:
    if isinstance(value, str):
        return one_line(value, 200)
    return "NaN" if math.isnan(value) else amounts.in_unit(value, unit)


def _told_apart(value: float, limit: float, unit: str | None) -> tuple[str, str]:
    """Both in words, with every digit where rounding would make them look the same."""
    first, second = spell(value, unit), spell(limit, unit)
    # A limit of 5 GB is not shown as 4.66 GiB.
    for scale, name in ((10**6, "MB"), (10**9, "GB"), (10**12, "TB")):
        if unit == "bytes" and limit >= scale and limit % (scale // 100) == 0:
            first, second = (f"{amounts.number(one / scale)} {name}" for one in (value, limit))
    if value == limit or first != second:
        return first, second
    digits = next((n for n in range(6, 17) if f"{value:.{n}g}" != f"{limit:.{n}g}"), 17)
    sign = {"percent": "%", "seconds": " s", "per_second": "/s"}.get(unit or "", f" {unit or ''}".rstrip())
    first, second = (f"{one:.{max(digits, len(str(int(one))))}g}{sign}" for one in (value, limit))
    return first, second
