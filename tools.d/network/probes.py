"""The network pack's functions. Each returns plain data, and its YAML file declares the readings."""

import json
import socket
import ssl
import time
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit

from opsagent.clients.databases.client import RefusedError
from opsagent.core import process
from opsagent.core.errors import DeniedError, InvalidCallError, ToolError
from opsagent.core.text import one_line
from opsagent.tools.context import Context
from opsagent.tools.packs import settings_of
from opsagent.tools.refusals import reports_refusal

_WAIT_SECONDS = 5


def dns(context: Context, domain: str, record: str = "") -> dict[str, object]:
    resolver, _, port = _setting(context, "resolver").partition("#")
    started = time.monotonic()
    if not record and not resolver:
        answers = _resolve(domain)
        return {"answer": ", ".join(answers), "lookup_ms": _ms_since(started)}
    record = record or "A"
    server = [f"@{resolver}", "-p", port or "53"] if resolver else []
    shown = ["+noall", "+comments", "+answer", "+stats", "+time=3", "+tries=2"]
    lines = _run(context, "dig", *server, *shown, "-q", domain, "-t", record).splitlines()
    notes = " ".join(line for line in lines if line.startswith(";"))
    status = notes.partition("status: ")[2].partition(",")[0]
    rows = [line.split(None, 4) for line in lines if line and not line.startswith(";")]
    if not (found := [row for row in rows if row[3] == record]):
        raise ToolError(f"{domain} has no {record} record: the server answered {status or 'nothing'}.")
    return {
        "answer": ", ".join(row[4] for row in found),
        "lookup_ms": int(notes.partition("Query time: ")[2].split()[0]),
        "ttl_seconds": min(int(row[1]) for row in found),
    }


@reports_refusal()
def tcp(context: Context, host: str, port: int) -> dict[str, object]:
    connection, took = _connect(context, host, port)
    with connection:
        return {"state": "open", "connect_ms": took, "address": connection.getpeername()[0]}


@reports_refusal()
def http(context: Context, url: str) -> dict[str, object]:
    try:
        parts = urlsplit(url if "://" in url else f"https://{url}")
        port = parts.port or (443 if parts.scheme == "https" else 80)
    except ValueError as error:
        raise InvalidCallError(f"Parameter 'url': {error}.") from None
    if parts.scheme not in ("http", "https") or not parts.hostname or "@" in parts.netloc:
        raise InvalidCallError("Parameter 'url': must be an http or https address, with no user or password.")
    started = time.monotonic()
    addresses = _allowed(context, parts.hostname)
    lookup_ms = _ms_since(started)
    # Whatever curl makes of the URL, it connects only to the addresses that were allowed.
    listed = ",".join(f"[{one}]" if ":" in one else one for one in addresses)
    pinned = ["--connect-to", f"::allowed.invalid:{port}", "--resolve", f"allowed.invalid:{port}:{listed}"]
    trust = ["--cacert", ca_file] if (ca_file := _setting(context, "ca_file")) else []
    flags = ["--disable", "--silent", "--show-error", "--globoff", "--noproxy", "*", "--output", "/dev/null"]
    limits = ["--connect-timeout", str(_WAIT_SECONDS), "--max-time", "15"]
    try:
        written = _run(context, "curl", *flags, *limits, *pinned, *trust, "-w", "%{json}", parts.geturl())
    except ToolError as error:
        said = f"{url}: {str(error).replace('allowed.invalid', parts.hostname)}"
        # curl's codes for a connection that failed, and for a timeout.
        for code, cause in {"(7)": "service_down", "(28)": "unreachable"}.items():
            if f"curl: {code}" in said:
                raise RefusedError(said, cause, parts.hostname, port) from None
        raise ToolError(said) from None
    # curl gives each time from the start.
    took = json.loads(written)
    code, ready = took["http_code"], max(took["time_connect"], took["time_appconnect"])
    return {
        "status": f"{'ok' if code < 400 else 'failed'} (HTTP {code})",
        "total_ms": round(lookup_ms + 1000 * took["time_total"], 1),
        "lookup_ms": lookup_ms,
        "connect_ms": round(1000 * took["time_connect"], 1),
        "tls_ms": round(1000 * (ready - took["time_connect"]), 1) if took["time_appconnect"] else None,
        "wait_ms": round(1000 * (took["time_starttransfer"] - ready), 1),
        "redirect": took["redirect_url"],
    }


@reports_refusal()
def certificate(context: Context, domain: str, port: int) -> dict[str, object]:
    try:
        trust = ssl.create_default_context(cafile=_setting(context, "ca_file") or None)
    except OSError as error:
        raise ToolError(f"packs.network.ca_file: {error}") from None
    try:
        chain, state = _chain(context, trust, domain, port), "valid"
    except ssl.SSLCertVerificationError as error:
        # A certificate that fails still has a date, and Python gives none for it.
        trust.check_hostname, trust.verify_mode = False, ssl.CERT_NONE
        chain, state = _chain(context, trust, domain, port), f"failed ({error.verify_message.rstrip('.')})"
    first = min(chain, key=lambda link: ssl.cert_time_to_seconds(link["notAfter"]))
    end = ssl.cert_time_to_seconds(first["notAfter"])
    place = "root" if first["subject"] == first["issuer"] else "intermediate"
    above = None if first is chain[0] else f"the {place} certificate {_name(first['subject'])}"
    return {
        "days_left": round((end - time.time()) / 86400, 2),
        "verification": state,
        "expires": time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime(end)),
        "expires_first": above,
        "issuer": _name(chain[0]["issuer"]),
    }


def _chain(context: Context, trust: ssl.SSLContext, host: str, port: int) -> list[dict[str, Any]]:
    """The server's own first. If it verifies, without those that it sent and that were not needed."""
    plain, _ = _connect(context, host, port)
    try:
        with plain, trust.wrap_socket(plain, server_hostname=host) as secure:
            # The public methods, from Python 3.13 on, give bytes that the standard library cannot read.
            inner = secure._sslobj
            chain = inner.get_verified_chain() if trust.check_hostname else inner.get_unverified_chain()
            return [link.get_info() for link in chain]
    except ssl.SSLCertVerificationError:
        raise
    except OSError as error:
        raise ToolError(f"{host}:{port} gave no certificate: {error}") from None


def _name(parts: tuple[tuple[tuple[str, str], ...], ...]) -> str:
    fields = dict(field for part in parts for field in part)
    return fields.get("commonName") or ", ".join(fields.values())


def _connect(context: Context, host: str, port: int) -> tuple[socket.socket, float]:
    """To the first address that answers, with the milliseconds that it took."""
    failures, cause = [], "unreachable"
    for address in _allowed(context, host):
        context.deadline.check()
        started = time.monotonic()
        try:
            wait = min(_WAIT_SECONDS, context.deadline.remaining)
            return socket.create_connection((address, port), wait), _ms_since(started)
        except OSError as error:
            failures.append(f"{error.strerror or error} at {address}")
            if isinstance(error, ConnectionRefusedError):
                cause = "service_down"
    raise RefusedError(f"Cannot connect to {host}:{port}: {'; '.join(failures)}.", cause, host, port)


def _allowed(context: Context, host: str) -> list[str]:
    """The host's addresses. A model chooses the host, and text that it has read can sway it."""
    try:
        denied = [
            ip_network(one, strict=False) for one in _setting(context, "deny").replace(",", " ").split()
        ]
    except ValueError as error:
        raise ToolError(f"packs.network.deny: {error}") from None
    addresses = _resolve(host)
    for address in map(ip_address, addresses):
        plain = getattr(address, "ipv4_mapped", None) or address
        if any(plain in network for network in denied):
            raise DeniedError(f"{host} is at {plain}, which packs.network.deny rules out.")
    return addresses


def _resolve(host: str) -> list[str]:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError) as error:
        raise ToolError(f"{host} does not resolve: {error}") from None
    return list(dict.fromkeys(str(one[4][0]) for one in found))


def _run(context: Context, *argv: str) -> str:
    finished = process.run(list(argv), context.config.child_env, context.deadline)
    if finished.code is None:
        raise context.deadline.error()
    if finished.code:
        raise ToolError(f"{argv[0]} failed: {one_line(finished.stderr.text or finished.stdout.text, 300)}")
    return finished.stdout.text


def _setting(context: Context, name: str) -> str:
    return settings_of("network", context.config)[name]


def _ms_since(started: float) -> float:
    return round(1000 * (time.monotonic() - started), 1)
