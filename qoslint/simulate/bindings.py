"""Tracks which pod is bound to which node. A node is known by its index, and each fact is a list over the nodes."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from qoslint.kube.fit import allocatable
from qoslint.model.placement import ClusterNode, HostPort
from qoslint.simulate.groups import Group
from qoslint.simulate.nodes import domain
from qoslint.simulate.relations import Relations
from qoslint.simulate.templates import Pod, PodTemplate, Size

T = TypeVar("T")
Tally = dict[int, int]  # the number of pods on each node that has any

_UNLIMITED = 1 << 4000  # stands for a resource that --node leaves out: more than any pods can ask for


class Bindings:
    def __init__(self, nodes: Sequence[ClusterNode], relations: Relations, resources: Iterable[str]) -> None:
        self.nodes = nodes
        self.relations = relations
        self.index = {node.name: number for number, node in enumerate(nodes)}
        self.homes: dict[Pod, int] = {}
        self.residents: list[dict[Pod, None]] = [{} for _ in nodes]
        self.ports: list[list[HostPort]] = [[] for _ in nodes]
        self.free = {resource: [_room(node, resource) for node in nodes] for resource in resources}
        # Plain tuples, for speed. Three pairs of CPU and memory: allocatable, requested, and free as scoring counts it.
        self.amounts = [
            (cpu, memory, 0, 0, cpu, memory) for cpu, memory in (Size.of(node.allocatable) for node in nodes)
        ]
        self.priorities: Counter[int] = Counter()
        self._own: dict[PodTemplate, Tally] = defaultdict(dict)
        self._tallies: dict[Group, Tally] = {}
        self._watchers: dict[PodTemplate, list[Tally]] = defaultdict(list)
        self._facts: dict[Hashable, Any] = {}

    def bind(self, pod: Pod, node: int) -> None:
        self.homes[pod] = node
        self.residents[node][pod] = None
        self.ports[node] += pod.template.placement.host_ports
        self._count(pod.template, node, 1)

    def unbind(self, pod: Pod) -> None:
        node = self.homes.pop(pod)
        del self.residents[node][pod]
        for port in pod.template.placement.host_ports:
            self.ports[node].remove(port)
        self._count(pod.template, node, -1)

    def _count(self, template: PodTemplate, node: int, sign: int) -> None:
        for resource, milli in template.needs.items():
            self.free[resource][node] -= sign * milli
        all_cpu, all_memory, cpu, memory, cpu_left, memory_left = self.amounts[node]
        size, scored = template.size, template.size_resident
        self.amounts[node] = (
            all_cpu,
            all_memory,
            cpu + sign * size.cpu,
            memory + sign * size.memory,
            cpu_left - sign * scored.cpu,
            memory_left - sign * scored.memory,
        )
        self.priorities[template.priority] += sign
        for tally in (self._own[template], *self._watchers.get(template, ())):
            if pods := tally.pop(node, 0) + sign:
                tally[node] = pods

    def tally(self, group: Group) -> Tally:
        """Counts the group's pods on each node. The result is kept up to date as pods are bound and unbound."""
        tally = self._tallies.get(group)
        if tally is None:
            tally = self._tallies[group] = {}
            for template in group:
                self._watchers[template].append(tally)
                for node, pods in self._own[template].items():
                    tally[node] = tally.get(node, 0) + pods
        return tally

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Computes a fact about the nodes once. It must be a fact that no binding changes."""
        if key not in self._facts:
            self._facts[key] = compute()
        found: T = self._facts[key]
        return found

    def domains(self, key: str) -> list[str | None]:
        return self.remember(("domains", key), lambda: [domain(node, key) for node in self.nodes])

    def by_domain(self, group: Group, key: str) -> dict[str | None, int]:
        """Counts the group's pods in each topology domain. A node without the key is in no domain."""
        domains = self.domains(key)
        counts: dict[str | None, int] = {}
        for node, pods in self.tally(group).items():
            counts[domains[node]] = counts.get(domains[node], 0) + pods
        counts.pop(None, None)
        return counts


def _room(node: ClusterNode, resource: str) -> int:
    available = allocatable(node, resource)
    return _UNLIMITED if available is None else available
