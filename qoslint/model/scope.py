"""Sets of objects: what a file holds, what a cluster has, and what is judged together."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from enum import Enum, auto
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from qoslint.model.kinds import Kind, Outcome
from qoslint.model.launch import SourceText
from qoslint.model.measurement import WorkloadUsage
from qoslint.model.objects import Declaration, ObjectRef, Shadowed, Suppression
from qoslint.model.patches import PatchUse, UnmatchedPatch
from qoslint.model.placement import ClusterNode
from qoslint.model.policy import Autoscaler, DisruptionBudget, NodePool, Policy, VerticalAutoscaler
from qoslint.model.record import Record
from qoslint.model.scope_id import PLAIN_FILES, ScopeId
from qoslint.model.span import Span, Stated
from qoslint.model.volumes import ClaimObject, ConfigMaps, VolumeSource
from qoslint.model.workload import Manifest, QoS, Scale, Workload

if TYPE_CHECKING:
    from qoslint.model.audit import AuditRender
    from qoslint.model.inventory import Coverage


class GapKind(Enum):
    """Why something was not checked, as far as the code needs to tell the reasons apart."""

    OTHER = auto()
    TEMPLATE = auto()  # a file that something else must render first
    PODS_ELSEWHERE = auto()  # the object was read, and an operator or a release makes its pods
    UNKNOWN_KIND = auto()  # an object that may or may not make pods
    POLICY = auto()  # what an admission policy does to some pods cannot be told
    NO_OBJECT = auto()  # a chart renders nothing with these values
    EMPTY_FOLDER = auto()  # a folder that should hold objects has none, as a submodule that is not checked out
    REMOTE_BASE = auto()  # a kustomization needs something from the network
    NO_PROGRAM = auto()  # helm or kustomize is not installed
    UNREACHED = auto()  # the audit of a chart could not bring a container into its output
    SCHEMA = auto()  # a chart was rendered without its values.schema.json
    DEPENDENCY = auto()  # a chart was rendered without one of its dependencies
    NEEDS_VALUES = auto()  # a chart refuses to render with its defaults
    OWN_VALUES = auto()  # a chart fails with one set of its own values. That is fatal only if a change brings it
    NO_TARGET = auto()  # none of the config's targets covers it
    OTHER_TOOL = auto()  # a program that qoslint does not run, such as helmfile, makes objects from it


_HIDE_NO_PODS = (GapKind.NO_OBJECT, GapKind.EMPTY_FOLDER, GapKind.UNREACHED, GapKind.SCHEMA, GapKind.POLICY)
STEP_FOR_A_PATCH = "check the kustomization that lists it, or add it to `exclude` in .qoslint.yaml"


class Gap(Record):
    """Something that may create pods and was not checked."""

    path: str
    cause: str
    line: int = 0
    fatal: bool = False  # the run cannot be trusted, with or without --strict
    scope: ScopeId | None = None  # set when a whole scope is missing, as when a chart does not render
    kind: GapKind = GapKind.OTHER
    # A hash of what was not checked, by which a comparison tells whether it changed. Without one it goes by the files.
    content: int | None = None
    subject: ObjectRef | None = None  # the Flux or Argo CD object that it is about. `scope` is then all that it deploys
    download: str = ""  # the address of a chart or repository, if a copy of that is all that is missing
    deployments: tuple[ScopeId, ...] = ()  # in a cluster: its own, and then those that lead to that one
    inputs: tuple[str, ...] = ()  # other files and folders that may decide what it hides
    namespace: str = ""  # of the pods that it hides, if that is known
    object_kind: str = ""  # if it is about one object: its kind and group, as in `Cluster.postgresql.cnpg.io`
    lead: str = ""  # comes before the cause, and says where it was met, as in "the chart did not render"
    gist: str = ""  # a short form of the cause, where that is in another program's words
    note: str = ""  # more about it, such as what was checked all the same
    step: str = ""  # what to do, if the usual step for its kind does not fit
    found_in: ScopeId = PLAIN_FILES  # filled in when the gaps of a pass are listed

    @property
    def location(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def reason(self) -> str:
        return "; ".join(filter(None, (": ".join(filter(None, (self.lead, self.cause))), self.note, self.step)))

    def with_lead(self, lead: str) -> "Gap":
        return self._replace(lead=f"{lead}: {self.lead}" if self.lead else lead)

    def with_note(self, note: str) -> "Gap":
        return self._replace(note="; ".join(filter(None, (self.note, note))))

    def reworded(self, change: Callable[[str], str]) -> "Gap":
        lead, cause, gist, note, step = map(change, (self.lead, self.cause, self.gist, self.note, self.step))
        return self._replace(lead=lead, cause=cause, gist=gist, note=note, step=step)

    def is_about_any(self, paths: Collection[str]) -> bool:
        """Whether its file, or one of its inputs, is among these paths."""
        folders = tuple("" if each == "." else f"{each}/" for each in self.inputs)
        return self.path in paths or (bool(folders) and any(f"{path}/".startswith(folders) for path in paths))

    def may_hide_pods_in(self, namespace: str) -> bool:
        return self.kind not in _HIDE_NO_PODS and self.namespace in ("", namespace)

    def reading_order(self) -> tuple[str, int, str, bool, str]:
        """Also tells which gaps are listed as one, as those of a release that goes to several clusters are."""
        return self.path, self.line, self.reason, self.fatal, str(self.subject or self.scope or "")


class Defined(NamedTuple):
    """A policy object with the way it was written."""

    policy: Policy
    declaration: Declaration


class Borrower(NamedTuple):
    """A workload whose pod template is in another object."""

    declaration: Declaration
    lender: ObjectRef
    scale: Scale
    expected_qos: Stated[QoS] | None


class OperatorObject(Record):
    """An object that an operator reads. It is kept whole, since its pods may depend on others that are read later."""

    kind: Kind
    ref: ObjectRef
    root: Any  # its tree, as syntax/ made it
    start: Span
    source: SourceText
    kube_minor: int


class Contents:
    """What was read from some files. Filled while loading, and left alone afterwards."""

    def __init__(self) -> None:
        self.manifests: list[Manifest] = []
        self.operator_objects: list[OperatorObject] = []
        self.borrowers: list[Borrower] = []
        self.policies: list[Defined] = []
        self.others: list[Declaration] = []  # broken documents, and objects with resources but no whole pod
        self.volume_sources: list[VolumeSource] = []  # ConfigMaps and claims
        self.patches: list[PatchUse] = []
        self.unchecked: list[Gap] = []
        self.comments: list[Suppression] = []
        self.unchecked_suppressions: list[Suppression] = []  # annotations that cover pods which were not checked
        self.output = ""  # of helm or kustomize, kept only to check fixes or to look for deploying objects
        self.output_path = ""  # that the spans of the output have
        self.outputs: dict[str, str] = {}  # by path, the texts that no file has, for policies to read again
        self.files = 0
        self.objects = 0
        self.outcomes: Counter[tuple[Outcome, str]] = Counter()  # objects by kind, as read. See `count_objects`
        self.with_objects: list[str] = []  # the files and outputs that were read as Kubernetes
        self.without_objects: list[str] = []  # the files that hold no Kubernetes object
        self.foreign_files = 0  # YAML or JSON that is not Kubernetes

    def extend(self, other: "Contents") -> None:
        self.manifests += other.manifests
        self.operator_objects += other.operator_objects
        self.borrowers += other.borrowers
        self.policies += other.policies
        self.others += other.others
        self.volume_sources += other.volume_sources
        self.patches += other.patches
        self.unchecked += other.unchecked
        self.comments += other.comments
        self.unchecked_suppressions += other.unchecked_suppressions
        self.outputs |= other.outputs
        self.files += other.files
        self.objects += other.objects
        self.outcomes.update(other.outcomes)
        self.with_objects += other.with_objects
        self.without_objects += other.without_objects
        self.foreign_files += other.foreign_files

    def declarations(self) -> list[Declaration]:
        """Returns each object as it is written: the workloads, the policies and the others."""
        return (
            [each.declaration for each in self.manifests] + [each.declaration for each in self.policies] + self.others
        )

    @classmethod
    def joined(cls, parts: Iterable["Contents"]) -> "Contents":
        whole = cls()
        for part in parts:
            whole.extend(part)
        return whole


class Trace(Record):
    """The way back from rendered output to the files that the user edits."""

    move: Callable[[Span], Span]  # leaves alone a span that is not in this output
    comments: tuple[Suppression, ...] = ()  # in those files


class ChartAudit(Record):
    """The audit that a chart offers. It costs several renders, so the pipeline decides whether to run it."""

    run: "Callable[[], tuple[Part, ...]]"  # keeps its result
    own_files: int  # a hash of its templates and default values
    idle_templates: tuple[str, ...] = ()  # those that can make a workload, and rendered nothing
    is_wanted: bool = False


class Deployed(Record):
    """How one output gets into its cluster."""

    by: tuple[ScopeId, ...] = ()  # its own deployment, and then those that lead to that one, named as in `Gap.scope`
    owner: ObjectRef | None = None  # the Flux or Argo CD object that deploys it
    inputs: Sequence[str] = ()  # the files and folders that its render reads


class Part(Record):
    """A scope as it was read: the plain files of a run, a chart with one set of values, or a Kustomize root."""

    id: ScopeId
    contents: Contents
    chart_defaults: bool = False  # a chart, with no values but its own
    remarks: tuple[str, ...] = ()
    # Only rendered output has one. It may cost another render, so it is called at most once, and only when needed.
    trace: Callable[[], Trace] | None = None
    ignored_values: tuple[Stated[str], ...] = ()  # dotted keys of resources that reach no container
    shadowed_values: tuple[Shadowed, ...] = ()  # in its values files
    auditor: ChartAudit | None = None
    audit: "AuditRender | None" = None  # set if it is one of the audit's renders
    deployments: Mapping[str, Deployed] = MappingProxyType({})  # in a cluster, by the path of each output
    is_partial: bool = False  # more may be deployed with it, even if it lists no gap
    lists_its_files: bool = False  # so a file in its folder that it does not list was left out on purpose
    has_folder: bool = True  # the path in its id is a folder, and not the name or the address of a cluster


class RunningPod(NamedTuple):
    manifest: Manifest
    owners: tuple[ObjectRef, ...]  # itself, its controller, that one's controller, and so on


class Cluster(Record):
    """What exists already. It is used, not linted."""

    policies: tuple[Policy, ...] = ()
    known_in_full: frozenset[str] = frozenset()  # kinds of which it has every object
    kube_minor: int | None = None
    namespace: str | None = None  # of the kubeconfig's context
    pods: tuple[RunningPod, ...] = ()  # what uses its quotas
    coverage: "tuple[Stated[Coverage], ...]" = ()  # of each snapshot, and of --live
    remarks: tuple[str, ...] = ()
    policy_kinds: frozenset[type[Policy]] = frozenset()  # when `policies` is cut down to some namespaces: those of all


class Scope(Record):
    """Objects that are applied together, resolved."""

    id: ScopeId
    workloads: tuple[Workload, ...]
    declarations: tuple[Declaration, ...]  # every other object that is linted
    policies: tuple[Policy, ...]  # those in force. Of the cluster's, other namespaces' may be left out
    nodes: tuple[ClusterNode, ...]
    chart_defaults: bool = False  # a chart, with no values but its own
    remarks: tuple[str, ...] = ()
    ignored_values: tuple[Stated[str], ...] = ()
    shadowed_values: tuple[Shadowed, ...] = ()
    kube_minor: int = 0  # the version that it was resolved as
    # If something about an operator's pods is assumed: resolves the scope again without that.
    without_assumptions: "Callable[[], Scope] | None" = None
    audit: "AuditRender | None" = None
    autoscalers: tuple[tuple[Autoscaler | VerticalAutoscaler, Declaration], ...] = ()  # each definition of its own
    claims: tuple[ClaimObject, ...] = ()  # read only where a policy limits storage
    own_claims: tuple[ClaimObject, ...] = ()  # all that it defines, as they are written
    budgets: tuple[tuple[DisruptionBudget, Declaration], ...] = ()  # each definition of its own
    node_pools: tuple[NodePool, ...] = ()  # Karpenter's. They may add to `nodes`, and seldom are all that there is
    config_maps: ConfigMaps = ConfigMaps()
    policy_kinds: frozenset[type[Policy]] = frozenset()  # the kinds that it or its cluster has any of
    is_whole: bool = False  # it is deployed as one, and every workload in it was read
    usage: Mapping[ObjectRef, WorkloadUsage] = MappingProxyType({})  # with --usage or --prometheus
    unmatched_patches: Callable[[], Sequence[UnmatchedPatch]] = tuple  # it may cost builds
