"""The `slack` section of config.yaml."""

import re
from dataclasses import dataclass
from typing import Annotated

from opsagent.config.endpoint import Url
from opsagent.core.errors import FieldError


def parse_channel(text: str) -> str:
    if not re.fullmatch(r"[CG][A-Z0-9]+", text.strip()):
        raise ValueError(f"must be a channel's ID, such as C0123ABCD, from the end of its link, not {text!r}")
    return text.strip()


def parse_member(text: str) -> str:
    if not re.fullmatch(r"[UW][A-Z0-9]+", text.strip()):
        raise ValueError(f"must be a member ID, such as U0456ABCD, from their profile, not {text!r}")
    return text.strip()


@dataclass(frozen=True)
class SlackSettings:
    bot_token: Annotated[str, str.strip] | None
    app_token: Annotated[str, str.strip] | None
    channels: list[Annotated[str, parse_channel]]
    approvers: list[Annotated[str, parse_member]]
    page_url: Url | None
    api_url: Url

    def __post_init__(self) -> None:
        if not (self.bot_token or self.app_token):
            return
        for key, own, other in (("bot_token", "xoxb-", "xapp-"), ("app_token", "xapp-", "xoxb-")):
            if not re.fullmatch(rf"(?!{other})[!-~]+", getattr(self, key) or ""):
                raise FieldError(key, f"must be the token that starts with {own}")
        if not self.channels:
            raise FieldError("channels", "is empty; list the IDs of the channels to answer in")
