"""What each pod has to do with other pods: affinity, spreading and budgets, with the selectors already evaluated."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qoslint.model.objects import ObjectRef
from qoslint.model.placement import Node, Spread
from qoslint.model.policy import DisruptionBudget, Policy, Service
from qoslint.simulate.groups import NOBODY, Group, Groups, with_own_labels
from qoslint.simulate.nodes import HOSTNAME, ZONE, domain
from qoslint.simulate.templates import Template

DEFAULT_SPREAD = (Spread((), HOSTNAME, 3, required=False), Spread((), ZONE, 5, required=False))
_HARD_AFFINITY_WEIGHT = 1
# The scheduler spreads the pods of the first three. The others make their pods through one of those.
_REPLICATED = ("ReplicaSet", "StatefulSet", "ReplicationController", "Deployment", "Rollout", "DeploymentConfig")


class Tie(NamedTuple):
    """To the pods of a group that share a node's value of the key."""

    group: Group
    key: str
    weight: int = 0


class Constraint(NamedTuple):
    group: Group
    spread: Spread


class Budget(NamedTuple):
    group: Group
    policy: DisruptionBudget


class Relations:
    """Each table leaves out the templates that it has nothing to say about."""

    def __init__(self, templates: Sequence[Template], policies: Sequence[Policy], nodes: Sequence[Node]) -> None:
        self.needs: dict[Template, list[Tie]] = defaultdict(list)
        self.shuns: dict[Template, list[Tie]] = defaultdict(list)
        self.shunned_by: dict[Template, list[Tie]] = defaultdict(list)
        self.prefers: dict[Template, list[Tie]] = defaultdict(list)  # or is preferred by
        self.must_spread: dict[Template, list[Constraint]] = defaultdict(list)
        self.should_spread: dict[Template, list[Constraint]] = defaultdict(list)
        self.budgets: dict[Template, list[Budget]] = defaultdict(list)
        self.unknown_keys = _unknown_keys(templates, nodes)
        self._groups = Groups(templates, policies)
        self._add_affinity(templates)
        self._add_spread(templates)
        self._add_default_spread(templates, policies)
        self._add_budgets(policies)

    def _add_affinity(self, templates: Sequence[Template]) -> None:
        """A term also acts on the pods that it selects, when they arrive later."""
        holders: dict[Tie, list[Template]] = defaultdict(list)
        for template in templates:
            if template.placement.affinity or template.placement.anti_affinity:
                for tie in self._own_ties(template):
                    holders[tie].append(template)
        for tie, its_holders in holders.items():
            back = tie._replace(group=frozenset(its_holders))
            for template in tie.group:
                (self.prefers if tie.weight else self.shunned_by)[template].append(back)

    def _own_ties(self, template: Template) -> list[Tie]:
        """Files the template's terms, and returns how they bear on others. Weight 0 is required anti-affinity."""
        needs, weights = [], Counter[tuple[Group, str]]()
        for sign, terms in ((1, template.placement.affinity), (-1, template.placement.anti_affinity)):
            for term in (term for term in terms if term.topology_key not in self.unknown_keys):
                tie = Tie(self._groups.of_term(term, template), term.topology_key, sign * term.weight)
                if term.weight:
                    self.prefers[template].append(tie)
                    weights[tie.group, tie.key] += tie.weight
                elif sign > 0:
                    needs.append(tie)
                    weights[tie.group, tie.key] += _HARD_AFFINITY_WEIGHT
                else:
                    self.shuns[template].append(tie)
        if needs:
            # Only a pod that matches every required term counts for any of them.
            common = needs[0].group.intersection(*(tie.group for tie in needs))
            self.needs[template] = [tie._replace(group=common) for tie in needs]
        return [Tie(*where, weight) for where, weight in weights.items() if weight] + self.shuns.get(template, [])

    def _add_spread(self, templates: Sequence[Template]) -> None:
        for template in templates:
            for spread in template.placement.spread:
                if spread.topology_key not in self.unknown_keys:
                    # The scheduler counts no pods for an empty selector.
                    selector = with_own_labels(spread.selector, template, spread.match_label_keys) or None
                    constraint = Constraint(self._groups.select(selector, template.ref.namespace), spread)
                    (self.must_spread if spread.required else self.should_spread)[template].append(constraint)

    def _add_default_spread(self, templates: Sequence[Template], policies: Sequence[Policy]) -> None:
        """Mirrors DefaultSelector: a pod's peers are those that its controller and all of its Services select."""
        peers = dict(self._replica_groups(templates))
        for policy in policies:
            if isinstance(policy, Service) and policy.selector:
                group = self._groups.select(policy.selector, policy.ref.namespace)
                for template in group:
                    peers[template] = peers[template] & group if template in peers else group
        for template, group in peers.items():
            if not template.placement.spread:
                self.should_spread[template] = [Constraint(group, spread) for spread in DEFAULT_SPREAD]

    def _replica_groups(self, templates: Sequence[Template]) -> Iterator[tuple[Template, Group]]:
        families: dict[ObjectRef, list[Template]] = defaultdict(list)
        for template in templates:
            owner = template.controller or template.workload.manifest.owner
            controller = owner if template.ref.kind == "Pod" else template.ref
            if controller and controller.kind in _REPLICATED:
                families[controller].append(template)
        for controller, members in families.items():
            selector = next((each.workload.manifest.selector for each in members if each.ref == controller), None)
            # A Deployment's ReplicaSet also selects by a hash, which no other pod has.
            by_selector = (
                NOBODY if controller.kind == "Deployment" else self._groups.select(selector, controller.namespace)
            )
            group = by_selector.union(members)
            for template in members:
                yield template, group

    def _add_budgets(self, policies: Sequence[Policy]) -> None:
        for policy in policies:
            # In preemption, an empty selector protects nothing, and nothing protects a pod without labels.
            if isinstance(policy, DisruptionBudget) and policy.selector:
                budget = Budget(self._groups.select(policy.selector, policy.ref.namespace), policy)
                for template in budget.group:
                    if template.labels:
                        self.budgets[template].append(budget)


def topology_keys(template: Template) -> set[str]:
    placement = template.placement
    keys = {term.topology_key for term in placement.affinity + placement.anti_affinity}
    return keys.union(spread.topology_key for spread in placement.spread)


def _unknown_keys(templates: Sequence[Template], nodes: Sequence[Node]) -> set[str]:
    """Sketched nodes may well have these labels, so their absence must keep no pod pending."""
    if not any(node.sketched for node in nodes):
        return set()
    keys = {key for template in templates for key in topology_keys(template)}
    return {key for key in keys if all(domain(node, key) is None for node in nodes)}
