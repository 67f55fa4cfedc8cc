"""Cases in which a real API server once disagreed with qoslint. They need no server."""

import json

import pytest

from qoslint import api
from qoslint.model.quantity import is_rounded
from tests.conformance.samples import app, core, limit_range, manifest, priority_class

pytestmark = pytest.mark.usefixtures("here")


def errors(*items, version="1.34"):
    """Each as its rule and its consequence."""
    findings = api.check(manifest(*items), kube_version=version)["findings"]
    return [(each["rule"], each["message"].rpartition("; ")[2]) for each in findings if each["severity"] == "error"]


def runtime_class(**rest):
    return core("RuntimeClass", "sandbox", apiVersion="node.k8s.io/v1", handler="kata", **rest)


@pytest.mark.parametrize("policy", ["Always", "Never", "OnFailure", "always", "", None])
@pytest.mark.parametrize(
    ("version", "key", "accepted"),
    [
        ("1.33", "initContainers", ("Always",)),
        ("1.33", "containers", ()),
        ("1.34", "initContainers", ("Always", "Never", "OnFailure", "always", "")),
        ("1.34", "containers", ("Always", "Never", "OnFailure", "always", "")),
        ("1.35", "initContainers", ("Always", "Never", "OnFailure")),
        ("1.35", "containers", ("Always", "Never", "OnFailure")),
    ],
)
def test_a_containers_restart_policy(version, key, accepted, policy):
    pod = app("Pod", "web", **{key: [{"name": "own", "image": "app", "restartPolicy": policy}]})
    (workload,) = api.explain(manifest(pod), kube_version=version)["workloads"]
    assert workload["admitted"] == (policy is None or policy in accepted)
    assert (workload["containers"][0]["role"] == "sidecar") == ((key, policy) == ("initContainers", "Always"))


@pytest.mark.parametrize(
    ("field", "rule"),
    [
        ({"runtimeClassName": ""}, "invalid-yaml"),
        ({"runtimeClassName": "gVisor"}, "invalid-yaml"),
        ({"priorityClassName": "High_Priority"}, "invalid-yaml"),
        ({"preemptionPolicy": ""}, "invalid-priority"),
        ({"preemptionPolicy": "never"}, "invalid-priority"),
        ({"ephemeralContainers": [{"name": "debug", "image": "app"}]}, "invalid-resources"),
    ],
)
def test_an_invalid_field_refuses_the_template_except_in_an_older_stateful_set(field, rule):
    assert errors(app("StatefulSet", "db", **field)) == [(rule, "the StatefulSet is refused")]
    assert errors(app("Deployment", "web", **field), version="1.33") == [(rule, "the Deployment is refused")]
    pods_only = [(rule, "the StatefulSet applies, but its pods are refused")]
    assert errors(app("StatefulSet", "db", **field), version="1.33") == pods_only


def test_an_empty_priority_class_name_and_nulls_are_as_good_as_absent():
    assert errors(app("Pod", "web", priorityClassName="", runtimeClassName=None, preemptionPolicy=None)) == []


def test_a_class_cannot_have_an_empty_preemption_policy():
    assert errors(priority_class("low", 1, preemptionPolicy="")) == [("invalid-policy", "the PriorityClass is refused")]


@pytest.mark.parametrize(
    ("kind", "seconds", "admitted"),
    [
        ("Pod", 60, True),
        ("Job", 2**31 - 1, True),
        ("CronJob", 1, True),
        ("Deployment", None, True),
        ("Pod", 0, False),
        ("Job", 2**31, False),
        *((kind, 60, False) for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicationController")),
    ],
)
def test_only_pods_that_end_may_have_a_deadline(kind, seconds, admitted):
    refusal = [] if admitted else [("invalid-yaml", f"the {kind} is refused")]
    assert errors(app(kind, "web", activeDeadlineSeconds=seconds)) == refusal


def test_an_empty_overhead_is_refused_on_a_pod_and_dropped_from_a_template():
    assert errors(app("Pod", "web", overhead={})) == [("invalid-resources", "the Pod is refused")]
    assert errors(app("Deployment", "web", overhead={})) == []
    sized = runtime_class(overhead={"podFixed": {"cpu": "1"}})
    assert errors(app("Pod", "web", overhead={}, runtimeClassName="sandbox"), sized) == []


@pytest.mark.parametrize(("cpu", "admitted"), [("1000u", True), ("0.001", True), ("1n", False), ("1e-4", False)])
def test_a_pod_cannot_repeat_an_overhead_that_is_finer_than_a_thousandth(cpu, admitted):
    pod = app("Pod", "web", overhead={"cpu": cpu}, runtimeClassName="sandbox")
    assert (errors(pod, runtime_class(overhead={"podFixed": {"cpu": cpu}})) == []) == admitted


def test_which_quantities_are_rounded():
    texts = ("0.1Gi", "Mi", ".", "+", "1.", "1E3", " 2000u ", "0.00001Ki", "-.0001", "1500u")
    assert [text for text in texts if is_rounded(text)] == ["0.00001Ki", "-.0001", "1500u"]


@pytest.mark.parametrize(
    ("selector", "admitted"), [({"pool": "a"}, True), ({"zone": "b"}, True), ({"pool": "b"}, False)]
)
def test_a_node_selector_may_not_contradict_the_runtime_class(selector, admitted):
    job = app("Job", "web", runtimeClassName="sandbox", nodeSelector=selector)
    refusal = [] if admitted else [("invalid-resources", "the Job applies, but its pods are refused")]
    assert errors(job, runtime_class(scheduling={"nodeSelector": {"pool": "a"}})) == refusal


def test_even_a_null_pod_level_block_is_unknown_before_1_32():
    assert errors(app("Pod", "web", resources=None), version="1.31") == [("invalid-resources", "the Pod is refused")]
    assert errors(app("Pod", "web", resources=None), version="1.32") == []


def test_a_default_that_refuses_several_workloads_is_reported_for_each():
    items = app("Pod", "a"), app("Job", "b"), limit_range("gpus", None, defaultRequest={"example.com/gpu": "1"})
    assert errors(*items) == [
        ("invalid-resources", "the Pod is refused"),
        ("invalid-resources", "the Job applies, but its pods are refused"),
    ]
    assert "default from LimitRange default/gpus" in json.dumps(api.check("app.json")["findings"])
