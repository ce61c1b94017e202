"""Chooses how much the model is led, and gives that harness what it needs from outside."""

from typing import TYPE_CHECKING

from opsagent.agent.free import FreeHarness
from opsagent.agent.state import Harness
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline, in_background
from opsagent.models.backend import Backend
from opsagent.tools.loader import Catalogue

if TYPE_CHECKING:
    from opsagent.agent.guided.routing import Router


def harness(config: Config, backend: Backend, catalogue: Catalogue, deadline: Deadline) -> Harness:
    if not backend.is_guided:
        return FreeHarness(catalogue.offered)
    from opsagent.agent.guided.harness import GuidedHarness

    backend.warm()
    return GuidedHarness(
        catalogue.tools, lambda: deadline.run(lambda: _router(config, backend, catalogue, deadline))
    )


def _router(config: Config, backend: Backend, catalogue: Catalogue, deadline: Deadline) -> "Router":
    from opsagent.agent.guided.metrics import Metrics
    from opsagent.agent.guided.routing import Router
    from opsagent.agent.guided.shortlist import Shortlist
    from opsagent.sources.prometheus.names import Index

    backend.pull(deadline)
    index = Index(config.settings.prometheus, deadline, config.now())
    hosts, names = in_background(index.hosts), in_background(index.metrics)
    embedder = backend.embedder()
    shortlist = Shortlist(catalogue.tools, embedder.embed if embedder else None)
    metrics = Metrics(index, frozenset(names.result()).difference(catalogue.tools))
    return Router(shortlist, hosts.result(), metrics)
