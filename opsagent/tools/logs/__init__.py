"""Words what the log reader found."""
