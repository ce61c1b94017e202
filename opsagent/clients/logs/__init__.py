"""Logs from files, pipes, journald, Elasticsearch and Loki, grouped into patterns."""

from importlib import import_module
from typing import Any


def digest(*arguments: Any) -> Any:
    """Only until k8s_logs imports it from opsagent.tools.logs.digest."""
    return import_module("opsagent.tools.logs.digest").digest(*arguments)
