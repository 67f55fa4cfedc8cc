"""Finds the nodes that can take a pod, with kube-scheduler's filters, in its order and with its messages."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from qoslint.kube.fit import CORDON, may_use, tolerates, untolerated
from qoslint.model.placement import ClusterNode, HostPort
from qoslint.simulate.bindings import Bindings
from qoslint.simulate.relations import Term
from qoslint.simulate.spread import open_domains
from qoslint.simulate.templates import Pod, PodTemplate

_SPREAD = "node(s) didn't match pod topology spread constraints"
_ALL_ADDRESSES = ("", "0.0.0.0")


class Filter(NamedTuple):
    reason: str
    keep: Callable[[list[int]], list[int]]


def usable_nodes(bindings: Bindings, pod: Pod) -> list[int]:
    """Returns the nodes that the pod's selectors and tolerations allow, whatever runs there."""
    placement = pod.template.placement
    if pod.only_node:
        number = bindings.index.get(pod.only_node)
        return [number] if number is not None and may_use(placement, bindings.nodes[number]) else []
    return bindings.remember(
        ("usable", pod.node_choice),
        lambda: [number for number, node in enumerate(bindings.nodes) if may_use(placement, node)],
    )


def feasible_nodes(bindings: Bindings, pod: Pod, nodes: list[int]) -> list[int]:
    """Returns those of the given nodes that can take the pod beside the pods that they have now."""
    for checks in _filter_groups(bindings, pod):
        for check in checks:
            nodes = check.keep(nodes)
        if not nodes:
            break
    return nodes


def why_pending(bindings: Bindings, pod: Pod) -> str:
    nodes = usable_nodes(bindings, pod)
    if pod.only_node:
        number = bindings.index.get(pod.only_node)
        if number is None:
            return f"its node {pod.only_node} is not among the nodes"
        reasons = Counter([] if nodes else [_why_unusable(pod.template, bindings.nodes[number])])
    else:
        reasons = bindings.remember(("unusable", pod.node_choice), lambda: _count_unusable(bindings, pod)).copy()
    for checks in _filter_groups(bindings, pod):
        kept = [check.keep(nodes) for check in checks]
        for check, passed in zip(checks, kept, strict=True):
            reasons[check.reason] += len(nodes) - len(passed)
        nodes = list(set(nodes).intersection(*kept))
    causes = ", ".join(sorted(f"{count} {reason}" for reason, count in reasons.items() if count))
    if pod.only_node:
        return f"its node {pod.only_node} is not available: {causes}."
    return (
        f"0/{len(bindings.nodes)} nodes are available: {causes}." if causes else "no nodes available to schedule pods"
    )


def _count_unusable(bindings: Bindings, pod: Pod) -> Counter[str]:
    barred = (node for node in bindings.nodes if not may_use(pod.template.placement, node))
    return Counter(_why_unusable(pod.template, node) for node in barred)


def _why_unusable(template: PodTemplate, node: ClusterNode) -> str:
    if CORDON in node.taints and not tolerates(template.placement.tolerations, CORDON):
        return "node(s) were unschedulable"
    if taint := untolerated(template.placement, node):
        return f"node(s) had untolerated taint {{{taint.key}: {taint.value}}}"
    return "node(s) didn't match Pod's node affinity/selector"


def _filter_groups(bindings: Bindings, pod: Pod) -> Iterator[list[Filter]]:
    """Yields the filters in groups. The scheduler reports every failure in the first group that a node fails."""
    template, relations = pod.template, bindings.relations
    if template.placement.host_ports:
        yield [_ports(bindings, template.placement.host_ports)]
    yield [_room(bindings, resource, milli) for resource, milli in template.needs.items()]
    for constraint in relations.must_spread.get(template, ()):
        domains = bindings.domains(constraint.spread.topology_key)
        yield [_outside_domains(f"{_SPREAD} (missing required label)", domains, {None})]
        yield [_outside_domains(_SPREAD, domains, set(domains) - open_domains(bindings, pod, constraint))]
    if needs := relations.needs.get(template):
        yield from ([check] for check in _affinity(bindings, template, needs))
    for terms, reason in (
        (relations.avoids, "node(s) didn't match pod anti-affinity rules"),
        (relations.avoided_by, "node(s) didn't satisfy existing pods anti-affinity rules"),
    ):
        for term in terms.get(template, ()):
            if taken := bindings.by_domain(term.group, term.key):
                yield [_outside_domains(reason, bindings.domains(term.key), set(taken))]


def _room(bindings: Bindings, resource: str, milli: int) -> Filter:
    free = bindings.free[resource]
    reason = "Too many pods" if resource == "pods" else f"Insufficient {resource}"
    return Filter(reason, lambda nodes: [node for node in nodes if free[node] >= milli])


def _ports(bindings: Bindings, wanted: tuple[HostPort, ...]) -> Filter:
    def is_free(node: int) -> bool:
        return not any(_clash(mine, theirs) for theirs in bindings.ports[node] for mine in wanted)

    reason = "node(s) didn't have free ports for the requested pod ports"
    return Filter(reason, lambda nodes: list(filter(is_free, nodes)))


def _clash(one: HostPort, other: HostPort) -> bool:
    return (one.port, one.protocol) == (other.port, other.protocol) and (
        one.address == other.address or one.address in _ALL_ADDRESSES or other.address in _ALL_ADDRESSES
    )


def _affinity(bindings: Bindings, template: PodTemplate, needs: list[Term]) -> Iterator[Filter]:
    hosts = [bindings.by_domain(term.group, term.key) for term in needs]
    is_first_of_its_group = not any(hosts) and template in needs[0].group
    for term, hosting in zip(needs, hosts, strict=True):
        domains = bindings.domains(term.key)
        barred = {None} if is_first_of_its_group else set(domains).difference(hosting)
        yield _outside_domains("node(s) didn't match pod affinity rules", domains, set(barred))


def _outside_domains(reason: str, domains: list[str | None], barred: set[str | None]) -> Filter:
    return Filter(reason, lambda nodes: [node for node in nodes if domains[node] not in barred])
