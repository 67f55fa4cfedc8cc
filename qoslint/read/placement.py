"""Reads what a pod asks of the scheduler."""

from collections.abc import Iterator

from qoslint.model.placement import (
    ANYWHERE,
    HostPort,
    NodeTerm,
    Placement,
    PodTerm,
    Requirement,
    Selector,
    Spread,
    Toleration,
)
from qoslint.read.fields import Fields, Tree, is_set
from qoslint.read.placeholders import has_placeholder

_KEYS = frozenset(
    "nodeName nodeSelector affinity tolerations topologySpreadConstraints hostNetwork schedulingGates".split()  # noqa: SIM905
)
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def read_placement(fields: Fields, spec: Tree, host_ports: list[HostPort]) -> Placement:
    if not host_ports and _KEYS.isdisjoint(spec):
        return ANYWHERE
    affinity = fields.mapping(spec, "affinity")
    nodes = fields.mapping(affinity, "nodeAffinity")
    required = fields.mappings(fields.mapping(nodes, _REQUIRED), "nodeSelectorTerms")
    node_name = fields.text(spec, "nodeName")
    return Placement(
        node_name="" if has_placeholder(node_name) else node_name,
        node_selector=read_pairs(fields, spec, "nodeSelector"),
        required_nodes=tuple(_node_term(fields, term) for term, _ in required) or None,
        preferred_nodes=tuple(
            _node_term(fields, fields.mapping(entry, "preference"), fields.count_or(entry, "weight", 1))
            for entry, _ in fields.mappings(nodes, _PREFERRED)
        ),
        tolerations=read_tolerations(fields, spec),
        affinity=tuple(_pod_terms(fields, fields.mapping(affinity, "podAffinity"))),
        anti_affinity=tuple(_pod_terms(fields, fields.mapping(affinity, "podAntiAffinity"))),
        spread=tuple(_spread(fields, entry) for entry, _ in fields.mappings(spec, "topologySpreadConstraints")),
        host_ports=tuple(host_ports),
        host_network=fields.flag(spec, "hostNetwork"),
        gated=bool(fields.items(spec, "schedulingGates")),
    )


def read_host_ports(fields: Fields, container: Tree, host_network: bool) -> Iterator[HostPort]:
    for port, _ in fields.mappings(container, "ports"):
        node = port.get("hostPort") or (port.get("containerPort") if host_network else None)
        # A port decides nothing but placement, so a placeholder here is no reason to skip the pod.
        if node is not None and isinstance(node.value, str) and not has_placeholder(node.value):
            number = fields.count_or(port, "hostPort" if "hostPort" in port else "containerPort", 0)
            if number:
                yield HostPort(number, fields.text(port, "protocol") or "TCP", fields.text(port, "hostIP"))


def read_tolerations(fields: Fields, parent: Tree) -> tuple[Toleration, ...]:
    return tuple(
        Toleration(
            key=fields.text(entry, "key"),
            operator=fields.text(entry, "operator") or "Equal",
            value=fields.text(entry, "value"),
            effect=fields.text(entry, "effect"),
        )
        for entry, _ in fields.mappings(parent, "tolerations")
    )


def read_pairs(fields: Fields, parent: Tree, key: str) -> Selector:
    """Reads a selector that is written as a plain mapping."""
    pairs = fields.mapping(parent, key)
    return _without_placeholders([Requirement(label, "In", (fields.text(pairs, label),)) for label in pairs])


def read_selector(fields: Fields, parent: Tree, key: str) -> Selector | None:
    if not is_set(parent, key):
        return None
    selector = fields.mapping(parent, key)
    pairs = read_pairs(fields, selector, "matchLabels")
    return pairs + _expressions(fields, selector, "matchExpressions") if "matchExpressions" in selector else pairs


def _expressions(fields: Fields, parent: Tree, key: str) -> Selector:
    return _without_placeholders(
        [
            Requirement(fields.text(entry, "key"), fields.text(entry, "operator"), fields.texts(entry, "values"))
            for entry, _ in fields.mappings(parent, key)
        ]
    )


def _without_placeholders(requirements: list[Requirement]) -> Selector:
    """Turns a requirement with a placeholder, which may become any value, into one that the label exists."""
    return tuple(
        Requirement(each.key, "Exists") if each.operator == "In" and any(map(has_placeholder, each.values)) else each
        for each in requirements
    )


def _node_term(fields: Fields, term: Tree, weight: int = 0) -> NodeTerm:
    return NodeTerm(_expressions(fields, term, "matchExpressions"), _expressions(fields, term, "matchFields"), weight)


def _pod_terms(fields: Fields, affinity: Tree) -> Iterator[PodTerm]:
    for term, _ in fields.mappings(affinity, _REQUIRED):
        yield _pod_term(fields, term, 0)
    for entry, _ in fields.mappings(affinity, _PREFERRED):
        yield _pod_term(fields, fields.mapping(entry, "podAffinityTerm"), fields.count_or(entry, "weight", 1) or 1)


def _pod_term(fields: Fields, term: Tree, weight: int) -> PodTerm:
    return PodTerm(
        selector=read_selector(fields, term, "labelSelector"),
        topology_key=fields.text(term, "topologyKey"),
        namespaces=fields.texts(term, "namespaces"),
        namespace_selector=read_selector(fields, term, "namespaceSelector"),
        weight=weight,
        match_label_keys=fields.texts(term, "matchLabelKeys"),
        mismatch_label_keys=fields.texts(term, "mismatchLabelKeys"),
    )


def _spread(fields: Fields, entry: Tree) -> Spread:
    return Spread(
        selector=read_selector(fields, entry, "labelSelector"),
        topology_key=fields.text(entry, "topologyKey"),
        max_skew=fields.count_or(entry, "maxSkew", 1),
        required=fields.text(entry, "whenUnsatisfiable") != "ScheduleAnyway",
        min_domains=fields.count_or(entry, "minDomains", 1),
        honours_affinity=fields.text(entry, "nodeAffinityPolicy") != "Ignore",
        honours_taints=fields.text(entry, "nodeTaintsPolicy") == "Honor",
        match_label_keys=fields.texts(entry, "matchLabelKeys"),
    )
