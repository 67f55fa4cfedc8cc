"""Expands node pools into single nodes, each with a name of its own."""

from collections.abc import Iterator, Sequence

from qoslint.config.nodes import DEFAULT_MAX_PODS
from qoslint.model.placement import ClusterNode
from qoslint.model.quantity import ONE
from qoslint.model.result import RunError
from qoslint.model.simulation import MEASURED

MAX_NODES = 5_000  # the most that Kubernetes supports
HOSTNAME = "kubernetes.io/hostname"
ZONE = "topology.kubernetes.io/zone"


def expand_nodes(known: Sequence[ClusterNode]) -> list[ClusterNode]:
    """Returns every node in order of name, which is how the scheduler's ties are broken."""
    total = 0
    for node in known:
        total += node.copies or 1
        if total > MAX_NODES:
            raise RunError(f"{node.span}: more than the limit of {MAX_NODES:,} nodes in a simulation")
    by_name = {copy.name: copy for node in known for copy in _copies(node)}
    return [by_name[name] for name in sorted(by_name)]


def _copies(node: ClusterNode) -> Iterator[ClusterNode]:
    if not node.sketched:
        yield node._replace(allocatable={"pods": DEFAULT_MAX_PODS * ONE} | node.allocatable)
        return
    count = node.copies or 1
    for number in range(1, count + 1):
        yield node._replace(name=f"{node.name}-{number:0{len(str(count))}}", copies=1)


def domain(node: ClusterNode, topology_key: str) -> str | None:
    """Returns the node's value of a topology key. The kubelet gives every node a host name label, stated or not."""
    return node.labels.get(topology_key, node.name if topology_key == HOSTNAME else None)


def node_remarks(known: Sequence[ClusterNode]) -> Iterator[str]:
    for node in known:
        if node.copies is None:
            yield f"{node.name} has no count, so it is taken as one node"
        for resource in MEASURED:
            if node.sketched and resource not in node.allocatable:
                yield f"{node.name} does not state its {resource}, so it never runs out of it"
    if any("pods" not in node.allocatable for node in known):
        yield f"a node that does not state how many pods it takes is assumed to take {DEFAULT_MAX_PODS}"
