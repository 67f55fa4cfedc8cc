"""What KEDA's webhook demands of the target of a cpu or memory trigger."""

import pytest

from tests.builders import BURSTABLE, container, controller, limit_range, report, sidecar, thing

pytestmark = pytest.mark.usefixtures("here")

NO_CPU = container(limits={"memory": "256Mi"})
LINKERD = {"metadata": {"annotations": {"linkerd.io/inject": "enabled"}}}


def scaled_object(metric_type="AverageValue", **metadata):
    trigger = {"type": "cpu", "metricType": metric_type, "metadata": metadata}
    spec = {"scaleTargetRef": {"name": "web"}, "minReplicaCount": 1, "triggers": [trigger]}
    return thing("ScaledObject", "web", "keda.sh/v1alpha1", spec=spec)


def missing_requests(*objects):
    return [each for each in report(*objects)["findings"] if each["rule"] == "hpa-missing-request"]


@pytest.mark.parametrize("metric_type", ["AverageValue", "Utilization"])
@pytest.mark.parametrize("app", [NO_CPU, container(requests={"cpu": "0"})])
def test_keda_refuses_any_cpu_trigger_without_a_request(metric_type, app):
    (finding,) = missing_requests(controller(app), scaled_object(metric_type))
    assert finding["message"].endswith("KEDA refuses ScaledObject default/web")
    assert "AverageValue" not in finding["help"]


@pytest.mark.parametrize(
    "objects",
    [
        [controller(container(limits={"cpu": "1"})), scaled_object()],
        [controller(NO_CPU), limit_range(default={"cpu": "1"}), scaled_object()],
        [controller(NO_CPU, container("worker", **BURSTABLE)), scaled_object(containerName="worker")],
        [controller(container(**BURSTABLE), pods={"initContainers": [sidecar()]}), scaled_object()],
        [controller(container(**BURSTABLE), pods=LINKERD), scaled_object()],
    ],
)
def test_what_the_webhook_accepts_or_does_not_see(objects):
    assert missing_requests(*objects) == []


@pytest.mark.parametrize("scaler", [scaled_object("Utilization"), scaled_object(None, type="Utilization")])
def test_utilization_still_needs_a_request_on_an_injected_container(scaler):
    (finding,) = missing_requests(controller(container(**BURSTABLE), pods=LINKERD), scaler)
    assert finding["message"].endswith("cannot scale")
