"""Finds the nodes that can take a pod, without trying every pod on every node.

A set of nodes is an integer, with one bit for each node, so that thousands of sets can be compared quickly.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import accumulate
from math import inf
from operator import or_

from qoslint.kube.fit import allocatable, may_use, node_choice
from qoslint.model.placement import ClusterNode, Placement, Selector
from qoslint.model.quantity import Amounts
from qoslint.model.workload import Admission


def indexes_in(members: int) -> Iterator[int]:
    """Yields the index of each node in a set, lowest first."""
    while members:
        lowest = members & -members
        yield lowest.bit_length() - 1
        members ^= lowest


class Ranking:
    """Nodes in the order of one amount, such as their allocatable memory."""

    def __init__(self, amounts: Iterable[float]) -> None:
        rising = sorted((amount, 1 << index) for index, amount in enumerate(amounts))
        self._amounts = [amount for amount, _ in rising]
        self._smallest = list(accumulate((bit for _, bit in rising), or_, initial=0))  # no node, one node, and so on

    def below(self, amount: float) -> int:
        """Returns the nodes that have less than this."""
        return self._smallest[bisect_left(self._amounts, amount)]

    def least_of(self, members: int) -> int:
        """Returns the one node of a set that has the least. Among equals it is the first."""
        count = bisect_left(self._smallest, True, key=lambda smallest: smallest & members != 0)
        return self._smallest[count] & members

    def most_of(self, members: int) -> int:
        """Returns the nodes of a set that have the most."""
        count = bisect_left(self._smallest, True, key=lambda smallest: smallest & members == members)
        return members & ~self.below(self._amounts[count - 1])


class NodeFinder:
    def __init__(self, nodes: Sequence[ClusterNode]) -> None:
        self._nodes = nodes
        self.everywhere = (1 << len(nodes)) - 1
        self._usable: dict[Hashable, int] = {}
        self._rankings: dict[str, Ranking] = {}

    def nodes_in(self, members: int) -> Iterator[ClusterNode]:
        return (self._nodes[index] for index in indexes_in(members))

    def fitting(self, pod: Admission) -> int:
        """Returns the nodes that could take the pod if they were empty."""
        members = self.usable(pod.placement)
        for resource, wanted in pod.requests.items():
            members &= ~self.too_small(resource, wanted)
        return members

    def usable(self, placement: Placement) -> int:
        """Returns the nodes that a pod's selectors and tolerations allow."""
        choice = node_choice(placement)
        if choice not in self._usable:
            indexes = indexes_in(self._candidates(placement))
            self._usable[choice] = sum(1 << index for index in indexes if may_use(placement, self._nodes[index]))
        return self._usable[choice]

    def too_small(self, resource: str, wanted: int) -> int:
        """Returns the nodes that are known to have less allocatable than this."""
        return self._ranking(resource).below(wanted)

    def largest(self, members: int, resource: str) -> ClusterNode:
        """Returns the first node of a set that has the most allocatable. The set must not be empty."""
        return next(self.nodes_in(self._ranking(resource).most_of(members)))

    def fewest_lacking(self, members: int, requests: Amounts) -> list[str]:
        """Returns the resources that are short on the first node of a set that is short of the fewest."""
        groups: list[tuple[list[str], int]] = [([], members)]
        for resource, wanted in requests.items():
            small = self.too_small(resource, wanted)
            halves = [([*lacks, resource], nodes & small) for lacks, nodes in groups]
            halves += [(lacks, nodes & ~small) for lacks, nodes in groups]
            groups = [(lacks, nodes) for lacks, nodes in halves if nodes]
        return min(groups, key=lambda group: (len(group[0]), next(indexes_in(group[1]))))[0]

    def _ranking(self, resource: str) -> Ranking:
        if resource not in self._rankings:
            rooms = (allocatable(node, resource) for node in self._nodes)
            self._rankings[resource] = Ranking(inf if room is None else room for room in rooms)
        return self._rankings[resource]

    def _candidates(self, placement: Placement) -> int:
        """Rules out the nodes that lack a name or a label which the pod asks for. `may_use` decides on the rest."""
        members = self._allowed_by(placement.node_selector, self._by_label)
        if placement.node_name:
            members &= self._by_field.get(("metadata.name", placement.node_name), 0)
        if placement.required_nodes is not None:
            terms = (
                self._allowed_by(term.labels, self._by_label) & self._allowed_by(term.fields, self._by_field)
                for term in placement.required_nodes
            )
            members &= reduce(or_, terms, 0)
        return members | self._described

    def _allowed_by(self, selector: Selector, by_value: dict[tuple[str, str], int]) -> int:
        members = self.everywhere
        for key, operator, values in selector:
            if operator == "In":
                members &= reduce(or_, (by_value.get((key, value), 0) for value in values), 0)
        return members

    @cached_property
    def _by_label(self) -> dict[tuple[str, str], int]:
        return _group(node.labels.items() for node in self._nodes)

    @cached_property
    def _by_field(self) -> dict[tuple[str, str], int]:
        return _group([("metadata.name", node.name)] for node in self._nodes)

    @cached_property
    def _described(self) -> int:
        """The nodes from --node or the config, which may have any name and more labels than are known."""
        return sum(1 << index for index, node in enumerate(self._nodes) if node.sketched)


def _group(pairs_by_node: Iterable[Iterable[tuple[str, str]]]) -> dict[tuple[str, str], int]:
    groups: dict[tuple[str, str], int] = defaultdict(int)
    for index, pairs in enumerate(pairs_by_node):
        for pair in pairs:
            groups[pair] |= 1 << index
    return groups
