"""Past runs: their events in SQLite, and the run that those events add up to."""
