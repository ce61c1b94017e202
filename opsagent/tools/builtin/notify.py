"""The notify tool."""

import socket

from opsagent.clients.notify import Message, send
from opsagent.core.errors import InvalidCallError, ToolError
from opsagent.core.readings import Reading
from opsagent.core.records import Result
from opsagent.tools.context import Context


def notify(context: Context, message: str) -> Result:
    if not message.strip():
        raise InvalidCallError("The message is empty.")
    total = len(set(context.config.settings.notify))
    if not total:
        raise ToolError("There is nowhere to send it. Add an Apprise URL to `notify` in config.yaml.")
    failures = send(context.config, Message(f"opsagent on {socket.gethostname()}", message), context.deadline)
    readings = [
        Reading(None, "destinations_reached", total - len(failures), statistic="count"),
        Reading(None, "destinations", total, statistic="count"),
    ]
    if failures:
        lead = f"The message reached {total - len(failures)} of {total} destinations."
        text = "\n".join([lead, "", *failures])
        return Result(text, status="error", partial=len(failures) < total, readings=readings)
    return Result(f"The message was sent to {total} destination{'s' * (total > 1)}.", readings=readings)
