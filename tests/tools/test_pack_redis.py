"""What the redis pack makes of real faults."""

import socket
import subprocess
from contextlib import ExitStack

import pytest

from tests.support import databases, needs
from tests.support.databases import until
from tests.support.pack_tools import causes, figures, finding


@pytest.fixture
def start(configure):
    with ExitStack() as stack:

        def start(*options):
            server = stack.enter_context(databases.redis_server(*options))
            configure(packs={"redis": {"url": f"redis://127.0.0.1:{server.port}"}})
            return server

        yield start


def fill(server, key, count, size, *more):
    script = f"for n = 1, {count} do redis.call('SET', {key}, string.rep('x', {size}), unpack(ARGV)) end"
    server.ask("EVAL", script, "0", *more)


def test_a_cluster_that_is_down(start, call):
    server = start("--cluster-enabled", "yes", "--cluster-port", needs.free_port())
    assert "CLUSTERDOWN" in server.ask("SET", "a", "b")
    assert causes(call("redis_health")) == ["cluster_down"]


def test_too_few_replicas(start, call):
    assert "NOREPLICAS" in start("--min-replicas-to-write", "1").ask("SET", "a", "b")
    assert causes(call("redis_health")) == causes(call("redis_replication")) == ["too_few_replicas"]


@pytest.mark.parametrize(
    ("policy", "expiry", "is_full"),
    [("volatile-lru", ["EX", "999"], False), ("volatile-lru", [], True), ("noeviction", ["EX", "999"], True)],
)
def test_full_memory_is_trouble_where_writes_are_refused(policy, expiry, is_full, start, call):
    server = start("--maxmemory", "4mb", "--maxmemory-policy", policy)
    fill(server, "'page:' .. n", 6000, 1000, *expiry)
    assert ("OOM" in server.ask("SET", "a", "b")) == is_full
    step = call("redis_health")
    assert causes(step) == ["memory_full"] * is_full
    for found in step.findings:
        assert (found.role, "refuses writes" in found.summary) == ("cause", True)
        server.ask(*found.remedy.split())
        assert server.ask("SET", "a", "b") == "OK"


def test_too_many_clients(start, call):
    server = start("--maxclients", "5")
    with ExitStack() as stack:

        def connect():
            client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            client.sendall(b"CLIENT SETNAME worker\r\n")
            assert client.recv(99) == b"+OK\r\n"

        for _ in range(4):
            connect()
        assert (
            "worker from 127.0.0.1 holds 4" in finding(call, "redis_health", "connections_exhausted").summary
        )
        connect()
        step = call("redis_health")
        assert (causes(step), figures(step)) == (["connections_exhausted"], {"clients_used": 100})


def test_a_script_that_holds_everybody_up(start, call):
    server = start("--busy-reply-threshold", "10")
    server.processes.start(*server.client, "EVAL", "while true do end", "0")
    assert server.ask(*finding(call, "redis_health", "busy_script").remedy.split()) == "OK"


def test_the_prefixes_that_take_the_memory_from_a_bounded_sample(start, call):
    server = start()
    fill(server, "'cart:items:' .. n", 4000, 2000)
    fill(server, "'user:jane' .. n .. '@example.com'", 16000, 10)
    fill(server, "'odd \"key\\n' .. n", 50, 10)
    step = call("redis_keys")
    assert (step.readings[0].subject.name, step.readings[1].subject.name) == ("cart:items:*", "user:*")
    assert step.readings[0].value == pytest.approx(4000 * 2100, rel=0.2)
    assert figures(step, "redis") == {"keys": 20050, "keys_sampled": 5000}
    assert "jane" not in step.observation


def test_tls_with_a_client_certificate(start, configure, call, tmp_path):
    pem, key, port = tmp_path / "own.pem", tmp_path / "own.key", needs.free_port()
    words = f"req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout {key} -out {pem}"
    subprocess.run([needs.program("openssl"), *words.split()], check=True, capture_output=True)
    start("--tls-port", port, "--tls-cert-file", pem, "--tls-key-file", key, "--tls-ca-cert-file", pem)
    settings = {"url": f"rediss://127.0.0.1:{port}", "ca_file": str(pem)}
    configure(packs={"redis": settings})
    assert call("redis_health").status == "error"
    configure(packs={"redis": settings | {"cert_file": str(pem), "key_file": str(key)}})
    assert until(lambda: figures(call("redis_health")))["state"] == "up"
