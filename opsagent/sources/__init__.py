"""Clients for the systems that hold evidence, and summaries of what they return."""
