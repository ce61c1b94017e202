"""Logs from files, pipes, journald, Elasticsearch and Loki, grouped into patterns."""
