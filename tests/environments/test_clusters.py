"""One real API server stands for two clusters, each a context that may see one namespace. A third is down."""

import json
from urllib.parse import urlsplit

import pytest

from evals.cluster.kubelet import crashing
from evals.cluster.manifests import add_namespace, wait_until_ready, workload
from opsagent.tools.toolbox import Grants
from tests.support.services import wait_for


@pytest.fixture(scope="module")
def shops(lab):
    for name in ("eu-shop", "us-shop"):
        add_namespace(lab, name)
        lab.create(workload("cart"), name)
    lab.create(workload("billing", crashing("panic\n")), "us-shop")
    for name in ("eu-shop", "us-shop"):
        wait_until_ready(lab, name, "cart")
    return lab


@pytest.fixture
def clusters(shops, cluster, configure, write, down):
    kubeconfig = json.loads(shops.kubeconfig.read_text())
    kubeconfig["clusters"].append({"name": "gone", "cluster": {"server": f"https://{urlsplit(down).netloc}"}})
    kubeconfig["contexts"] = [
        {"name": f"prod-{name}", "context": {"cluster": server, "user": "admin"}}
        for name, server in (("eu", "lab"), ("us", "lab"), ("ap", "gone"))
    ]
    path = write("kubeconfig", kubeconfig | {"current-context": "prod-ap"})

    def clusters(*names):
        environments = {
            name: {"kubernetes": {"context": f"prod-{name}", "namespaces": [f"{name}-shop"]}}
            for name in names
        }
        configure(kubernetes={"kubeconfig": str(path)}, environments=environments)

    return clusters


def test_problems_are_named_with_their_cluster(clusters, call):
    clusters("eu", "us")
    step = wait_for(lambda: (step := call("k8s_problems")).findings and step, "the crash")
    assert step.lead.startswith("us: ") and step.values["eu.problems"] == 0 < step.values["problems"]
    assert step.findings[0].subject.label == "us:us-shop:billing"
    assert "--context=prod-us " in step.findings[0].confirm
    assert {suggested.params["environment"] for suggested in step.next_calls} == {"us"}


def test_an_object_of_one_cluster_is_found_though_another_is_down(clusters, call):
    clusters("eu", "us", "ap")
    step = call("k8s_describe", kind="deployment", name="billing")
    assert (step.status, [gap.subject.name for gap in step.gaps]) == ("ok", ["ap"])


def test_a_name_that_fits_several_in_one_cluster_is_not_missing_from_it(shops, cluster, configure, call):
    configure(environments={"eu": {"kubernetes": {"namespaces": ["eu-shop"]}}, "wide": {}})
    step = call("k8s_describe", kind="deployment", name="cart")
    assert (step.status, step.partial) == ("ok", True) and "wide: There is a cart in each of" in step.lead


def test_a_change_is_made_only_where_it_was_approved(clusters, shops, call):
    clusters("eu", "us")
    asked = []
    grants = Grants(lambda change: asked.append(change) or True)
    assert "'environment' is missing" in call("k8s_scale", grants, name="cart", replicas=2).observation
    assert call("k8s_scale", grants, name="cart", replicas=2, environment="eu").status == "ok"
    [change] = asked
    assert change.params["environment"] == "eu" and change.effect.startswith("eu: ")
    assert change.preview.startswith("Environment: eu\n") and "Context: prod-eu" in change.preview
    replicas = [
        shops.request("GET", "Deployment", name, "cart")["spec"]["replicas"]
        for name in ("eu-shop", "us-shop")
    ]
    assert replicas == [2, 1]
