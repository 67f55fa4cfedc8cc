import json
import re

import pytest

from tests.simulate.objects import (
    HOSTNAME,
    REQUIRED,
    ZONE,
    column,
    controller,
    having,
    node,
    pod,
    priority_class,
    run,
    simulated,
)
from tests.support import qoslint, tool, write

pytestmark = pytest.mark.usefixtures("here")

CLASSES = [priority_class("low", 10), priority_class("high", 1000)]
HIGH, LOW = {"priorityClassName": "high"}, {"priorityClassName": "low"}


def near(kind, app, key=HOSTNAME):
    return {kind: {REQUIRED: [{"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key}]}}


def budget(app, **spec):
    spec["selector"] = {"matchLabels": {"app": app}}
    return {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "metadata": {"name": app}, "spec": spec}


def test_replicas_are_numbered_and_a_daemon_set_takes_each_eligible_node():
    nodes = [node("a"), node("b", unschedulable=True), node("c", taints=[{"key": "gpu", "effect": "NoSchedule"}])]
    document = simulated([*nodes, controller("web", 2), controller("agent", kind="DaemonSet"), controller("idle", 0)])
    assert column(document, "node") == {"web-0": "a", "web-1": "a", "agent-a": "a", "agent-b": "b"}


def test_the_queue_goes_by_priority_and_then_by_input_order():
    pods = [pod("z", {"cpu": "2"}), pod("y", {"cpu": "2"}), pod("x", {"cpu": "2"}, **HIGH)]
    document = simulated([node("a"), *CLASSES, *pods])
    assert column(document, "state") == {"z": "running", "y": "pending", "x": "running"}
    assert column(document, "reason")["y"] == "0/1 nodes are available: 1 Insufficient cpu."


@pytest.mark.parametrize(("strategy", "home"), [("least-allocated", "c"), ("most-allocated", "b"), ("first-fit", "a")])
def test_the_strategy_chooses(strategy, home):
    busy = [
        pod(f"on-{name}", {"cpu": f"{n}", "memory": f"{2 * n}Gi"}, nodeName=name) for name, n in (("a", 1), ("b", 2))
    ]
    objects = [node("c"), node("b"), node("a"), *busy, pod("new", {"cpu": "1", "memory": "2Gi"})]
    assert column(simulated(objects, "--strategy", strategy), "node")["new"] == home


@pytest.mark.parametrize(("kind", "spreads"), [("Deployment", True), ("StatefulSet", True), ("Job", False)])
def test_replicas_spread_unasked(kind, spreads):
    nodes = [node("a", "64", "128Gi"), node("b"), node("c")]
    document = simulated([*nodes, controller("web", 3, {"cpu": "200m", "memory": "400Mi"}, kind=kind)])
    assert list(column(document, "node").values()) == list("abc" if spreads else "aaa")


def test_a_pod_that_waits_for_a_later_one_is_tried_again():
    document = simulated([node("a"), node("b"), pod("app", affinity=near("podAffinity", "db")), controller("db")])
    assert column(document, "node") == {"app": "a", "db-0": "a"}


def test_a_controller_s_victim_is_queued_again_and_a_bare_one_is_gone():
    victims = [
        pod("bare", {"cpu": "2"}, nodeName="a"),
        pod("web-x", {"cpu": "2"}, nodeName="a", owner="ReplicaSet/web"),
    ]
    document = simulated([node("a"), node("b", "2"), *CLASSES, *victims, pod("big", {"cpu": "4"}, **HIGH)])
    assert column(document, "node") == {"bare": None, "web-x": "b", "big": "a"}
    assert column(document, "state") == {"bare": "preempted", "web-x": "running", "big": "running"}
    assert column(document, "reason")["web-x"] == "preempted on a by default/big"
    assert document["totals"]["preempted"] == 2


@pytest.mark.parametrize(
    ("spec", "victim"),
    [
        ({"minAvailable": 2}, "other"),
        ({"minAvailable": "51%"}, "other"),
        ({"maxUnavailable": 0}, "other"),
        ({"minAvailable": 1}, "db-a"),
        ({"maxUnavailable": "1%"}, "db-a"),
    ],
)
def test_a_budget_without_a_status_is_worked_out_from_its_spec(spec, victim):
    full = {"cpu": "4"}
    databases = [pod(f"db-{name}", full, labels={"app": "db"}, nodeName=name) for name in "ab"]
    others = [pod("other", full, nodeName="c", **LOW), pod("new", full, **HIGH)]
    assert having(simulated([*map(node, "abc"), *CLASSES, budget("db", **spec), *databases, *others]), "preempted") == [
        victim
    ]


def test_a_budget_s_allowance_is_spent_only_once():
    full = {"cpu": "4"}
    databases = [pod(f"db-{name}", full, labels={"app": "db"}, nodeName=name) for name in "ab"]
    allowing = budget("db", maxUnavailable=1) | {"status": {"disruptionsAllowed": 1}}
    others = [pod("other", full, nodeName="c", **LOW), controller("new", 2, full, **HIGH)]
    assert having(simulated([*map(node, "abc"), *CLASSES, allowing, *databases, *others]), "preempted") == [
        "db-a",
        "other",
    ]


def test_a_drain_moves_what_it_can():
    workloads = [controller("web", 2, {"cpu": "3"}), controller("api", 2, {"cpu": "100m"}), pod("bare", nodeName="a")]
    document = simulated([node("a"), node("b"), *workloads, controller("agent", kind="DaemonSet")], "--drain", "a")
    assert [each["name"] for each in document["nodes"]] == ["b"]
    assert column(document, "node") == {
        "web-0": "b",
        "web-1": None,
        "api-0": "b",
        "api-1": "b",
        "bare": None,
        "agent-b": "b",
    }
    assert column(document, "reason")["web-1"] == "lost its node a; 0/1 nodes are available: 1 Insufficient cpu."
    assert (having(document, "evicted"), column(document, "previous_node")["api-1"]) == (["bare"], "a")


def test_a_drained_pod_preempts():
    workloads = [controller("db", 1, {"cpu": "3"}, **HIGH), controller("web", 1, {"cpu": "3"})]
    document = simulated([node("a"), node("b"), *CLASSES, *workloads], "--drain", "a")
    assert column(document, "node") == {"db-0": "b", "web-0": None}
    assert column(document, "preempted_by") == {"db-0": None, "web-0": "default/db-0"}


def test_every_node_can_be_drained_but_no_unknown_one():
    objects = [node("worker-1"), controller("web")]
    assert column(simulated(objects, "--drain", "worker-1"), "state") == {"web-0": "pending"}
    ran = run(objects, "--drain", "worker1")
    assert (ran.code, ran.err) == (2, "error: --drain: there is no node 'worker1'; did you mean 'worker-1'?\n")


def test_exported_pods_stand_for_their_controller():
    exported = [pod(f"web-6d5f8-{end}", nodeName="b", owner="ReplicaSet/web-6d5f8") for end in ("bbbbb", "ccccc")]
    done = pod("web-6d5f8-ddddd", nodeName="b", owner="ReplicaSet/web-6d5f8", status={"phase": "Failed"})
    document = simulated([node("a"), node("b"), controller("web", 3), *exported, done])
    assert list(column(document, "node").items()) == [
        ("web-6d5f8-bbbbb", "b"),
        ("web-6d5f8-ccccc", "b"),
        ("web-6d5f8-ddddd", None),
        ("web-0", "a"),
    ]
    assert having(document, "finished") == ["web-6d5f8-ddddd"]


def test_a_daemon_set_keeps_its_exported_pods_on_known_nodes_only():
    exported = [pod(f"agent-{name * 5}", nodeName=name, owner="DaemonSet/agent") for name in "bz"]
    document = simulated([node("a"), node("b"), controller("agent", kind="DaemonSet"), *exported])
    assert column(document, "node") == {"agent-bbbbb": "b", "agent-a": "a"}


def test_a_pod_that_names_its_node_stays_however_large():
    document = simulated(
        [node("a"), node("b"), pod("huge", {"cpu": "1e900"}, nodeName="a"), pod("new", {"memory": "1Gi"})]
    )
    assert column(document, "node") == {"huge": "a", "new": "b"}
    assert any("request more than there is on a" in each for each in document["assumptions"])


def test_pods_that_cannot_be_placed_say_why():
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q", "namespace": "few"}}
    workloads = [
        pod("gated", schedulingGates=[{"name": "wait"}]),
        pod("astray", nodeName="gone"),
        pod("refused", {"cpu": "2"}, {"cpu": "1"}),
        controller("web", 2, namespace="few"),
    ]
    document = simulated([node("a"), quota | {"spec": {"hard": {"pods": "1"}}}, *workloads])
    reasons = column(document, "reason")
    assert (having(document, "pending"), having(document, "rejected")) == (["gated", "astray"], ["refused", "web-1"])
    assert "scheduling gates" in reasons["gated"]
    assert reasons["astray"] == "its node gone is not among the nodes"
    assert reasons["web-1"] == "exceeded quota q: pods is limited to 1"


def test_sketched_nodes_are_hosts_and_their_missing_labels_block_nothing():
    workloads = [
        controller("host", 3, {"memory": "1Ti"}, affinity=near("podAntiAffinity", "host")),
        controller("zone", 1, affinity=near("podAffinity", "host", ZONE), nodeSelector={"disk": "ssd"}),
    ]
    document = simulated(workloads, "--node", "cpu=4,count=2")
    assert column(document, "node") == {"host-0": "pool1-1", "host-1": "pool1-2", "host-2": None, "zone-0": "pool1-1"}
    for assumption in ("does not state its memory", "not checked for default/zone-0", f"by {ZONE} were not checked"):
        assert assumption in "\n".join(document["assumptions"])


def test_a_workload_that_is_defined_twice_runs_once():
    document = simulated([node("a"), controller("web", 1), controller("web", 2)])
    assert having(document, "running") == ["web-0", "web-1"]
    assert any("defined more than once" in each for each in document["assumptions"])


@pytest.mark.parametrize(
    "more", [{"cpu": "5"}, {"example.com/gpu": "1"}, {"nodeSelector": {"disk": "ssd"}}, {"cpu": "4"}, {}], ids=str
)
def test_the_unschedulable_rule_agrees(more):
    new = pod("new", **more) if "nodeSelector" in more else pod("new", None, more)
    is_pending = having(simulated([node("a"), new]), "pending") == ["new"]
    assert ("unschedulable" in qoslint("check", "objects.json", "--format", "json").rules) == is_pending


def test_too_many_pods_or_nodes_are_refused_with_their_place():
    write(
        "web.yaml",
        """
        apiVersion: apps/v1
        kind: Deployment
        metadata: {name: web}
        spec:
          replicas: 2000000000
          selector: {matchLabels: {app: web}}
          template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: web}]}}
        """,
    )
    pods, nodes = (qoslint("simulate", "web.yaml", "--node", f"cpu=1,count={count}") for count in (1, 5001))
    assert (pods.code, nodes.code) == (2, 2)
    assert pods.err.startswith(
        "error: web.yaml:5:13: Deployment default/web brings the simulation to 2,000,000,000 pods"
    )
    assert nodes.err == "error: --node cpu=1,count=5001: more than the limit of 5,000 nodes in a simulation\n"


def test_too_many_pods_in_a_chart_are_traced_to_its_values():
    tool("helm")
    write("shop/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n")
    write("shop/values.yaml", "replicas: 200000\n")
    template = json.dumps(controller("web")["spec"]["template"])
    head = "apiVersion: v1\nkind: ReplicationController\nmetadata: {name: web}\n"
    write("shop/templates/web.yaml", head + "spec:\n  replicas: {{ .Values.replicas }}\n  template: " + template)
    assert re.match(
        r"error: shop/(values.yaml:1|templates/web.yaml:5):", qoslint("simulate", "shop", "--node", "cpu=1").err
    )


def test_targets_with_different_nodes_are_not_mixed():
    run([controller("web")])
    targets = (f"- {{name: t{cpu}, paths: [objects.json], nodes: [{{cpu: {cpu}}}]}}" for cpu in (2, 4))
    write(".qoslint.yaml", "\n".join(("targets:", *targets)))
    assert "t2 and t4 have different nodes" in qoslint("simulate").err
