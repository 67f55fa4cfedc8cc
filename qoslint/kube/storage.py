"""What a ResourceQuota charges for a PersistentVolumeClaim."""

from qoslint.model.policy import Quota
from qoslint.model.quantity import ONE, Values, whole_units
from qoslint.model.volumes import Claim

_OF_CLASS = ".storageclass.storage.k8s.io/"
_COUNTS = ("persistentvolumeclaims", "count/persistentvolumeclaims")


def storage_bounds(quota: Quota) -> Values:
    """Returns the keys of a quota that count claims. A quota with scopes is for pods, or for claims of some class."""
    if quota.scopes or quota.selector:
        return {}
    return {key: hard for key, hard in quota.hard.items() if key.endswith(("requests.storage", _COUNTS[0]))}


def charge_claim(key: str, claim: Claim) -> int:
    """Mirrors pvcEvaluator.Usage. A claim that names no class gets the cluster's default, which is not known."""
    storage_class, _, counted = key.rpartition(_OF_CLASS)
    if storage_class and storage_class != claim.storage_class:
        return 0
    if counted == "requests.storage":
        return whole_units(claim.storage.milli) * ONE
    return ONE if counted in _COUNTS else 0
