"""A real Prometheus behind a real API server's service proxy, and what `init` finds.

The API server reaches pods through a tunnel, as it does on managed clusters. This one leads only to the test's
Prometheus on loopback, so no pod's address is ever dialled.
"""

import json
import os
import select
import socket
import socketserver
import sys
import tempfile
import threading
from contextlib import suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import psutil
import pytest

from evals.cluster.control_plane import control_plane
from opsagent.clients import service_proxy
from opsagent.config.loading import load_config
from opsagent.doctor import discovery
from tests.support.services import wait_for

URL, POD_ADDRESS = "http://kps-prometheus.monitoring.svc:9090", "192.0.2.7"


class Tunnel(socketserver.StreamRequestHandler):
    def handle(self):
        while self.rfile.readline().strip():
            pass
        with socket.create_connection(self.server.target) as target, suppress(OSError):
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {target: self.connection, self.connection: target}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[ready].sendall(data)


def service(name, port, **spec):
    return {
        "kind": "Service",
        "metadata": {"name": name},
        "spec": {"ports": [{"name": "web", "port": port}], **spec},
    }


@pytest.fixture(scope="module")
def plane(fleet_url):
    with (
        tempfile.TemporaryDirectory() as folder,
        socketserver.ThreadingUnixStreamServer(f"{folder}/tunnel", Tunnel) as tunnel,
    ):
        tunnel.target, tunnel.daemon_threads = ("127.0.0.1", urlsplit(fleet_url).port), True
        threading.Thread(target=tunnel.serve_forever, args=(0.01,), daemon=True).start()
        connection = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": f"{folder}/tunnel"}}}
        with open(f"{folder}/egress.json", "w") as file:
            head = {"apiVersion": "apiserver.k8s.io/v1beta1", "kind": "EgressSelectorConfiguration"}
            json.dump(head | {"egressSelections": [{"name": "cluster", "connection": connection}]}, file)
        with control_plane((), [f"--egress-selector-config-file={file.name}"]) as plane:
            populate(plane)
            yield plane
            for kubectl in service_proxy._running.values():
                kubectl.end()
            service_proxy._running.clear()
        tunnel.shutdown()


def populate(plane):
    plane.create({"kind": "Namespace", "metadata": {"name": "monitoring"}})
    pod = {"kind": "Pod", "metadata": {"name": "p"}, "spec": {"containers": [{"name": "p", "image": "p"}]}}
    target = {"kind": "Pod", "name": "p", "namespace": "monitoring"}
    for manifest in (
        {"kind": "ServiceAccount", "metadata": {"name": "default"}},
        pod | {"status": {"podIP": POD_ADDRESS, "podIPs": [{"ip": POD_ADDRESS}]}},
        service("alertmanager-operated", 9093, clusterIP="None"),
        service("kps-prometheus", 9090),
        service("kps-prometheus-node-exporter", 9100),
        service("prometheus-operator", 8080),
        {
            "kind": "EndpointSlice",
            "metadata": {"name": "p", "labels": {"kubernetes.io/service-name": "kps-prometheus"}},
            "addressType": "IPv4",
            "ports": [{"name": "web", "port": 9090}],
            "endpoints": [{"addresses": [POD_ADDRESS], "targetRef": target}],
        },
    ):
        plane.create(manifest, "monitoring")
    subset = {
        "addresses": [{"ip": POD_ADDRESS, "targetRef": target}],
        "ports": [{"name": "web", "port": 9090}],
    }
    endpoints = {"metadata": {"name": "kps-prometheus"}, "subsets": [subset]}
    plane.session.post(
        f"{plane.url}/api/v1/namespaces/monitoring/endpoints", json=endpoints
    ).raise_for_status()


@pytest.fixture
def inside(plane, configure, monkeypatch):
    monkeypatch.setenv("KUBECACHEDIR", str(plane.folder / "cache"))

    def inside(url=URL, kubeconfig=plane.kubeconfig, **keys):
        configure(
            prometheus={"url": url, "via": "kubernetes"}, kubernetes={"kubeconfig": str(kubeconfig), **keys}
        )

    return inside


def test_the_tools_read_through_the_kubeconfig(inside, call):
    inside()
    long = f'queue_depth{{queue!="{"long " * 500}"}} > 1000'
    for query in ('queue_depth{queue!="a b+c/%"} > 1000', long):
        assert call("prometheus_query", query=query).readings[0].value == 1742
    assert call("query_mem_usage", host="cache-01").readings[0].value == pytest.approx(91.7, 0.01)
    assert "many-to-many" in call("prometheus_query", query="node_load1 + on() node_load1").observation


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"url": "http://absent.monitoring.svc:9090"}, 'services "absent" not found'),
        ({"url": "http://prometheus-operator.monitoring:8080"}, "through Kubernetes"),
        ({"context": "absent"}, "absent"),
        ({"kubeconfig": "/absent"}, "found no kubeconfig"),
        ({"kubectl": "no-such-kubectl"}, "needs the program no-such-kubectl"),
    ],
)
def test_a_failure_on_the_way_is_named(inside, call, keys, said):
    inside(**keys)
    step = call("prometheus_query", query="up")
    assert step.status == "error" and said in step.observation


def test_a_renewed_kubeconfig_is_used_without_a_restart(inside, plane):
    from opsagent.clients.prometheus.client import Prometheus
    from opsagent.clients.web import WebError
    from opsagent.core.deadline import Deadline

    inside(kubeconfig=plane.kubeconfig_for("renewed", "has-expired"))
    with Prometheus(load_config().settings.prometheus, Deadline.after(60)) as prometheus:
        with pytest.raises(WebError, match="through Kubernetes: Unauthorized"):
            prometheus.query("1")
        plane.kubeconfig_for("renewed", plane.token)
        assert prometheus.query("1")[0].value == 1


def test_kubectl_does_not_outlive_a_server_that_is_killed(inside, script, serve):
    inside()
    script({"tool": "prometheus_query", "params": {"query": "1"}}, "One.")
    server = serve()
    assert server.ask("one?")[-1][1]["steps"][0]["status"] == "ok"
    children = psutil.Process(server.process.pid).children(recursive=True)
    folder = os.path.dirname(
        next(arg for arg in children[0].cmdline() if "--unix-socket" in arg).split("=")[1]
    )
    assert os.stat(folder).st_mode & 0o077 == 0
    server.process.kill()

    def ended(child):
        with suppress(psutil.NoSuchProcess):
            return child.status() == psutil.STATUS_ZOMBIE
        return True

    wait_for(lambda: all(map(ended, children)) and not os.path.exists(folder), "kubectl to end")


@pytest.fixture
def init(plane, home, monkeypatch, capsys):
    """init(answers or None) looks only at this process's own children, and at the test's cluster."""
    from opsagent.cli import screen, setup

    def own():
        return [child.cmdline() for child in psutil.Process().children() if child.status() != "zombie"]

    monkeypatch.setattr(discovery, "command_lines", own)
    monkeypatch.setenv("KUBECONFIG", str(plane.kubeconfig))
    monkeypatch.setenv("KUBECACHEDIR", str(plane.folder / "cache"))
    (home / "config.yaml").unlink()

    def init(says_yes=None):
        monkeypatch.setattr(sys.stdin, "isatty", lambda: bool(says_yes), raising=False)
        monkeypatch.setattr(screen, "confirm", says_yes)
        setup.init(SimpleNamespace(obj=None), True, home / "config.yaml")
        return capsys.readouterr().err

    return init


def test_init_shows_what_it_finds_and_sets_nothing_unasked(init, fleet_url):
    said = init()
    assert f'Prometheus on this machine. To use it, set prometheus: {{url: "{fleet_url}"}}' in said
    assert f'cluster lab. To use it, set prometheus: {{url: "{URL}", via: "kubernetes"}}' in said
    assert "exporter" not in said and "prometheus-operator" not in said
    assert load_config().settings.prometheus.url is None


def test_init_writes_what_is_chosen_and_it_works(init, call):
    init(lambda question: "cluster" in question)
    assert load_config().settings.alertmanager.url == "http://alertmanager-operated.monitoring.svc:9093"
    assert call("prometheus_query", query="queue_depth > 1000").readings[0].value == 1742


@pytest.mark.parametrize(
    ("command", "url"),
    [
        ("/bin/prometheus", "http://127.0.0.1:9090"),
        ("prometheus --web.listen-address 0.0.0.0:9 --web.external-url=https://a/p/", "http://127.0.0.1:9/p"),
        ("prometheus --web.external-url=https://a/p --web.route-prefix=/", "http://127.0.0.1:9090"),
        ("victoria-metrics-prod -httpListenAddr=[::1]:8", "http://[::1]:8"),
        ("prometheus-alertmanager", "http://127.0.0.1:9093"),
        ("prometheus-node-exporter", None),
        ("vim prometheus", None),
    ],
)
def test_a_server_is_known_by_its_command_line(command, url):
    assert [offer.keys["url"] for offer in discovery.on_this_machine([[], command.split()])] == (
        [url] if url else []
    )
