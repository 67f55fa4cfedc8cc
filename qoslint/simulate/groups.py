"""Finds the pods that a selector picks, without looking at every pod for every selector."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from qoslint.kube.selectors import matches
from qoslint.model.placement import PodTerm, Requirement, Selector
from qoslint.model.policy import Namespace, Policy
from qoslint.simulate.templates import PodTemplate

Group = frozenset[PodTemplate]
NOBODY: Group = frozenset()


class Groups:
    def __init__(self, templates: Sequence[PodTemplate], policies: Iterable[Policy]) -> None:
        self._by_namespace: dict[str, list[PodTemplate]] = defaultdict(list)
        self._by_label: dict[tuple[str, str, str], list[PodTemplate]] = defaultdict(list)
        for template in templates:
            self._by_namespace[template.ref.namespace].append(template)
            for key, value in template.labels.items():
                self._by_label[template.ref.namespace, key, value].append(template)
        self._namespace_labels = {name: {"kubernetes.io/metadata.name": name} for name in self._by_namespace}
        for policy in policies:
            if isinstance(policy, Namespace) and (labels := self._namespace_labels.get(policy.ref.name)):
                labels.update({key: stated.value for key, stated in policy.labels.items()})
        self._found: dict[tuple[tuple[str, ...], Selector], Group] = {}

    def select(self, selector: Selector | None, *namespaces: str) -> Group:
        if selector is None:
            return NOBODY
        group = self._found.get((namespaces, selector))
        if group is None:
            candidates = (each for namespace in namespaces for each in self._candidates(selector, namespace))
            group = frozenset(each for each in candidates if matches(selector, each.labels))
            self._found[namespaces, selector] = group
        return group

    def of_term(self, term: PodTerm, holder: PodTemplate) -> Group:
        selector = add_own_labels(term.selector, holder, term.match_label_keys)
        selector = add_own_labels(selector, holder, term.mismatch_label_keys, "NotIn")
        if term.namespace_selector is None:
            return self.select(selector, *(term.namespaces or (holder.ref.namespace,)))
        picked = (name for name, labels in self._namespace_labels.items() if matches(term.namespace_selector, labels))
        return self.select(selector, *term.namespaces, *picked)

    def _candidates(self, selector: Selector, namespace: str) -> list[PodTemplate]:
        shortest = self._by_namespace.get(namespace, [])
        for key, operator, values in selector:
            if operator == "In" and len(values) == 1:
                shortest = min(shortest, self._by_label.get((namespace, key, values[0]), []), key=len)
        return shortest


def add_own_labels(
    selector: Selector | None, holder: PodTemplate, keys: Iterable[str], operator: str = "In"
) -> Selector | None:
    """Adds to a selector the pod's own labels that matchLabelKeys or mismatchLabelKeys name."""
    if selector is None:
        return None
    return selector + tuple(Requirement(key, operator, (holder.labels[key],)) for key in keys if key in holder.labels)
