from pathlib import Path

import pytest

from qoslint.model.inventory import Coverage, Inventory
from qoslint.report.snapshot import render
from qoslint.syntax.documents import documents
from qoslint.syntax.scalars import to_data
from tests.conformance.samples import app, by_name, core, limit_range, manifest, priority_class, unchecked
from tests.support import qoslint, write

pytestmark = pytest.mark.usefixtures("here")
# Taken from a real server. Never change it: every later release must still read it.
VERSION_1 = (Path(__file__).parent / "samples" / "snapshot-v1.yaml").read_text(encoding="utf-8")


def check(*items, cluster=VERSION_1, flags=()):
    write("prod.yaml", cluster)
    return qoslint("check", manifest(*items), "--cluster-file", "prod.yaml", "--format", "json", *flags)


def test_a_version_1_snapshot_is_read():
    ran = check(
        app("Deployment", "bare"),
        app("Deployment", "many", memory="64Mi", replicas=30),
        app("Deployment", "huge", memory="9Gi", priorityClassName="system-node-critical"),
        app("Deployment", "classless", memory="64Mi", priorityClassName="gold"),
        app("Deployment", "sandboxed", memory="64Mi", runtimeClassName="sandbox"),
    )
    bare = by_name(ran)["bare"]
    assert (bare["namespace"], bare["qos"], bare["priority"], bare["node_memory"]) == ("shop", "Guaranteed", 100, "8Gi")
    assert by_name(ran)["sandboxed"]["requests"]["memory"] == "164Mi"
    assert (ran.rules, unchecked(ran)) == (["quota-exceeded", "unknown-class", "unschedulable"], [])


def test_what_it_could_not_list_is_unknown_where_it_matters():
    (reason,) = unchecked(check(app("Pod", "web", "lab", memory="64Mi")))
    assert reason.startswith("ResourceQuotas in lab are unknown")
    ran = check(app("Pod", "web", priorityClassName="gold"), cluster=VERSION_1.replace("  - PriorityClass\n", ""))
    assert (ran.code, unchecked(ran)[0].partition(",")[0]) == (0, "PriorityClasses are unknown")


@pytest.mark.parametrize(("version", "is_unknown"), [("v1.35.2", False), ("v1.36.0", True)])
def test_it_lists_no_device_classes_so_from_1_36_an_extended_resource_is_unknown(version, is_unknown):
    limits = {"cpu": "100m", "memory": "64Mi", "example.com/gpu": 1}
    pod = app("Pod", "web", containers=[{"name": "web", "image": "web", "resources": {"limits": limits}}])
    ran = check(pod, cluster=VERSION_1.replace("v1.34.3", version))
    assert ran.rules == ([] if is_unknown else ["unschedulable"])
    assert any("a DeviceClass may supply it" in each for each in ran.json["summary"]["remarks"]) == is_unknown


def test_its_version_is_the_default_and_the_flag_overrides_it():
    pod = app("Pod", "web", "default", resources={"limits": {"cpu": "1", "memory": "1Gi"}})
    older = VERSION_1.replace("v1.34.3", "v1.33.5-eks-113cf36")
    assert by_name(check(pod, cluster=older))["web"]["qos"] == "BestEffort"
    assert by_name(check(pod, cluster=older, flags=("--kube-version", "1.34")))["web"]["qos"] == "Guaranteed"
    remarks = check(app("Pod", "web"), cluster=VERSION_1.replace("v1.34.3", "v1.27.1+k3s1")).json["summary"]["remarks"]
    assert "the cluster runs v1.27.1+k3s1; qoslint knows no version before 1.29" in remarks


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("qoslint/v1", "qoslint/v2", "prod.yaml:2:13: this snapshot is in version 2 of the format"),
        ("qoslint/v1", "qoslint/next", "prod.yaml:2:13: 'next' is not a version"),
        ("serverVersion: v1.34.3", "", "must state its `serverVersion`"),
        ("v1.34.3", "latest", "'latest', is not one of Kubernetes"),
        ("namespace: shop\nserver", "namespace: Shop!\nserver", "prod.yaml:4:12: 'Shop!' is not a valid namespace"),
        ("  ResourceQuota:\n    - shop", "  ResourceQuota: shop", "prod.yaml:13:18: ResourceQuota must be a list"),
        ("  ResourceQuota:\n    - shop", "  ResourceQuota: ${NS}", "prod.yaml:13: a placeholder"),
        ("memory: 20Gi", "memory: 20GB", "is not a valid quantity"),
        ("handler: kata", "handler: [kata", "prod.yaml:"),
        (VERSION_1, "", "holds no Kubernetes object"),
    ],
)
def test_a_snapshot_that_cannot_be_read_in_whole_stops_the_run(old, new, message):
    ran = check(app("Pod", "web"), cluster=VERSION_1.replace(old, new))
    assert (ran.code, ran.out) == (2, "")
    assert message in ran.err


def test_a_snapshot_in_a_checked_folder_is_passed_over_and_one_in_a_cluster_folder_is_used():
    write("clusters/prod.yaml", VERSION_1)
    manifest(app("Pod", "web", "shop"))
    assert by_name(qoslint("explain", "--format", "json"))["web"]["qos"] == "BestEffort"
    assert by_name(qoslint("explain", "--cluster-file", "clusters", "--format", "json"))["web"]["qos"] == "Guaranteed"


def test_a_template_in_a_cluster_folder_stops_the_run():
    manifest(limit_range("defaults", None, default={"cpu": "${CPU}"}), path="cluster/limits.json")
    ran = qoslint("check", manifest(app("Pod", "web")), "--cluster-file", "cluster")
    assert (ran.code, "unrendered template" in ran.err) == (2, True)


def test_a_later_file_overrides_and_no_plain_file_claims_every_class():
    first = manifest(priority_class("gold", 1), path="a.json")
    second = manifest(
        priority_class("gold", 2), priority_class("old", 3, apiVersion="scheduling.k8s.io/v1beta1"), path="b.json"
    )
    pods = manifest(*(app("Pod", name, memory="64Mi", priorityClassName=name) for name in ("gold", "other")))
    ran = qoslint("check", pods, "--cluster-file", first, "--cluster-file", second, "--format", "json")
    assert (by_name(ran)["gold"]["priority"], by_name(ran)["other"]["admitted"], ran.code) == (2, True, 0)
    assert any("was not used: PriorityClass is no longer served" in each for each in ran.json["summary"]["remarks"])


@pytest.mark.parametrize(
    ("workload", "owner", "labels", "is_replaced"),
    [
        ("Deployment", ("ReplicaSet", "web-5d4f"), {"pod-template-hash": "5d4f"}, True),
        ("Deployment", ("ReplicaSet", "web-admin-5d4f"), {"pod-template-hash": "5d4f"}, False),
        ("Deployment", ("ReplicaSet", "web-5d4f"), {}, False),
        ("CronJob", ("Job", "web-29400000"), {}, True),
        ("CronJob", ("Job", "web-2"), {}, False),
        ("DaemonSet", ("DaemonSet", "web"), {}, True),
    ],
)
def test_a_pod_is_traced_to_its_workload_by_name(workload, owner, labels, is_replaced):
    quota = core("ResourceQuota", "q", spec={"hard": {"pods": "1"}}, status={"used": {"pods": "1"}})
    pod = app("Pod", "running")
    pod["metadata"] |= {"labels": labels, "ownerReferences": [{"kind": owner[0], "name": owner[1], "controller": True}]}
    ran = check(app(workload, "web"), cluster=manifest(quota, pod, path="export").read_text())
    assert by_name(ran)["web"]["admitted"] == is_replaced


def test_use_without_pods_counts_in_full_and_says_so():
    quota = core("ResourceQuota", "q", spec={"hard": {"pods": "1"}}, status={"used": {"pods": "1"}})
    ran = check(app("Pod", "web"), cluster=manifest(quota, path="export").read_text())
    assert ran.rules == ["quota-violation"]
    assert any("charged twice" in remark for remark in ran.json["summary"]["remarks"])


def test_any_text_survives_a_snapshot():
    texts = ["", "y", "No", "null", "~", "1e3", "010", "1.30", "0x1F", "1_0", "2026-01-01", "500m", "a: b #c", "- x"]
    texts += ['"\\', "<<", "line\n---\nkind: Pod", "\x1b[31m\x7f\x85\u2028", "é😀", " padded "]
    item = core("Namespace", "a", metadata={"annotations": {text: text for text in texts}}, more=[{}, [], [[1, True]]])
    text = render(Inventory("v1.34.3", None, Coverage((), {}), (item,)))
    header, written = (to_data(document.root) for document in documents(text))
    assert (header["listed"], written) == ([], item)
    assert text.replace("\n", "").isprintable()
    assert text.isascii()
