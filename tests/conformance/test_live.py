"""--live and snapshot, against a real server with RBAC."""

import base64
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from qoslint.cluster.live import client, credentials
from tests.conformance.control_plane import HOST, ControlPlane
from tests.conformance.samples import (
    app,
    by_name,
    core,
    documented_rules,
    grant,
    limit_range,
    live,
    manifest,
    node,
    priority_class,
    unchecked,
)
from tests.support import qoslint, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]
USERS = ("least", "no-nodes", "tenant", "nobody")
CLASSES = client.PAGE_SIZE + 20


@pytest.fixture(scope="module")
def cluster():
    with ControlPlane(rbac=True, users=USERS) as plane:
        plane.create_namespace("shop", annotations={"owner": "a private note"}, labels={"on": "1e3", "n": "null"})
        proxy = {"linkerd.io/inject": "enabled", "config.linkerd.io/proxy-memory-limit": "64Mi"}
        plane.create_namespace("mesh", annotations=proxy)
        plane.create(
            limit_range("defaults", "shop", default={"cpu": "200m", "memory": "256Mi"}, max={"memory": "20Gi"})
        )
        quota = plane.create(core("ResourceQuota", "compute", "shop", spec={"hard": {"pods": "20"}}))
        plane.set_status(quota, {"hard": {"pods": "20"}, "used": {"pods": "1"}})
        for index in range(CLASSES):
            plane.create(priority_class(f"tier-{index:04}", index, globalDefault=index == 7))
        overhead = {"podFixed": {"memory": "100Mi"}}
        plane.create(core("RuntimeClass", "sandbox", apiVersion="node.k8s.io/v1", handler="kata", overhead=overhead))
        plane.create(node("small"))
        plane.create(node("large", "64Gi", spec={"taints": [{"key": "batch", "effect": "NoSchedule"}]}))
        rules = documented_rules("snapshot", "quota use")
        grant(plane, "least", rules)
        without = [rule | {"resources": [each for each in rule["resources"] if each != "nodes"]} for rule in rules]
        grant(plane, "no-nodes", without)
        own = {"verbs": ["list", "get"], "apiGroups": [""], "resources": ["limitranges", "resourcequotas", "pods"]}
        grant(plane, "tenant", [own, own | {"resources": ["namespaces"]}], "shop")
        yield plane


@pytest.fixture
def workloads(here):
    return manifest(
        app("Deployment", "bare"),
        app("Deployment", "last-page", memory="1Gi", priorityClassName=f"tier-{CLASSES - 1:04}"),
        app("Deployment", "classless", memory="1Gi", priorityClassName="gold"),
        app("Deployment", "sandboxed", memory="100Mi", runtimeClassName="sandbox"),
        app("Deployment", "too-big", "shop", memory="16Gi"),
        app("Deployment", "over-max", "shop", memory="32Gi"),
        app("Deployment", "many", "shop", memory="16Mi", replicas=30),
        app("Deployment", "meshed", "mesh", memory="1Gi"),
    )


def snapshot(cluster, user, namespace=None):
    return qoslint("snapshot", "--kubeconfig", cluster.kubeconfig(user, namespace))


def test_the_documented_role_is_enough_to_see_everything(cluster, workloads):
    ran = live(cluster, "check", "--live", workloads, user="least", namespace="shop")
    found = by_name(ran)
    assert (found["bare"]["namespace"], found["bare"]["qos"], found["bare"]["priority"]) == ("shop", "Guaranteed", 7)
    assert (found["bare"]["node_memory"], found["last-page"]["priority"]) == ("8Gi", CLASSES - 1)
    assert found["sandboxed"]["requests"]["memory"] == "200Mi"
    assert {"unknown-class", "unschedulable", "limitrange-violation", "quota-exceeded"} <= set(ran.rules)
    assert "linkerd-proxy" in [container["name"] for container in found["meshed"]["containers"]]
    assert (ran.code, unchecked(ran)) == (1, [])


def test_a_value_from_the_cluster_names_its_object(cluster):
    ran = live(cluster, "explain", "--live", "-n", "shop", manifest(app("Pod", "bare")))
    location = by_name(ran)["bare"]["containers"][0]["limits"]["memory"]["location"]
    assert location["path"] == "<cluster>/shop/LimitRange/defaults"


def test_the_flag_and_the_manifests_override_the_cluster(cluster):
    own = limit_range("defaults", "shop", defaultRequest={"cpu": "1"})
    ran = live(cluster, "explain", "--live", "-n", "shop", manifest(app("Pod", "bare"), own), namespace="mesh")
    assert (by_name(ran)["bare"]["namespace"], by_name(ran)["bare"]["qos"]) == ("shop", "Burstable")


def test_nodes_that_may_not_be_listed_are_unknown_and_not_absent(cluster):
    path = manifest(app("Deployment", "too-big", "shop", memory="16Gi"))
    ran = live(cluster, "check", "--live", path, user="no-nodes")
    assert (ran.code, ran.rules) == (0, [])
    assert unchecked(ran) == [
        "Nodes are unknown, as the credentials may not list them: no pod was fitted to them; "
        "read the cluster with credentials that may list them"
    ]
    assert live(cluster, "check", "--live", "--strict", path, user="no-nodes").code == 2
    assert live(cluster, "check", "--live", "--strict", "--node", "memory=64Gi", path, user="no-nodes").code == 0


def test_a_tenant_sees_its_own_namespace_and_is_told_of_the_rest(cluster, workloads):
    ran = live(cluster, "check", "--live", workloads, user="tenant", namespace="shop")
    assert by_name(ran)["bare"]["qos"] == "Guaranteed"
    assert by_name(ran)["classless"]["admitted"]
    assert {reason.partition(" are unknown")[0] for reason in unchecked(ran)} == {
        "Namespaces named mesh",
        "LimitRanges in mesh",
        "ResourceQuotas in mesh",
        "PriorityClasses",
        "RuntimeClasses",
        "Nodes",
    }


def test_admission_policies_that_may_not_be_listed_are_named(cluster, workloads):
    remark = "ValidatingAdmissionPolicies were not applied, as the credentials may not list them"
    assert remark in live(cluster, "check", "--live", workloads, user="tenant", namespace="shop").out
    Path("cluster.yaml").write_text(snapshot(cluster, "tenant", "shop").out, encoding="utf-8")
    assert remark in qoslint("check", "--cluster-file", "cluster.yaml", workloads).out


def outcome(ran):
    findings = [(each["rule"], each["severity"], each["location"], each["object"]) for each in ran.json["findings"]]
    keys = ("namespace", "name", "admitted", "qos", "priority", "oom_score_adj", "requests", "limits")
    return ran.code, findings, [[each[key] for key in keys] for each in ran.json["workloads"]], unchecked(ran)


@pytest.mark.parametrize("user", USERS)
def test_a_snapshot_gives_the_same_findings(cluster, workloads, user):
    taken = snapshot(cluster, user, "shop")
    assert taken.code == 0
    write("prod.yaml", taken.out)
    offline = qoslint("check", ".", "--cluster-file", "prod.yaml", "--format", "json")
    assert outcome(offline) == outcome(live(cluster, "check", "--live", workloads, user=user, namespace="shop"))
    assert offline.json["findings"]


def test_a_snapshot_is_stable_and_minimal(cluster):
    before = snapshot(cluster, "least")
    cluster.set_status(core("ResourceQuota", "compute", "shop"), {"used": {"pods": "2"}})
    cluster.set_status(core("Node", "small"), {"conditions": [{"type": "Ready", "status": "True"}]})
    assert snapshot(cluster, "admin") == before
    assert f"serverVersion: {cluster.get('/version')['gitVersion']}\n" in before.out
    assert before.out.count("kind: PriorityClass") == CLASSES + 2
    for word in ("uid", "resourceVersion", "managedFields", "used", "private", HOST, *cluster.tokens.values()):
        assert word not in before.out


def test_a_snapshot_says_what_it_could_not_list(cluster):
    taken = snapshot(cluster, "no-nodes")
    assert (taken.code, "Node" in taken.out) == (0, False)
    assert "Nodes are unknown" in taken.err


def test_the_pods_own_service_account_is_used_without_a_kubeconfig(cluster, monkeypatch):
    write("account/token", cluster.tokens["least"])
    write("account/ca.crt", cluster.certificate.read_text())
    write("account/namespace", "shop")
    monkeypatch.setattr(credentials, "SERVICE_ACCOUNT", "account")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", HOST)
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(cluster.port))
    ran = qoslint("explain", "--live", "--format", "json", manifest(app("Pod", "bare")))
    assert (by_name(ran)["bare"]["namespace"], by_name(ran)["bare"]["qos"]) == ("shop", "Guaranteed")


def altered(cluster, user=None, **settings):
    config = json.loads(cluster.kubeconfig().read_text())
    config["clusters"][0]["cluster"] = {"server": cluster.url} | settings
    if user is not None:
        config["users"][0]["user"] = user
    Path("config").write_text(json.dumps(config))
    return qoslint("snapshot", "--kubeconfig", "config")


@pytest.mark.parametrize(
    ("user", "cause"), [({"token": "not-the-token"}, "does not accept the credentials"), ({}, "needs credentials")]
)
def test_bad_credentials_are_not_taken_for_an_empty_cluster(cluster, user, cause):
    ran = altered(cluster, user, **{"certificate-authority": str(cluster.certificate)})
    assert (ran.code, ran.out) == (2, "")
    assert cause in ran.err
    assert "not-the-token" not in ran.err


def test_the_servers_certificate_is_checked_unless_the_kubeconfig_says_not_to(cluster, recwarn):
    ran = altered(cluster)
    assert (ran.code, "certificate verify failed" in ran.err) == (2, True)
    assert altered(cluster, **{"insecure-skip-tls-verify": True}).code == 0
    assert not [warning for warning in recwarn if "Unverified" in str(warning.message)]


def test_an_inline_certificate_leaves_no_temporary_file(cluster, here):
    altered(cluster, **{"certificate-authority-data": base64.b64encode(cluster.certificate.read_bytes()).decode()})
    (scratch := here / "scratch").mkdir()
    command = [sys.executable, "-m", "qoslint", "snapshot", "--kubeconfig", "config"]
    before = Path("config").read_bytes()
    ran = subprocess.run(command, capture_output=True, env=os.environ | {"TMPDIR": str(scratch)}, check=True)
    assert ran.stdout.decode().splitlines() == snapshot(cluster, "admin").out.splitlines()
    assert (list(scratch.iterdir()), Path("config").read_bytes()) == ([], before)


def test_an_unreachable_cluster_is_exit_2_and_nothing_connects_unasked(cluster):
    with socket.socket() as closed:
        closed.bind((HOST, 0))
        server = f"https://{HOST}:{closed.getsockname()[1]}"
        altered(cluster, server=server)
        path = manifest(app("Pod", "web", memory="1Gi"))
        ran = qoslint("check", path, "--live", "--kubeconfig", "config")
        assert (ran.code, f"cannot reach the cluster at {server}: " in ran.err) == (2, True)
        assert "refused" in ran.err
        ran = qoslint("check", path, "--kubeconfig", "config")
        assert (ran.code, "no cluster was read" in ran.out) == (0, True)
