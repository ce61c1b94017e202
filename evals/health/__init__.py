"""Health questions about tools that nothing was trained on."""
