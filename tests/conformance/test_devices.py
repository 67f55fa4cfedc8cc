"""--live reads DeviceClasses from a real server, since one of them may supply an extended resource."""

import pytest

from tests.builders import GUARANTEED, container, pod, thing
from tests.conformance.control_plane import ControlPlane
from tests.conformance.samples import documented_rules, grant, live, manifest, node

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("here")]

GPU = "example.com/gpu"


@pytest.fixture(scope="module")
def cluster():
    # The feature is on by default from 1.36.
    flags = ["--feature-gates=DRAExtendedResource=true"]
    with ControlPlane(rbac=True, users=("reader", "no-devices"), flags=flags) as plane:
        plane.create(node("small"))
        device_class = thing("DeviceClass", "gpu", "resource.k8s.io/v1", spec={"extendedResourceName": GPU})
        plane.request("POST", "/apis/resource.k8s.io/v1/deviceclasses", device_class).checked()
        grant(plane, "reader", documented_rules("snapshot", "devices"))
        grant(plane, "no-devices", documented_rules("snapshot"))
        yield plane


def check(cluster, resource, *flags, **options):
    path = manifest(pod(container(limits=GUARANTEED["limits"] | {resource: 1})))
    return live(cluster, "check", "--live", path, *flags, **options)


@pytest.mark.parametrize("flags", [(), ("--kube-version", "1.36")])
def test_a_resource_is_unschedulable_only_if_no_device_class_supplies_it(cluster, flags):
    assert check(cluster, GPU, *flags, user="reader").rules == []
    assert check(cluster, "example.com/fpga", *flags, user="reader").rules == ["unschedulable"]


def test_device_classes_that_may_not_be_listed_are_unknown(cluster):
    ran = check(cluster, "example.com/fpga", "--kube-version", "1.36", user="no-devices")
    assert ran.rules == []
    assert "no node lists example.com/fpga; a DeviceClass may supply it" in ran.out


def test_a_server_without_the_api_has_no_device_classes():
    with ControlPlane(flags=["--runtime-config=resource.k8s.io/v1=false"]) as plane:
        plane.create(node("small"))
        assert check(plane, GPU).rules == ["unschedulable"]
