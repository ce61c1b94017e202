"""What the map and the page show of all environments at once, where no tool is called."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import InvalidCallError, OpsagentError, ToolError
from opsagent.core.fanout import side_by_side
from opsagent.core.readings import Json

T = TypeVar("T")


def in_each(
    config: Config, read: Callable[[Config], T], deadline: Deadline, what: str = "alerts"
) -> tuple[dict[str | None, T], list[str]]:
    """The answer of each source of alerts, by its environment, and a sentence for each that gave none.

    A source that all share is asked once, and is of no environment. Raises ToolError where none answered.
    """
    configs = {
        name: own
        for name, own in (config.environments or {config.environment or "": config}).items()
        if own.settings.alertmanager.url or own.settings.prometheus.url
    }
    sources = {
        repr(own.settings.alertmanager if own.settings.alertmanager.url else own.settings.prometheus)
        for own in configs.values()
    }
    if len(configs) == len(config.environments) > 1 and len(sources) == 1:
        configs = {"": next(iter(configs.values()))}
    outcomes = side_by_side({name: partial(read, own) for name, own in configs.items()}, deadline)
    answers = {
        name or None: found for name, found in outcomes.items() if not isinstance(found, OpsagentError)
    }
    errors = {name: error for name, error in outcomes.items() if isinstance(error, OpsagentError)}
    if errors and not answers:
        raise ToolError(
            " ".join(f"{name}: {error}" if name else str(error) for name, error in errors.items())
        )
    return answers, [f"The {what} of {name} could not be read: {error}" for name, error in errors.items()]


def whole_map(config: Config, deadline: Deadline, name: str = "") -> Json:
    """With none picked, each thing, link and gap has its `environment`, and one that is down is a gap."""
    from opsagent.map.picture import picture, surroundings

    def draw(own: Config) -> Json:
        return picture(surroundings(own, deadline, name), name)

    if not config.environments:
        return draw(config) | ({"environment": config.environment} if config.environment else {})
    outcomes = side_by_side(
        {place: partial(draw, own) for place, own in config.environments.items()}, deadline
    )
    maps = {place: found for place, found in outcomes.items() if isinstance(found, dict)}
    # A name that an environment does not know is no failure of it.
    unread = [
        place for place in outcomes if place not in maps and not isinstance(outcomes[place], InvalidCallError)
    ]
    if not maps:
        said = " ".join(f"{place}: {error}" for place, error in outcomes.items())
        raise ToolError(said) if unread else InvalidCallError(said)
    whole: Json = {
        key: [item | {"environment": place} for place, found in maps.items() for item in found[key]]
        for key in ("things", "links", "gaps")
    }
    whole["gaps"] += [
        {"name": place, "why": f"it could not be read: {outcomes[place]}", "environment": place}
        for place in unread
    ]
    whole["warnings"] = [
        f"{place}: {warning}" for place, found in maps.items() for warning in found["warnings"]
    ]
    return whole | {"environments": [*maps, *unread], "unread": unread}


def by_environment(whole: Json) -> dict[str, Json]:
    return {
        place: {
            key: [item for item in whole[key] if item["environment"] == place]
            for key in ("things", "links", "gaps")
        }
        for place in whole["environments"]
    }
