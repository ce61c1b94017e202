"""The records and the plumbing that every other part builds on. It imports nothing else of ours."""
