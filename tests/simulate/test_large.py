"""The text report of a large cluster, and what no report may promise."""

import pytest

from tests.simulate.objects import container, controller, large_cluster, node, pod, run, simulated

pytestmark = pytest.mark.usefixtures("here")


def test_a_large_cluster_starts_with_a_summary_and_the_worst_nodes():
    objects, usage = large_cluster()
    lines = run(objects, usage=usage).out.splitlines()
    assert lines[2] == "602 pods placed; 300 throttled, 1 evicted, some compete for CPU."
    assert lines[3].startswith("Of 30 nodes, 1 is short of memory and 1 of CPU. Evictions begin at load 0.")
    assert [line.partition(":")[0] for line in lines if line.startswith("node-")][:2] == ["node-17", "node-23"]
    assert next(line for line in lines if "evicted  " in line).startswith("team-0/leak ")
    assert len(lines) < 70


def test_verbose_lists_every_node_and_every_pod_that_suffers():
    objects, usage = large_cluster()
    out = run(objects, "-v", usage=usage).out
    assert out.count("\nnode-") == 30
    assert out.count("above its CPU limit") == 300


SMALL = {"memory": "1Mi"}


@pytest.mark.parametrize(
    ("workload", "usage", "expected"),
    [
        (pod("web", limits={"memory": "8Gi"}), None, "no eviction at any load"),
        (pod("web"), None, "evictions cannot be predicted, with 1 pod assumed to use no memory"),
        (pod("web", {"memory": "0"}, {"memory": "9Gi"}), None, "evictions cannot be predicted"),
        (pod("web", containers=[container("a", SMALL), container("b")]), None, "evictions cannot be predicted"),
        (pod("web", containers=[container("a", {"memory": "4Gi"}), container("b")]), None, "load 2.01, with 1 pod"),
        (pod("web"), {"web": SMALL}, "no eviction up to load 100"),
    ],
)
def test_only_limits_rule_out_an_eviction(workload, usage, expected):
    assert expected in run([node("a"), workload], usage=usage).out
    assert expected in run([node("a"), workload], "--format", "html", usage=usage).out


def test_jobs_can_be_left_out():
    objects = [node("a"), controller("web", 1, {"cpu": "1"}), controller("import", 3, {"cpu": "1"}, kind="Job")]
    assert "hold 75% of the CPU requests" in run(objects).out
    document = simulated(objects, "--no-jobs")
    assert [each["name"] for each in document["pods"]] == ["web-0"]
    assert "--no-jobs leaves out Job default/import" in document["assumptions"]
