"""Markdown runbooks: finding one, and quoting it."""
