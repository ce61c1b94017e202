"""The machine that opsagent runs on, as it is now."""

import socket


def machine_name() -> str:
    return socket.gethostname()


def is_this_machine(host: str) -> bool:
    name = machine_name().lower()
    names = (
        "",
        "localhost",
        "local",
        "this machine",
        "本机",
        "127.0.0.1",
        "::1",
        name,
        name.partition(".")[0],
    )
    return host.strip().lower() in names
