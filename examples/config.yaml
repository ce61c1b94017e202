# Naming this file with --config brings in the tools.d beside it.
prometheus:
  url: null  # or set PROMETHEUS_URL
