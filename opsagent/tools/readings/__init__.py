"""Readings from the output of a YAML tool: those that it declares, or else those that its shape shows."""
