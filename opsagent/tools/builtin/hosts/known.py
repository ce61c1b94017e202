"""The names of the fleet's hosts, for whoever must recognise one in a question."""

from datetime import timedelta

from opsagent.errors import OpsagentError
from opsagent.tools.context import Context

_SECONDS = 3
_RECENT = timedelta(days=7)


def known_hosts(context: Context) -> list[str]:
    """Short names and nodenames. Empty without a Prometheus that answers: a tool's call will say why."""
    endpoint = context.config.settings.prometheus
    if not endpoint.url:
        return []
    from opsagent.sources.fleet.directory import Directory
    from opsagent.sources.prometheus import Prometheus

    now = context.config.now()
    try:
        with Prometheus(endpoint, context.deadline.within(_SECONDS)) as prometheus:
            return Directory.read(prometheus, now - _RECENT, now).askable()
    except OpsagentError:
        return []
