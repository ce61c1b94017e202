"""Reads a model's reply as calls or as an answer."""
