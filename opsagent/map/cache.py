"""Keeps the catalogue in the state folder for `prometheus.catalog.max_age`."""

import hashlib
import json
import os
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

from opsagent import __version__
from opsagent.config.loading import Config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import OpsagentError
from opsagent.map.records import Catalog, Service

if TYPE_CHECKING:
    from opsagent.clients.prometheus.client import Prometheus

_RELEARN_SECONDS = 15
"""A name that an older catalogue lacks may be new, so it is looked for again."""


def load_catalog(
    config: Config, prometheus: "Prometheus", at: datetime | None = None, naming: str = ""
) -> Catalog:
    """The catalogue that fits a time. `naming` is a service, host or metric that the caller needs from it."""
    from opsagent.map.learning import REACH, learn

    settings, now = config.settings.prometheus.catalog, config.now()
    if at and now - at > REACH - timedelta(hours=1):
        return learn(prometheus, settings, at)
    if kept := _read(config, settings.max_age):
        has_it = (
            not naming
            or naming in kept.metrics
            or naming in kept.jobs
            or kept.service(naming)
            or kept.host(naming)
        )
        if has_it or now.timestamp() - kept.learnt < _RELEARN_SECONDS:
            return kept
    catalog = learn(prometheus, settings, now)
    # A server that has only just started, or gave a part of its data, is asked again next time.
    if catalog.metrics and not prometheus.partial:
        _write(config, catalog)
    return catalog


def best_catalog(config: Config, deadline: Deadline) -> Catalog:
    """Never fails: where Prometheus does, it is the last one kept, or holds only the configured services."""
    settings = config.settings.prometheus
    if settings.url:
        if kept := _read(config, settings.catalog.max_age):
            return kept
        from opsagent.clients.prometheus.client import Prometheus

        with suppress(OpsagentError), Prometheus(settings, deadline) as prometheus:
            return load_catalog(config, prometheus)
        if kept := _read(config, float("inf")):
            return kept
    return replace(Catalog(), services={name: Service(name) for name in settings.catalog.services})


def _path(config: Config) -> Path:
    """Another server, tenant or correction has another file."""
    key = hashlib.sha256(f"{__version__} {config.settings.prometheus!r}".encode(errors="replace")).hexdigest()
    return config.state_dir / f"catalog-{key[:16]}.json"


def _read(config: Config, max_age: float) -> Catalog | None:
    with suppress(OSError, ValueError, TypeError, KeyError, AttributeError):
        data = json.loads(_path(config).read_bytes())
        if 0 <= time.time() - data["learnt"] < max_age:
            return Catalog.from_json(data)
    return None


def _write(config: Config, catalog: Catalog) -> None:
    """It is only a cache, so a folder that cannot be written costs time and nothing else."""
    with suppress(OSError):
        config.state_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        for old in config.state_dir.glob("catalog-*"):
            if time.time() - old.stat().st_mtime > timedelta(days=7).total_seconds():
                old.unlink()
        with tempfile.NamedTemporaryFile("w", dir=config.state_dir, prefix="catalog-", delete=False) as file:
            json.dump(catalog.to_json(), file)
        os.replace(file.name, _path(config))
