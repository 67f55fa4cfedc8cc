"""Works out how many pods a workload has, which autoscaler it has, and which node its scores assume."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from qoslint.kube.fit import fits, may_use
from qoslint.kube.oom import assumed_node_memory
from qoslint.model.objects import ObjectRef
from qoslint.model.placement import Node
from qoslint.model.policy import Autoscaler, VerticalAutoscaler
from qoslint.model.workload import Admission, Manifest
from qoslint.resolve.reach import Placed, Tier, folder_of, nearness

Kind = TypeVar("Kind", Autoscaler, VerticalAutoscaler)


class Nodes:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        self._by_memory = sorted(
            (node for node in nodes if node.capacity.get("memory")), key=lambda node: node.capacity["memory"]
        )

    def memory_for(self, pod: Admission) -> int:
        """The memory of the smallest node that the pod fits, or else that of the largest node."""
        for node in self._by_memory:
            if fits(pod, node):
                return node.capacity["memory"]
        if self._by_memory:
            return self._by_memory[-1].capacity["memory"]
        return assumed_node_memory(pod.requests.get("memory", 0))

    def eligible(self, pod: Admission) -> int | None:
        """Counts the nodes that a DaemonSet runs on."""
        if not self._nodes or any(node.copies is None for node in self._nodes):
            return None
        return sum(node.copies or 0 for node in self._nodes if may_use(pod.placement, node))


def replica_range(
    manifest: Manifest, pod: Admission, autoscaler: Autoscaler | None, nodes: Nodes
) -> tuple[int | None, int | None]:
    """The steady count, and the most that scaling can reach."""
    replicas = manifest.scale.replicas
    if replicas is None:
        count = nodes.eligible(pod)
        return count, count
    # An HPA leaves a workload at 0 alone, where KEDA wakes it.
    if autoscaler is None or (replicas == 0 and autoscaler.ref.kind == "HorizontalPodAutoscaler"):
        return replicas, max(replicas, manifest.scale.maximum or 0)
    return min(max(replicas, autoscaler.minimum), autoscaler.maximum.value), autoscaler.maximum.value


def autoscalers(kind: type[Kind], manifests: Sequence[Manifest], policies: Iterable[Placed]) -> dict[int, Kind]:
    """Finds each manifest's autoscaler, by index. Of a target that is defined twice, the nearer one gets it."""
    wanted: dict[ObjectRef, list[tuple[Kind, Placed]]] = defaultdict(list)
    for placed in policies:
        if isinstance(placed.policy, kind):
            wanted[placed.policy.target].append((placed.policy, placed))
    definitions: dict[ObjectRef, list[int]] = defaultdict(list)
    for index, manifest in enumerate(manifests if wanted else ()):
        if manifest.ref in wanted:
            definitions[manifest.ref].append(index)
    chosen: dict[int, tuple[tuple[int, ...], Kind]] = {}
    for ref, indexes in definitions.items():
        for autoscaler, placed in wanted[ref]:
            near = {index: _nearness(placed, manifests[index]) for index in indexes}
            best = max(near.values())
            for index in indexes:
                if near[index] == best and (index not in chosen or chosen[index][0] <= best):
                    chosen[index] = best, autoscaler
    return {index: autoscaler for index, (_, autoscaler) in chosen.items()}


def _nearness(placed: Placed, manifest: Manifest) -> tuple[int, ...]:
    if placed.tier is not Tier.PLAIN:
        return (placed.tier,)
    path = manifest.declaration.span.path
    return (placed.tier, *nearness(placed.folder, folder_of(path)), path == placed.policy.span.path)


def counted(manifests: Sequence[Manifest]) -> list[bool]:
    """Says which manifests count in totals: the last of two definitions, and none whose controller is here too."""
    last = {manifest.ref: index for index, manifest in enumerate(manifests)}
    return [
        (last[manifest.ref] == index or manifest.name_is_generated) and manifest.owner not in last
        for index, manifest in enumerate(manifests)
    ]
