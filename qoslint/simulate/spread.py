"""PodTopologySpread: its filter and its score."""

import math
from collections.abc import Sequence

from qoslint.kube.fit import selects, untolerated
from qoslint.simulate.cluster import Cluster
from qoslint.simulate.nodes import HOSTNAME
from qoslint.simulate.relations import Constraint
from qoslint.simulate.templates import Pod

Counts = dict[str | None, int]


def open_domains(cluster: Cluster, pod: Pod, constraint: Constraint) -> set[str | None]:
    """The domains in which one more such pod keeps the skew within a required constraint."""
    spread = constraint.spread
    keys = tuple(each.spread.topology_key for each in cluster.relations.must_spread[pod.template])
    counts = _counts(cluster, pod, constraint, keys)
    fewest = min(counts.values()) if len(counts) >= max(spread.min_domains, 1) else 0
    most = fewest + spread.max_skew - (pod.template in constraint.group)
    return {value for value in cluster.domains(spread.topology_key) if counts.get(value, 0) <= most}


def spread_scores(cluster: Cluster, pod: Pod, nodes: list[int]) -> list[int] | None:
    """None when all nodes would score alike."""
    constraints = cluster.relations.should_spread.get(pod.template)
    if not constraints or all(_is_moot(cluster, constraint) for constraint in constraints):
        return None
    # Under the default constraints, a node that lacks one key is still scored by the other.
    keys = tuple(each.spread.topology_key for each in constraints) if pod.template.placement.spread else ()
    labelled = nodes
    for key in keys:
        domains = cluster.domains(key)
        labelled = [node for node in labelled if domains[node] is not None]
    if not labelled:
        return None
    sums = [0.0] * len(labelled)
    for constraint in constraints:
        penalties = _penalties(cluster, pod, constraint, keys, labelled)
        sums = [total + penalty for total, penalty in zip(sums, penalties, strict=True)]
    rounded = {total: int(total + 0.5) for total in set(sums)}
    least, most = min(rounded.values()), max(rounded.values())
    scores = {total: 100 * (most + least - raw) // most if most else 100 for total, raw in rounded.items()}
    by_node = dict(zip(labelled, map(scores.__getitem__, sums), strict=True))
    return [by_node.get(node, 0) for node in nodes]


def _is_moot(cluster: Cluster, constraint: Constraint) -> bool:
    key = constraint.spread.topology_key
    is_even = cluster.remember(("even", key), lambda: len({value is None for value in cluster.domains(key)}) == 1)
    return is_even and not cluster.tally(constraint.group)


def _penalties(
    cluster: Cluster, pod: Pod, constraint: Constraint, keys: Sequence[str], nodes: list[int]
) -> list[float]:
    key, floor = constraint.spread.topology_key, constraint.spread.max_skew - 1
    if key == HOSTNAME:
        tally, weight = cluster.tally(constraint.group), math.log(len(nodes) + 2)
        return [tally[node] * weight + floor if node in tally else floor for node in nodes]
    domains, counts = cluster.domains(key), _counts(cluster, pod, constraint, keys)
    present = {domains[node] for node in nodes}
    weight = math.log(len(present) + 2)
    by_domain = {value: 0 if value is None else counts.get(value, 0) * weight + floor for value in present}
    return [by_domain[domains[node]] for node in nodes]


def _counts(cluster: Cluster, pod: Pod, constraint: Constraint, keys: Sequence[str]) -> Counts:
    """The matching pods in each domain, on the nodes that have all these keys and that the policies include."""
    spread, placement = constraint.spread, pod.template.placement

    def included() -> tuple[set[int], Counts]:
        nodes = {
            number
            for number, node in enumerate(cluster.nodes)
            if all(cluster.domains(key)[number] is not None for key in keys)
            and (not spread.honours_affinity or (selects(placement, node) and pod.only_node in ("", node.name)))
            and (not spread.honours_taints or untolerated(placement, node) is None)
        }
        return nodes, {domains[node]: 0 for node in nodes}

    domains = cluster.domains(spread.topology_key)
    policies = (spread.topology_key, spread.honours_affinity, spread.honours_taints)
    nodes, empty = cluster.remember(("included", keys, policies, pod.node_choice), included)
    counts = empty.copy()
    for node, pods in cluster.tally(constraint.group).items():
        if node in nodes:
            counts[domains[node]] += pods
    return counts
