"""Quota use and --running, on a server whose real controllers have made the pods and filled in the quota."""

import pytest

from qoslint.model.policy import DisruptionBudget, Service
from tests.conformance.control_plane import ControlPlane, address, wait_for
from tests.conformance.samples import (
    app,
    by_name,
    core,
    documented_rules,
    grant,
    limit_range,
    live,
    manifest,
    priority_class,
    unchecked,
)
from tests.support import qoslint, resolve

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]
ROLES = {
    "no-pods": ("snapshot",),
    "pods": ("snapshot", "quota use"),
    "all": ("snapshot", "quota use", "--running", "simulate"),
}
PASSWORD = "correct-horse-battery"


def quota(name="compute", **hard):
    return core("ResourceQuota", name, "shop", spec={"hard": hard or {"memory": "1000Mi"}})


def web(replicas=3, name="web"):
    made = app("Deployment", name, "shop", memory="200Mi", replicas=replicas)
    made["spec"]["strategy"] = {"type": "Recreate"}
    return made


@pytest.fixture(scope="module")
def cluster():
    """In shop, web uses 600Mi, db 200Mi and solo 100Mi, of 1000Mi."""
    with ControlPlane(rbac=True, users=(*ROLES, "tenant")) as plane:
        plane.start_controllers("deployment", "replicaset", "statefulset", "job", "resourcequota")
        plane.create_namespace("shop")
        plane.create_namespace("lab")
        bare = [{"name": name, "image": "app", "env": [{"name": "PASSWORD", "value": PASSWORD}]} for name in "ab"]
        odd = [each | {"resources": {"requests": {"memory": "400m"}}} for each in bare]
        target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "idle"}
        scaling = {"scaleTargetRef": target, "maxReplicas": 3}
        budget = {"minAvailable": 1, "selector": {"matchLabels": {"app": "web"}}}
        for item in (
            web(),
            app("StatefulSet", "db", "shop", memory="200Mi"),
            app("Pod", "solo", "shop", memory="100Mi"),
            app("Deployment", "idle", "lab", containers=bare),
            app("Deployment", "odd", "lab", containers=odd),
            app("Pod", "elder", "default"),
            core("HorizontalPodAutoscaler", "idle", "lab", apiVersion="autoscaling/v2", spec=scaling),
            core("PodDisruptionBudget", "web", "shop", apiVersion="policy/v1", spec=budget),
            core("Service", "web", "shop", spec={"selector": {"app": "web"}, "ports": [{"port": 80}]}),
        ):
            plane.create(item)
        plane.set_status(plane.create(app("Pod", "done", "shop", memory="500Mi")), {"phase": "Succeeded"})
        wait_for(lambda: len(plane.get("/api/v1/pods")["items"]) == 9, "the controllers' pods")
        # These come after the pods, and so change none of them.
        plane.create(limit_range("late", "default", min={"memory": "1Gi"}))
        plane.create(priority_class("late", 50, globalDefault=True))
        plane.create(quota())
        wait_for(lambda: plane.get(address(quota()))["status"].get("used") == {"memory": "900Mi"}, "the quota's use")
        for user, groups in ROLES.items():
            grant(plane, user, documented_rules(*groups))
        grant(plane, "tenant", documented_rules(*ROLES["all"]), "shop")
        yield plane


@pytest.mark.parametrize("user", ["pods", "all"])
@pytest.mark.parametrize(
    ("items", "rules"),
    [
        ([web()], []),
        ([web(4)], ["quota-exceeded"]),
        ([web(4), app("StatefulSet", "db", "shop", memory="100Mi")], []),
        ([web(1, "new")], ["quota-violation"]),
        ([app("Pod", "new", "shop", memory="100Mi")], []),
        ([app("Pod", "solo", "shop", memory="200Mi")], []),
        ([app("Pod", "done", "shop", memory="200Mi")], ["quota-violation"]),
        ([app("Deployment", "db", "shop", memory="200Mi")], ["quota-violation"]),
        ([web(1, "new"), quota(memory="1100Mi")], []),
        ([web(1, "new"), quota(memory="1099Mi")], ["quota-violation"]),
        ([web(), quota("added", pods="5")], []),
        ([web(), quota("added", pods="4")], ["quota-exceeded"]),
    ],
)
def test_use_counts_but_for_what_the_manifests_replace(cluster, items, rules, user):
    ran = live(cluster, "check", "--live", manifest(*items), user=user)
    assert (ran.rules, unchecked(ran)) == (rules, [])


def test_without_the_pods_use_is_unknown(cluster):
    ran = live(cluster, "check", "--live", manifest(web()), user="no-pods")
    assert ran.rules == []
    assert [reason.partition(",")[0] for reason in unchecked(ran)] == ["quota use in shop is unknown"]


def test_an_export_with_its_pods_counts_in_the_same_way(cluster):
    export = manifest(
        *(cluster.get(f"/api/v1/namespaces/shop/{each}") for each in ("resourcequotas", "pods")), path="x"
    )
    for items, rules in (([web()], []), ([web(4)], ["quota-exceeded"])):
        assert qoslint("check", manifest(*items), "--cluster-file", export, "--format", "json").rules == rules


def test_each_running_workload_is_judged_once(cluster):
    ran = live(cluster, "check", "--running", user="all")
    assert sorted((each["kind"], each["name"], each["qos"]) for each in ran.json["workloads"]) == [
        ("Deployment", "idle", "BestEffort"),
        ("Deployment", "odd", "Burstable"),
        ("Deployment", "web", "Guaranteed"),
        ("Pod", "elder", "BestEffort"),
        ("Pod", "solo", "Guaranteed"),
        ("StatefulSet", "db", "Guaranteed"),
    ]
    assert set(ran.rules) == {"best-effort", "hpa-missing-request", "memory-unit"}
    assert [each["container"] for each in ran.json["findings"] if each["rule"] == "memory-unit"] == ["a", "b"]
    assert by_name(ran)["web"]["location"]["path"] == "<cluster>/shop/Deployment/web"
    assert (ran.code, unchecked(ran)) == (1, [])


def test_a_pod_that_exists_is_not_admitted_again(cluster):
    found = by_name(live(cluster, "explain", "--running"))
    assert (found["elder"]["admitted"], found["elder"]["priority"], found["elder"]["requests"]) == (True, 0, {})
    assert found["web"]["priority"] == 50


def test_manifests_replace_what_runs(cluster):
    ran = live(cluster, "check", "--running", "-n", "shop", manifest(web(4)))
    assert sorted((each["name"], each["replicas"]) for each in ran.json["workloads"]) == [
        ("db", 1),
        ("solo", 1),
        ("web", 4),
    ]
    assert ran.rules == ["quota-exceeded"]


def test_a_tenant_gets_its_own_namespace_and_is_told_so(cluster):
    ran = live(cluster, "explain", "--running", user="tenant", namespace="shop")
    assert sorted(by_name(ran)) == ["db", "solo", "web"]
    ending = "outside shop; read the cluster with credentials that may list them"
    assert any(reason.endswith(ending) for reason in unchecked(ran))


def test_with_no_right_to_any_workload_it_fails(cluster):
    ran = live(cluster, "check", "--running", user="no-pods")
    assert (ran.code, "may not list any kind of workload" in ran.err) == (2, True)


def test_the_text_report_needs_no_file_and_shows_no_environment(cluster):
    ran = qoslint("check", "--running", "-v", "--kubeconfig", cluster.kubeconfig())
    assert "<cluster>/lab/Deployment/idle" in ran.out
    assert PASSWORD not in ran.out + ran.err


def test_a_simulation_keeps_the_pods_that_the_manifests_do_not_replace(cluster):
    listed = cluster.get("/api/v1/namespaces/shop/pods")["items"]
    names = sorted(each["metadata"]["name"] for each in listed if each["metadata"]["name"] != "done")
    arguments = "--running", "-n", "shop", "--node", "cpu=4,memory=8Gi,count=1"
    assert sorted(pod["name"] for pod in live(cluster, "simulate", *arguments).json["pods"]) == names
    after = live(cluster, "simulate", *arguments, manifest(web(1))).json["pods"]
    assert sorted(pod["name"] for pod in after) == ["db-0", "solo", "web-0"]


@pytest.mark.parametrize("scheduling", [False, True])
def test_budgets_and_services_are_listed_for_the_scheduler_alone(cluster, scheduling):
    kubeconfig = str(cluster.kubeconfig("all"))
    (resolution,) = resolve(str(manifest(web())), scheduling=scheduling, live=True, kubeconfig=kubeconfig)
    kinds = {type(policy) for policy in resolution.scope.policies} & {DisruptionBudget, Service}
    assert kinds == ({DisruptionBudget, Service} if scheduling else set())
