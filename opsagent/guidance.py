"""Chooses how much the model is led, and gives that harness what it needs from outside."""

from functools import partial
from typing import TYPE_CHECKING

from opsagent.agent.free import FreeHarness
from opsagent.agent.state import Harness
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline, in_background
from opsagent.core.readings import Entity
from opsagent.models.backend import Backend
from opsagent.tools.loader import Catalogue

if TYPE_CHECKING:
    from opsagent.agent.planner.shortlist import Embed


def harness(
    config: Config, backend: Backend, catalogue: Catalogue, deadline: Deadline, page_chars: int | None
) -> Harness:
    if not backend.is_guided:
        if not config.settings.prometheus.url:
            return FreeHarness(catalogue.offered, backend.calls_natively, page_chars=page_chars)
        from opsagent.map import summary

        return FreeHarness(
            catalogue.offered, backend.calls_natively, summary.prepare(config, deadline), page_chars
        )
    from opsagent.agent.planner.harness import GuidedHarness
    from opsagent.clients.kubernetes.names import known_workloads
    from opsagent.map.surroundings import known_entities

    def outside() -> tuple["Embed | None", list[Entity]]:
        backend.pull(deadline)
        catalogues = [
            known_entities,
            *[known_workloads] * config.settings.kubernetes.is_configured(config.env),
        ]
        listings = [in_background(partial(one, config, deadline)) for one in catalogues]
        embedder = backend.embedder()
        return embedder.embed if embedder else None, [entity for one in listings for entity in one.result()]

    backend.warm()
    return GuidedHarness(catalogue.offered, outside)
