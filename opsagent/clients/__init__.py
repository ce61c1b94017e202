"""Clients for the systems that hold evidence."""
