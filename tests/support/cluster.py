"""A real Kubernetes control plane. It ends with its module, since even idle it takes CPU time."""

import pytest


@pytest.fixture(scope="module")
def lab():
    """The control plane, with two nodes and a stand-in for their kubelets as `lab.kubelet`."""
    from evals.cluster.control_plane import control_plane
    from evals.cluster.kubelet import kubelet

    with control_plane() as plane, kubelet(plane) as plane.kubelet:
        yield plane


@pytest.fixture
def cluster(lab, configure, monkeypatch):
    """The lab, with the tools pointed at it as its administrator."""
    monkeypatch.setenv("KUBECACHEDIR", str(lab.folder / "cache"))
    configure(kubernetes={"kubeconfig": str(lab.kubeconfig)})
    return lab
