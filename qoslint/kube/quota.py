"""What a ResourceQuota charges for a pod, and which pods it covers."""

from functools import lru_cache

from qoslint.kube.names import STANDARD_RESOURCES, is_extended, is_huge_pages
from qoslint.kube.selectors import holds
from qoslint.model.placement import Requirement
from qoslint.model.policy import Quota
from qoslint.model.quantity import ONE
from qoslint.model.workload import Admission, PodSpec, QoS

POD_COUNTS = ("pods", "count/pods")


@lru_cache(maxsize=256)
def charged_resource(key: str) -> tuple[str, str] | None:
    """The side and the resource that a quota key sums over pods. Some accepted keys enforce nothing."""
    side, dot, resource = key.partition(".")
    if not dot or side not in ("requests", "limits"):
        return ("requests", key) if key in STANDARD_RESOURCES or is_huge_pages(key) else None
    if resource in STANDARD_RESOURCES or (side == "requests" and (is_huge_pages(resource) or is_extended(resource))):
        return side, resource
    return None


def charge(key: str, pod: Admission) -> int:
    """How much one pod uses of a quota's key. Mirrors PodUsageFunc."""
    if key in POD_COUNTS:
        return ONE
    charged = charged_resource(key)
    if charged is None:
        return 0
    side, resource = charged
    return (pod.requests if side == "requests" else pod.limits).get(resource, 0)


def covers(quota: Quota, spec: PodSpec, pod: Admission) -> bool:
    return all(_in_scope(scope.value, spec, pod) for scope in quota.scopes + quota.selector)


def _in_scope(scope: Requirement, spec: PodSpec, pod: Admission) -> bool:
    """Whether a pod is within one scope of a quota. Mirrors podMatchesScopeFunc."""
    match scope.key:
        case "BestEffort" | "NotBestEffort":
            return (pod.qos is QoS.BEST_EFFORT) == (scope.key == "BestEffort")
        case "Terminating" | "NotTerminating":
            return spec.has_deadline == (scope.key == "Terminating")
        case "PriorityClass":
            named = spec.priority_class.value if spec.priority_class else None
            name = pod.priority_class.ref.name if pod.priority_class else named
            return holds(scope, {scope.key: name} if name else {})
        case "CrossNamespacePodAffinity":
            terms = pod.placement.affinity + pod.placement.anti_affinity
            return any(term.namespaces or term.namespace_selector is not None for term in terms)
    return False
