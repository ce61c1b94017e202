"""A client for MCP servers. Only `listing` is free of the SDK and its libraries, which are slow to load."""

from importlib.util import find_spec

from opsagent.core.errors import UsageError

MAX_REPLY_BYTES = 8 << 20
NESTED = "OPSAGENT_IS_MCP_SERVER"
"""Set for each server that we start. If that is opsagent with the same config, it must not start itself again."""


def require_sdk() -> None:
    if not find_spec("mcp"):
        raise UsageError("MCP needs an extra: install opsagent[mcp].")
