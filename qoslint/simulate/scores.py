"""Scores nodes for a pod as kube-scheduler does, with the weights of its default profile."""

from math import floor

from qoslint.kube.fit import term_matches, tolerates
from qoslint.model.simulation import Strategy
from qoslint.simulate.bindings import Bindings
from qoslint.simulate.spread import spread_scores
from qoslint.simulate.templates import Pod, PodTemplate


def best_nodes(bindings: Bindings, pod: Pod, nodes: list[int], strategy: Strategy) -> list[int]:
    """Returns those of the feasible nodes that tie for the top score."""
    if strategy is Strategy.FIRST_FIT or len(nodes) < 2:
        return nodes[:1]
    totals = _resource_scores(bindings, pod.template, nodes, packs=strategy is Strategy.MOST_ALLOCATED)
    # A plugin that would give all nodes one score gives None.
    for weight, scores in (
        (3, _taint_scores(bindings, pod.template, nodes)),
        (2, _node_affinity_scores(bindings, pod.template, nodes)),
        (2, _pod_affinity_scores(bindings, pod.template, nodes)),
        (2, spread_scores(bindings, pod, nodes)),
    ):
        if scores:
            totals = [total + weight * score for total, score in zip(totals, scores, strict=True)]
    top = max(totals)
    return [node for node, total in zip(nodes, totals, strict=True) if total == top]


def _resource_scores(bindings: Bindings, template: PodTemplate, nodes: list[int], *, packs: bool) -> list[int]:
    """Adds BalancedAllocation to Least- or MostAllocated. It is written out, as it runs for every pod on every node."""
    (cpu, memory), (scored_cpu, scored_memory) = template.size, template.size_arriving
    balances, amounts = bool(cpu or memory), bindings.amounts
    scores = []
    for node in nodes:
        all_cpu, all_memory, booked_cpu, booked_memory, cpu_left, memory_left = amounts[node]
        cpu_left -= scored_cpu
        memory_left -= scored_memory
        if cpu_left < 0:
            cpu_left = 0
        if memory_left < 0:
            memory_left = 0
        if packs:
            cpu_left, memory_left = all_cpu - cpu_left, all_memory - memory_left
        if not (all_cpu and all_memory):
            # A resource that the node does not list is left out, and a single one is always in balance.
            scores.append((cpu_left + memory_left) * 100 // (all_cpu or all_memory or 1) + 100 * balances)
            continue
        score = (cpu_left * 100 // all_cpu + memory_left * 100 // all_memory) // 2
        if balances:
            booked_cpu += cpu
            booked_memory += memory
            cpu_share = booked_cpu / all_cpu if booked_cpu < all_cpu else 1.0
            memory_share = booked_memory / all_memory if booked_memory < all_memory else 1.0
            score += floor((1.0 - abs(cpu_share - memory_share) * 0.5) * 100.0)
        scores.append(score)
    return scores


def _taint_scores(bindings: Bindings, template: PodTemplate, nodes: list[int]) -> list[int] | None:
    tolerations = template.placement.tolerations

    def untolerated() -> dict[int, int]:
        counts = (
            sum(taint.effect == "PreferNoSchedule" and not tolerates(tolerations, taint) for taint in node.taints)
            for node in bindings.nodes
        )
        return {number: count for number, count in enumerate(counts) if count}

    shares = _normalize(bindings.remember(("soft taints", tolerations), untolerated), nodes)
    return shares and [100 - share for share in shares]


def _node_affinity_scores(bindings: Bindings, template: PodTemplate, nodes: list[int]) -> list[int] | None:
    terms = template.placement.preferred_nodes
    if not terms:
        return None

    def weights() -> dict[int, int]:
        sums = (sum(term.weight for term in terms if term_matches(term, node)) for node in bindings.nodes)
        return dict(enumerate(sums))

    return _normalize(bindings.remember(("preferred nodes", terms), weights), nodes)


def _normalize(by_node: dict[int, int], nodes: list[int]) -> list[int] | None:
    """Scales scores so that the highest is 100, as DefaultNormalizeScore does."""
    raw = [by_node.get(node, 0) for node in nodes] if by_node else []
    most = max(raw, default=0)
    return [100 * value // most for value in raw] if most else None


def _pod_affinity_scores(bindings: Bindings, template: PodTemplate, nodes: list[int]) -> list[int] | None:
    raw: list[int] = []
    for term in bindings.relations.prefers.get(template, ()):
        if counts := bindings.by_domain(term.group, term.key):
            domains, weight = bindings.domains(term.key), term.weight
            before = zip(nodes, raw or [0] * len(nodes), strict=True)
            raw = [total + weight * counts.get(domains[node], 0) for node, total in before]
    least, most = min(raw, default=0), max(raw, default=0)
    return [int(100 * ((value - least) / (most - least))) for value in raw] if most > least else None
