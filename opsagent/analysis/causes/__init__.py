"""From a symptom to its cause, as functions of the evidence. docs/causes.md has the method."""
