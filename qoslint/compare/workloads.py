"""Finds each workload's earlier self, and tells whether it changed."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from qoslint.compare.pairing import Key, Pairing
from qoslint.compare.renames import Renames
from qoslint.kube.names import QOS_RESOURCES
from qoslint.kube.totals import ceiling
from qoslint.model.change import Change
from qoslint.model.workload import Role, Workload

# The file that each of some rendered workloads comes from.
Sources = Callable[[Sequence[Workload]], Sequence[str]]


def paired(
    before: Sequence[Workload], after: Sequence[Workload], renames: Renames, sources: tuple[Sources, Sources]
) -> list[Change]:
    """Every workload of both sides, once. `sources` are the earlier side's and the later side's."""
    pairing = Pairing(before, after)

    def by(key: Key[Workload], later_key: Key[Workload] | None = None) -> None:
        # Among rivals, those that have not changed belong together.
        pairing.by(_with_outline(key), _with_outline(later_key or key))
        pairing.by(key, later_key)

    def in_renamed_scope(workload: Workload) -> Hashable:
        return renames.scope(workload.scope), workload.ref

    by(
        lambda each: (each.scope, each.ref, renames.path(each.span.path)),
        lambda each: (each.scope, each.ref, each.span.path),
    )
    by(_in_scope)
    by(lambda each: (each.scope.portable, each.ref))
    pairing.by(_with_outline(in_renamed_scope), _with_outline(_in_scope))
    pairing.by(_with_outline(lambda each: each.ref))
    pairing.by(in_renamed_scope, _in_scope)
    by(lambda each: (each.scope, each.ref._replace(namespace="")))
    by(lambda each: each.ref)
    by(lambda each: each.ref._replace(namespace=""))
    _by_source(pairing, renames, sources)
    kept = [Change(pairing.partners.get(index), workload) for index, workload in enumerate(after)]
    return kept + [Change(workload, None) for workload in pairing.before.values()]


def visible(changes: Iterable[Change]) -> tuple[Change, ...]:
    """Those that a cluster would notice, with the ones whose class fell first."""
    differing = (
        Change(before, after)
        for before, after in changes
        if not (before and after) or before.ref.namespace != after.ref.namespace or _outline(before) != _outline(after)
    )
    return tuple(sorted(differing, key=lambda each: (not _is_worse(each), each.latest.ref[1:], str(each.latest.scope))))


def _is_worse(change: Change) -> bool:
    before, after = change
    if not (before and before.admitted and before.qos and after):
        return False
    return not after.admitted or (after.qos is not None and after.qos.is_below(before.qos))


def _outline(workload: Workload) -> Hashable:
    pod = workload.pod
    totals = (frozenset(side.items()) for side in (pod.requests, pod.limits))
    ceilings = (ceiling(pod, resource) for resource in QOS_RESOURCES)
    return workload.admitted, pod.qos, workload.oom_score_adj, workload.replicas, *totals, *ceilings


def _with_outline(key: Key[Workload]) -> Key[Workload]:
    return lambda workload: (key(workload), _outline(workload))


def _in_scope(workload: Workload) -> Hashable:
    return workload.scope, workload.ref


def _by_source(pairing: Pairing[Workload], renames: Renames, sources: tuple[Sources, Sources]) -> None:
    """A template may put a version, a time or a random word in a name, and what it renders is still one workload."""
    before, after = (
        [each for each in side.values() if each.scope.is_rendered] for side in (pairing.before, pairing.after)
    )
    shared = set(map(_likeness, before)) & set(map(_likeness, after))
    if not shared:
        return
    before, after = ([each for each in side if _likeness(each) in shared] for side in (before, after))
    files = dict(zip(map(id, before), map(renames.path, sources[0](before)), strict=True))
    later_files = dict(zip(map(id, after), sources[1](after), strict=True))

    def key(found: dict[int, str]) -> Key[Workload]:
        return lambda each: (_likeness(each), found[id(each)]) if found.get(id(each)) else None

    pairing.by(key(files), key(later_files), evenly=True)


def _likeness(workload: Workload) -> Hashable:
    first = next((each.name for each in workload.containers if each.role is Role.REGULAR), "")
    return workload.scope.portable, workload.ref.kind, workload.ref.part, first
