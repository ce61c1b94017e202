# Naming this file with --config brings in the tools.d beside it.
tools:
  disabled: [wikipedia]  # so that distances come from lookup_distance
