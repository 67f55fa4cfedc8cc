"""Finds the combinations of files, charts and roots that may share a cluster, and charges each to its quotas."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from qoslint.kube.alternatives import Definition, choices
from qoslint.kube.booking import QuotaAccount, booked_workloads, quota_accounts, size_of
from qoslint.kube.quota import covers
from qoslint.kube.storage import storage_bounds
from qoslint.model.folders import place_of, words_in
from qoslint.model.objects import ObjectRef
from qoslint.model.policy import Quota
from qoslint.model.record import Record
from qoslint.model.scope import Scope
from qoslint.model.scope_id import DEFAULT_RELEASE, ScopeId
from qoslint.model.volumes import ClaimObject
from qoslint.model.workload import Workload

_Piece = Scope | Workload | ClaimObject  # a rendered scope is deployed whole, and plain files object by object


class Combination(Record):
    """Scopes that may go to one cluster. The plain files' scope is cut down to one definition of each object."""

    scopes: list[Scope]
    environment: str = ""  # the words that tell it from the others, such as "prod"
    alternatives: tuple[str, ...] = ()  # the plain files that only some combinations have


def combinations(scopes: Sequence[Scope]) -> Iterator[Combination]:
    """Yields each way to deploy the scopes of one target. A Flux or Argo CD cluster must come by itself."""
    if len(scopes) == 1 and not _defines_anything_twice(scopes[0]):
        yield Combination(list(scopes))
        return
    pieces = [piece for scope in scopes for piece in _pieces(scope)]
    order = {scope.id: index for index, scope in enumerate(scopes)}
    plain = [scope for scope in scopes if not scope.id.is_rendered]
    for choice in choices([_define(piece) for piece in pieces]):
        chosen = [pieces[index] for index in choice.chosen]
        members = [_with_only(scope, chosen) for scope in plain]
        for index in choice.chosen:
            if isinstance(piece := pieces[index], Scope):
                # The quota of a guessed overlay may well be another environment's.
                members.append(_without_own_quotas(piece) if index in choice.guessed else piece)
        files = (_path_of(each) for index in choice.own if not isinstance(each := pieces[index], Scope))
        yield Combination(
            scopes=sorted(members, key=lambda scope: order[scope.id]),
            environment="-".join(sorted(choice.environment)),
            alternatives=tuple(dict.fromkeys(files)),
        )


def _defines_anything_twice(scope: Scope) -> bool:
    things = [_identity(piece) for piece in _pieces(scope) if not isinstance(piece, Scope)]
    return len(set(things)) < len(things)


def _pieces(scope: Scope) -> Iterable[_Piece]:
    if scope.id.is_rendered:
        return [scope]
    # One file is applied from top to bottom, so its last definition is the one that stays.
    workloads = (each for each in scope.workloads if each.counted or each.manifest.owner is None)
    pieces: list[Workload | ClaimObject] = [*workloads, *scope.claims]
    return {(_identity(each), _path_of(each)): each for each in pieces}.values()


def _identity(piece: Workload | ClaimObject) -> Hashable:
    if isinstance(piece, ClaimObject):
        return piece.declaration.ref
    if piece.ref.name == DEFAULT_RELEASE:
        return piece.ref, piece.scope.place[-2]  # each chart's release will have a name of its own
    return id(piece) if piece.manifest.name_is_generated else piece.ref


def _path_of(piece: Workload | ClaimObject) -> str:
    return piece.declaration.span.path if isinstance(piece, ClaimObject) else piece.span.path


def _define(piece: _Piece) -> Definition:
    if isinstance(piece, Scope):
        workloads = piece.workloads
        things = (piece.id._replace(variant=""), *map(_identity, workloads), *(each.ref for each in own_quotas(piece)))
        return Definition(piece.id.place, frozenset(things), size_of(workloads))
    ref = piece.declaration.ref if isinstance(piece, ClaimObject) else piece.ref
    return Definition(
        place=place_of(_path_of(piece)),
        defines=frozenset([_identity(piece)]),
        size=(0, 0, piece.claim.storage.milli) if isinstance(piece, ClaimObject) else size_of([piece]),
        own_words=words_in([ref.kind, ref.name] if ref else []),
    )


def _with_only(scope: Scope, pieces: Sequence[_Piece]) -> Scope:
    workloads = [each if each.counted else each._replace(counted=True) for each in pieces if isinstance(each, Workload)]
    return scope._replace(
        workloads=tuple(workloads),
        claims=tuple(each for each in pieces if isinstance(each, ClaimObject)),
    )


def quotas_in(scope: Scope) -> list[Quota]:
    return [policy for policy in scope.policies if isinstance(policy, Quota)]


def own_quotas(scope: Scope) -> list[Quota]:
    """Returns the quotas that a chart or a root renders. No other scope was resolved with these."""
    defined = {each.ref for each in scope.declarations if not each.refusals} if scope.id.is_rendered else set()
    return [quota for quota in quotas_in(scope) if quota.ref in defined]


def _without_own_quotas(scope: Scope) -> Scope:
    own = {id(quota) for quota in own_quotas(scope)}
    return scope._replace(policies=tuple(each for each in scope.policies if id(each) not in own)) if own else scope


def split_by_namespace(scopes: Sequence[Scope]) -> Iterator[list[Scope]]:
    """Yields, for each namespace that has a quota, the scopes with only what they have in it."""
    quotas: dict[str, dict[ScopeId, list[Quota]]] = defaultdict(lambda: defaultdict(list))
    renders: dict[ScopeId, list[Scope]] = defaultdict(list)  # of one chart, with each set of values
    for scope in scopes:
        renders[scope.id._replace(variant="")].append(scope)
        for quota in quotas_in(scope):
            quotas[quota.ref.namespace][scope.id].append(quota)
    held: dict[str, dict[ScopeId, list[Workload | ClaimObject]]] = defaultdict(lambda: defaultdict(list))
    bounds_storage = any(storage_bounds(quota) for scope in scopes for quota in quotas_in(scope))
    for scope in scopes if quotas else ():
        # A scope's claims were admitted only if it has such a policy itself.
        claims = scope.claims or (scope.own_claims if bounds_storage else ())
        pieces: list[Workload | ClaimObject] = [*scope.workloads, *claims]
        for piece in pieces:
            ref = piece.declaration.ref if isinstance(piece, ClaimObject) else piece.ref
            if ref and ref.namespace in quotas:
                held[ref.namespace][scope.id].append(piece)
        for quota in own_quotas(scope):
            held[quota.ref.namespace].setdefault(scope.id, [])
    for namespace, by_scope in held.items():
        # Values that leave the namespace empty are an alternative too.
        members = [each for name in dict.fromkeys(it._replace(variant="") for it in by_scope) for each in renders[name]]
        yield [_cut_down(each, by_scope[each.id], quotas[namespace][each.id]) for each in members]


def _cut_down(scope: Scope, pieces: Sequence[Workload | ClaimObject], quotas: Sequence[Quota]) -> Scope:
    return scope._replace(
        workloads=tuple(each for each in pieces if isinstance(each, Workload)),
        claims=tuple(each for each in pieces if isinstance(each, ClaimObject)),
        policies=tuple(quotas),
    )


def shared_accounts(scopes: Sequence[Scope]) -> list[QuotaAccount]:
    """Charges one combination to its quotas. A quota that one scope defines counts the pods of the others too."""
    seen = {scope.id: {quota.ref: quota for quota in quotas_in(scope)} for scope in scopes}
    views: dict[ObjectRef, list[Quota]] = defaultdict(list)
    by_namespace: dict[str, dict[ObjectRef, Quota]] = defaultdict(dict)
    for quota in (quota for quotas in seen.values() for quota in quotas.values()):
        views[quota.ref].append(quota)
        by_namespace[quota.ref.namespace].setdefault(quota.ref, quota)

    def with_all_quotas(workload: Workload) -> Workload:
        others = (it for it in by_namespace[workload.ref.namespace].values() if it.ref not in seen[workload.scope])
        added = tuple(each for each in others if covers(each, workload.manifest.pod, workload.pod))
        if not added:
            return workload
        refs = {each.ref for each in added}
        kept = tuple(each for each in workload.pod.quotas if each.ref not in refs)
        return workload._replace(pod=workload.pod._replace(quotas=kept + added))

    workloads = booked_workloads(scopes)
    accounts = quota_accounts(map(with_all_quotas, workloads))
    refs = (*(each.ref for each in workloads), *(each.declaration.ref for scope in scopes for each in scope.claims))
    charged, namespaces = {account.quota.ref for account in accounts}, {ref.namespace for ref in refs if ref}
    idle = (quota for name in namespaces for quota in by_namespace[name].values() if quota.ref not in charged)
    accounts += [QuotaAccount(quota=quota, pods=[]) for quota in idle]
    accounts.sort(key=lambda each: (each.quota.ref, each.quota.span.place))
    return [each._replace(quota=_without_replaced_pods(each.quota, views[each.quota.ref])) for each in accounts]


def _without_replaced_pods(quota: Quota, views: Sequence[Quota]) -> Quota:
    """Each scope has taken its own running pods out of the quota's use. Together, they take out all of theirs."""
    if not any(view.replaced for view in views):
        return quota
    own = quota.replaced or {}
    replaced = {key: sum((view.replaced or {}).get(key, 0) for view in views) for key in quota.used}
    return quota._replace(
        used={key: max(used + own.get(key, 0) - replaced[key], 0) for key, used in quota.used.items()}
    )
