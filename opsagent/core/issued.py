"""Secrets that this process was given after its config was read, such as a renewed token. Every Redactor masks them."""

import threading

# Two days of tokens that are renewed every ten minutes. None of the managed services' lasts that long.
_KEPT = 300
_lock = threading.Lock()
_secrets: tuple[str, ...] = ()


def remember(*secrets: str) -> None:
    global _secrets
    with _lock:
        _secrets = (*(old for old in _secrets if old not in secrets), *filter(None, secrets))[-_KEPT:]


def secrets() -> tuple[str, ...]:
    return _secrets
