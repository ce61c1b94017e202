"""Logs from files, pipes, journald, Elasticsearch and Loki, grouped into patterns."""

from opsagent.sources.logs.piped import digest

__all__ = ["digest"]
