from collections import Counter
from fractions import Fraction

import pytest

from qoslint.model.quantity import parse
from qoslint.model.simulation import Question, State
from qoslint.simulate.run import simulate
from tests.conformance.scheduler_clusters import CLASSES, random_cluster
from tests.simulate.objects import column, container, controller, having, node, pod, priority_class, simulated, world_of

pytestmark = pytest.mark.usefixtures("here")

SMALL = node("a", memory="2Gi")


def using(**mebibytes):
    return {name: {"memory": f"{amount}Mi"} for name, amount in mebibytes.items()}


def order(document, which):
    return [each["name"] for each in document["nodes"][0][which]]


@pytest.mark.parametrize("arguments", [(), ("--at-limits",), ("--load", "0.9999")])
def test_a_pod_at_its_limit_is_not_above_it_however_that_rounds(arguments):
    size = {"cpu": "333m", "memory": "1G"}
    document = simulated([SMALL, pod("exact", size, size)], *arguments)
    assert (column(document, "state"), column(document, "throttled")) == ({"exact": "running"}, {"exact": False})


def test_amounts_are_rounded_half_up():
    document = simulated([SMALL, pod("web", {"cpu": "15m", "memory": "5Mi"})], "--load", "1.1")
    assert column(document, "used") == {"web": {"cpu": "17m", "memory": "6Mi"}}


def test_at_limits_falls_back_to_the_request_and_leaves_out_init_containers():
    web = pod(
        "web", {"cpu": "1", "memory": "1Gi"}, {"cpu": "2"}, initContainers=[container("setup", None, {"cpu": "3"})]
    )
    document = simulated([SMALL, web], "--at-limits")
    assert column(document, "used") == {"web": {"cpu": "2", "memory": "1Gi"}}
    assert column(document, "limits") == {"web": {"cpu": "2", "memory": None}}
    assert any("the request is used" in each for each in document["assumptions"])


def test_a_container_is_killed_at_its_own_limit_if_usage_says_which():
    web = pod("web", containers=[container(name, None, {"memory": "500Mi"}) for name in ("app", "proxy")])
    by_container = simulated([SMALL, web], usage={"web": {"containers": using(app=100, proxy=600)}})
    assert column(by_container, "reason") == {"web": "container proxy wants 600Mi, above its memory limit of 500Mi"}
    assert column(by_container, "used")["web"]["memory"] == "600Mi"
    by_pod = simulated([SMALL, web], usage=using(web=700))
    assert column(by_pod, "state") == {"web": "running"}
    assert any("only the sum of the limits" in each for each in by_pod["assumptions"])


def test_a_pod_level_limit_caps_all_containers():
    web = pod("web", containers=[container("app"), container("proxy")], resources={"limits": {"memory": "500Mi"}})
    document = simulated([SMALL, web], usage={"web": {"containers": using(app=300, proxy=300)}})
    assert column(document, "reason") == {"web": "wants 600Mi, above its memory limit of 500Mi"}
    assert column(simulated([SMALL, web], "--at-limits"), "used")["web"]["memory"] == "500Mi"


@pytest.mark.parametrize(("amount", "evicted"), [(2048, []), (2049, ["web"])])
def test_eviction_starts_strictly_above_allocatable(amount, evicted):
    assert having(simulated([SMALL, pod("web")], usage=using(web=amount)), "evicted") == evicted


def test_the_kubelet_and_the_kernel_differ():
    pods = [
        pod("within", {"memory": "512Mi"}),
        pod("important", {"memory": "64Mi"}, priorityClassName="high"),
        pod("tiny"),
        pod("greedy", {"memory": "128Mi"}),
        pod("critical", priorityClassName="system-cluster-critical"),
    ]
    usage = using(within=400, important=900, tiny=10, greedy=600, critical=700)
    document = simulated([SMALL, priority_class("high", 1000), *pods], usage=usage)
    assert order(document, "eviction_order") == ["greedy", "tiny", "important", "within"]
    assert order(document, "oom_order") == ["important", "critical", "greedy", "tiny", "within"]
    assert document["nodes"][0]["oom_order"][0]["score"] == 439 + 969
    assert having(document, "evicted") == ["greedy"]


def test_a_killed_pod_keeps_its_node_and_may_be_evicted_too():
    pods = [pod(name, {"memory": "64Mi"}, {"memory": "1500Mi"}) for name in ("one", "two")]
    document = simulated([SMALL, *pods], usage=using(one=1600, two=1600))
    assert column(document, "state") == {"one": "evicted", "two": "oom-killed"}
    assert (document["totals"]["oom_killed"], document["totals"]["evicted"]) == (2, 1)


def test_a_replacement_avoids_the_node_under_pressure():
    workloads = [controller("web"), pod("bare"), controller("agent", kind="DaemonSet", nodeSelector={"logs": "yes"})]
    nodes, usage = [node("a", memory="2Gi", labels={"logs": "yes"}), node("b")], using(web=3000, bare=3000, agent=3000)
    two, one = (simulated([*some, *workloads], "--strategy", "first-fit", usage=usage) for some in (nodes, nodes[:1]))
    assert column(two, "replacement") == {
        "web-0": {"node": "b", "reason": ""},
        "bare": None,
        "agent-a": {"node": "a", "reason": ""},
    }
    assert "untolerated taint {node.kubernetes.io/memory-pressure" in column(one, "replacement")["web-0"]["reason"]


def test_a_replacement_s_victims_are_named():
    workloads = [controller("db", 1, {"cpu": "3"}, priorityClassName="high"), pod("other", {"cpu": "3"})]
    document = simulated([node("a"), node("b"), priority_class("high", 1), *workloads], usage=using(db=9000))
    assert column(document, "replacement")["db-0"] == {"node": "b", "reason": "preempts default/other"}
    assert column(document, "state")["other"] == "running"


def test_limits_that_fit_the_node_never_evict():
    document = simulated([SMALL, controller("web", 2, {"memory": "64Mi"}, {"memory": "1Gi"})], "--load", "100")
    assert (document["nodes"][0]["first_eviction_load"], document["totals"]["evicted"]) == (None, 0)


def test_a_request_sweep_keeps_the_usage_and_at_limits_follows_a_limit_sweep():
    objects = [SMALL, controller("web", 2, {"cpu": "1", "memory": "512Mi"})]
    assert [row["totals"]["waste_cpu"] for row in simulated(objects, "--sweep", "request=1,2")["sweep"]] == [0, 2000]
    swept = simulated(objects, "--sweep", "limit=2,3", "--at-limits")["sweep"]
    assert [row["totals"]["evicted"] for row in swept] == [0, 1]


@pytest.mark.parametrize("seed", range(40))
def test_the_books_balance_in_a_random_cluster(seed):
    cluster = random_cluster(seed)
    world = world_of([*CLASSES, *(item for items in cluster for item in items)])
    question = Question(drained=("node-a",) * (seed % 2), load=Fraction(3, 2))
    outcome = simulate(world, None, question).outcome
    assert Counter(pod.node for pod in outcome.pods if pod.node) == +Counter(
        {each.name: len(each.pods) for each in outcome.nodes}
    )
    for each in outcome.nodes:
        pods = [outcome.pods[index] for index in each.pods]
        assert sum(pod.memory.used for pod in pods if pod.state is not State.EVICTED) <= each.allocatable["memory"]
        if not any(pod.name.startswith("old") for pod in pods):
            assert each.cpu.requested <= each.allocatable["cpu"]
    first = min(filter(None, (each.first_eviction for each in outcome.nodes)), default=None)
    for load, evicts in ((first - Fraction(1, 100), False), (first, True)) if first else ():
        pods = simulate(world, None, question._replace(load=load)).outcome.pods
        assert any(pod.state is State.EVICTED and pod.node for pod in pods) == evicts


def test_a_node_s_totals_are_those_of_its_pods():
    document = simulated([SMALL, controller("web", 3, {"cpu": "100m"}, {"cpu": "200m"})], "--load", "3")
    meters = {key: parse(document["nodes"][0][key]["cpu"]) for key in ("requested", "limits", "wanted", "used")}
    assert meters == {"requested": 300, "limits": 600, "wanted": 900, "used": 600}
