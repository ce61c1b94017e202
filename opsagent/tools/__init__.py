"""Tools: their declarations, the validation of calls, and dispatch."""
