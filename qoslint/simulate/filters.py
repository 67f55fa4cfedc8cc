"""kube-scheduler's filters, in its order and with its words."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from qoslint.kube.fit import CORDON, may_use, tolerates, untolerated
from qoslint.model.placement import HostPort, Node
from qoslint.simulate.cluster import Cluster
from qoslint.simulate.relations import Tie
from qoslint.simulate.spread import open_domains
from qoslint.simulate.templates import Pod, Template

_SPREAD = "node(s) didn't match pod topology spread constraints"
_ALL_ADDRESSES = ("", "0.0.0.0")


class Check(NamedTuple):
    reason: str
    keep: Callable[[list[int]], list[int]]


def usable(cluster: Cluster, pod: Pod) -> list[int]:
    """The nodes that the pod may use, whatever runs there."""
    placement = pod.template.placement
    if pod.only_node:
        number = cluster.index.get(pod.only_node)
        return [number] if number is not None and may_use(placement, cluster.nodes[number]) else []
    return cluster.remember(
        ("usable", pod.node_choice),
        lambda: [number for number, node in enumerate(cluster.nodes) if may_use(placement, node)],
    )


def feasible(cluster: Cluster, pod: Pod, nodes: list[int]) -> list[int]:
    """Those of the usable nodes that can take the pod as things stand."""
    for checks in _stages(cluster, pod):
        for check in checks:
            nodes = check.keep(nodes)
        if not nodes:
            break
    return nodes


def why_pending(cluster: Cluster, pod: Pod) -> str:
    nodes = usable(cluster, pod)
    if pod.only_node:
        number = cluster.index.get(pod.only_node)
        if number is None:
            return f"its node {pod.only_node} is not among the nodes"
        reasons = Counter([] if nodes else [_why_unusable(pod.template, cluster.nodes[number])])
    else:
        reasons = cluster.remember(("unusable", pod.node_choice), lambda: _unusable(cluster, pod)).copy()
    for checks in _stages(cluster, pod):
        kept = [check.keep(nodes) for check in checks]
        for check, passed in zip(checks, kept, strict=True):
            reasons[check.reason] += len(nodes) - len(passed)
        nodes = list(set(nodes).intersection(*kept))
    causes = ", ".join(sorted(f"{count} {reason}" for reason, count in reasons.items() if count))
    if pod.only_node:
        return f"its node {pod.only_node} is not available: {causes}."
    return f"0/{len(cluster.nodes)} nodes are available: {causes}." if causes else "no nodes available to schedule pods"


def _unusable(cluster: Cluster, pod: Pod) -> Counter[str]:
    barred = (node for node in cluster.nodes if not may_use(pod.template.placement, node))
    return Counter(_why_unusable(pod.template, node) for node in barred)


def _why_unusable(template: Template, node: Node) -> str:
    if CORDON in node.taints and not tolerates(template.placement.tolerations, CORDON):
        return "node(s) were unschedulable"
    if taint := untolerated(template.placement, node):
        return f"node(s) had untolerated taint {{{taint.key}: {taint.value}}}"
    return "node(s) didn't match Pod's node affinity/selector"


def _stages(cluster: Cluster, pod: Pod) -> Iterator[list[Check]]:
    """A node is blamed for every check that it fails in the first stage that it fails."""
    template, relations = pod.template, cluster.relations
    if template.placement.host_ports:
        yield [_ports(cluster, template.placement.host_ports)]
    yield [_room(cluster, resource, milli) for resource, milli in template.needs.items()]
    for constraint in relations.must_spread.get(template, ()):
        domains = cluster.domains(constraint.spread.topology_key)
        yield [_outside(f"{_SPREAD} (missing required label)", domains, {None})]
        yield [_outside(_SPREAD, domains, set(domains) - open_domains(cluster, pod, constraint))]
    if needs := relations.needs.get(template):
        yield from ([check] for check in _affinity(cluster, template, needs))
    for ties, reason in (
        (relations.shuns, "node(s) didn't match pod anti-affinity rules"),
        (relations.shunned_by, "node(s) didn't satisfy existing pods anti-affinity rules"),
    ):
        for tie in ties.get(template, ()):
            if taken := cluster.by_domain(tie.group, tie.key):
                yield [_outside(reason, cluster.domains(tie.key), set(taken))]


def _room(cluster: Cluster, resource: str, milli: int) -> Check:
    free = cluster.free[resource]
    reason = "Too many pods" if resource == "pods" else f"Insufficient {resource}"
    return Check(reason, lambda nodes: [node for node in nodes if free[node] >= milli])


def _ports(cluster: Cluster, wanted: tuple[HostPort, ...]) -> Check:
    def is_free(node: int) -> bool:
        return not any(_clash(mine, theirs) for theirs in cluster.ports[node] for mine in wanted)

    reason = "node(s) didn't have free ports for the requested pod ports"
    return Check(reason, lambda nodes: list(filter(is_free, nodes)))


def _clash(one: HostPort, other: HostPort) -> bool:
    return (one.port, one.protocol) == (other.port, other.protocol) and (
        one.address == other.address or one.address in _ALL_ADDRESSES or other.address in _ALL_ADDRESSES
    )


def _affinity(cluster: Cluster, template: Template, needs: list[Tie]) -> Iterator[Check]:
    hosts = [cluster.by_domain(tie.group, tie.key) for tie in needs]
    is_first_of_its_group = not any(hosts) and template in needs[0].group
    for tie, hosting in zip(needs, hosts, strict=True):
        domains = cluster.domains(tie.key)
        barred = {None} if is_first_of_its_group else set(domains).difference(hosting)
        yield _outside("node(s) didn't match pod affinity rules", domains, set(barred))


def _outside(reason: str, domains: list[str | None], barred: set[str | None]) -> Check:
    return Check(reason, lambda nodes: [node for node in nodes if domains[node] not in barred])
