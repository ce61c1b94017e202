"""With no token in the config, only the server's own account is let in without the one that it makes."""

import os
import re
import socket
import subprocess
import sys

import pytest

from opsagent.config.loading import load_config
from opsagent.core.errors import UsageError
from opsagent.server import access
from tests.support.needs import missing, program

NOBODY = 65534


def as_nobody(*argv):
    if os.geteuid():
        missing("a second account needs root")
    return subprocess.run(
        argv, user=NOBODY, group=NOBODY, cwd="/", capture_output=True, text=True, timeout=60
    )


def status_for_nobody(url, *options):
    curl = [program("curl"), "--noproxy", "*", "-s", "-o", os.devnull, "-w", "%{http_code}"]
    return int(as_nobody(*curl, *options, url).stdout)


@pytest.fixture(params=["127.0.0.1", "::1"])
def listener(request):
    family = socket.AF_INET6 if ":" in request.param else socket.AF_INET
    try:
        listening = socket.create_server((request.param, 0), family=family)
    except OSError:
        pytest.skip("no IPv6 loopback")
    with listening:
        yield listening


def test_another_account_needs_the_token_that_is_made_kept_and_printed(script, serve):
    model = script("Fine.")
    server, file = serve(), load_config().state_dir / "server.token"
    token = file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600 and f"{server.url}/#token={token}" in server.log.read_text()
    for path in ("/api/runs", "/api/approvals", "/mcp"):
        assert status_for_nobody(server.url + path) == 401
    for path in ("/api/run", "/api/approvals/1", "/api/alertmanager"):
        assert status_for_nobody(server.url + path, "-d", '{"question": "?"}') == 401
    assert status_for_nobody(f"{server.url}/api/runs", "-H", "Authorization: Bearer wrong") == 401
    assert not model.requests
    assert [status_for_nobody(server.url + path) for path in ("/healthz", "/metrics", "/")] == [200] * 3
    assert token not in str(server.ask(f"Is it {token}?"))
    assert status_for_nobody(f"{serve().url}/api/runs", "-H", f"Authorization: Bearer {token}") == 200


def test_a_proxy_of_the_same_account_needs_the_token(script, host, configure):
    script("unused")
    configure(server={"hosts": ["ops.example.com"]})
    server = host()
    token = (load_config().state_dir / "server.token").read_text()
    assert server.get("/api/runs").ok
    for headers in [
        {"Host": "ops.example.com"},
        {"Origin": "https://ops.example.com"},
        {"X-Forwarded-For": "127.0.0.1"},
        {"Forwarded": "for=127.0.0.1"},
    ]:
        assert server.get("/api/runs", headers=headers).status_code == 401
        assert server.get("/api/runs", headers=headers | {"Authorization": f"Bearer {token}"}).ok


@pytest.mark.parametrize("netlink", [True, False])
def test_a_connection_is_known_by_its_owner_and_only_while_it_is_held(listener, monkeypatch, netlink):
    if not netlink:
        monkeypatch.setattr(access, "_NETLINK_SOCK_DIAG", 99)
    address = listener.getsockname()[:2]
    with socket.create_connection(address) as client, listener.accept()[0]:
        assert access.is_own_account(client.getsockname()[:2], address)
    # The kernel gives a closed socket to root, which this test runs as.
    as_nobody(program("bash"), "-c", "echo > /dev/tcp/{}/{}".format(*address)).check_returncode()
    connection, peer = listener.accept()
    with connection:
        assert not access.is_own_account(peer[:2], address)


@pytest.mark.skipif(sys.platform != "linux", reason="asks Linux")
def test_the_kernel_names_the_other_account(listener):
    if os.geteuid():
        missing("a second account needs root")
    address = listener.getsockname()[:2]
    argv = [program("bash"), "-c", "read line < /dev/tcp/{}/{}".format(*address)]
    with subprocess.Popen(argv, user=NOBODY, cwd="/"):
        connection, peer = listener.accept()
        with connection:
            assert access._owner(peer[:2], address) == NOBODY


def test_the_token_file_is_read_as_saved_and_refused_where_others_can_open_it(tmp_path):
    file = tmp_path / "server.token"
    file.touch(0o600)
    file.write_text("\n")
    assert re.fullmatch("[0-9a-f]{48}", token := access.kept_token(file)) and file.read_text() == token
    file.write_bytes(b"\xef\xbb\xbfmy-own\r\n")
    assert access.kept_token(file) == "my-own"
    file.chmod(0o644)
    with pytest.raises(UsageError, match="Delete it"):
        access.kept_token(file)


def test_the_printed_link_signs_the_page_in(page, script, host):
    script("unused")
    server = host()
    token = (load_config().state_dir / "server.token").read_text()
    page.set_extra_http_headers({"Via": "1.1 proxy"})
    page.goto(server.url)
    page.get_by_text("This server needs its token").wait_for()
    page.goto(f"{server.url}/#token={token}")
    page.get_by_role("button", name="Ask", exact=True).wait_for()
    assert token not in page.url
