"""Links that no metric shows: this machine's sockets, and a real Kubernetes API."""

import subprocess
import sys
from contextlib import ExitStack

from evals.cluster.control_plane import control_plane
from opsagent.clients.machine import machine_name
from opsagent.core.deadline import Deadline
from opsagent.map.picture import picture
from opsagent.map.records import Thing
from opsagent.map.sockets import calls_on_this_machine
from opsagent.map.surroundings import Surroundings
from opsagent.map.system import SystemMap
from tests.support.databases import redis_server
from tests.support.needs import free_port

# Listens, connects to each port that it is given, and says its own.
PROGRAM = """
import socket, sys
own = socket.create_server(("127.0.0.1", 0))
held = [socket.create_connection(("127.0.0.1", int(port))) for port in sys.argv[1:]]
print(own.getsockname()[1], flush=True)
sys.stdin.read()
"""


def service(name, port, **more):
    return Thing(
        "service",
        name,
        members=[{"job": name, "instance": f"127.0.0.1:{port}", "host": machine_name()}],
        **more,
    )


def test_open_connections_show_who_calls_whom():
    with redis_server() as redis, ExitStack() as running:

        def start(*ports):
            argv = [sys.executable, "-c", PROGRAM, *map(str, ports)]
            child = running.enter_context(
                subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
            )
            return int(child.stdout.readline())

        payments = start()
        checkout = start(payments, redis.port)
        exporter = start(redis.port)
        things = [
            service("payments", payments),
            service("checkout", checkout),
            service("prometheus", start(payments, checkout, exporter)),
            service("redis", exporter, aliases=["redis-server"], exported_by="redis-exporter"),
        ]
        links = calls_on_this_machine(SystemMap(things=things))
    ours = [(link.source, link.target) for link in links]
    assert ours == [("checkout", "payments"), ("checkout", "redis")]


def deployment(name, app, **container):
    template = {
        "metadata": {"labels": {"app": app}},
        "spec": {"containers": [{"name": "main", "image": "none", **container}]},
    }
    return {
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {"selector": {"matchLabels": {"app": app}}, "template": template},
    }


def test_addresses_and_selectors_show_which_workloads_call_which(configure, monkeypatch):
    settings = [{"name": "PAY_URL", "value": "http://pay:8080/v1"}, {"name": "LOG_LEVEL", "value": "search"}]
    manifests = [
        deployment("web", "web", env=settings, envFrom=[{"configMapRef": {"name": "web"}}]),
        {
            "kind": "ConfigMap",
            "metadata": {"name": "web"},
            "data": {"CART_ADDR": "cart.default.svc.cluster.local:80"},
        },
        *(deployment(name, app) for name, app in (("payments-v2", "p"), ("basket", "c"), ("search", "s"))),
        *(
            {
                "kind": "Service",
                "metadata": {"name": name},
                "spec": {"selector": {"app": name[0]}, "ports": [{"port": 80}]},
            }
            for name in ("pay", "cart", "search")
        ),
    ]
    with control_plane(parts=()) as plane:
        for manifest in manifests:
            plane.create(manifest, "default")
        monkeypatch.setenv("KUBECACHEDIR", str(plane.folder / "cache"))
        config = configure(kubernetes={"kubeconfig": str(plane.kubeconfig)}, logs={"allow": []})
        known = Surroundings(config, Deadline.after(60), SystemMap(things=[Thing("service", "pay")]))
        # One is measured under its Service's name, and the other not at all.
        assert known.depends_on("web") == ["basket", "pay"]
    assert [thing["name"] for thing in picture(known, "basket")["things"]] == ["basket", "web"]


def test_a_cluster_that_does_not_answer_is_a_warning(configure, write):
    cluster = {"name": "a", "cluster": {"server": f"http://127.0.0.1:{free_port()}"}}
    kubeconfig = {
        "clusters": [cluster],
        "contexts": [{"name": "a", "context": {"cluster": "a"}}],
        "current-context": "a",
    }
    config = configure(kubernetes={"kubeconfig": str(write("kubeconfig", kubeconfig))}, logs={"allow": []})
    [warning] = picture(Surroundings(config, Deadline.after(60)))["warnings"]
    assert "not read from Kubernetes" in warning
