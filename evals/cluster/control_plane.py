"""etcd, the API server, the scheduler and the controller manager, as plain processes."""

import json
import secrets
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import requests

from opsagent.clients.kubernetes.kubectl import APIS, plural
from tests.support.needs import free_port, program
from tests.support.services import wait_for

# With no kubelet to report, the node lifecycle controller would take every node for dead.
_FLAGS = {
    # A scheduler that can't renew its lease in time exits, which a starved machine would bring about.
    "kube-scheduler": ["--leader-elect-lease-duration=300s", "--leader-elect-renew-deadline=240s"],
    "kube-controller-manager": [
        "--controllers=*,-node-lifecycle-controller",
        "--leader-elect=false",
        "--pvclaimbinder-sync-period=1s",
        "--horizontal-pod-autoscaler-sync-period=2s",
    ],
}


class ControlPlane:
    def __init__(self, folder):
        self.folder = folder
        self.url = f"https://127.0.0.1:{free_port()}"
        self.certificate = folder / "apiserver.crt"
        self.token = secrets.token_hex(16)
        self.kubeconfig = self.kubeconfig_for("admin", self.token)
        self.session = requests.Session()
        self.session.trust_env = False
        self.session.verify = str(self.certificate)
        self.session.headers["Authorization"] = f"Bearer {self.token}"
        self._children = {}

    def kubeconfig_for(self, user, token, namespace="default"):
        cluster = {"server": self.url, "certificate-authority": str(self.certificate)}
        context = {"cluster": "lab", "user": user, "namespace": namespace}
        data = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": user, "user": {"token": token}}],
            "contexts": [{"name": "lab", "context": context}],
        }
        path = self.folder / f"{user}.kubeconfig"
        path.write_text(json.dumps(data))
        return path

    def kubectl(self, *arguments, **options):
        argv = [program("kubectl"), f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.folder / 'cache'}"]
        done = subprocess.run(
            [*argv, *map(str, arguments)], capture_output=True, text=True, timeout=60, **options
        )
        assert not done.returncode, done.stderr
        return done

    def address(self, kind, namespace="", name=""):
        parts = [self.url, APIS[kind], namespace and f"namespaces/{namespace}", plural(kind), name]
        return "/".join(filter(None, parts))

    def request(self, method, kind, namespace="", name="", body=None):
        headers = {"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {}
        reply = self.session.request(
            method, self.address(kind, namespace, name), json=body, headers=headers, timeout=60
        )
        if reply.status_code in (404, 409):
            raise LookupError(reply.text)
        assert reply.ok, reply.text
        return reply.json()

    def create(self, manifest, namespace=""):
        """Its `status`, where it has one, is written too."""
        kind = manifest["kind"]
        made = self.request(
            "POST", kind, namespace, body={"apiVersion": APIS[kind].partition("/")[2], **manifest}
        )
        if "status" in manifest:
            self.set_status(kind, namespace, made["metadata"]["name"], manifest["status"])
        return made

    def set_status(self, kind, namespace, name, status):
        self.request("PATCH", kind, namespace, f"{name}/status", {"status": status})

    def start(self, name, *flags):
        with open(self.folder / f"{name}.log", "a") as log:
            self._children[name] = subprocess.Popen([program(name), *flags], stdout=log, stderr=log)

    def stop(self, name):
        child = self._children.pop(name)
        child.kill()
        child.wait()

    def start_part(self, name):
        shared = [
            f"--kubeconfig={self.kubeconfig}",
            "--secure-port=0",
            "--kube-api-qps=500",
            "--kube-api-burst=500",
        ]
        self.start(name, *shared, *_FLAGS[name])

    def start_api(self, *flags):
        folder, etcd, peer = self.folder, *(f"http://127.0.0.1:{free_port()}" for _ in range(2))
        (folder / "tokens.csv").write_text(f"{self.token},admin,admin,system:masters\n")
        key = folder / "accounts.key"
        subprocess.run([program("openssl"), "genrsa", "-out", key, "2048"], check=True, capture_output=True)
        self.start(
            "etcd",
            *(f"--data-dir={folder / 'etcd'}", "--unsafe-no-fsync", f"--initial-cluster=default={peer}"),
            *(f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"),
            *(f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"),
        )
        self.start(
            "kube-apiserver",
            *(
                f"--etcd-servers={etcd}",
                f"--cert-dir={folder}",
                f"--secure-port={self.url.rpartition(':')[2]}",
            ),
            *("--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"),
            *(f"--token-auth-file={folder / 'tokens.csv'}", "--authorization-mode=RBAC"),
            *(f"--service-account-key-file={key}", f"--service-account-signing-key-file={key}"),
            *(f"--service-account-issuer={self.url}", "--service-cluster-ip-range=10.96.0.0/16"),
            "--disable-admission-plugins=TaintNodesByCondition",
            "--kubelet-preferred-address-types=InternalIP",
            # So that a webhook with no endpoint fails at once, and no cluster address is ever dialled.
            "--enable-aggregator-routing=true",
            *flags,
        )

        def ready():
            for name, child in self._children.items():
                assert child.poll() is None, (folder / f"{name}.log").read_text()[-2000:]
            return (folder / "apiserver.key").exists() and self.session.get(
                f"{self.url}/readyz", timeout=30
            ).ok

        wait_for(ready, "the API server", 120)

    def close(self):
        for name in reversed(list(self._children)):
            self.stop(name)


@contextmanager
def control_plane(parts=tuple(_FLAGS), api_flags=()):
    with ExitStack() as stack:
        plane = ControlPlane(
            Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="opsagent-cluster-")))
        )
        stack.callback(plane.close)
        plane.start_api(*api_flags)
        for name in parts:
            plane.start_part(name)
        yield plane
