"""Holds answers and health questions to what the tools measured."""
