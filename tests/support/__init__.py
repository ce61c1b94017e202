"""Real servers, a scripted model and other fixtures. Each module here is loaded as a pytest plugin."""
