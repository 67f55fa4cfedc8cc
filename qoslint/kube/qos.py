"""The QoS class."""

from collections.abc import Sequence

from qoslint.kube.names import QOS_RESOURCES
from qoslint.model.objects import Block
from qoslint.model.workload import Container, QoS


def qos_class(units: Sequence[Container | Block]) -> QoS:
    """Mirrors ComputePodQOS. The units are all containers, or the pod-level block alone."""
    sized, guaranteed = False, True
    for unit in units:
        for resource in QOS_RESOURCES:
            request, limit = unit.requests.get(resource), unit.limits.get(resource)
            asked, capped = request.milli if request else 0, limit.milli if limit else 0
            if asked > 0 or capped > 0:
                sized = True
            if capped <= 0 or asked != capped:
                guaranteed = False
    if not sized:
        return QoS.BEST_EFFORT
    return QoS.GUARANTEED if guaranteed else QoS.BURSTABLE


def is_guaranteed_shaped(unit: Container | Block) -> bool:
    return qos_class((unit,)) is QoS.GUARANTEED
