"""Whether an instance is this machine. A wrong yes would blame this machine's processes for another's fault."""

import ipaddress
import re
from contextlib import suppress
from urllib.parse import urlsplit

from opsagent.analysis.alerts.firing import is_scraped_from_here
from opsagent.clients.machine import is_loopback, is_own_name
from opsagent.clients.prometheus.client import Prometheus, Series, quote
from opsagent.config.settings import Settings
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError


def locate(instance: str, settings: Settings, deadline: Deadline) -> str | None:
    """The name to give the host tools, or None for this machine."""
    host = _host(instance)
    if is_own_name(host):
        return None
    if exporter := _exporter(instance, settings, deadline):
        return None if is_own_name(exporter.labels.get("nodename", "")) else exporter.labels["instance"]
    # A loopback address is the machine that scrapes it.
    if is_loopback(host) and is_scraped_from_here(settings):
        return None
    return instance if is_loopback(host) else host


def _exporter(instance: str, settings: Settings, deadline: Deadline) -> Series | None:
    """The node_exporter at that address, or else the only one on its host."""
    pattern = quote(rf"\[?{re.escape(_host(instance))}\]?(:\d+)?")
    # The other readings report a Prometheus that fails.
    with suppress(OpsagentError), Prometheus(settings.prometheus, deadline) as prometheus:
        found = prometheus.query(f"last_over_time(node_uname_info{{instance=~{pattern}}}[1h])")
        found = [one for one in found if "instance" in one.labels]
        found = [one for one in found if one.labels["instance"] == instance][:1] or found
        return found[0] if len(found) == 1 else None
    return None


def _host(address: str) -> str:
    """Of `db-1:9100`, `[::1]:9100` or a probed URL."""
    with suppress(ValueError):
        return str(ipaddress.ip_address(address))
    with suppress(ValueError):
        host = urlsplit(address if "://" in address else f"//{address}").hostname or address
        return next(iter(re.findall(re.escape(host), address, re.IGNORECASE)), host)
    return address
