"""Tells which pods the kubelet never evicts."""

from qoslint.model.workload import Manifest, Workload

_CRITICAL_PRIORITY = 2_000_000_000
_MIRROR = "kubernetes.io/config.mirror"


def is_static(manifest: Manifest) -> bool:
    """Whether this is the API server's copy of a pod that a kubelet runs from a file."""
    is_owned_by_node = manifest.owner is not None and manifest.owner.kind == "Node"
    return manifest.ref.kind == "Pod" and (is_owned_by_node or _MIRROR in manifest.pod.annotations)


def is_critical(workload: Workload) -> bool:
    """Mirrors IsCriticalPod."""
    return is_static(workload.manifest) or (workload.pod.priority or 0) >= _CRITICAL_PRIORITY
