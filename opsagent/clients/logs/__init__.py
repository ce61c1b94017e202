"""Logs from files, pipes, journald, Elasticsearch and Loki, grouped into patterns."""

from opsagent.clients.logs.piped import digest

__all__ = ["digest"]
