"""Finds the pods that a pod which fits nowhere would displace, as the DefaultPreemption plugin does."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from qoslint.model.objects import ObjectRef
from qoslint.simulate.bindings import Bindings
from qoslint.simulate.filters import feasible_nodes, usable_nodes
from qoslint.simulate.relations import Budget
from qoslint.simulate.templates import Pod


class NodeChoice(NamedTuple):
    node: int
    victims: tuple[Pod, ...] = ()  # the most important first
    violations: int = 0  # of disruption budgets


class Preemption:
    def __init__(self, bindings: Bindings, pods: Iterable[Pod], started: Mapping[Pod, int]) -> None:
        """`pods` are all that should run, and `started` says when each placed one did."""
        self._bindings = bindings
        self._started = started
        self._expected = Counter(pod.template for pod in pods)
        self._running_at_first = Counter(pod.template for pod in pods if pod.is_bound)

    def best(self, pod: Pod) -> list[NodeChoice]:
        """Returns the choices of node and victims that tie for the least harm."""
        priority = pod.template.priority
        anyone_below = any(count and other < priority for other, count in self._bindings.priorities.items())
        if not anyone_below or not pod.template.may_preempt:
            return []
        allowances: dict[ObjectRef, int] = {}
        found = (self._candidate(pod, node, allowances) for node in usable_nodes(self._bindings, pod))
        ranked = [(self._harm(candidate), candidate) for candidate in found if candidate]
        least = min((harm for harm, _ in ranked), default=None)
        return [candidate for harm, candidate in ranked if harm == least]

    def _importance(self, pod: Pod) -> tuple[int, int, int]:
        return -pod.template.priority, self._started[pod], pod.order

    def _candidate(self, pod: Pod, node: int, allowances: dict[ObjectRef, int]) -> NodeChoice | None:
        """Mirrors SelectVictimsOnNode: takes all lesser pods off the node, and puts back each that can stay."""
        bindings, priority = self._bindings, pod.template.priority
        lesser = sorted(
            (each for each in bindings.residents[node] if each.template.priority < priority), key=self._importance
        )
        if not lesser:
            return None
        protected = self._protected_pods(lesser, allowances)
        for other in lesser:
            bindings.unbind(other)
        victims = lesser
        if can_fit := bool(feasible_nodes(bindings, pod, [node])):
            victims = []
            for other in sorted(lesser, key=lambda each: each not in protected):
                bindings.bind(other, node)
                if not feasible_nodes(bindings, pod, [node]):
                    bindings.unbind(other)
                    victims.append(other)
        for victim in victims:
            bindings.bind(victim, node)
        if not can_fit or not victims:
            return None
        victims.sort(key=self._importance)
        return NodeChoice(node=node, victims=tuple(victims), violations=len(protected.intersection(victims)))

    def _protected_pods(self, pods: list[Pod], allowances: dict[ObjectRef, int]) -> set[Pod]:
        """Mirrors filterPodsWithPDBViolation: the pods that a budget could not spare if all of these went."""
        spent: Counter[ObjectRef] = Counter()
        protected = set()
        for pod in pods:
            for budget in self._bindings.relations.budgets.get(pod.template, ()):
                ref = budget.policy.ref
                if ref not in allowances:
                    allowances[ref] = self._allowance(budget)
                spent[ref] += 1
                if spent[ref] > allowances[ref]:
                    protected.add(pod)
        return protected

    def _allowance(self, budget: Budget) -> int:
        """Returns the disruptionsAllowed that the disruption controller would write into the budget's status now."""
        policy, healthy = budget.policy, sum(self._bindings.tally(budget.group).values())
        if policy.disruptions_allowed is not None:
            lost = sum(self._running_at_first[template] for template in budget.group) - healthy
            return policy.disruptions_allowed - max(lost, 0)
        expected = sum(self._expected[template] for template in budget.group)
        if policy.max_unavailable is not None:
            return healthy - max(expected - policy.max_unavailable.of(expected), 0)
        return healthy - policy.min_available.of(expected) if policy.min_available is not None else 0

    def _harm(self, candidate: NodeChoice) -> tuple[int, ...]:
        """Mirrors pickOneNodeForPreemption."""
        victims = candidate.victims
        total = sum(victim.template.priority + 2**31 for victim in victims)
        return candidate.violations, victims[0].template.priority, total, len(victims), -self._started[victims[0]]
