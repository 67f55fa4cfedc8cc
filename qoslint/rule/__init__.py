"""All that a rule imports. Internal for now; docs/architecture.md says how to write a rule."""

from qoslint.kube.fit import allocatable, fits, lacking, may_use
from qoslint.kube.oom import LEAST_MEMORY_LIMIT, NODE_CRITICAL
from qoslint.kube.qos import is_guaranteed_shaped
from qoslint.kube.quota import charge, charged_resource
from qoslint.kube.totals import ceiling
from qoslint.model.finding import Edit, Fix, Problem, Severity
from qoslint.model.objects import Block, BlockKind, Declaration, ObjectRef, Refusal, Shadowed
from qoslint.model.placement import Node
from qoslint.model.policy import LimitRange, PriorityClass, Quota, Utilization
from qoslint.model.quantity import BINARY, GI, MI, ONE, Cause, Resolved, in_bytes, show, split
from qoslint.model.scope import Scope
from qoslint.model.span import Label, Span
from qoslint.model.spelling import article, counted, did_you_mean, excerpted, listed
from qoslint.model.workload import Container, QoS, Role, Workload
from qoslint.rule.context import Context, Unused
from qoslint.rule.guaranteed import how_to_guarantee, raised_requests, shortfalls
from qoslint.rule.phrases import (
    assumption,
    has_pods,
    how_to_size,
    largest,
    ratio,
    refused,
    request_key,
    respelt,
    running,
    unsized,
    values_of,
)

__all__ = [
    "BINARY",
    "GI",
    "LEAST_MEMORY_LIMIT",
    "MI",
    "NODE_CRITICAL",
    "ONE",
    "Block",
    "BlockKind",
    "Cause",
    "Container",
    "Context",
    "Declaration",
    "Edit",
    "Fix",
    "Label",
    "LimitRange",
    "Node",
    "ObjectRef",
    "PriorityClass",
    "Problem",
    "QoS",
    "Quota",
    "Refusal",
    "Resolved",
    "Role",
    "Scope",
    "Severity",
    "Shadowed",
    "Span",
    "Unused",
    "Utilization",
    "Workload",
    "allocatable",
    "article",
    "assumption",
    "ceiling",
    "charge",
    "charged_resource",
    "counted",
    "did_you_mean",
    "excerpted",
    "fits",
    "has_pods",
    "how_to_guarantee",
    "how_to_size",
    "in_bytes",
    "is_guaranteed_shaped",
    "lacking",
    "largest",
    "listed",
    "may_use",
    "raised_requests",
    "ratio",
    "refused",
    "request_key",
    "respelt",
    "running",
    "shortfalls",
    "show",
    "split",
    "unsized",
    "values_of",
]
