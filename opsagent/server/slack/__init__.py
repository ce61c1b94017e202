"""Slack, in Socket Mode. Importing this package does not load Slack's SDK."""
