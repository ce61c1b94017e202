"""Draws a run's events as they come."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from textwrap import indent

from opsagent.cli import screen
from opsagent.core.errors import explain
from opsagent.core.records import Chart, Event, Run, Step, call_label
from opsagent.core.text import one_line
from opsagent.language.amounts import in_unit

_BARS = "▁▂▃▄▅▆▇█"
_CHART_WIDTH = 48
_EVIDENCE_LINES = 8


@dataclass(frozen=True)
class Display:
    as_json: bool = False
    quiet: bool = False
    verbose: bool = False
    body: Callable[[Run], str] = lambda run: run.answer or ""
    """The text of the result."""

    @property
    def streams(self) -> bool:
        """Only to a terminal, since what a pipe was given can't be withdrawn."""
        return not (self.as_json or self.quiet or self.verbose) and screen.is_terminal()

    def follow(self, events: Iterable[Event]) -> Run:
        previous, draft = None, ""
        for event in events:
            if event.name == "delta":
                draft = _draw_delta(event, draft) if self.streams else ""
                continue
            if event.name == "final":
                run = Run.from_json(event.data)
                self.finish(run, draft)
            if draft and event.name == "thought":  # it would break into the draft's line
                continue
            if self.verbose:
                draw_raw(event)
            if not self.quiet:
                _draw_progress(event, previous)
            previous = event
        return run

    @contextmanager
    def failing_as(self, run: Run) -> Iterator[None]:
        """Under --json, a failure before the run begins is printed as a run too."""
        try:
            yield
        except (Exception, KeyboardInterrupt) as error:
            if self.as_json:
                why = explain(error) if isinstance(error, Exception) else "Interrupted before the run began."
                screen.result_json(
                    replace(run, question=run.question[:1000], status="error", error=why).to_json()
                )
            raise

    def finish(self, run: Run, draft: str = "") -> None:
        """`draft` is on the screen already."""
        text = "" if self.as_json else self.body(run)
        if draft and not text.startswith(draft):
            draft = _withdraw(draft, "")
        if self.as_json:
            screen.result_json(run.to_json())
        elif text:
            if not (self.quiet or draft):
                screen.note("")
            screen.result(text.removeprefix(draft), run.unverified)
            if not self.quiet and run.status == "answered":
                _draw_evidence(run)
        if run.usage.prompt_tokens and not (self.quiet or self.as_json):
            used = run.usage
            screen.note(
                f"Tokens: {used.prompt_tokens:,} in ({used.cached_tokens:,} cached), {used.completion_tokens:,} out",
                dim=True,
            )
        if run.unverified:
            screen.warn(f"unverified, as no tool showed it: {', '.join(run.unverified)}")
        for warning in run.warnings:
            screen.warn(warning)
        if run.error:
            screen.error(run.error)


def _draw_delta(event: Event, draft: str) -> str:
    """Returns the draft as it now stands on the screen."""
    if "withdrawn" in event.data:
        return _withdraw(draft, event.data["withdrawn"])
    if not draft:
        screen.note("")
    screen.write(event.data["text"])
    return f"{draft}{event.data['text']}"


def _withdraw(draft: str, why: str) -> str:
    is_erased = screen.erase(draft)
    if why or not is_erased:
        screen.note(why or "The text above is withdrawn: it is not the answer.", "yellow")
    return ""


def draw_raw(event: Event) -> None:
    for key in ("system", "prompt", "reply"):
        if event.name in ("start", "trace") and event.data.get(key):
            screen.note(f"--- {key} ---", "magenta")
            screen.note(event.data[key], dim=True)


def _draw_progress(event: Event, previous: Event | None) -> None:
    data = event.data
    match event.name:
        case "start":
            screen.note(f"Run {data['id']}, with {data['model'] or 'no model'}", dim=True)
            if data.get("environment"):
                screen.note(f"Environment: {data['environment']}", dim=True)
        case "thought":
            screen.note(one_line(data["text"], 300), dim=True)
        case "action":
            screen.note(f"> {one_line(call_label(data['tool'], data['params']), 300)}", "cyan")
        case "observation":
            step = Step.from_json({key: value for key, value in data.items() if key != "index"})
            status = "" if step.status == "ok" else f"{step.status}: "
            if not (previous and previous.name == "action" and previous.data["index"] == data["index"]):
                status = f"{one_line(step.label, 80)}: {status}"  # it is not under its own call
            lines = [one_line(line, 300) for line in step.lead.splitlines()[:4]]
            screen.note(
                indent(status + "\n".join(lines), "  "), None if step.succeeded else "red", dim=step.succeeded
            )
            draw_charts(step)


def draw_charts(step: Step) -> None:
    for chart in step.charts[:3]:
        if len(chart.points) > 1:
            screen.note(f"  {sparkline(chart)}", "blue")


def sparkline(chart: Chart) -> str:
    """Each column shows its highest value, so that no spike is lost. A gap in time stays a gap."""
    values = [value for _, value in chart.points]
    low, high, first, last = min(values), max(values), chart.points[0][0], chart.points[-1][0]
    width = min(_CHART_WIDTH, len(values))
    columns = [-1] * width
    for at, value in chart.points:
        column = round((at - first) / (last - first or 1) * (width - 1))
        columns[column] = max(columns[column], round((value - low) / (high - low or 1) * (len(_BARS) - 1)))
    bars = "".join(_BARS[level] if level >= 0 else " " for level in columns)
    return f"{bars}  {in_unit(low, chart.unit)} to {in_unit(high, chart.unit)}  {one_line(chart.label, 60)}"


def _draw_evidence(run: Run) -> None:
    from opsagent.evidence.claims import supporting

    cited = supporting(run.answer or "", run.steps)
    steps = [step for n, step in enumerate(run.steps) if n in cited or (step.succeeded and not cited)]
    if steps:
        screen.note("\nEvidence:", dim=True)
    for step in steps[-_EVIDENCE_LINES:]:
        about = ["a model's estimate" * step.estimate, "no data" * (step.status == "empty"), step.subject]
        screen.note(f"  {': '.join(filter(None, [one_line(step.label, 160), *about]))}", dim=True)
