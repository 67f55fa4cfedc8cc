"""Which policies a workload meets, and how many times it is counted."""

import pytest

from tests.builders import (
    BURSTABLE,
    autoscaler,
    container,
    controller,
    limit_range,
    node,
    pod,
    priority_class,
    report,
    save,
    thing,
)
from tests.support import qoslint, tool

pytestmark = pytest.mark.usefixtures("here")

SHOP = {"namespace": "shop"}


def memory(size, **more):
    return limit_range(default={"memory": size}, **more)


def run(*flags):
    return qoslint("check", "--format", "json", *flags).json


def limits(document):
    return {each["name"]: each["limits"].get("memory") for each in document["workloads"]}


def test_a_policy_that_names_its_namespace_reaches_every_folder():
    save("policies/limits.yaml", memory("1Gi", metadata=SHOP))
    save("a/pod.yaml", pod(name="a", metadata=SHOP))
    save("b/pod.yaml", pod(name="b"))
    assert limits(run()) == {"a": "1Gi", "b": None}


def test_one_that_names_none_stays_in_the_nearest_folder_with_workloads():
    save("a/policies/limits.yaml", memory("1Gi"))
    save("a/app/pod.yaml", pod(name="a"))
    save("b/pod.yaml", pod(name="b"))
    document = run()
    assert limits(document) == {"a": "1Gi", "b": None}
    assert "applies only under a/" in document["summary"]["remarks"][0]


@pytest.mark.parametrize("flags", [("-n", "shop"), ("--cluster-file", "a/limits.yaml")])
def test_saying_where_it_goes_lifts_that(flags):
    save("a/limits.yaml", memory("1Gi"))
    save("a/pod.yaml", pod(name="a"))
    save("b/pod.yaml", pod(name="b"))
    assert limits(run(*flags)) == {"a": "1Gi", "b": "1Gi"}


def test_of_two_with_one_name_the_nearer_applies():
    for folder, size in (("dev", "1Gi"), ("prod", "2Gi")):
        save(f"{folder}/limits.yaml", memory(size, metadata=SHOP))
        save(f"{folder}/app/pod.yaml", pod(name=folder, metadata=SHOP))
    assert limits(run()) == {"dev": "1Gi", "prod": "2Gi"}


def test_the_run_overrides_the_cluster_which_is_not_linted():
    save("cluster.yaml", memory("1Gi"), memory("400m", name="other", metadata=SHOP))
    document = report(memory("2Gi"), pod(), flags="--cluster-file cluster.yaml")
    assert limits(document) == {"web": "2Gi"}
    assert document["summary"]["errors"] == 0


def test_a_global_default_is_local_but_its_class_is_not():
    save("a/all.yaml", priority_class("usual", 7, globalDefault=True), pod(name="a"))
    save("b/all.yaml", pod(name="b"), pod(name="named", priorityClassName="usual"))
    assert {each["name"]: each["priority"] for each in run()["workloads"]} == {"a": 7, "b": 0, "named": 7}


def test_two_global_defaults_clash_only_where_they_meet():
    sized = container(**BURSTABLE)
    for name in "ab":
        save(f"{name}/all.yaml", priority_class(name, 7, globalDefault=True), pod(sized, name=name))
    assert run()["findings"] == []
    assert [each["rule"] for each in run("-n", "shop")["findings"]] == ["invalid-policy"]


def test_a_refused_policy_does_not_apply():
    document = report(limit_range(default={"memory": "2Gi"}, max={"memory": "1Gi"}), pod())
    assert limits(document) == {"web": None}


def test_an_object_defined_twice_is_checked_twice_and_counted_once():
    save("a.yaml", pod())
    save("b.yaml", pod())
    document = run()
    assert (len(document["workloads"]), len(document["findings"]), document["summary"]["workloads"]) == (2, 2, 1)
    assert len({each["fingerprint"] for each in document["findings"]}) == 2


def test_an_autoscaler_takes_the_nearer_definition():
    save("a/all.yaml", controller(container(**BURSTABLE)), autoscaler(least=3, most=5))
    save("b/all.yaml", controller(container(**BURSTABLE)))
    assert [(each["replicas"], each["max_replicas"]) for each in run()["workloads"]] == [(3, 5), (1, 1)]


@pytest.mark.parametrize(("written", "kept"), [(0, 0), (1, 3), (4, 4), (9, 5)])
def test_an_autoscaler_pulls_replicas_into_its_range(written, kept):
    assert report(controller(replicas=written), autoscaler(least=3, most=5))["workloads"][0]["replicas"] == kept


def test_a_daemon_set_runs_on_each_eligible_node():
    taint = [{"key": "gpu", "effect": "NoSchedule"}]
    nodes = node("a", "4", "8Gi"), node("b", "4", "8Gi", unschedulable=True), node("c", "4", "8Gi", taints=taint)
    assert report(controller(kind="DaemonSet"), *nodes)["workloads"][0]["replicas"] == 2
    assert report(controller(kind="DaemonSet"))["workloads"][0]["replicas"] is None


@pytest.mark.parametrize(
    ("spec", "pods"),
    [({}, 1), ({"parallelism": 5}, 5), ({"parallelism": 5, "completions": 2}, 2), ({"suspend": True}, 0)],
)
def test_a_job_runs_its_parallelism(spec, pods):
    job = {**spec, "template": {"spec": {"restartPolicy": "Never", "containers": [container()]}}}
    objects = (
        thing("Job", "a", "batch/v1", spec=job),
        thing("CronJob", "b", "batch/v1", spec={"jobTemplate": {"spec": job}}),
    )
    assert [each["replicas"] for each in report(*objects)["workloads"]] == [pods, pods]


def test_a_root_does_not_get_a_limit_range_that_lies_beside_it_unlisted():
    tool("kustomize")
    save("overlay/pod.yaml", pod())
    save("overlay/limits.yaml", memory("1Gi"))
    save("overlay/kustomization.yaml", {"resources": ["pod.yaml"]})
    document = run()
    assert limits(document) == {"web": None}
    assert "overlay/limits.yaml was not applied" in document["summary"]["remarks"][0]
    assert limits(run("-n", "shop")) == {"web": "1Gi"}


def test_a_policy_stays_with_a_root_that_does_not_build():
    tool("kustomize")
    save("base/pod.yaml", pod())
    save("overlay/policies/limits.yaml", memory("1Gi"))
    save("overlay/kustomization.yaml", {"resources": ["../missing"]})
    assert limits(run()) == {"web": None}


def test_explain_counts_each_definition_and_tells_them_apart():
    save("a/pod.yaml", pod())
    save("b/pod.yaml", pod())
    out = qoslint("explain").out
    assert "2 workloads in 2 files: 0 Guaranteed, 0 Burstable, 2 BestEffort" in out
    assert "a/pod.yaml:" in out
    assert "b/pod.yaml:" in out
