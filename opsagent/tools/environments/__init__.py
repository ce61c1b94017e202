"""One tool over several environments. Only a config that has `environments` imports any of this."""
