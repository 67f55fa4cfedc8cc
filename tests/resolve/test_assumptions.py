"""What is assumed about devices, nodes, namespaces and the scheduler, and that it is said."""

import pytest

from tests.builders import GUARANTEED, container, controller, found, limit_range, node, pod, report, save, thing
from tests.simulate.objects import column, simulated
from tests.support import qoslint

pytestmark = pytest.mark.usefixtures("here")

GPU = "example.com/gpu"
NODE = node("a", "4", "8Gi")
DEVICE_CLASS = thing("DeviceClass", "gpu", "resource.k8s.io/v1", spec={"extendedResourceName": GPU})


def using(resource, count=1):
    return pod(container(limits=GUARANTEED["limits"] | {resource: count}))


@pytest.mark.parametrize("resource", [GPU, "deviceclass.resource.kubernetes.io/gpu"])
def test_a_resource_from_a_device_class_needs_no_node_to_list_it(resource):
    objects = [NODE, DEVICE_CLASS, using(resource)]
    assert found(*objects, flags="--kube-version 1.36") == []
    assert column(simulated(objects, "--kube-version", "1.36"), "state") == {"web": "running"}
    assert found(*objects, flags="--kube-version 1.35") == ["error unschedulable"]


def test_without_the_device_classes_it_is_unknown_and_said():
    ran = qoslint("check", save("app.yaml", NODE, using(GPU)), "--kube-version", "1.36")
    assert ran.code == 0
    assert f"no node lists {GPU}; a DeviceClass may supply it" in ran.out


def test_a_resource_that_a_node_lists_is_held_to_that_number():
    with_gpu = node("b", "4", "8Gi")
    with_gpu["status"]["capacity"][GPU] = "1"
    assert found(NODE, with_gpu, using(GPU, 2), flags="--kube-version 1.36") == ["error unschedulable"]


@pytest.mark.parametrize(("request_", "size"), [("15Gi", "16Gi"), ("16Gi", "32Gi"), ("200Gi", "256Gi")])
def test_a_score_assumes_a_node_that_the_pod_fits(request_, size):
    (workload,) = report(pod(container(requests={"memory": request_})))["workloads"]
    assert workload["node_memory"] == size


def test_a_larger_assumed_node_is_said():
    ran = qoslint("explain", save("app.yaml", pod(container(requests={"memory": "200Gi"}))))
    assert "assumes 16Gi nodes, and 256Gi for a pod that needs more" in ran.out


def in_namespace(name):
    return limit_range(metadata={"namespace": name}, default=GUARANTEED["limits"])


ISTIO_NAMESPACE = thing("Namespace", "shop", metadata={"labels": {"istio-injection": "enabled"}})


@pytest.mark.parametrize(
    ("policies", "metadata", "flags", "is_suggested"),
    [
        ([in_namespace("shop")], {}, [], True),
        ([ISTIO_NAMESPACE], {}, [], True),
        ([thing("Namespace", "shop")], {}, [], False),
        ([in_namespace("shop"), in_namespace("billing")], {}, [], False),
        ([in_namespace("shop")], {"namespace": "default"}, [], False),
        ([in_namespace("shop")], {}, ["-n", "billing"], False),
    ],
)
def test_the_only_namespace_of_a_folder_is_suggested(policies, metadata, flags, is_suggested):
    save("shop/policies.yaml", *policies)
    save("shop/apps/web.yaml", controller(metadata=metadata), controller(name="api", metadata=metadata))
    assert qoslint("check", *flags).out.count("pass -n shop") == is_suggested


@pytest.mark.parametrize(("version", "is_said"), [("1.34", False), ("1.31", True), ("1.36", True)])
def test_simulate_says_which_scheduler_it_mirrors(version, is_said):
    assumptions = simulated([NODE, pod()], "--kube-version", version)["assumptions"]
    assert any("scheduler of Kubernetes 1.34" in each for each in assumptions) == is_said
