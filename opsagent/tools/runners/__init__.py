"""The ways a tool can run, one module each."""
