"""A check over several environments is judged in each, as if it were the only one, and is as bad as the worst."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from opsagent.checks.declaration import Check
from opsagent.checks.judgement import Judgement, worst_first
from opsagent.checks.state import Seen
from opsagent.checks.subjects import Monitor, Watch
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError
from opsagent.core.fanout import side_by_side
from opsagent.core.readings import Gap
from opsagent.core.text import one_line
from opsagent.tools.environments.naming import named_in
from opsagent.tools.environments.placing import place
from opsagent.tools.environments.reading import covered
from opsagent.tools.parameters import validate
from opsagent.tools.toolbox import Toolbox

_PRESENT = "environments"
"""Among a check's subjects, the key of the environments that have had data for it."""

Measure = Callable[[str, Watch], Judgement]


def places(check: Check, config: Config, toolbox: Toolbox) -> tuple[list[str], bool]:
    """Where it is judged, and whether any one of them stands for all. None, for a question about them all."""
    if check.environment:
        return [check.environment], False
    if check.question:
        name = named_in(check.question, config.environments)
        return [name] if name else [], False
    if check.promql:
        sources = {name: own.settings.prometheus for name, own in config.environments.items()}
        names = [name for name, source in sources.items() if source.url] or list(sources)
        return names, len(names) > 1 and all(source == sources[names[0]] for source in sources.values())
    tool = toolbox.tools[check.tool or ""]
    if not tool.variants:
        return [], False
    return covered(tool, config, validate(tool.params, check.params, config.now()))


def judge_each(
    names: list[str], measure: Measure, watch: Watch, monitors: Mapping[str, Monitor]
) -> Judgement:
    """`watch` holds the memory of all of them, each one's under keys that start with its name."""
    check = watch.check
    watches = {
        name: Watch(check, _own(watch.earlier, name), monitors[name], watch.deadline) for name in names
    }

    def judged(name: str) -> Judgement:
        result = measure(name, watches[name])
        if result.absent and (blind := monitors[name].blind(watch.deadline)):
            return replace(result, absent=False, summary=f"Prometheus: {blind[0].why}. {result.summary}")
        return result

    outcomes = side_by_side(
        {name: partial(judged, name) for name in names},
        watch.deadline,
        lambda result: result.status != "unknown" and not result.absent,
    )
    results = {
        name: Judgement(check.name, "unknown", f"No result: {outcome}")
        if isinstance(outcome, OpsagentError)
        else outcome
        for name, outcome in outcomes.items()
    }
    for name in names:
        seen = {} if isinstance(outcomes[name], OpsagentError) else watches[name].seen
        watch.seen |= {f"{name}: {key}": known for key, known in (seen or watches[name].earlier).items()}
    # What was never in an environment is not missing from it. What has left one is.
    remembered = watch.known(_PRESENT)
    present = [
        name
        for name, result in results.items()
        if not result.absent and (result.status != "unknown" or name in remembered)
    ]
    gone = {gap.subject.name for gap in watch.missing(_PRESENT, present)}
    counted = {
        name: result for name, result in results.items() if not result.absent or name in gone
    } or results
    ranked = worst_first(replace(result, environment=name) for name, result in _nearest_first(check, counted))
    share = max(120, 900 // len(ranked))
    told = [result for result in ranked if result.status != "ok"] or ranked
    summary = " ".join(
        f"{result.environment}: {one_line(result.summary, share).removesuffix('.')}." for result in told
    )
    if well := [str(result.environment) for result in ranked[len(told) :]]:
        summary += f" OK in {', '.join(well)}."
    if elsewhere := [name for name in names if name not in counted]:
        summary += f" Not found in {', '.join(elsewhere)}."
    return replace(ranked[0], summary=summary)


def blind_among(config: Config, deadline: Deadline) -> list[Gap]:
    looks = {name: partial(Monitor(own).blind, deadline) for name, own in config.environments.items()}
    gaps = []
    for name, found in side_by_side(looks, deadline).items():
        own = [Monitor(config).failure(found)] if isinstance(found, OpsagentError) else found
        gaps += [replace(gap, subject=place(gap.subject, name)) for gap in own]
    return gaps


def _own(subjects: Mapping[str, Seen], name: str) -> dict[str, Seen]:
    opening = f"{name}: "
    return {key.removeprefix(opening): seen for key, seen in subjects.items() if key.startswith(opening)}


def _nearest_first(check: Check, results: dict[str, Judgement]) -> list[tuple[str, Judgement]]:
    """So that of several with one status, the check's value is that of the worst."""
    limit = check.critical or check.warning

    def excess(pair: tuple[str, Judgement]) -> float:
        value = pair[1].value
        return limit.excess(value) if limit and value is not None else float("-inf")

    return sorted(results.items(), key=excess, reverse=True)
