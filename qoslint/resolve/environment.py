"""The policies that one pod meets."""

from collections.abc import Mapping
from typing import NamedTuple

from qoslint.model.objects import ObjectRef
from qoslint.model.policy import LimitRange, Namespace, PriorityClass, Quota, RuntimeClass
from qoslint.model.span import Span, Stated
from qoslint.resolve.limit_ranges import Defaults


def _built_in(name: str, value: int) -> PriorityClass:
    span = Span("built into Kubernetes")
    return PriorityClass(ObjectRef("PriorityClass", "", name), span, Stated(value, span))


SYSTEM_CLASSES = {
    name: _built_in(name, value)
    for name, value in (("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000))
}


class Environment(NamedTuple):
    limit_ranges: tuple[LimitRange, ...]
    offers: tuple[Defaults, ...]  # of those LimitRanges
    quotas: tuple[Quota, ...]
    namespace: Namespace | None
    priority_classes: Mapping[str, PriorityClass]
    default_class: PriorityClass | None
    runtime_classes: Mapping[str, RuntimeClass]
    known_in_full: frozenset[str]  # kinds
    refused: frozenset[ObjectRef]  # policies with a finding of their own
