"""Trouble that has not yet happened: what is running out, piling up, expiring or restarting ever faster."""
