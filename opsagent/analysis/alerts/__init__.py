"""Alerts, from Alertmanager or Prometheus."""
