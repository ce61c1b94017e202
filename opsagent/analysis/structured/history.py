"""How the first few series of a query went over its window, and when one reaches a limit."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from opsagent.analysis.levels import named, readings
from opsagent.analysis.series.facts import forecast_readings
from opsagent.analysis.series.forecast import in_words, run_out
from opsagent.analysis.series.history import History as History
from opsagent.analysis.series.history import read_days_before, read_window
from opsagent.analysis.series.trends import describe
from opsagent.clients.prometheus.promql import equals
from opsagent.language.amounts import in_unit
from opsagent.map.reading import Level, Reader


def read_history(
    reader: Reader, levels: list[Level], seconds: float, end: datetime, limit: float | None
) -> History:
    signals = [
        level.signal.narrowed(*(equals(*pair) for pair in level.labels.items() if _narrows(level, pair[0])))
        for level in levels
    ]
    period = end.timestamp() - seconds, end.timestamp()
    within, before = read_window(reader, signals, *period), read_days_before(reader, signals, *period)
    history, zone = History(), end.tzinfo or UTC
    for level, signal in zip(levels, signals, strict=True):
        points, earlier = (
            next((series.points for series in found[signal] if series.labels == level.labels), [])
            for found in (within, before)
        )
        subject = level.subject if level.subject.name else None
        now = replace(readings(level)[0], subject=subject)
        if not (trend := history.add(now, points, earlier, zone)).count:
            continue
        spell = partial(in_unit, unit=now.unit)
        name, sentence = named(subject) if subject else level.signal.quantity, describe(trend, zone, spell)
        if limit is not None:
            # Which side the limit is on is told by where the series began, since it may have passed it since.
            forecast = run_out(points, limit, falling=points[0][1] > limit)
            sentence = f"{sentence} Time to {spell(limit)}: {in_words(forecast)}."
            history.readings += [
                *forecast_readings(forecast, subject),
                replace(now, value=limit, statistic="limit"),
            ]
        history.sentences.append(f"{name}: {sentence}")
    return history


def _narrows(level: Level, label: str) -> bool:
    """A quantity may join several metrics, which share only the labels that it is read by."""
    return label in level.signal.labels if level.signal.thing.kind else label != "__name__"
