"""Computes a pod's QoS class."""

from collections.abc import Sequence

from qoslint.kube.names import QOS_RESOURCES
from qoslint.model.objects import Block
from qoslint.model.workload import Container, QoS


def qos_class(units: Sequence[Container | Block]) -> QoS:
    """The class of a pod, given all its containers or its pod-level block alone. Mirrors ComputePodQOS."""
    sized, guaranteed = False, True
    for unit in units:
        for resource in QOS_RESOURCES:
            request, limit = unit.requests.get(resource), unit.limits.get(resource)
            asked, capped = request.milli if request else 0, limit.milli if limit else 0
            sized = sized or asked > 0 or capped > 0
            guaranteed = guaranteed and asked == capped > 0
    if not sized:
        return QoS.BEST_EFFORT
    return QoS.GUARANTEED if guaranteed else QoS.BURSTABLE


def is_guaranteed_shaped(unit: Container | Block) -> bool:
    return qos_class((unit,)) is QoS.GUARANTEED
