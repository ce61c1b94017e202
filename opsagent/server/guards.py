"""Who is let in: the Host and Origin checks, the token, and the headers that keep the page to itself."""

import secrets
from collections.abc import Iterable
from urllib.parse import urlsplit

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from opsagent.clients.machine import is_loopback
from opsagent.server.access import is_own_account

_HEADERS = {
    # With Trusted Types required and no policy allowed, the browser refuses to parse any string as HTML.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
}
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip")


def _address(url: str) -> tuple[str, int | None]:
    """The host and port. What cannot be read has a host that matches nothing."""
    try:
        parts = urlsplit(url)
        return "" if "@" in url else (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return "", None


class Guards:
    """`own` are the names of the address listened on, and `proxied` the names in server.hosts."""

    def __init__(
        self, app: ASGIApp, token: str, own: Iterable[str], proxied: Iterable[str], admits_own_account: bool
    ) -> None:
        self._admits_own_account = admits_own_account
        self._app = app
        self._token = token
        self._own = {name.lower() for name in own}
        self._proxied = set(proxied)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_api = scope["path"].startswith(("/api/", "/mcp"))

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                caching = {"Cache-Control": "no-store" if is_api else "no-cache"}
                MutableHeaders(scope=message).update(_HEADERS | caching)
            await send(message)

        headers, app = Headers(scope=scope), self._app
        if problem := self._foreign(headers, arrived_at=scope["server"][0]):
            app = JSONResponse({"error": problem}, 403)
        elif is_api and not (self._has_token(headers) or await self._is_from_own_account(scope, headers)):
            where = (
                "the file server.token in the state folder" if self._admits_own_account else "server.token"
            )
            message = f"The token is missing or wrong. Send {where} as: Authorization: Bearer TOKEN"
            app = JSONResponse({"error": message}, 401, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send_guarded)

    def _foreign(self, headers: Headers, arrived_at: str) -> str | None:
        """Any site can point its own name at this address, or post to it from a visitor's browser."""

        def is_own(name: str) -> bool:
            return is_loopback(name) or name in self._own or name == arrived_at

        host, port = _address("//" + headers.get("host", ""))
        if not (is_own(host) or host in self._proxied):
            return "This Host is not a name of this server. Add a reverse proxy's name to server.hosts."
        if "origin" in headers:
            origin, origin_port = _address(headers["origin"])
            if not (origin in self._proxied or (is_own(origin) and origin_port == port)):
                return "This Origin is another site. Add a reverse proxy's name to server.hosts."
        return None

    def _has_token(self, headers: Headers) -> bool:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = secrets.compare_digest(given.strip().encode("latin-1"), self._token.encode())
        return matches and scheme.lower() == "bearer"

    async def _is_from_own_account(self, scope: Scope, headers: Headers) -> bool:
        """A reverse proxy connects for others, whichever account runs it."""
        names = [
            _address("//" + headers.get("host", ""))[0],
            _address(headers.get("origin", "//localhost"))[0],
        ]
        is_proxied = not all(map(is_loopback, names)) or any(
            key.startswith(_PROXY_HEADERS) for key in headers
        )
        client = scope.get("client")
        if is_proxied or not (self._admits_own_account and client and is_loopback(client[0])):
            return False
        return await run_in_threadpool(is_own_account, tuple(client), tuple(scope["server"]))
