"""Finds the extended resources that a DeviceClass supplies, so that no node has to list them."""

from collections.abc import Iterable, Sequence

from qoslint.kube import versions
from qoslint.kube.names import is_extended
from qoslint.model.placement import ClusterNode
from qoslint.model.policy import DeviceClass, Policy
from qoslint.model.scope import Cluster
from qoslint.model.workload import Manifest

_IMPLICIT = "deviceclass.resource.kubernetes.io/"  # every DeviceClass supplies this, followed by its own name
_HOW_TO_KNOW = "those are known only under --live, with the right to list them"


def device_resources(manifests: Iterable[Manifest]) -> set[str]:
    """The resources that these pods ask for, and that a DeviceClass could supply."""
    names = {name for manifest in manifests for container in manifest.pod.containers for name in container.limits}
    return {name for name in names if name.startswith(_IMPLICIT) or is_extended(name)}


def apply_device_classes(
    nodes: tuple[ClusterNode, ...],
    policies: Iterable[Policy],
    manifests: Sequence[Manifest],
    cluster: Cluster,
    kube_minor: int,
) -> tuple[tuple[ClusterNode, ...], list[str]]:
    """Marks such resources as unknown on the nodes that do not list them, and returns remarks that say so."""
    wanted = device_resources(manifests) if any(not node.sketched for node in nodes) else set()
    if not wanted:
        return nodes, []
    is_on = kube_minor >= versions.DEVICE_CLASSES_SUPPLY_RESOURCES
    # An earlier server stores `extendedResourceName` only if the feature was switched on.
    classes = [each for each in (policies if is_on else cluster.policies) if isinstance(each, DeviceClass)]
    names = {each.extended_resource for each in classes} | {_IMPLICIT + each.ref.name for each in classes if is_on}
    supplied, doubtful = wanted & names, set()
    if is_on and "DeviceClass" not in cluster.known_in_full:
        # A resource that some node lists comes from a device plugin.
        doubtful = {name for name in wanted - supplied if not any(node.allocatable.get(name) for node in nodes)}
    remarks = [f"{name} comes from a DeviceClass; whether a node has the devices was not checked" for name in supplied]
    remarks += [f"no node lists {name}; a DeviceClass may supply it, and {_HOW_TO_KNOW}" for name in doubtful]
    return tuple(_mark_unknown(node, supplied | doubtful) for node in nodes), sorted(remarks)


def _mark_unknown(node: ClusterNode, resources: set[str]) -> ClusterNode:
    return node._replace(unknown_resources=frozenset(name for name in resources if not node.allocatable.get(name)))
