"""Markdown runbooks: finding one, and quoting its steps."""
