"""A structured query's series as readings and sentences."""

import math
from dataclasses import dataclass, replace
from datetime import datetime

from opsagent.analysis.health.wording import clock
from opsagent.analysis.structured.history import History
from opsagent.analysis.structured.writing import Operation
from opsagent.clients.prometheus.client import Series
from opsagent.core.readings import Entity, Reading
from opsagent.core.records import Call, Result
from opsagent.core.text import one_line
from opsagent.language.amounts import in_unit, span
from opsagent.map.conventions import SERVICE_LABELS, words_of
from opsagent.map.meaning import subjects_of
from opsagent.map.records import Catalog

_LEAD_ROWS, _ROWS = 4, 20
_STALE_SECONDS = 180
_MOMENT_WORDS = {"time", "timestamp", "expiry", "expiration", "expires", "after", "last"}


@dataclass(frozen=True)
class Table:
    catalog: Catalog
    operation: Operation
    query: str
    window: str
    """In words."""
    at: datetime
    now: datetime

    def rows(self, found: list[Series], times: list[datetime]) -> list[tuple[Series, Reading]]:
        """Highest first."""
        operation = self.operation
        subjects = self._subjects([operation.selection.fixed | series.labels for series in found])
        rows = [
            (
                series,
                Reading(subject, self._quantity(), series.value, operation.unit, operation.statistic, time),
            )
            for series, subject, time in zip(found, subjects, times, strict=True)
        ]
        rows.sort(key=lambda row: (math.isnan(row[0].value), -row[0].value))
        if not all(self._is_a_moment(series.value) for series in found):
            return rows
        # A Unix time means nothing to a reader, so it is told as a distance from now: the nearest first.
        ahead = (
            any(series.value > self.at.timestamp() for series in found) or "expir" in operation.selection.name
        )
        return [
            (
                series,
                replace(
                    reading,
                    quantity="time_left" if ahead else "age",
                    unit="seconds",
                    value=(series.value - self.at.timestamp()) * (1 if ahead else -1),
                ),
            )
            for series, reading in rows[:: -1 if ahead else 1]
        ]

    def _is_a_moment(self, value: float) -> bool:
        named_so = _MOMENT_WORDS.intersection(words_of(self.operation.selection.name))
        return self.operation.op == "value" and bool(named_so) and 1e9 < value < 5e9

    def _quantity(self) -> str:
        """A service's own signals go by the names that service_health gives them."""
        operation, name = self.operation, self.operation.selection.name
        for service in self.catalog.services.values():
            if service.latency and service.latency.metric == name and operation.op == "quantile":
                return "latency"
            if service.requests and name in (
                service.requests.metric,
                service.requests.metric.removesuffix("_count"),
            ):
                narrowed = any(
                    one.startswith(service.requests.status or "{") for one in operation.selection.matchers
                )
                if operation.op == "rate" and not narrowed:
                    return "request_rate"
                if operation.op == "ratio" and operation.numerator == [service.errors]:
                    return "error_ratio"
        return operation.quantity

    def _subjects(self, all_labels: list[dict[str, str]]) -> list[Entity | None]:
        """Services and hosts by the names that the catalogue has for them."""
        given, named = self.operation.selection.subject, []
        for labels in all_labels:
            plain = {key: text for key, text in labels.items() if key != "quantile"}
            service = self.catalog.service_of(labels)
            within = next((one for one in given.lineage if one.kind == "service"), None) if given else None
            if entity := service.entity if service else within:
                plain = {key: text for key, text in plain.items() if key not in SERVICE_LABELS} | {
                    "service": entity.name
                }
            elif labels.get("instance") in self.catalog.machines:
                plain.pop("job", None)
            if host := self.catalog.hosts.get(labels.get("instance", "")):
                plain = {key: text for key, text in plain.items() if key != "instance"} | {"host": host}
            elif given and given.kind == "host":
                plain["host"] = given.name
            named.append(plain)
        subjects = subjects_of(named)
        return subjects if len(set(subjects)) == len(subjects) else subjects_of(all_labels)

    def _title(self, quantity: str = "") -> str:
        operation, name = self.operation, self.operation.selection.name
        what = {
            "value": name
            if quantity not in ("time_left", "age")
            else f"The {quantity.replace('_', ' ')} of {name}",
            "ratio": f"The share of {name} with {','.join(operation.numerator)}"
            if quantity != "error_ratio"
            else f"The error ratio of {name}",
            "quantile": f"The {operation.statistic} of {name}",
        }.get(operation.op, f"The {operation.op} of {name}")
        over = f" over {self.window}" * (operation.op != "value")
        return what + over + f" at {clock(self.at.timestamp(), self.now)}" * (self.at != self.now)

    def nothing(self) -> Result:
        selection = self.operation.selection
        about = f" for {selection.subject.label}" if selection.subject else ""
        lead = f"{self._title()} has no data{about}. No data is not zero."
        is_summary = selection.metric.type == "summary" and self.operation.op == "quantile"
        lead += " A summary has only the quantiles that its program works out." * is_summary
        wider = [Call("metric", {"name": selection.name}, "Whether anything has it")] * bool(
            selection.matchers
        )
        return Result(
            f"{lead}\n\nPromQL: {self.query}", {"series": 0}, "empty", selection.name, next_calls=wider
        )

    def result(self, readings: list[Reading], earlier: list[Reading], history: History) -> Result:
        selection, first = self.operation.selection, readings[0]

        def figure(n: int) -> str:
            text = in_unit(readings[n].value, readings[n].unit)
            if earlier and (then := earlier[n].at):
                value = float(earlier[n].value)
                before = in_unit(value, first.unit) if math.isfinite(value) else "no data"
                text += f" ({before} at {clock(then.timestamp(), self.now)})"
            return text

        def row(n: int) -> str:
            subject = readings[n].subject
            return f"{one_line(subject.label, 100) if subject else 'no labels'}: {figure(n)}"

        title = self._title(first.quantity)
        if len(readings) == 1:
            lead = f"{title} is {figure(0)}{f' for {first.subject.label}' if first.subject else ''}."
        else:
            listed = "; ".join(map(row, range(min(len(readings), _LEAD_ROWS))))
            lead = (
                f"{title} has {len(readings):,} series{', first' * (len(readings) > _LEAD_ROWS)}: {listed}."
            )
        finite = [float(one.value) for one in readings if math.isfinite(float(one.value))]
        age = max((self.at - (one.at or self.at)).total_seconds() for one in readings)
        notes = [f"The oldest sample is {span(round(age))} old."] * (age > _STALE_SECONDS)
        notes += [f"Nothing in it is called {' or '.join(selection.ignored)}."] * bool(selection.ignored)
        notes += ["There was nothing to measure, as when there are no requests."] * (not finite)
        rows = [row(n) for n in range(min(len(readings), _ROWS))] * (len(readings) > _LEAD_ROWS)
        rows += [f"... and {len(readings) - _ROWS:,} more."] * (len(readings) > _ROWS)
        values: dict[str, float] = {"series": len(readings)}
        if finite:
            values |= {"value": finite[0]} if len(readings) == 1 else {"min": min(finite), "max": max(finite)}
        if len(earlier) == 1:
            values["before"] = float(earlier[0].value)
        return Result(
            "\n".join(
                [
                    " ".join([lead, *history.sentences[:1], *notes]),
                    "",
                    *rows,
                    *history.sentences[1:],
                    f"PromQL: {self.query}",
                ]
            ),
            values,
            "ok" if finite else "empty",
            selection.subject.label if selection.subject else selection.name,
            warnings=notes,
            partial=bool(selection.ignored),
            charts=history.charts,
            readings=[
                *readings,
                *(one for one in earlier if math.isfinite(float(one.value))),
                *history.readings,
            ],
            entities=[
                *filter(None, (one.subject for one in readings[:_ROWS])),
                Entity("metric", selection.name),
            ],
            findings=history.findings,
        )
