"""The questions and incidents that opsagent is measured on, and the world that they run in."""
