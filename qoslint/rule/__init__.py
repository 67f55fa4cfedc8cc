"""All that a rule imports. Internal for now; CONTRIBUTING.md says how to write a rule."""

from qoslint.kube.booking import QuotaAccount, Replicas, booked_workloads, has_pods, is_job, quota_accounts
from qoslint.kube.claim_totals import charged_claims
from qoslint.kube.combinations import Combination, combinations, own_quotas, shared_accounts, split_by_namespace
from qoslint.kube.critical import is_critical
from qoslint.kube.fit import allocatable
from qoslint.kube.node_sets import NodeFinder
from qoslint.kube.oom import LEAST_MEMORY_LIMIT, NODE_CRITICAL
from qoslint.kube.pod_sums import ceiling
from qoslint.kube.pool_labels import alternatives, unmet_requirement, untolerated_taint
from qoslint.kube.pools import ALL_NODES, NodeGroup, node_groups
from qoslint.kube.qos import is_guaranteed_shaped
from qoslint.kube.quota import charge, charged_resource
from qoslint.kube.scaling import GROUPS, SCALABLE, meant_kind
from qoslint.kube.selectors import matches
from qoslint.kube.storage import storage_bounds
from qoslint.kube.vertical import at_min_allowed, largest_min_allowed
from qoslint.model.audit import SizingFault, SizingFaultKind
from qoslint.model.booking import Booking
from qoslint.model.finding import Edit, Fix, MissingSize, Problem, Severity
from qoslint.model.folders import NearestDefinitions
from qoslint.model.measurement import Evidence
from qoslint.model.objects import Block, BlockKind, Declaration, ObjectRef, Refusal, Shadowed
from qoslint.model.placement import ClusterNode
from qoslint.model.policy import (
    AdmissionPolicy,
    Autoscaler,
    DisruptionBudget,
    LimitRange,
    NodePool,
    PriorityClass,
    Quota,
    Utilization,
    VerticalAutoscaler,
)
from qoslint.model.quantity import (
    BINARY,
    GI,
    MI,
    ONE,
    Cause,
    Resolved,
    in_bytes,
    show,
    show_at_least,
    show_total,
    split,
)
from qoslint.model.scope import Scope
from qoslint.model.span import Label, Span
from qoslint.model.spelling import article, counted, did_you_mean, excerpted, listed, listed_briefly
from qoslint.model.volumes import Claim, ClaimObject, EmptyDir
from qoslint.model.workload import Container, QoS, Role, Workload
from qoslint.rule.context import RuleContext, UnusedSuppression
from qoslint.rule.guaranteed import how_to_guarantee, missing_limits, raise_requests_fix, shortfalls
from qoslint.rule.options import Option
from qoslint.rule.problems import (
    booking_notes,
    format_ratio,
    how_to_size,
    injection_notes,
    label_largest,
    label_unsized,
    missing_requests,
    refusal_problem,
    replacement_fix,
    report_refusal,
    request_key,
    values_of,
    worst_problems,
)
from qoslint.rule.runtimes import label_limit, memory_limit
from qoslint.rule.sizing import SIZING_OPTIONS, UsageComparison, compare_usage, has_usage, resize_problem
