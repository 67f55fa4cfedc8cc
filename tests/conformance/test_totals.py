"""`explain --totals` against the `status.used` of the real quota controller, for pods that real controllers make."""

import collections
import contextlib
import random
import time

import pytest

from qoslint.model.quantity import parse
from tests.builders import autoscaler, container, limit_range, priority_class, quota, save, thing
from tests.conformance.control_plane import ControlPlane, wait_for
from tests.conformance.samples import live
from tests.support import qoslint, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]
PLENTY = {"pods": "1k", "requests.cpu": "1k", "limits.cpu": "1k", "memory": "9Ti", "limits.memory": "9Ti"}
EXTRAS = {"count/pods": "1k", "requests.ephemeral-storage": "9Ti", "requests.example.com/gpu": "1k"}
HIGH = {"matchExpressions": [{"scopeName": "PriorityClass", "operator": "In", "values": ["high"]}]}
NODES = [thing("Node", name, status={"capacity": {"cpu": "99", "memory": "1Ti", "pods": "999"}}) for name in "abc"]
SHARED = [
    priority_class("high", 100),
    thing(
        "RuntimeClass", "sandbox", "node.k8s.io/v1", handler="x", overhead={"podFixed": {"cpu": "30m", "memory": "9M"}}
    ),
    *NODES,
]
POLICIES = [
    limit_range(default={"cpu": "2", "memory": "2Gi"}, defaultRequest={"cpu": "70m", "memory": "50Mi"}),
    quota(PLENTY | EXTRAS, "all"),
    quota(PLENTY, "high", scopeSelector=HIGH),
    quota(PLENTY, "terminating", scopes=["Terminating"]),
    quota({"pods": "1k"}, "best-effort", scopes=["BestEffort"]),
]


@pytest.fixture(scope="module")
def cluster():
    with ControlPlane() as plane:
        plane.start_controllers("deployment", "replicaset", "statefulset", "daemonset", "job", "resourcequota")
        for item in SHARED:
            plane.create(item)
        yield plane


def random_container(rng, name, **more):
    requests = {"cpu": f"{rng.randint(1, 900)}m", "memory": rng.choice(("100M", "0.5Gi", "123Mi"))}
    limits = {"cpu": "1", "memory": "1Gi", "ephemeral-storage": "3G", "example.com/gpu": "1"}
    sides = ({key: value for key, value in side.items() if rng.random() < 0.6} for side in (requests, limits))
    return container(name, *sides, **more)


def random_workload(rng, kind, name, **spec):
    roles = [rng.choice(({}, {"restartPolicy": "Always"})) for _ in range(rng.randint(0, 2))]
    pod = {
        "containers": [random_container(rng, f"app{n}") for n in range(rng.randint(1, 2))],
        "initContainers": [random_container(rng, f"init{n}", **role) for n, role in enumerate(roles)],
        **rng.choice(({}, {"priorityClassName": "high"})),
        **rng.choice(({}, {"runtimeClassName": "sandbox"})),
    }
    if kind == "Pod":
        return thing(kind, name, spec=pod)
    if kind == "Job":
        pod |= {"restartPolicy": "Never", "activeDeadlineSeconds": 999}
        return thing(kind, name, "batch/v1", spec={"template": {"spec": pod}, **spec})
    template = {"metadata": {"labels": {"app": name}}, "spec": pod}
    return thing(kind, name, "apps/v1", spec={"selector": {"matchLabels": {"app": name}}, "template": template, **spec})


def create_all(cluster, namespace, objects):
    cluster.create_namespace(namespace)
    for item in objects:
        cluster.create(item | {"metadata": item["metadata"] | {"namespace": namespace}})


def our_figures(ran, field):
    assert ran.code == 0, ran.out + ran.err
    (totals,) = ran.json["totals"]
    return {(each["name"], key): parse(it[field]) for each in totals["quotas"] for key, it in each["resources"].items()}


def assert_quotas_reach(cluster, namespace, expected):
    def used():
        quotas = cluster.get(f"/api/v1/namespaces/{namespace}/resourcequotas")["items"]
        return {
            (each["metadata"]["name"], key): parse(amount)
            for each in quotas
            for key, amount in each["status"].get("used", {}).items()
        }

    # The figure must hold for a while, since the controller passes through others and may write a stale one.
    readings = collections.deque(maxlen=4)

    def is_steady():
        time.sleep(0.1)
        readings.append(used())
        return readings.count(expected) == readings.maxlen

    with contextlib.suppress(AssertionError):
        wait_for(is_steady, "the quota controller", seconds=60)
    assert list(readings) == [expected] * readings.maxlen


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("steady", "surging"), [("now", "rollout"), ("maximum", "peak")])
def test_the_totals_are_the_quota_controller_s(cluster, seed, steady, surging):
    namespace = f"{steady}-{seed}"
    rng = random.Random(namespace)
    replicas, most = rng.randint(1, 4), rng.randint(5, 7)
    strategy = {"rollingUpdate": {"maxSurge": rng.choice(("25%", "50%", 1)), "maxUnavailable": 0}}
    web = random_workload(rng, "Deployment", "web", replicas=replicas, strategy=strategy)
    objects = [
        *POLICIES,
        web,
        random_workload(rng, "Deployment", "worker", replicas=2, strategy={"type": "Recreate"}),
        random_workload(rng, "StatefulSet", "db", replicas=2, podManagementPolicy="Parallel"),
        random_workload(rng, "DaemonSet", "logs"),
        random_workload(rng, "Job", "import", parallelism=3, completions=2),
        random_workload(rng, "Pod", "solo"),
    ]
    path = save("all.yaml", *SHARED, *objects, autoscaler(most=most))
    ran = qoslint("explain", path, "--namespace", namespace, "--totals", "--format", "json")
    if steady == "maximum":
        web["spec"]["replicas"] = most  # as the autoscaler would
    create_all(cluster, namespace, objects)
    assert_quotas_reach(cluster, namespace, our_figures(ran, steady))

    # No pod ever becomes ready here, so the rollout stays at its full surge.
    change = {"spec": {"template": {"metadata": {"annotations": {"revision": "2"}}}}}
    cluster.request("PATCH", f"/apis/apps/v1/namespaces/{namespace}/deployments/web", change).checked()
    assert_quotas_reach(cluster, namespace, our_figures(ran, surging))


def test_running_pods_count_once_when_several_scopes_define_them(cluster):
    rng = random.Random(0)
    web, api, other = (random_workload(rng, "Deployment", name, replicas=2) for name in ("web", "api", "other"))
    create_all(cluster, "live", [*POLICIES, web, api, other])
    offline = qoslint("explain", save("all.json", *SHARED, *POLICIES, web, api, other), "--totals", "--format", "json")
    assert_quotas_reach(cluster, "live", our_figures(offline, "now"))
    for workload in (web, api):
        folder = workload["metadata"]["name"]
        save(f"{folder}/app.yaml", workload)
        write(f"{folder}/kustomization.yaml", "resources: [app.yaml]")
    ran = live(cluster, "explain", "web", "api", "--live", "-n", "live", "--totals")
    assert our_figures(ran, "now") == our_figures(offline, "now")
    assert our_figures(ran, "other_pods")["all", "pods"] == parse("2")
