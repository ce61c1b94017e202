"""The tools that answer questions about services. Code writes their PromQL."""
