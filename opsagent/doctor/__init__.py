"""`opsagent doctor`: tests each configured part the way a run would use it."""
