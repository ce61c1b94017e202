"""Runs a command beside a cluster in whose namespace `shop` the deployment `checkout` is crashing.

Usage: python -m evals.cluster -- COMMAND...

The command gets KUBECONFIG. etcd, kube-apiserver, kube-scheduler, kube-controller-manager and kubectl must be on PATH.
"""

import os
import signal
import subprocess
import sys

from evals.cluster.control_plane import control_plane
from evals.cluster.kubelet import crashing, kubelet
from evals.cluster.manifests import add_namespace, service, wait_until_ready, workload
from tests.support.services import wait_for

LOG = """INFO starting checkout
INFO connecting to the database
FATAL password authentication failed for user "checkout"
"""


def open_shop(plane, namespace="shop"):
    add_namespace(plane, namespace)
    calls = [
        {"name": "CHECKOUT_URL", "value": "http://checkout"},
        {"name": "CART_URL", "value": "http://cart"},
    ]
    for one in (
        workload("checkout", crashing(LOG), replicas=2),
        workload("cart", {"log": "INFO listening on :8080\n"}),
        workload("web", {"log": "INFO listening on :8080\nERROR checkout: connection refused\n"}, env=calls),
    ):
        plane.create(one, namespace)
        plane.create(service(one["metadata"]["name"]), namespace)
    for name in ("cart", "web"):
        wait_until_ready(plane, namespace, name)

    def have_started():
        return [pod["status"]["phase"] for pod in plane.request("GET", "Pod", namespace)["items"]] == [
            "Running"
        ] * 4

    wait_for(have_started, "the shop's pods")


def main(command):
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))
    with control_plane() as plane, kubelet(plane):
        open_shop(plane)
        env = {"KUBECONFIG": str(plane.kubeconfig), "KUBECACHEDIR": str(plane.folder / "cache")}
        return subprocess.run(command, env=os.environ | env).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[2:]) if sys.argv[1:2] == ["--"] and sys.argv[2:] else __doc__)
