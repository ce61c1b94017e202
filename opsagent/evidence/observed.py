"""The figures of one step: those that the model put into the call, and those that came back."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from opsagent.core.readings import Reading
from opsagent.core.records import Step, as_text
from opsagent.evidence.mentions import Mention, mentions_in
from opsagent.language.concepts import concepts
from opsagent.language.figures import Figure, figures_in
from opsagent.language.units import COUNT, UNITS, unit_in_name

_CONSTANTS = {0, 1, 2, 7, 8, 10, 12, 24, 30, 52, 60, 100, 365, 365.25, 1440, 3600, 86400} | {
    base**power for base in (1000, 1024) for power in range(1, 5)
}
LIST_ITEM = re.compile(r"(?m)^\s{0,8}(?:[-*•]|\d{1,2}[.)、])\s?\S")
_COUNTING_KEY = re.compile(r"(?:series|lines|cores|firing|count|year|epoch)$")


def _params(step: Step) -> list[str]:
    return [as_text(value) for value in step.params.values()]


def asked_in(step: Step) -> list[Mention]:
    """The figures that the model itself put into the call."""
    return mentions_in("; ".join(_params(step)))


def results_of(step: Step, echoes: list[Mention]) -> list[Mention]:
    """The figures that came back, but for those that only repeat one of `echoes`."""
    text = "\n".join([step.observation, step.subject, *step.warnings])
    strict = not step.succeeded or calculates(step)

    def key(figure: Figure) -> object:
        return figure.readings or (figure.value, strict or figure.unit)

    repeated = {key(mention.figure) for mention in echoes}
    stated = [mention for mention in mentions_in(text) if key(mention.figure) not in repeated]
    values = [mention for mention in _values(step) if not strict or key(mention.figure) not in repeated]
    values += [] if strict else filter(None, map(as_mention, step.readings))
    if any(map(unit_in_name, step.values)) and not step.observation.startswith(("{", "[")):
        # A tool that names its units has none for a port or a load, so those are no sizes or percentages.
        return [
            replace(one, figure=replace(one.figure, unit=one.figure.unit or COUNT)) for one in stated + values
        ]
    return stated + values


def as_mention(reading: Reading) -> Mention | None:
    """None for a text or a NaN. A reading with no unit, or with a tool's own, is a count."""
    if isinstance(reading.value, str) or not abs(reading.value) < 1e300:
        return None
    unit = (reading.unit or "").removesuffix("_per_second").lower()
    figure = Figure("", (0, 0), reading.value, unit if unit in UNITS else COUNT)
    return Mention(figure, spare=bool(concepts(reading.quantity) & {"free", "idle"}))


def _values(step: Step) -> Iterator[Mention]:
    stated = figures_in(step.observation)
    for name, value in step.values.items():
        if abs(value) > 1e300:
            continue
        mention = mentions_in(f"{name.replace('_', ' ')[-30:]}: 0")[-1]
        # Where the name has no unit, the text may have given one to the same number.
        same = (
            figure.unit
            for figure in stated
            if figure.unit and figure.value and abs(figure.value - value) <= figure.precision / 2
        )
        unit = COUNT if _COUNTING_KEY.search(name) else unit_in_name(name) or next(same, "")
        yield replace(mention, figure=Figure(name, (0, 0), value, unit))
        total = step.values.get("total_bytes")
        if total and name.endswith("_bytes") and value < total:
            yield Mention(Figure(name, (0, 0), total - value, "bytes"))


def calculates(step: Step) -> bool:
    """Whether the result comes from the call's own figures, and from nothing in the world."""
    params = _params(step)
    if step.tool == "calculator" or step.observation.strip() in params:
        return True
    names = re.search(r"[^\W\d]\w*+(?!\()", re.sub(r"\w+\(", "(", " ".join(params)))
    numbers = [mention for mention in asked_in(step) if not mention.figure.readings]
    formula = len(numbers) > 1 or any("(" in text for text in params)
    return not names and formula and len(step.values.keys() - {"series"}) == 1


def is_constant(figure: Figure, step: Step) -> bool:
    if figure.readings or figure.unit == "%":
        return figure.value == 100
    # A small exponent, or the places to round to.
    minor = re.search(
        rf"(?:\^|\*\*) ?{re.escape(figure.text)}|round\(.*, ?{re.escape(figure.text)}\)", step.label
    )
    mean = re.search(rf"\(([^()]+)\) ?/ ?{re.escape(figure.text)}\b", step.label)
    is_their_number = bool(mean and mean[1].count("+") + 1 == figure.value)
    return figure.value in _CONSTANTS or (bool(minor) and figure.value <= 6) or is_their_number


def counts(sizes: list[int]) -> list[Mention]:
    return [Mention(Figure("", (0, 0), size, COUNT)) for size in set(sizes)]


def sizes_in(step: Step, results: list[Mention]) -> list[int]:
    """What a reader could count in the observation: its rows, its items, those alike."""
    if step.status == "empty":
        return [0]
    lines = [line for line in step.observation.splitlines() if line.strip()]
    detail = step.observation.partition("\n\n")[2].splitlines()
    # Also without a table's heading.
    sizes = [len(lines), len(lines) - 1, len(detail), len(detail) - 1]
    sizes.append(len(LIST_ITEM.findall(step.observation)))
    sizes += Counter(line.split()[-1] for line in lines).values()
    sizes += Counter(mention.figure.unit for mention in results if mention.figure.unit).values()
    if re.fullmatch(r"[\w.@-]+(?:, ?[\w.@-]+)+", step.observation):
        sizes.append(step.observation.count(",") + 1)
    with suppress(ValueError, RecursionError):
        data = json.loads(step.observation)
        sizes += [
            len(one) for one in (data.values() if isinstance(data, dict) else [data]) if type(one) is list
        ]
    return [size for size in sizes if size > 0]
