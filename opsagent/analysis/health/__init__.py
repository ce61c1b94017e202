"""How services and targets are doing, and what has changed."""
