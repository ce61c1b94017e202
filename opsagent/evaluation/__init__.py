"""Runs questions with known answers against the configured model, and grades them by code."""
