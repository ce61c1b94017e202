"""The machine that opsagent runs on, as it is now."""

import ipaddress
import socket

from opsagent.language.vocabulary import words

_HERE = ("", "localhost", "local", "127.0.0.1", "::1")


def machine_name() -> str:
    return socket.gethostname()


def is_own_name(host: str) -> bool:
    """With or without its domain."""
    name = machine_name().lower()
    return host.lower() in (name, name.partition(".")[0])


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def is_this_machine(host: str) -> bool:
    """As a person or a model means the name. In an alert's labels, localhost may be another machine."""
    typed = host.strip().lower()
    return typed in _HERE or is_own_name(typed) or typed in words("hosts.this_machine")
