"""Filters and scores nodes by topology spread, as the PodTopologySpread plugin does."""

import math
from collections.abc import Sequence

from qoslint.kube.fit import selects, untolerated
from qoslint.simulate.bindings import Bindings
from qoslint.simulate.nodes import HOSTNAME
from qoslint.simulate.relations import Constraint
from qoslint.simulate.templates import Pod

Counts = dict[str | None, int]


def open_domains(bindings: Bindings, pod: Pod, constraint: Constraint) -> set[str | None]:
    """Returns the domains in which one more such pod keeps the skew within a required constraint."""
    spread = constraint.spread
    keys = tuple(each.spread.topology_key for each in bindings.relations.must_spread[pod.template])
    counts = _counts(bindings, pod, constraint, keys)
    fewest = min(counts.values()) if len(counts) >= max(spread.min_domains, 1) else 0
    most = fewest + spread.max_skew - (pod.template in constraint.group)
    return {value for value in bindings.domains(spread.topology_key) if counts.get(value, 0) <= most}


def spread_scores(bindings: Bindings, pod: Pod, nodes: list[int]) -> list[int] | None:
    """Returns each node's score, or None when all would score alike."""
    constraints = bindings.relations.should_spread.get(pod.template)
    if not constraints or all(_scores_all_alike(bindings, constraint) for constraint in constraints):
        return None
    # Under the default constraints, a node that lacks one key is still scored by the other.
    keys = tuple(each.spread.topology_key for each in constraints) if pod.template.placement.spread else ()
    labelled = nodes
    for key in keys:
        domains = bindings.domains(key)
        labelled = [node for node in labelled if domains[node] is not None]
    if not labelled:
        return None
    sums = [0.0] * len(labelled)
    for constraint in constraints:
        penalties = _penalties(bindings, pod, constraint, keys, labelled)
        sums = [total + penalty for total, penalty in zip(sums, penalties, strict=True)]
    rounded = {total: int(total + 0.5) for total in set(sums)}
    least, most = min(rounded.values()), max(rounded.values())
    scores = {total: 100 * (most + least - raw) // most if most else 100 for total, raw in rounded.items()}
    by_node = dict(zip(labelled, map(scores.__getitem__, sums), strict=True))
    return [by_node.get(node, 0) for node in nodes]


def _scores_all_alike(bindings: Bindings, constraint: Constraint) -> bool:
    key = constraint.spread.topology_key
    is_even = bindings.remember(("even", key), lambda: len({value is None for value in bindings.domains(key)}) == 1)
    return is_even and not bindings.tally(constraint.group)


def _penalties(
    bindings: Bindings, pod: Pod, constraint: Constraint, keys: Sequence[str], nodes: list[int]
) -> list[float]:
    key, floor = constraint.spread.topology_key, constraint.spread.max_skew - 1
    if key == HOSTNAME:
        tally, weight = bindings.tally(constraint.group), math.log(len(nodes) + 2)
        return [tally[node] * weight + floor if node in tally else floor for node in nodes]
    domains, counts = bindings.domains(key), _counts(bindings, pod, constraint, keys)
    present = {domains[node] for node in nodes}
    weight = math.log(len(present) + 2)
    by_domain = {value: 0 if value is None else counts.get(value, 0) * weight + floor for value in present}
    return [by_domain[domains[node]] for node in nodes]


def _counts(bindings: Bindings, pod: Pod, constraint: Constraint, keys: Sequence[str]) -> Counts:
    """Counts the matching pods in each domain, on the nodes that have all these keys and that the policies include."""
    spread, placement = constraint.spread, pod.template.placement

    def included() -> tuple[set[int], Counts]:
        nodes = {
            number
            for number, node in enumerate(bindings.nodes)
            if all(bindings.domains(key)[number] is not None for key in keys)
            and (not spread.honours_affinity or (selects(placement, node) and pod.only_node in ("", node.name)))
            and (not spread.honours_taints or untolerated(placement, node) is None)
        }
        return nodes, {domains[node]: 0 for node in nodes}

    domains = bindings.domains(spread.topology_key)
    policies = (spread.topology_key, spread.honours_affinity, spread.honours_taints)
    nodes, empty = bindings.remember(("included", keys, policies, pod.node_choice), included)
    counts = empty.copy()
    for node, pods in bindings.tally(constraint.group).items():
        if node in nodes:
            counts[domains[node]] += pods
    return counts
