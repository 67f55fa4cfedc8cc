import random

import pytest

from tests.builders import found, node, only, report, save
from tests.support import qoslint, write
from tests.totals.reading import app, explain, figures, totals

pytestmark = pytest.mark.usefixtures("here")
POOLS = "--node memory=16Gi,count=9 --node memory=64Gi,count=1,labels=pool=memory"
TAINTED = f"{POOLS},taints=dedicated=db:NoSchedule"
PINNED = {"nodeSelector": {"pool": "memory"}}
TOLERANT = {"tolerations": [{"key": "dedicated", "operator": "Exists"}]}


def test_a_pool_is_too_small_although_the_cluster_has_room():
    finding = only(app("db", 9, "10Gi", pods=PINNED), app("web", 2), flags=POOLS)
    assert finding["severity"] == "error"
    assert finding["message"] == (
        "the pods that can run only on pool2 (pool=memory) request 90Gi of memory, but those nodes can allocate 64Gi; "
        "some pods stay Pending"
    )


@pytest.mark.parametrize(
    ("objects", "flags", "expected"),
    [
        ([app("db", 8, "8Gi", pods=PINNED), app("web", 100)], POOLS, []),
        ([app("db", 8, "8Gi", pods=PINNED), app("logs", kind="DaemonSet")], POOLS, ["error node-overcommit"]),
        ([app("db", 8, "8Gi", pods=PINNED | TOLERANT), app("logs", kind="DaemonSet")], TAINTED, []),
        ([app("web", 145)], POOLS, []),
        ([app("web", 145)], TAINTED, ["error node-overcommit"]),
        ([app("web", 145, pods=TOLERANT)], TAINTED, []),
        ([app("large", 4, "20Gi")], POOLS, ["error node-overcommit"]),
        ([app("db", 4, "8Gi", limit="32Gi", pods=PINNED)], POOLS, ["warning node-overcommit"]),
        ([app("db", 1, pods=PINNED)], TAINTED, ["error unschedulable"]),
        ([app("db", 1, pods={"nodeSelector": {"pool": "gpu"}})], POOLS, ["error unschedulable"]),
        ([app("db", 90, pods={"nodeSelector": {"disk": "ssd"}})], POOLS, []),
        ([app("db", 90, pods={"nodeName": "some-node"})], POOLS, []),
        (
            [app("db", 1, pods={"nodeSelector": {"kubernetes.io/arch": "amd64"}})],
            f"{POOLS},labels=kubernetes.io/arch=arm64",
            [],
        ),
        ([app("db", 9, "10Gi", pods=PINNED)], POOLS.replace(",count=9", ""), ["error node-overcommit"]),
    ],
)
def test_each_pool_is_judged_by_the_pods_that_are_kept_to_it(objects, flags, expected):
    assert found(*objects, flags=f"{flags} --select node-overcommit,unschedulable") == expected


def test_a_cluster_that_is_too_small_is_one_finding():
    finding = only(app("db", 9, "10Gi", pods=PINNED), app("web", 200), flags=POOLS)
    assert finding["message"].startswith("the workloads request 290Gi of memory, but the nodes can allocate 208Gi")


def test_totals_show_each_pool():
    objects = app("db", 2, "10Gi", pods=PINNED), app("web", 5), app("logs", kind="DaemonSet")
    pools = totals(*objects, flags=POOLS)["node_pools"]
    assert figures(pools) == {"all nodes": "35Gi", "pool1": "9Gi", "pool2 (pool=memory)": "21Gi"}
    assert figures(pools, field="available") == {"all nodes": "208Gi", "pool1": "144Gi", "pool2 (pool=memory)": "64Gi"}


def test_real_nodes_are_grouped_by_their_provider_s_label():
    nodes = [node(name, "4", "8Gi", {"karpenter.sh/nodepool": name[0], "disk": name}) for name in ("a1", "a2", "b1")]
    pools = totals(*nodes, app("db", 9, pods={"nodeSelector": {"disk": "a2"}}))["node_pools"]
    assert figures(pools) == {"all nodes": "9Gi", "a": "9Gi", "b": "0", "a2": "9Gi"}


def test_what_the_pools_leave_out_is_said():
    out = explain(app("web", pods={"nodeSelector": {"disk": "ssd"}}), app("huge", 1, "1Ti"), flags=POOLS).out
    assert "described nodes do not state disk" in out
    assert "pods that fit no node are in no pool's total: Deployment default/huge" in out


@pytest.mark.parametrize("taint", ['"dedicated=db:NoSchedule"', "{key: dedicated, value: db, effect: NoSchedule}"])
def test_the_simulation_follows_labels_and_taints_from_the_config(taint):
    write(".qoslint.yaml", f"nodes: [{{cpu: 1}}, {{cpu: 9, labels: {{pool: memory}}, taints: [{taint}]}}]")
    path = save("app.yaml", app("db", pods=PINNED | TOLERANT), app("web"), app("lost", pods=PINNED))
    pods = qoslint("simulate", path, "--format", "json").json["pods"]
    assert {each["name"]: each["node"] for each in pods} == {"db-0": "pool2-1", "web-0": "pool1-1", "lost-0": None}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("labels: [a]", "nodes.labels must be a mapping"),
        ("labels: {a b: c}", "'a b' is not a valid label key"),
        ("taints: [gpu]", "a taint needs the effect"),
        ("taints: gpu", "nodes.taints must be a list"),
        ("taints: [{key: a, efect: NoSchedule}]", "did you mean 'effect'?"),
    ],
)
def test_a_mistake_in_the_config_has_its_line(entry, message):
    write(".qoslint.yaml", f"nodes:\n  - {{cpu: 1, {entry}}}")
    ran = qoslint("check", save("app.yaml", app("web")))
    assert ran.code == 2
    assert ".qoslint.yaml:2:" in ran.err
    assert message in ran.err


@pytest.mark.slow
def test_an_error_always_means_that_the_scheduler_leaves_a_pod_pending():
    errors = 0
    for seed in range(40):
        rng = random.Random(seed)
        flags = " ".join(
            f"--node memory={rng.choice((4, 8))}Gi,count={rng.randint(1, 2)},labels=pool={name}"
            + rng.choice(("", ",taints=dedicated:NoSchedule"))
            for name in "abc"
        )
        choices = [{}, *({"nodeSelector": {"pool": name}} for name in "abc")]
        objects = [
            app(f"app{n}", rng.randint(1, 3), f"{rng.randint(1, 5)}Gi", pods=rng.choice(choices) | TOLERANT)
            for n in range(4)
        ]
        if report(*objects, flags=f"{flags} --select node-overcommit")["summary"]["errors"]:
            errors += 1
            assert qoslint("simulate", "app.yaml", *flags.split(), "--format", "json").json["totals"]["unplaced"], seed
    assert 10 < errors < 40
