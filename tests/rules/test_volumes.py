"""Claims, emptyDirs, references to resources, and GKE's system-critical classes."""

import pytest

from tests.builders import BURSTABLE, autoscaler, container, controller, found, limit_range, only, pod, quota, thing
from tests.support import qoslint, write

pytestmark = pytest.mark.usefixtures("here")

APP = container(**BURSTABLE)
FAST = "fast.storageclass.storage.k8s.io/requests.storage"


def claim(name, size, **spec):
    return thing("PersistentVolumeClaim", name, spec={"resources": {"requests": {"storage": size}}, **spec})


def database(size="40Gi", replicas=3, **spec):
    return controller(APP, kind="StatefulSet", replicas=replicas, volumeClaimTemplates=[claim("data", size, **spec)])


@pytest.mark.parametrize(
    ("hard", "objects", "expected"),
    [
        ({"requests.storage": "120Gi"}, [database()], []),
        ({"requests.storage": "120Gi"}, [database(), claim("more", "1Gi")], ["error quota-exceeded"]),
        ({"requests.storage": "120Gi"}, [database(), claim("data-web-2", "40Gi")], []),
        ({"requests.storage": "30Gi"}, [database()], ["error quota-violation"]),
        ({"requests.storage": "30Gi"}, [database(replicas=0)], []),
        ({"requests.storage": "30Gi"}, [claim("a", "31Gi")], ["error quota-violation"]),
        ({"requests.storage": "30Gi"}, [claim("a", "20Gi"), claim("b", "20Gi")], ["error quota-exceeded"]),
        ({"requests.storage": "30Gi"}, [claim("a", "20Gi"), claim("a", "20Gi")], []),
        ({"requests.storage": "30Gi"}, [claim("a", "${SIZE}")], []),
        ({"persistentvolumeclaims": 2}, [database()], ["error quota-exceeded"]),
        ({FAST: "100Gi"}, [database(storageClassName="fast")], ["error quota-exceeded"]),
        ({FAST: "100Gi"}, [database(storageClassName="slow"), claim("a", "200Gi")], []),
    ],
)
def test_claims_against_a_quota(hard, objects, expected):
    assert found(quota(hard), *objects) == expected


def test_claims_at_full_scale_are_a_warning():
    scaler = autoscaler()
    scaler["spec"]["scaleTargetRef"]["kind"] = "StatefulSet"
    assert found(quota({"requests.storage": "120Gi"}), database(), scaler) == ["warning quota-exceeded"]


def test_ephemeral_volumes_count_for_each_replica():
    volumes = [{"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"spec": claim("", "10Gi")["spec"]}}}]
    finding = only(quota({"requests.storage": "25Gi"}), controller(APP, replicas=3, pods={"volumes": volumes}))
    assert "the claims need 30Gi" in finding["message"]


@pytest.mark.parametrize(
    ("subject", "consequence"),
    [(claim("a", "1Gi"), "the PersistentVolumeClaim is refused"), (database(), "but its pods are refused")],
)
def test_claims_against_a_limit_range(subject, consequence):
    finding = only(limit_range(type="PersistentVolumeClaim", min={"storage": "2Gi"}, max={"storage": "20Gi"}), subject)
    assert finding["rule"] == "limitrange-violation"
    assert finding["message"].endswith(consequence)


def test_a_claim_that_was_skipped_unparsed_is_read_for_a_quota():
    text = """
        apiVersion: v1
        kind: ResourceQuota
        metadata: {name: budget}
        spec: {hard: {requests.storage: 1Gi}}
        ---
        apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: home}
        spec:
          resources:
            requests: {storage: 2Gi}
        """
    (finding,) = qoslint("check", write("a.yaml", text), "--format", "json").json["findings"]
    assert finding["location"]["line"] == 11


def mounting(name="app", **limits):
    return container(
        name, requests=BURSTABLE["requests"], limits=limits, volumeMounts=[{"name": "tmp", "mountPath": "/tmp"}]
    )


@pytest.mark.parametrize(
    ("containers", "medium", "expected"),
    [
        ([mounting(**{"ephemeral-storage": "1Gi"}), mounting("b")], None, ["warning volume-exceeds-limit"]),
        ([mounting(**{"ephemeral-storage": "2Gi"})], None, []),
        ([mounting(memory="256Mi")], None, []),
        ([mounting(memory="256Mi")], "Memory", ["note volume-exceeds-limit"]),
        ([mounting(memory="256Mi"), mounting("b")], "Memory", []),
        ([mounting(**{"ephemeral-storage": "1Gi"})], "Memory", []),
    ],
)
def test_empty_dirs(containers, medium, expected):
    volumes = [{"name": "tmp", "emptyDir": {"medium": medium, "sizeLimit": "2Gi"}}]
    assert found(pod(*containers, volumes=volumes)) == expected


def test_a_request_above_the_limit_that_another_container_sets():
    asking = container("b", requests={"memory": "1Gi", "ephemeral-storage": "5Gi"})
    assert found(pod(mounting(**{"ephemeral-storage": "1Gi"}), asking)) == ["warning volume-exceeds-limit"]


@pytest.mark.parametrize("priority", ["system-cluster-critical", "system-node-critical"])
def test_a_critical_pod_is_not_evicted_for_its_storage(priority):
    volumes = [{"name": "tmp", "emptyDir": {"sizeLimit": "2Gi"}}]
    critical = pod(mounting(**{"ephemeral-storage": "1Gi"}), volumes=volumes, priorityClassName=priority)
    assert "warning volume-exceeds-limit" not in found(critical)


def referring(name):
    reference = {"resource": "limits.memory", "containerName": name}
    return APP | {"env": [{"name": "LIMIT", "valueFrom": {"resourceFieldRef": reference}}]}


def test_a_reference_to_a_container():
    assert found(pod(referring("other"))) == ["error invalid-resource-reference"]
    assert found(pod(referring("other"), initContainers=[container("other")])) == []
    assert found(pod(referring("istio-proxy"))) == []
    assert found(pod(referring("other"), metadata={"annotations": {"example.com/inject": "true"}})) == []


def test_a_reference_in_a_volume_matters_once_it_is_mounted():
    item = {"path": "limit", "resourceFieldRef": {"resource": "limits.memory", "containerName": "other"}}
    volumes = [{"name": "tmp", "projected": {"sources": [{"downwardAPI": {"items": [item]}}]}}]
    assert found(pod(APP, volumes=volumes)) == []
    assert found(pod(mounting(), volumes=volumes)) == ["error invalid-resource-reference"]


def test_older_servers_drop_a_resize_policy():
    resizing = APP | {"resizePolicy": [{"resourceName": "disk", "restartPolicy": "NotRequired"}]}
    assert found(pod(resizing), flags="--kube-version 1.32") == []
    assert found(pod(resizing), flags="--kube-version 1.33") == ["error invalid-resources"]


def scoped_to(name):
    expression = {"scopeName": "PriorityClass", "operator": "In", "values": [name]}
    return quota({"pods": 10}, scopeSelector={"matchExpressions": [expression]})


@pytest.mark.parametrize(
    ("quotas", "flags", "expected"),
    [
        ([], "provider=gke", ["error quota-violation"]),
        ([], "provider=eks", []),
        ([], "provider=gke -n kube-system", []),
        ([quota({"pods": 10})], "provider=gke", ["error quota-violation"]),
        ([scoped_to("system-cluster-critical")], "provider=gke", ["error quota-violation"]),
        ([scoped_to("system-node-critical")], "provider=gke", []),
    ],
)
def test_a_system_critical_class_on_gke(quotas, flags, expected):
    critical = pod(APP, priorityClassName="system-node-critical")
    assert found(critical, *quotas, flags=f"--node cpu=4,memory=16Gi,{flags}") == expected
