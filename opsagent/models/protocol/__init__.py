"""A run as messages to a model, and its replies as calls or an answer."""
