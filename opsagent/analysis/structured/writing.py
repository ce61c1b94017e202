"""Writes the PromQL for an operation on a selection. It gives the figure in the unit that is reported."""

from dataclasses import dataclass, field

from opsagent.analysis.health.signals import PER_SECOND
from opsagent.analysis.structured.selecting import Selection
from opsagent.clients.prometheus.promql import by, label_name, select
from opsagent.core.errors import InvalidCallError
from opsagent.map.meaning import measure_of_name

_NEVER_ADDED = ("percent", "ratio", "celsius", "seconds", *PER_SECOND)


@dataclass(frozen=True)
class Operation:
    selection: Selection
    op: str
    """value, rate, increase, ratio or quantile."""
    grouped: list[str] | None
    """None keeps each series."""
    quantile: float = 0.95
    numerator: list[str] = field(default_factory=list)
    version_from: tuple[str, str] | None = None
    """The info metric, and its label, that give each instance's version."""

    def __post_init__(self) -> None:
        kind = self.selection.metric.type
        if self.op == "quantile" and kind == "counter":
            raise InvalidCallError(
                f"{self.selection.name} is a counter, which has no quantiles. Use op=rate."
            )

    @property
    def _is_timer(self) -> bool:
        return self.selection.metric.type in ("histogram", "summary")

    @property
    def _counts_events(self) -> bool:
        return self._is_timer and self.op != "quantile"

    @property
    def unit(self) -> str | None:
        own = None if self._counts_events else self.selection.metric.unit
        own = "seconds" if own in PER_SECOND else "percent" if own == "ratio" else own
        if self.op == "rate":
            return f"{own}_per_second" if own else "per_second"
        return "percent" if self.op == "ratio" else own

    @property
    def quantity(self) -> str:
        measured = measure_of_name(self.selection.name).quantity + "_count" * self._counts_events
        return measured + f"_{self.op}" * (self.op in ("rate", "increase", "ratio"))

    @property
    def statistic(self) -> str:
        return f"p{self.quantile * 100:g}" if self.op == "quantile" else "now"

    @property
    def series(self) -> str:
        return select(self.selection.name + "_count" * self._is_timer, *self.selection.matchers)

    def promql(self, window: str, *more: str) -> str:
        selection, own = self.selection, None if self._counts_events else self.selection.metric.unit
        scale = f" / {PER_SECOND[own]}" if own in PER_SECOND else " * 100" * (own == "ratio")
        is_gauge = selection.metric.type == "gauge"

        def series(suffix: str = "", *matchers: str) -> str:
            return select(selection.name + suffix, *selection.matchers, *more, *matchers)

        def amount(op: str, *matchers: str) -> str:
            function = {"rate": "deriv", "increase": "delta"}.get(op) if is_gauge else op
            plain = series("_count" * self._is_timer, *matchers)
            return self._combined(
                f"{function}({plain}[{window}])" if function else plain, is_gauge and own in _NEVER_ADDED
            )

        if self.op == "ratio":
            op = "value" if is_gauge else "rate"
            return f"100 * ({amount(op, *self.numerator)} or 0 * {amount(op)}) / {amount(op)}"
        if self.op != "quantile":
            return amount(self.op) + scale
        if selection.metric.type == "histogram":
            buckets = self._combined(f"rate({series('_bucket')}[{window}])", False, "le")
            return f"histogram_quantile({self.quantile:g}, {buckets}){scale}"
        if is_gauge:
            return (
                self._combined(f"quantile_over_time({self.quantile:g}, {series()}[{window}])", True) + scale
            )
        return self._combined(series("", f'quantile=~"{self.quantile:g}0*"'), True) + scale

    def _combined(self, inner: str, highest: bool, *kept: str) -> str:
        if self.grouped is None:
            return inner
        if self.version_from:
            metric, label = self.version_from
            info = f"topk by (job, instance) (1, group{by(['job', 'instance', label])}({select(metric)}))"
            inner += f" * on (job, instance) group_left ({label_name(label)}) {info}"
        return f"{'max' if highest else 'sum'}{by([*self.grouped, *kept])}({inner})"
