"""What needs no control plane: when the tools appear, an API that is not there, and the small parsers."""

import json
import re
import socket
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opsagent.analysis.kubernetes import scheduling, testimony, workloads
from opsagent.analysis.kubernetes.conditions import condition_problems
from opsagent.analysis.kubernetes.problem import CAUSES
from opsagent.clients.kubernetes import addresses
from opsagent.clients.kubernetes.events import ClusterEvent
from opsagent.clients.kubernetes.resources import Resource, quantity, selects
from opsagent.clients.kubernetes.snapshot import Snapshot
from opsagent.clients.kubernetes.states import state
from opsagent.config.loading import load_config
from opsagent.core.deadline import Deadline
from opsagent.core.errors import DeadlineError, UsageError
from opsagent.tools.builtin.kubernetes.problems import k8s_problems
from opsagent.tools.context import Context
from opsagent.tools.loader import load_tools
from tests.support.needs import ROOT, program

READS = {
    "k8s_problems": {},
    "k8s_get": {},
    "k8s_describe": {"kind": "pod", "name": "web"},
    "k8s_logs": {"name": "web"},
    "k8s_events": {},
}


@pytest.fixture
def api(write, configure, tmp_path, monkeypatch):
    """A port of our own that the tools are pointed at. It refuses connections until it is told to listen."""
    monkeypatch.setenv("KUBECACHEDIR", str(tmp_path / "cache"))
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        kubeconfig = {
            "current-context": "none",
            "clusters": [
                {"name": "none", "cluster": {"server": f"http://127.0.0.1:{port.getsockname()[1]}"}}
            ],
            "contexts": [{"name": "none", "context": {"cluster": "none"}}],
        }
        file = write("kubeconfig", json.dumps(kubeconfig))
        configure(kubernetes={"kubeconfig": str(file), "kubectl": program("kubectl")})
        yield port


def test_the_tools_appear_only_with_a_credential_that_exists(configure, write, home, monkeypatch):
    def appear():
        return "k8s_problems" in load_tools(load_config()).tools

    monkeypatch.setenv("HOME", str(home))
    monkeypatch.delenv("KUBECONFIG", raising=False)
    assert not appear()
    usual = write(".kube/config", "{}")
    assert appear()
    monkeypatch.setenv("KUBECONFIG", str(home / "gone"))
    assert not appear()
    monkeypatch.setenv("KUBECONFIG", f"{home / 'gone'}:{usual}")
    assert appear()
    configure(kubernetes={"kubeconfig": "gone"})
    assert not appear()


def test_a_bad_namespace_in_the_config_is_named(configure):
    with pytest.raises(UsageError, match=r"namespaces.*'Shop Front'"):
        configure(kubernetes={"namespaces": ["Shop Front"]})


@pytest.mark.parametrize("tool", READS)
def test_an_unreachable_api_is_could_not_check(api, call, tool):
    step = call(tool, **READS[tool])
    assert (
        step.status == "error" and step.observation.startswith("Could not") and "refused" in step.observation
    )
    assert not step.values and not step.findings


def test_an_api_that_never_answers_is_could_not_check(api):
    api.listen()
    with pytest.raises(DeadlineError, match="Could not check"):
        k8s_problems(Context(load_config(), Deadline.after(0.5), None))


@pytest.mark.parametrize("script", ["exit 0", "echo '<html>Sign in</html>'", "echo '{}'", "kill -9 $$"])
def test_a_kubectl_that_gives_no_list_is_could_not_check(write, configure, call, script):
    stand_in = write("kubectl", f"#!/bin/sh\n{script}\n")
    stand_in.chmod(0o755)
    configure(kubernetes={"kubeconfig": str(write("kubeconfig", "{}")), "kubectl": str(stand_in)})
    step = call("k8s_problems")
    assert step.status == "error" and step.observation.startswith("Could not check")


def test_a_missing_kubectl_is_could_not_check(write, configure, call, home):
    configure(kubernetes={"kubeconfig": str(write("kubeconfig", "{}")), "kubectl": str(home / "gone")})
    step = call("k8s_problems")
    assert (
        step.status == "error"
        and step.observation.startswith("Could not check")
        and "Install" in step.observation
    )


@pytest.mark.parametrize(
    ("tool", "params"),
    [
        ("k8s_get", {"kind": "--help"}),
        ("k8s_get", {"kind": "pods,secrets"}),
        ("k8s_get", {"namespace": "shop/secrets"}),
        ("k8s_describe", {"kind": "pod", "name": "--all"}),
        ("k8s_logs", {"name": "web,metadata.namespace=x"}),
        ("k8s_cordon", {"name": "deployment/web"}),
    ],
)
def test_text_never_becomes_a_flag_or_a_path(api, call, tool, params):
    assert call(tool, **params).status == "invalid"


@given(
    st.integers(0, 10**6),
    st.sampled_from([("m", 1e-3), ("", 1), ("k", 1e3), ("e3", 1e3), ("Mi", 2**20), ("E", 1e18)]),
)
def test_quantities(number, suffix):
    assert quantity(f"{number}{suffix[0]}") == pytest.approx(number * suffix[1])


@given(
    st.dictionaries(st.sampled_from("ab"), st.sampled_from("xy")),
    st.sampled_from([("In", "NotIn"), ("Exists", "DoesNotExist")]),
)
def test_opposite_selectors_split_all_labels(labels, operators):
    one, other = (
        {"matchExpressions": [{"key": "a", "operator": each, "values": ["x"]}]} for each in operators
    )
    assert selects(one, labels) != selects(other, labels)


@given(st.text("xyz019@:/?#%", min_size=1, max_size=12))
def test_an_address_never_holds_part_of_a_password(password):
    address = addresses.parse("DATABASE_URL", f"postgres://app:{password}@db:5432/shop?sslmode=off")
    assert address is None or str(address) == "db:5432"


@pytest.mark.parametrize(
    "keys",
    [
        {"eventTime": "2026-01-01T00:00:00.000000Z", "lastTimestamp": None},
        {
            "eventTime": "2025-01-01T00:00:00.000000Z",
            "series": {"lastObservedTime": "2026-01-01T00:00:00.000000Z"},
        },
        {"firstTimestamp": "2025-01-01T00:00:00Z", "lastTimestamp": "2026-01-01T00:00:00Z"},
    ],
)
def test_an_events_time_is_read_wherever_its_writer_put_it(keys):
    assert ClusterEvent.from_api(keys).last == datetime(2026, 1, 1, tzinfo=UTC)


def test_a_routine_line_is_not_taken_for_the_cause_of_a_crash():
    lines = ("INFO cache: connection refused, will retry", "KeyError: 'price'", "INFO shutting down")
    assert testimony.read(lines) == (None, "KeyError: 'price'")


@pytest.mark.parametrize(
    ("kind", "condition", "more"),
    [
        ("APIService", "Available", {}),
        ("Cluster", "Ready", {"phase": "Provisioned"}),
        ("ComponentStatus", "Healthy", None),
    ],
)
def test_an_object_of_any_kind_is_unwell_when_its_condition_says_so(kind, condition, more):
    for said in ("True", "False", "Unknown"):
        conditions = {"conditions": [{"type": condition, "status": said}]}
        data = conditions if more is None else {"status": conditions | more}
        assert state(Resource(kind, data)).is_well == (said == "True")


@pytest.mark.parametrize(
    ("obstacles", "cause"),
    [
        ("2 node(s) didn't match Pod's node affinity/selector", "node_selector_mismatch"),
        ("2 node(s) were unschedulable", "node_cordoned"),
        ("2 node(s) had untolerated taint {dedicated: gpu}", "untolerated_taint"),
        ("", "untolerated_taint"),
    ],
)
def test_a_taint_that_a_newer_scheduler_does_not_name_may_be_the_control_planes(obstacles, cause):
    said = f"0/3 nodes are available: 1 node(s) had untolerated taint(s), {obstacles}."
    pod = Resource("Pod", {"status": {"conditions": [{"type": "PodScheduled", "message": said}]}})
    assert scheduling.scheduling_problem(Snapshot([""], [pod], [], {"Node": "denied"}), pod).cause == cause


def test_an_autoscaler_that_cannot_read_its_target_does_not_call_it_missing():
    condition = {
        "type": "AbleToScale",
        "status": "False",
        "reason": "FailedGetScale",
        "message": "Unauthorized",
    }
    spec = {"scaleTargetRef": {"kind": "Deployment", "name": "web"}}
    scaler = Resource("HorizontalPodAutoscaler", {"spec": spec, "status": {"conditions": [condition]}})
    (problem,) = workloads.workload_problems(
        Snapshot([""], [scaler, Resource.named("Deployment", "web")], [], {})
    )
    assert "Unauthorized" in problem.why and "does not exist" not in problem.why


def test_the_manual_lists_each_cause():
    listed = set(re.findall(r"`(\w+)`", (ROOT / "docs" / "kubernetes.md").read_text()))
    assert not set(CAUSES) - listed


@pytest.mark.parametrize(
    ("name", "status", "more", "is_problem"),
    [
        ("DatabaseReady", "False", {}, True),
        ("Stalled", "True", {}, True),
        ("NotReady", "True", {}, True),
        ("NotReady", "False", {}, False),
        ("Degraded", "False", {}, False),
        ("NoErrors", "True", {}, False),
        ("Active", "False", {}, False),
        ("Ready", "False", {"reason": "Progressing", "lastTransitionTime": "2999-01-01T00:00:00Z"}, False),
        ("Ready", "Unknown", {"lastTransitionTime": "2020-01-01T00:00:00Z"}, True),
        ("Ready", "False", {"lastTransitionTime": "yesterday", "message": ["odd"]}, True),
    ],
)
def test_a_condition_of_any_operator_is_read_by_its_name(name, status, more, is_problem):
    data = {
        "apiVersion": "a.example/v1",
        "status": {"conditions": [{"type": name, "status": status, **more}]},
    }
    snapshot = Snapshot([""], [], [], {}, [Resource("Thing", data)])
    assert bool(list(condition_problems(snapshot))) == is_problem
