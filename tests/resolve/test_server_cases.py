"""Recorded answers of kube-apiserver 1.34.3, and the figures of the kubelet's unit tests."""

import pytest

from qoslint import api
from qoslint.model.quantity import parse
from tests.builders import GUARANTEED, container, pod, report, save, thing
from tests.support import rows

pytestmark = pytest.mark.usefixtures("here")

EVERY_CLASS_IS_KNOWN = thing(
    "ClusterSnapshot", "empty", "qoslint/v1", serverVersion="v1.34.3", listed=["PriorityClass", "RuntimeClass"]
)


def by_value(quantities):
    return {name: parse(each["value"] if isinstance(each, dict) else each) for name, each in quantities.items()}


def sides(unit):
    return {side: by_value(unit.get(side, {})) for side in ("requests", "limits")}


@pytest.mark.parametrize("row", rows("admission.jsonl"), ids=lambda row: row["name"])
def test_admits_as_the_server_does(row):
    cluster = save("cluster.yaml", EVERY_CLASS_IS_KNOWN)
    document = api.check(save("app.yaml", *row["context"], row["pod"]), cluster_files=cluster)
    (workload,), expected = document["workloads"], row["expect"]
    assert workload["admitted"] == expected["admitted"]
    if not expected["admitted"]:
        assert workload["rejections"]
        assert document["summary"]["exit_code"] == 1
        return
    assert (workload["qos"], workload["priority"]) == (expected["qos"], expected["priority"])
    containers = {each["name"]: sides(each) for each in workload["containers"]}
    assert containers == {name: sides(each) for name, each in expected["containers"].items()}
    assert sides(workload["pod_resources"] or {}) == sides(expected.get("pod_resources", {}))
    assert by_value(workload["overhead"]) == by_value(expected.get("overhead", {}))


@pytest.mark.parametrize("row", rows("oom-scores.jsonl"), ids=lambda row: row["name"])
def test_scores_as_the_kubelet_does(row):
    document = api.explain(save("app.yaml", row["pod"]), nodes=f"memory={row['node_memory_bytes']}")
    (workload,) = document["workloads"]
    assert {each["name"]: each["oom_score_adj"] for each in workload["containers"]} == row["expected"]


def test_limits_alone_are_guaranteed_and_draw_nothing():
    document = report(pod(container(**GUARANTEED)))
    (workload,) = document["workloads"]
    assert (workload["qos"], workload["oom_score_adj"], document["findings"]) == ("Guaranteed", -997, [])
    assert workload["containers"][0]["requests"]["memory"]["origin"] == "limit"


def test_128mi_on_a_7gi_node_scores_983():
    document = report(pod(container(requests={"memory": "128Mi"})), flags="--node memory=7Gi")
    assert document["workloads"][0]["oom_score_adj"] == 983


def test_the_score_uses_the_smallest_node_that_fits():
    nodes = "--node memory=64Gi --node memory=1Gi --node memory=8Gi"
    sizes = {"2Gi": "8Gi", "512Mi": "1Gi", "100Gi": "64Gi"}
    for request, expected in sizes.items():
        document = report(pod(container(requests={"memory": request})), flags=nodes)
        assert document["workloads"][0]["node_memory"] == expected


def test_the_pod_scores_as_its_worst_running_container():
    spec = pod(container(requests={"memory": "8Gi"}), initContainers=[container("setup")])
    assert report(spec)["workloads"][0]["oom_score_adj"] == 500


@pytest.mark.parametrize(
    ("version", "block", "qos"),
    [
        ("1.31", GUARANTEED, None),
        ("1.33", GUARANTEED, "BestEffort"),
        ("1.34", GUARANTEED, "Guaranteed"),
    ],
)
def test_pod_level_resources_follow_the_version(version, block, qos):
    assert report(pod(resources=block), flags=f"--kube-version {version}")["workloads"][0]["qos"] == qos


@pytest.mark.parametrize(
    ("block", "in_1_34", "in_1_37"),
    [({}, "BestEffort", "Guaranteed"), ({"requests": GUARANTEED["limits"]}, "Burstable", "Guaranteed")],
)
def test_1_37_defaults_the_pod_level_block_late(block, in_1_34, in_1_37):
    spec = pod(container(**GUARANTEED), resources=block)
    classes = [report(spec, flags=f"--kube-version {version}")["workloads"][0]["qos"] for version in ("1.34", "1.37")]
    assert classes == [in_1_34, in_1_37]
