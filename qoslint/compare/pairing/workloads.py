"""Pairs each workload with its earlier version, and tells whether it changed."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from qoslint.compare.pairing.renames import Renames
from qoslint.compare.pairing.rounds import Key, Pairing
from qoslint.kube.names import QOS_RESOURCES
from qoslint.kube.pod_sums import ceiling
from qoslint.model.change import Change
from qoslint.model.workload import Role, Workload

# Gives the file that each of some rendered workloads comes from.
FindFiles = Callable[[Sequence[Workload]], Sequence[str]]


def pair_workloads(
    before: Sequence[Workload], after: Sequence[Workload], renames: Renames, finders: tuple[FindFiles, FindFiles]
) -> list[Change]:
    """Returns a change for every workload of either side. `finders` are the earlier side's and the later side's."""
    pairing = Pairing(before, after)

    def pair_by(key: Key[Workload], later_key: Key[Workload] | None = None) -> None:
        # Among rivals, those that have not changed belong together.
        pairing.by(_with_outline(key), _with_outline(later_key or key))
        pairing.by(key, later_key)

    def in_renamed_scope(workload: Workload) -> Hashable:
        return renames.scope(workload.scope), workload.ref

    pair_by(
        lambda each: (each.scope, each.ref, renames.path(each.span.path)),
        lambda each: (each.scope, each.ref, each.span.path),
    )
    pair_by(_in_scope)
    pair_by(lambda each: (each.scope.portable, each.ref))
    pairing.by(_with_outline(in_renamed_scope), _with_outline(_in_scope))
    pairing.by(_with_outline(lambda each: each.ref))
    pairing.by(in_renamed_scope, _in_scope)
    pair_by(lambda each: (each.scope, each.ref._replace(namespace="")))
    pair_by(lambda each: each.ref)
    pair_by(lambda each: each.ref._replace(namespace=""))
    _pair_by_file(pairing, renames, finders)
    kept = [Change(before=pairing.partners.get(index), after=workload) for index, workload in enumerate(after)]
    return kept + [Change(before=workload, after=None) for workload in pairing.before.values()]


def select_visible_changes(changes: Iterable[Change]) -> tuple[Change, ...]:
    """Returns the changes that a cluster would notice, starting with the workloads whose class fell."""
    return tuple(sorted(filter(_is_visible, changes), key=_report_order))


def _is_visible(change: Change) -> bool:
    before, after = change
    return not (before and after) or before.ref.namespace != after.ref.namespace or _outline(before) != _outline(after)


def _report_order(change: Change) -> tuple[bool, str, str, str, str]:
    ref = change.latest.ref
    return not _is_worse(change), ref.namespace, ref.name, ref.part, str(change.latest.scope)


def _is_worse(change: Change) -> bool:
    before, after = change
    if not (before and before.admitted and before.qos and after):
        return False
    return not after.admitted or (after.qos is not None and after.qos.is_below(before.qos))


def _outline(workload: Workload) -> Hashable:
    pod = workload.pod
    totals = (frozenset(side.items()) for side in (pod.requests, pod.limits))
    ceilings = (ceiling(pod, resource) for resource in QOS_RESOURCES)
    # A manifest's diff shows its own priority and placement, but nothing shows which pods a policy gives them to.
    by_policies = (pod.priority, pod.placement) if pod.policy_changes else None
    return workload.admitted, pod.qos, workload.oom_score_adj, workload.replicas, *totals, *ceilings, by_policies


def _with_outline(key: Key[Workload]) -> Key[Workload]:
    return lambda workload: (key(workload), _outline(workload))


def _in_scope(workload: Workload) -> Hashable:
    return workload.scope, workload.ref


def _pair_by_file(pairing: Pairing[Workload], renames: Renames, finders: tuple[FindFiles, FindFiles]) -> None:
    """Pairs rendered workloads by their template, since it may put a version or a random word in their names."""
    sides = [[each for each in side.values() if each.scope.is_rendered] for side in (pairing.before, pairing.after)]
    today = {each.scope.portable for each in sides[1]}

    def nameless_key(workload: Workload) -> Hashable:
        scope = workload.scope if workload.scope.portable in today else renames.scope(workload.scope)
        first = next((each.name for each in workload.containers if each.role is Role.REGULAR), "")
        return scope.portable, workload.ref.kind, workload.ref.part, first

    shared = set(map(nameless_key, sides[0])) & set(map(nameless_key, sides[1]))
    before, after = ([each for each in side if nameless_key(each) in shared] for side in sides)
    if not shared:
        return
    files = dict(zip(map(id, before), map(renames.path, finders[0](before)), strict=True))
    later_files = dict(zip(map(id, after), finders[1](after), strict=True))

    def key(found: dict[int, str]) -> Key[Workload]:
        return lambda each: (nameless_key(each), found[id(each)]) if found.get(id(each)) else None

    pairing.by(key(files), key(later_files), evenly=True)
