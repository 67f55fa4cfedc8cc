"""Resolves everything that a target reads, one scope at a time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Protocol

from qoslint.config.matching import MatchIndex
from qoslint.config.settings import Expectation
from qoslint.kube import versions
from qoslint.kube.fit import compare_labels
from qoslint.kube.oom import oom_scores
from qoslint.model.extensions import Injector
from qoslint.model.folders import place_of
from qoslint.model.objects import Block, BlockKind, Declaration
from qoslint.model.placement import ClusterNode
from qoslint.model.policy import Autoscaler, DisruptionBudget, LimitRange, Namespace, Quota, VerticalAutoscaler
from qoslint.model.quantity import Cause
from qoslint.model.record import Record
from qoslint.model.scope import Cluster, Defined, GapKind, Part, Scope
from qoslint.model.span import Stated
from qoslint.model.volumes import ConfigMaps
from qoslint.model.workload import Admission, Manifest, QoS, Role, Workload
from qoslint.resolve import workloads
from qoslint.resolve.admission import admit
from qoslint.resolve.assumptions import describe_assumptions, has_assumptions, without_assumptions
from qoslint.resolve.claims import admit_claim_objects, claim_objects, limits_storage
from qoslint.resolve.devices import apply_device_classes
from qoslint.resolve.environment import Environment
from qoslint.resolve.injection import Injectors
from qoslint.resolve.namespace_hints import namespace_hints
from qoslint.resolve.node_pools import apart_from_pools, node_pools_among, pool_remarks
from qoslint.resolve.places import Places
from qoslint.resolve.policies import Stored, existing, store
from qoslint.resolve.quota_use import with_use
from qoslint.resolve.reach import PolicyReach, Tier, is_local
from qoslint.resolve.remarks import describe_left_out, describe_redefined, describe_undecided
from qoslint.resolve.validation import value_faults

_POD_LEVEL = (
    f"pod-level resources were counted, as Kubernetes 1.{versions.DEFAULT} is assumed; clusters before "
    f"1.{versions.POD_RESOURCES} drop or refuse them, and --kube-version says which yours is"
)


class PolicyStep(Protocol):
    """Applies admission policies in one scope. The package that does so is loaded only if a run has some."""

    def generate(self, environments: Mapping[str, Environment]) -> list[Defined]: ...

    def admit(
        self, manifest: Manifest, environment: Environment, injectors: Injectors
    ) -> tuple[Manifest, Admission]: ...


class ResolveOptions(Record):
    """What resolving needs besides the objects."""

    cluster: Cluster
    kube_minor: int
    nodes: tuple[ClusterNode, ...] = ()
    injectors: tuple[Injector, ...] = ()
    expectations: tuple[Expectation, ...] = ()
    # The user said where everything goes, so a policy with no namespace is not kept to its folder.
    one_destination: bool = False
    version_is_assumed: bool = False
    policy_step: Callable[[Part], PolicyStep] | None = None


def resolve_scopes(parts: Sequence[Part], setup: ResolveOptions) -> Iterator[Scope]:
    """One scope for each part. Every scope sees the policies of the plain files."""
    defined = [each for part in parts if not part.id.is_rendered for each in part.contents.policies]
    has_local = not setup.one_destination and any(is_local(each.policy) for each in defined)
    places = Places(parts)
    inhabited = places.inhabited() if has_local else None
    plain = store(defined, existing(setup.cluster.policies), Tier.PLAIN, inhabited)
    config_maps = ConfigMaps(
        [each for part in parts if not part.id.is_rendered for each in part.contents.volume_sources]
    )
    for part in parts:
        if part.id.is_rendered:
            own = ConfigMaps(part.contents.volume_sources, outer=config_maps)
            part, outer = _without_unlisted(part, plain)
            yield _with_second_look(part, store(part.contents.policies, outer, Tier.RENDERED), own, places, setup)
        else:
            yield _with_second_look(part, plain, config_maps, places, setup)


def _with_second_look(
    part: Part, stored: Stored, config_maps: ConfigMaps, places: Places, setup: ResolveOptions
) -> Scope:
    """Resolves a part, and offers to do so again without what is assumed about its operators."""
    resolve = partial(_scope, stored=stored, config_maps=config_maps, places=places, setup=setup)
    if not has_assumptions(part.contents.manifests):
        return resolve(part)
    return resolve(part)._replace(without_assumptions=lambda: resolve(without_assumptions(part)))


def _without_unlisted(part: Part, plain: Stored) -> tuple[Part, Stored]:
    """Leaves out each policy that has no namespace and lies beside a kustomization which does not list it."""
    if not part.lists_its_files:
        return part, plain
    home = place_of(part.id.path)
    unlisted = [each for each in plain.policies if each.reach == each.folder == home]
    unlisted = [each for each in unlisted if isinstance(each.policy, LimitRange | Quota)]
    remarks = (
        f"{each.policy.span.path} was not applied, as the kustomization beside it does not list it" for each in unlisted
    )
    kept = [each for each in plain.policies if each not in unlisted]
    return part._replace(remarks=(*part.remarks, *remarks)), plain._replace(policies=kept)


def _scope(part: Part, stored: Stored, config_maps: ConfigMaps, places: Places, setup: ResolveOptions) -> Scope:
    manifests, step = part.contents.manifests, setup.policy_step and setup.policy_step(part)
    stored = _with_generated(part, stored, step, places) if step else stored
    # An operator's running pods may not lead back to their resource, so kube/booking.py discounts those.
    replacing = [each for each in manifests if each.operator is None]
    stored = stored._replace(policies=with_use(stored.policies, setup.cluster, replacing, setup.kube_minor))
    policies = tuple({placed.ref: placed.policy for placed in stored.policies}.values())
    node_pools = node_pools_among(stored.policies)
    # A Node with no capacity is a manifest that labels one, and says nothing of its size.
    nodes = (
        *(each for each in policies if isinstance(each, ClusterNode) and each.capacity),
        *apart_from_pools(compare_labels(setup.nodes), node_pools),
    )
    nodes, device_remarks = apply_device_classes(nodes, policies, manifests, setup.cluster, setup.kube_minor)
    on_gke = any(node.provider == "gke" for node in setup.nodes)
    reach = PolicyReach(stored.policies, setup.cluster.known_in_full, stored.refused, on_gke=on_gke)

    def environment_of(declaration: Declaration) -> Environment:
        naming = places.naming(part, declaration) if reach.needs_names else None
        namespace = declaration.ref.namespace if declaration.ref else ""
        return reach.environment(namespace, places.folder_of(part, declaration), naming)

    sizes = workloads.Nodes(nodes)
    injectors = Injectors(setup.injectors, setup.kube_minor)
    autoscalers = workloads.autoscalers(Autoscaler, manifests, stored.policies)
    vertical = workloads.autoscalers(VerticalAutoscaler, manifests, stored.policies)
    expected = MatchIndex(entry.match for entry in setup.expectations)
    # One step for all workloads, and then the next, is faster than all steps for each.
    environments = [environment_of(each.declaration) for each in manifests]
    admitted = [
        step.admit(each, environment, injectors)
        if step
        else (each, admit(each, environment, injectors, setup.kube_minor))
        for each, environment in zip(manifests, environments, strict=True)
    ]
    resolved = []
    for index, (manifest, pod) in enumerate(admitted):
        memory, autoscaler = sizes.memory_for(pod), autoscalers.get(index)
        scores = oom_scores(pod, memory, setup.kube_minor) if pod.qos else {}
        running = [scores[each.name] for each in pod.containers if each.role is not Role.INIT] if scores else ()
        resolved.append(
            Workload(
                manifest.ref,
                part.id,
                _with_annotated_blocks(manifest, pod),
                pod,
                scores,
                max(running, default=None),
                memory,
                *workloads.replica_range(manifest, pod, autoscaler, sizes),
                autoscaler,
                manifest.expected_qos or _expected(manifest, setup.expectations, expected),
                vertical_autoscaler=vertical.get(index),
            )
        )
    has_storage_bounds = any(limits_storage(each.policy) for each in stored.policies)
    claims = tuple(admit_claim_objects(part.contents.volume_sources, environment_of)) if has_storage_bounds else ()
    counted = workloads.with_counted(resolved)
    remarks = [
        *part.remarks,
        *(remark for workload in resolved for remark in workload.pod.remarks),
        *describe_left_out(reach),
    ]
    remarks += (*describe_undecided(reach), *describe_redefined(counted, has_nodes=bool(nodes)), *device_remarks)
    remarks += describe_assumptions(manifests)
    remarks += pool_remarks(node_pools, resolved)
    if not (part.id.is_rendered or setup.one_destination):
        remarks += namespace_hints(part.contents, injectors)
    if setup.version_is_assumed and any(workload.pod.resources for workload in resolved):
        remarks.append(_POD_LEVEL)
    declarations = (
        *stored.declarations,
        *map(_with_value_faults, part.contents.others),
        *(each.declaration for each in claims),
    )
    return Scope(
        part.id,
        counted,
        declarations,
        policies,
        nodes,
        part.chart_defaults,
        tuple(remarks),
        part.ignored_values,
        part.shadowed_values,
        setup.kube_minor,
        audit=part.audit,
        autoscalers=tuple(_own_autoscalers(part)),
        claims=claims,
        own_claims=tuple(claim_objects(part.contents.volume_sources)),
        budgets=tuple(_own_budgets(part)),
        node_pools=node_pools,
        config_maps=config_maps,
        is_whole=_is_whole(part),
        policy_kinds=setup.cluster.policy_kinds.union(map(type, policies)),
    )


def _with_generated(part: Part, stored: Stored, step: PolicyStep, places: Places) -> Stored:
    """Adds what policies generate for the scope's namespaces. An object of the same name in the files wins."""
    reach = PolicyReach(stored.policies, frozenset(), frozenset(), on_gke=False)
    namespaces = [
        (it.declaration, it.policy.ref.name) for it in part.contents.policies if isinstance(it.policy, Namespace)
    ]
    namespaces += ((each.declaration, each.ref.namespace) for each in part.contents.manifests)
    environments = {
        name: reach.environment(name, places.folder_of(part, declaration))
        for name, declaration in {name: declaration for declaration, name in namespaces}.items()
    }
    written = {each.ref for each in stored.policies if each.tier is not Tier.CLUSTER}
    generated = [each for each in step.generate(environments) if each.declaration.ref not in written]
    more = store(generated, stored, Tier.CLUSTER)
    return more._replace(declarations=[*stored.declarations, *more.declarations])


def _is_whole(part: Part) -> bool:
    lacks_objects = any(gap.kind is not GapKind.SCHEMA for gap in part.contents.unchecked)
    if not part.id.is_rendered or part.is_partial or lacks_objects:
        return False
    if any(each.kind.operator for each in part.contents.operator_objects):  # it makes workloads under other names
        return False
    return not any(each.refusals for each in part.contents.others)  # a broken document may be a workload


def _own_budgets(part: Part) -> Iterator[tuple[DisruptionBudget, Declaration]]:
    for policy, declaration in part.contents.policies:
        if isinstance(policy, DisruptionBudget) and not declaration.refusals:
            yield policy, declaration


def _own_autoscalers(part: Part) -> Iterator[tuple[Autoscaler | VerticalAutoscaler, Declaration]]:
    for policy, declaration in part.contents.policies:
        # One with no target is a patch.
        if isinstance(policy, Autoscaler | VerticalAutoscaler) and policy.target.name and not declaration.refusals:
            yield policy, declaration


def _with_annotated_blocks(manifest: Manifest, pod: Admission) -> Manifest:
    """An injector's annotations are quantities that the author wrote, so their units are checked too."""
    blocks = {
        container.injection: Block(
            {key: value for key, value in container.requests.items() if value.cause is Cause.INJECTED},
            {key: value for key, value in container.limits.items() if value.cause is Cause.INJECTED},
            container.span,
            container.name,
            str(container),
        )
        for container in pod.containers
        if container.injection
    }
    if not blocks:
        return manifest
    declaration = manifest.declaration
    return manifest._replace(declaration=declaration._replace(blocks=(*declaration.blocks, *blocks.values())))


def _with_value_faults(declaration: Declaration) -> Declaration:
    """For an object that holds a part of a pod."""
    if not declaration.blocks:
        return declaration
    faults = (
        fault._replace(field=f"{block.owner}.{fault.field}" if block.owner else fault.field)
        for block in declaration.blocks
        if block.kind is BlockKind.CONTAINER
        for fault in value_faults(block)
    )
    refusals = (*declaration.refusals, *faults)
    return declaration._replace(refusals=tuple(refusal._replace(pods_only=None) for refusal in refusals))


def _expected(manifest: Manifest, expectations: Sequence[Expectation], index: MatchIndex) -> Stated[QoS] | None:
    """The last entry that matches decides."""
    positions = index.positions(manifest.ref)
    return expectations[max(positions)].qos if positions else None
