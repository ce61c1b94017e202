"""The loop and what it needs to prompt a model and judge its replies. No I/O of its own."""
