"""Tests both of Slack's tokens. Nothing is posted."""

import logging
from typing import Literal

from opsagent.core.deadline import Deadline
from opsagent.service import Service


def probe(service: Service, _deadline: Deadline) -> tuple[Literal["ok"], str]:
    from opsagent.clients.slack import Slack

    slack = Slack(service.config.settings.slack, logging.getLogger(__name__))
    identity = slack.call("auth.test")
    slack.socket_url()
    return "ok", f"signed in to {identity.get('team')} as {identity.get('user')}; nothing was posted"
