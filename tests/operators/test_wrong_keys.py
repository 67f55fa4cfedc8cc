"""A custom resource has keys of its own, but sizes that miss `resources` are lost all the same."""

import pytest

from tests.builders import found, line_at, only, thing
from tests.operators.resources import WHOLE, resource

pytestmark = pytest.mark.usefixtures("here")


def rollout(**keys):
    pod = {"spec": {"containers": [{"name": "app", "image": "app", **keys}]}}
    return thing("Rollout", "web", "argoproj.io/v1alpha1", spec={"template": pod})


def ceph(**spec):
    return thing("CephCluster", "main", "ceph.rook.io/v1", spec=spec)


@pytest.mark.parametrize(
    ("owner", "key", "level", "remedy"),
    [
        (resource("Alertmanager", resouces=WHOLE), "resouces", "spec", "rename it to 'resources'"),
        (resource("Cluster", Resources=WHOLE), "Resources", "spec", "rename it to 'resources'"),
        (resource("VMSingle", resources=WHOLE, resource=WHOLE), "resource", "spec", "merge it into 'resources'"),
        (resource("Prometheus", thanos={"resuorces": WHOLE}), "resuorces", "spec.thanos", "rename it to 'resources'"),
        (
            resource("Task", steps=[{"name": "a", "computeResource": WHOLE}]),
            "computeResource",
            "spec.steps[a]",
            "rename it to 'computeResources'",
        ),
        (ceph(resouces={"mon": WHOLE}), "resouces", "spec", "rename it to 'resources'"),
        (resource("RabbitmqCluster", resources=None, **WHOLE), "limits", "spec", "move 'limits' under 'resources'"),
        (rollout(resouces=WHOLE), "resouces", "a container", "rename it to 'resources'"),
        (rollout(**WHOLE), "limits", "a container", "move 'limits' under 'resources'"),
    ],
)
def test_sizes_under_a_wrong_key_are_an_error_at_that_key(owner, key, level, remedy):
    finding = only(owner)
    assert finding["rule"] == "invalid-resources"
    assert finding["message"].startswith(f"'{key}' is not a field of {level};")
    assert finding["help"] == remedy
    assert f'"{key}"' in line_at(finding["location"])


@pytest.mark.parametrize(
    "owner",
    [
        resource("Task", steps=[{"name": "a", "computeResources": WHOLE}]),
        resource("VMAgent", resources=WHOLE, configReloaderResources=WHOLE),
        resource("Cluster", resources=WHOLE, resource={"name": "a"}),
        resource("RabbitmqCluster", limits={"connections": 5}),
        rollout(resources=WHOLE, extraResources=WHOLE),
    ],
)
def test_another_key_is_left_alone(owner):
    assert found(owner, flags="--select invalid-resources") == []
