"""The names of the fleet's hosts, for whoever must recognise one in a question."""

from datetime import timedelta

from opsagent.tools.context import Context

_RECENT = timedelta(days=7)


def known_hosts(context: Context) -> list[str]:
    """Short names and nodenames, from the index alone. Raises OpsagentError where Prometheus fails."""
    endpoint = context.config.settings.prometheus
    if not endpoint.url:
        return []
    from opsagent.sources.fleet.directory import Directory
    from opsagent.sources.prometheus import Prometheus

    now = context.config.now()
    with Prometheus(endpoint, context.deadline) as prometheus:
        return Directory.read(prometheus, now - _RECENT, now).askable()
