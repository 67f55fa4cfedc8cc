"""A workload as written (Manifest), and as Kubernetes will run it (Workload)."""

from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, NamedTuple

from qoslint.model.launch import Launch, ResourceReference
from qoslint.model.objects import Block, Declaration, ObjectRef, Refusal
from qoslint.model.placement import Placement, Portion, Selector
from qoslint.model.policy import Autoscaler, LimitRange, PriorityClass, Quota, VerticalAutoscaler
from qoslint.model.quantity import Amounts, Resolved, Values
from qoslint.model.record import Record
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Label, Span, Stated
from qoslint.model.volumes import Claim, EmptyDir

if TYPE_CHECKING:
    from qoslint.model.audit import AuditedPod


class QoS(StrEnum):
    BEST_EFFORT = "BestEffort"
    BURSTABLE = "Burstable"
    GUARANTEED = "Guaranteed"

    def is_below(self, other: "QoS") -> bool:
        order = list(QoS)
        return order.index(self) < order.index(other)


class Role(StrEnum):
    REGULAR = "regular"
    INIT = "init"
    SIDECAR = "sidecar"  # an init container with restartPolicy: Always


class Injection(Record):
    """Marks a container that no manifest shows: a webhook or an operator is assumed to add it."""

    injector: str
    annotations: tuple[tuple[str, str], ...]  # a field, as in `limits.memory`, and the annotation that sets it
    settings: str = ""  # or else the field of the custom resource that sizes it
    drops_memory: Span | None = None  # an annotation because of which it lacks its default memory request
    is_operator: bool = False


class Container(Record, gc=False):
    name: str
    role: Role
    span: Span
    resources_span: Span  # its `resources` key, or `span` when it has none
    requests: Values
    limits: Values
    injection: Injection | None = None
    has_ports: bool = False

    def __str__(self) -> str:
        noun = {Role.REGULAR: "container", Role.INIT: "init container", Role.SIDECAR: "sidecar"}[self.role]
        adder = "" if self.injection is None else "the operator's " if self.injection.is_operator else "injected "
        return f"{adder}{noun} {self.name!r}"


class PodSpec(Record, gc=False):
    span: Span
    containers: tuple[Container, ...]  # init containers first, in their order
    labels: dict[str, Stated[str]]
    annotations: dict[str, Stated[str]]
    placement: Placement
    resources: Block | None = None
    overhead: Stated[Values] | None = None
    priority_class: Stated[str] | None = None
    priority: Stated[int] | None = None
    preemption_policy: Stated[str] | None = None
    runtime_class: Stated[str] | None = None
    has_deadline: bool = False
    on_windows: bool = False
    invalid: tuple[Refusal, ...] = ()  # why validation refuses it, whatever defaults it gets
    launches: tuple[Launch, ...] = ()
    references: tuple[ResourceReference, ...] = ()
    empty_dirs: tuple[EmptyDir, ...] = ()
    claims: tuple[Claim, ...] = ()  # that are made for each pod
    mounted_claims: tuple[Stated[str], ...] = ()  # the names of those that all its pods share
    volume_sizes: tuple[Block, ...] = ()  # as they are written, for the rules about units


class Scale(Record, gc=False):
    """How many pods a workload keeps."""

    replicas: int | None  # None is one on each eligible node
    span: Span
    surge: Portion = Portion()
    unavailable: Portion = Portion()
    maximum: int | None = None  # for a kind that scales itself
    strategy_span: Span | None = None  # of a Deployment that has one
    has_placeholder: bool = False  # among these numbers
    is_reset: bool = False  # a Flux Kustomization applies `replicas` again at each reconciliation
    is_on_demand: bool = False  # it keeps no pod, but makes one when there is work


class SizeInUse(Record):
    """What the kubelet has given a container or a pod. It differs from the spec while a resize is under way."""

    requests: Values  # as they are in force
    limits: Values
    allocated: Values  # the requests that the node has set aside


class Resize(Record):
    containers: dict[str, SizeInUse]
    pod_level: SizeInUse | None
    is_infeasible: bool  # the node can never give what the spec asks for


class Status(Record):
    """The status of a Pod that was exported from a cluster."""

    finished: bool = False
    start_time: str = ""
    exists: bool = False  # it is in the cluster now, so it has been admitted already
    resize: Resize | None = None


class OperatorPod(Record):
    """What is known about a pod that qoslint built as an operator would."""

    operator: str  # with the version that the facts come from
    sized_by: Mapping[str, str]  # the field of the resource that sizes each container, the main one first
    copies: Mapping[str, str] = {}  # by a container, the one whose size it has
    # Where something can change some sizes: the containers without those. A patch leaves no container certain.
    certain: tuple[Container, ...] | None = None
    lower_bound: str = ""  # why the pods may be larger or more
    caveat: str = ""  # why the real pod may differ in any way
    owner_kind: str = ""  # of the object that owns the running pods, where they do not lead back to the resource


class Manifest(Record):
    ref: ObjectRef
    declaration: Declaration
    pod: PodSpec
    scale: Scale
    builtin: bool = True  # not a custom resource
    group: str = ""  # of a custom resource
    selector: Selector | None = None
    helm_hooks: tuple[str, ...] = ()
    expected_qos: Stated[QoS] | None = None
    owner: ObjectRef | None = None  # its controller
    name_is_generated: bool = False
    names_namespace: bool = True
    status: Status = Status()
    operator_containers: tuple[Container, ...] = ()  # those that a custom resource's operator adds to the template
    operator: OperatorPod | None = None
    labels: Mapping[str, str] = {}  # of the object itself, for custom rules
    annotations: Mapping[str, str] = {}
    audit: "AuditedPod | None" = None  # in a render of the audit

    @property
    def has_run(self) -> bool:
        """Whether it is a Pod that was taken from a cluster, and so has what admission adds already."""
        return self.ref.kind == "Pod" and bool(self.owner or self.status.start_time or self.status.exists)

    @property
    def is_helm_test(self) -> bool:
        return bool(self.helm_hooks) and all(hook.startswith("test") for hook in self.helm_hooks)


class Rivalry(NamedTuple):
    """LimitRanges that offer different defaults for one value. The server picks one at random for each pod."""

    container: Container
    side: str
    resource: str
    offers: tuple[Resolved, ...]


class Admission(Record, gc=False):
    """The pod that the API server makes of a manifest. It has no class if the manifest could not be read."""

    containers: tuple[Container, ...]
    placement: Placement
    requests: Amounts  # the pod's totals, overhead included
    limits: Amounts
    qos: QoS | None = None
    qos_without_defaults: QoS | None = None
    resources: Block | None = None  # pod-level
    overhead: Values | None = None
    priority: int | None = None
    priority_class: PriorityClass | None = None
    default_priority: int = 0
    limit_ranges: tuple[LimitRange, ...] = ()  # those that it must satisfy
    quotas: tuple[Quota, ...] = ()  # those that it is charged to
    refusals: tuple[Refusal, ...] = ()
    ignored: tuple[Refusal, ...] = ()  # mistakes in annotations that an injector ignores
    unknown_classes: tuple[tuple[str, Stated[str]], ...] = ()  # kind and name, where the cluster may have them
    rivalries: tuple[Rivalry, ...] = ()
    rival_outcomes: tuple[str, ...] = ()  # the classes, or "refused", that the rival defaults lead to
    remarks: tuple[str, ...] = ()
    policy_changes: tuple[Label, ...] = ()  # what admission policies did to it, beside setting requests and limits
    may_be_changed_by: tuple[Label, ...] = ()  # the policies whose effect on it cannot be told

    @property
    def class_deciders(self) -> tuple[Container | Block, ...]:
        """What decides the QoS class: the pod-level block, or else the containers."""
        return (self.resources,) if self.resources else self.containers

    @property
    def running_containers(self) -> list[Container]:
        """The regular containers and the sidecars."""
        return [container for container in self.containers if container.role is not Role.INIT]


class Workload(Record):
    ref: ObjectRef
    scope: ScopeId
    manifest: Manifest
    pod: Admission
    scores: dict[str, int]  # oom_score_adj by container name
    oom_score_adj: int | None
    node_memory: int  # the capacity that the scores assume
    replicas: int | None  # None for one on each node, when the nodes are unknown
    max_replicas: int | None
    autoscaler: Autoscaler | None = None
    expected_qos: Stated[QoS] | None = None
    # False when another of its definitions stands for it, or its controller is in the scope too.
    counted: bool = True
    vertical_autoscaler: VerticalAutoscaler | None = None

    @property
    def span(self) -> Span:
        return self.manifest.declaration.span

    @property
    def first_container(self) -> Container:
        """The first regular one."""
        return next(each for each in self.containers if each.role is Role.REGULAR)

    @property
    def is_lower_bound(self) -> bool:
        """Whether an operator may make its pods larger, or make more of them."""
        return bool(self.manifest.operator and self.manifest.operator.lower_bound)

    @property
    def admitted(self) -> bool:
        return not self.pod.refusals

    @property
    def qos(self) -> QoS | None:
        return self.pod.qos

    @property
    def containers(self) -> tuple[Container, ...]:
        return self.pod.containers
