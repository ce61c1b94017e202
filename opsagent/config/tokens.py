"""Reads a token from a file or from what a command printed, and has it masked from then on."""

import re
from pathlib import Path

from opsagent.core import issued
from opsagent.core.errors import OpsagentError

MAX_TOKEN_BYTES = 64 << 10


class CredentialError(OpsagentError):
    """There is nothing to sign in with. The message never holds what was read."""


def read_token(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_TOKEN_BYTES + 1)
    except OSError as error:
        raise CredentialError(f"cannot read the token_file {path}: {error.strerror}") from None
    return parse_token(data, f"the token_file {path} holds")


def parse_token(data: bytes, origin: str) -> str:
    if len(data) > MAX_TOKEN_BYTES:
        raise CredentialError(f"{origin} more than {MAX_TOKEN_BYTES >> 10} KiB, which is no token")
    token = data.decode("utf-8-sig", "replace").strip()
    if not token:
        raise CredentialError(f"{origin} nothing")
    if not re.fullmatch(r"[!#-&(-z|~]+", token):
        raise CredentialError(
            f'{origin} something other than a token: one word of UTF-8 text, with no quotes, JSON or "Bearer"'
        )
    issued.remember(token)
    return token
