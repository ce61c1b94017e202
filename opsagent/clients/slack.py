"""Slack's Web API and its Socket Mode connection, through Slack's own SDK."""

import logging
from collections.abc import Callable
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass

from opsagent.config.slack import SlackSettings
from opsagent.core.errors import OpsagentError, UsageError
from opsagent.core.readings import Json
from opsagent.core.text import one_line

try:
    from slack_sdk.errors import SlackApiError, SlackClientError
    from slack_sdk.socket_mode.builtin import SocketModeClient
    from slack_sdk.socket_mode.request import SocketModeRequest
    from slack_sdk.web import WebClient
except ImportError:
    raise UsageError("Slack needs the extra `slack`. In the checkout, run: pip install '.[slack]'") from None

PING_SECONDS = 3.0
"""The SDK replaces a connection that has not answered four in a row."""
_CALL_SECONDS = 15
_HINTS = {
    "not_in_channel": "Invite the app to the channel",
    "channel_not_found": "Check slack.channels, and invite the app to a private channel",
    "missing_scope": "Give the app the scopes in its manifest, and install it again",
}


class SlackError(OpsagentError):
    def __init__(self, message: str, *, is_unsure: bool = False, wait: float = 0) -> None:
        super().__init__(message)
        self.is_unsure = is_unsure
        """Slack may have done what was asked, or may do it on another try."""
        self.wait = wait
        """The seconds that a rate limit asks for."""


class Slack:
    def __init__(self, settings: SlackSettings, log: logging.Logger) -> None:
        self._settings = settings
        self._log = log
        # No retries of the SDK's own: a message whose reply was lost would be posted twice.
        self._web = WebClient(
            settings.bot_token,
            f"{settings.api_url.rstrip('/')}/",
            _CALL_SECONDS,
            logger=log,
            retry_handlers=[],
        )
        # The SDK reads HTTPS_PROXY, but not NO_PROXY.
        if proxy_bypass(urlsplit(settings.api_url).hostname or ""):
            self._web.proxy = None

    def call(self, method: str, **arguments: Any) -> Json:
        """`method` is as Slack's manual names it, such as chat.postMessage."""
        try:
            reply = getattr(self._web, method.replace(".", "_"))(**arguments)
        except SlackApiError as error:
            raise _refusal(method, error.response) from None
        except (SlackClientError, OSError, HTTPException, ValueError) as error:
            cause = getattr(error, "reason", None) or error
            raise SlackError(f"{method} got no reply from Slack: {cause}.", is_unsure=True) from None
        return dict(reply.data)

    def socket_url(self) -> str:
        return str(self.call("apps.connections.open", app_token=self._settings.app_token)["url"])

    def listen(self, receive: Callable[[str, Json], object]) -> Callable[[], None]:
        """Calls `receive` with each envelope's type and payload, in order, and returns how to stop.

        An envelope is acknowledged once `receive` has returned. If it raises, Slack delivers an event again.
        """

        def acknowledge(client: Any, request: SocketModeRequest) -> None:
            try:
                receive(request.type, request.payload)
                client.send_socket_mode_response({"envelope_id": request.envelope_id})
            except (OpsagentError, SlackClientError) as error:
                self._log.error("An event from Slack was not acknowledged: %s", error)

        url = self.socket_url()
        client = SocketModeClient(
            self._settings.app_token or "", self._log, self._web, ping_interval=PING_SECONDS, concurrency=1
        )
        client.proxy, client.wss_uri = self._web.proxy, url
        client.socket_mode_request_listeners.append(acknowledge)
        client.connect()
        return client.close


def _refusal(method: str, response: Any) -> SlackError:
    status = getattr(response, "status_code", 0)
    data = getattr(response, "data", None)
    reason = one_line(str(data.get("error", "")), 100) if isinstance(data, dict) else ""
    hint = _HINTS.get(reason, "")
    if reason in (
        "invalid_auth",
        "not_authed",
        "token_revoked",
        "account_inactive",
        "not_allowed_token_type",
    ):
        hint = f"Check slack.{'app' if method.startswith('apps.') else 'bot'}_token"
    message = f"Slack refused {method}: {reason or f'HTTP {status}'}.{f' {hint}.' if hint else ''}"
    if status == 429 or reason == "ratelimited":
        asked = next(
            (str(value) for name, value in response.headers.items() if name.lower() == "retry-after"), ""
        )
        return SlackError(message, wait=max(1, int(asked)) if asked.isdecimal() else 30)
    failed_within = reason in ("", "internal_error", "fatal_error", "request_timeout", "service_unavailable")
    return SlackError(message, is_unsure=failed_within or status >= 500)
