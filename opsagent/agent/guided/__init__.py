"""The harness for a small model. Each turn shows it one part of the question and the few tools that fit."""
