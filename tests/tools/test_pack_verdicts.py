"""Questions about a pack's service, through the real command."""

import json
import subprocess

import pytest

from tests.support import databases, needs
from tests.support.asking import healthy_if
from tests.tools.test_pack_network import serving


@pytest.fixture
def verdict(script, cli):
    def verdict(question, condition, tool, **params):
        script(healthy_if(condition), {"tool": tool, "params": params}, "I have looked.")
        done = cli("check", "--json", "--ask", question)
        [check] = json.loads(done.stdout)["checks"]
        return check["status"]

    return verdict


def test_redis_is_ok_until_it_refuses_writes(configure, verdict):
    with databases.redis_server() as server:
        configure(packs={"redis": {"url": f"redis://127.0.0.1:{server.port}"}})
        assert verdict("is redis ok?", {"subject": "redis"}, "redis_health") == "ok"
        server.ask("CONFIG", "SET", "min-replicas-to-write", "1")
        assert verdict("is redis ok?", {"subject": "redis"}, "redis_health") in ("warning", "critical")


def test_no_blocked_queries(configure, verdict):
    with databases.postgres_pair() as (server, _):
        configure(packs={"postgres": {"url": server.url(path="/postgres")}})
        none = {"subject": "postgres", "quantity": "blocked queries", "at_most": "0"}
        assert verdict("any blocked queries in postgres?", none, "pg_locks") == "ok"


def test_a_url_that_is_up_and_one_that_is_not(configure, verdict):
    configure(packs=["network"])
    with serving() as server:
        url = f"http://127.0.0.1:{server.server_port}"
        assert verdict(f"is {url} up?", {"subject": url}, "net_http", url=url) == "ok"
        url += "/broken"
        assert verdict(f"is {url} up?", {"subject": url}, "net_http", url=url) in ("warning", "critical")


def test_a_self_signed_certificate_of_another_name(configure, verdict, tmp_path):
    configure(packs=["network"])
    words = "req -x509 -newkey ed25519 -nodes -days 90 -subj /CN=other -keyout site.key -out site.pem"
    subprocess.run([needs.program("openssl"), *words.split()], check=True, capture_output=True, cwd=tmp_path)
    with serving(tmp_path / "site.pem") as server:
        found = verdict(
            "is the certificate valid?",
            {"quantity": "certificate"},
            "net_certificate",
            domain="localhost",
            port=server.server_port,
        )
    assert found == "critical"
