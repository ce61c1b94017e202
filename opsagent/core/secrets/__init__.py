"""Finds where the secrets in a text are. `core.masking` hides them."""
