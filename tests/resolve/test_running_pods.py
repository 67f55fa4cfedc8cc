"""Pods that are in a cluster already: resizing, and the empty pod-level block."""

import pytest

from tests.builders import GUARANTEED, container, node, pod, quota, report, save
from tests.simulate.objects import column, simulated

pytestmark = pytest.mark.usefixtures("here")

DEFERRED, INFEASIBLE = ([{"type": "PodResizePending", "reason": reason}] for reason in ("Deferred", "Infeasible"))


def resizing(*sizes, conditions=(), **spec):
    """Each size is one container's cpu: what its spec asks for, what it has, and what the node has set aside."""
    containers, statuses = [], []
    for index, (wanted, in_force, allocated) in enumerate(sizes):
        containers.append(container(f"c{index}", {"cpu": wanted}, {"cpu": wanted}))
        resources = {"requests": {"cpu": in_force}, "limits": {"cpu": in_force}}
        statuses.append({"name": f"c{index}", "resources": resources, "allocatedResources": {"cpu": allocated}})
    status = {"phase": "Running", "containerStatuses": statuses, "conditions": list(conditions)}
    return pod(*containers, name="running", **spec) | {"status": status}


def quota_use(running, key="requests.cpu", flags=""):
    """What a new pod finds used of a quota, in cores."""
    save("cluster.yaml", running)
    newcomer = pod(container(limits={"cpu": "8", "memory": "1Gi"}))
    findings = report(newcomer, quota({key: "8"}), flags=f"--cluster-file cluster.yaml {flags}")["findings"]
    (message,) = (each["message"] for each in findings if each["rule"] == "quota-violation")
    return 8 - int(message.partition(" has ")[2].split()[0])


@pytest.mark.parametrize("version", ["1.34", "1.37"])
@pytest.mark.parametrize(
    ("size", "conditions", "requests", "limits"),
    [
        (("2", "2", "2"), [], 2, 2),
        (("1", "4", "1"), [], 4, 4),
        (("4", "1", "1"), DEFERRED, 4, 4),
        (("1", "2", "3"), [], 3, 2),
        (("64", "2", "2"), INFEASIBLE, 2, 2),
    ],
)
def test_a_pod_that_is_resized_counts_as_the_larger_size(version, size, conditions, requests, limits):
    running = resizing(size, conditions=conditions)
    assert quota_use(running, flags=f"--kube-version {version}") == requests
    assert quota_use(running, "limits.cpu", f"--kube-version {version}") == limits


@pytest.mark.parametrize(("version", "cores"), [("1.36", 6), ("1.37", 4)])
def test_from_1_37_totals_are_compared_and_not_containers(version, cores):
    running = resizing(("1", "3", "3"), ("3", "1", "1"))
    assert quota_use(running, flags=f"--kube-version {version}") == cores


def test_a_pod_level_resize_counts_too():
    running = pod(name="running", resources={"requests": {"cpu": "1"}})
    running["status"] = {"resources": {"requests": {"cpu": "3"}}}
    assert quota_use(running, flags="--kube-version 1.36") == 3


def test_a_pod_that_has_not_shrunk_yet_keeps_its_room_on_the_node():
    objects = [node("a", "4", "8Gi"), resizing(("1", "3", "1"), nodeName="a"), pod(container(requests={"cpu": "2"}))]
    assert column(simulated(objects), "state")["web"] == "pending"


def test_an_infeasible_resize_does_not_make_a_running_pod_unschedulable():
    running = resizing(("64", "2", "2"), conditions=INFEASIBLE, nodeName="a")
    assert "unschedulable" not in [each["rule"] for each in report(node("a", "4", "8Gi"), running)["findings"]]


@pytest.mark.parametrize(("version", "rules"), [("1.36", []), ("1.37", ["quota-violation"])])
@pytest.mark.parametrize("block", [{}, {"requests": {}}, {"limits": {}}])
def test_from_1_37_an_empty_block_does_not_make_a_running_pod_best_effort(version, rules, block):
    save("cluster.yaml", pod(container(**GUARANTEED), name="running", resources=block))
    objects = pod(container(**GUARANTEED)), quota({"pods": "1"}, scopes=["NotBestEffort"])
    findings = report(*objects, flags=f"--cluster-file cluster.yaml --kube-version {version}")["findings"]
    assert [each["rule"] for each in findings] == rules
