"""A VerticalPodAutoscaler's minAllowed, against quotas and nodes."""

import pytest

from tests.builders import container, controller, found, limit_range, line_at, only, quota
from tests.rules.test_autoscalers import vpa

pytestmark = pytest.mark.usefixtures("here")

OVER = ["warning quota-exceeded"]
NODE = "--node cpu=4,memory=8Gi"


def web(*others):
    app = container(requests={"cpu": "100m", "memory": "1Gi"}, limits={"memory": "2Gi"})
    return controller(app, *others, kind="StatefulSet", name="web", replicas=3)


def sizes(memory, **more):
    return vpa(kind="StatefulSet", minAllowed={"memory": memory}, **more)


def test_the_finding_points_at_the_minimum_and_scales_the_limit():
    finding = only(web(), sizes("2Gi"), quota({"limits.memory": "8Gi"}))
    assert "the replicas need 12Gi of limits.memory, but ResourceQuota default/budget allows 8Gi" in finding["message"]
    assert line_at(finding["location"]) == '"memory": "2Gi"'
    assert finding["severity"] == "warning"


@pytest.mark.parametrize(
    ("autoscaler", "hard", "expected"),
    [
        (sizes("2Gi"), {"limits.memory": "12Gi"}, []),
        (sizes("2Gi"), {"requests.memory": "5Gi"}, OVER),
        (sizes("2Gi", mode="Off"), {"requests.memory": "5Gi"}, []),
        (sizes("2Gi", controlledResources=["cpu"]), {"requests.memory": "5Gi"}, []),
        (sizes("2Gi", containerName="other"), {"requests.memory": "5Gi"}, []),
        (sizes("2Gi", controlledValues="RequestsOnly"), {"limits.memory": "8Gi"}, []),
        (sizes("4Gi", controlledValues="RequestsOnly"), {"requests.memory": "6Gi"}, []),
        (sizes("4Gi", controlledValues="RequestsOnly"), {"requests.memory": "5Gi"}, OVER),
        (sizes("2Gi"), {"requests.memory": "2Gi"}, ["error quota-exceeded"]),
    ],
)
def test_quotas(autoscaler, hard, expected):
    assert found(web(), autoscaler, quota(hard)) == expected


def test_another_container_may_shrink():
    other = container("other", requests={"cpu": "100m", "memory": "1Gi"})
    assert found(web(other), sizes("2Gi", containerName="app"), quota({"requests.memory": "7Gi"})) == []


def test_a_limit_range_caps_the_autoscaler():
    capping = limit_range(max={"memory": "2Gi"})
    assert found(web(), sizes("2Gi"), capping, quota({"limits.memory": "8Gi"})) == []


def test_a_request_that_fits_no_node():
    finding = only(web(), sizes("10Gi"), flags=NODE)
    assert finding["message"].startswith("at its VerticalPodAutoscaler's minimum the pod requests 10Gi of memory")
    assert line_at(finding["location"]) == '"memory": "10Gi"'
    assert finding["severity"] == "warning"


def test_a_node_does_not_bound_the_limit():
    assert found(web(), sizes("5Gi"), flags=NODE) == []
