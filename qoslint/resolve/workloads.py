"""Works out how many pods a workload has, which autoscaler it has, and which node its scores assume."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import TypeVar

from qoslint.kube.node_sets import NodeFinder, Ranking
from qoslint.kube.oom import assumed_node_memory
from qoslint.model.objects import ObjectRef
from qoslint.model.placement import ClusterNode
from qoslint.model.policy import Autoscaler, VerticalAutoscaler
from qoslint.model.workload import Admission, Manifest
from qoslint.resolve.reach import PlacedPolicy, Tier, folder_of, nearness

Kind = TypeVar("Kind", Autoscaler, VerticalAutoscaler)


class Nodes:
    def __init__(self, nodes: Sequence[ClusterNode]) -> None:
        self._finder = NodeFinder(nodes)
        self._is_counted = bool(nodes) and all(node.copies is not None for node in nodes)
        self._by_memory = Ranking(node.capacity.get("memory", 0) for node in nodes)
        self._with_memory = self._finder.everywhere & ~self._by_memory.below(1)

    def memory_for(self, pod: Admission) -> int:
        """The memory of the smallest node that the pod fits, or else that of the largest node."""
        if not self._with_memory:
            return assumed_node_memory(pod.requests.get("memory", 0))
        fitting = self._finder.fitting(pod) & self._with_memory
        chosen = self._by_memory.least_of(fitting) if fitting else self._by_memory.most_of(self._with_memory)
        return next(self._finder.nodes_in(chosen)).capacity["memory"]

    def eligible(self, pod: Admission) -> int | None:
        """Counts the nodes that a DaemonSet runs on."""
        if not self._is_counted:
            return None
        return sum(node.copies or 0 for node in self._finder.nodes_in(self._finder.usable(pod.placement)))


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


def autoscalers(kind: type[Kind], manifests: Sequence[Manifest], policies: Iterable[PlacedPolicy]) -> dict[int, Kind]:
    """Finds each manifest's autoscaler, by index. Of a target that is defined twice, the nearer one gets it."""
    wanted: dict[ObjectRef, list[tuple[Kind, PlacedPolicy]]] = defaultdict(list)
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


def _nearness(placed: PlacedPolicy, manifest: Manifest) -> tuple[int, ...]:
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
