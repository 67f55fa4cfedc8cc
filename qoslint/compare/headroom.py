"""Finds how much room a change leaves in the quotas and node pools that it touches."""

from collections.abc import Iterator, Sequence

from qoslint.kube.booking import booked_workloads, quota_accounts
from qoslint.kube.pools import node_groups
from qoslint.model.booking import Booking
from qoslint.model.change import Change
from qoslint.model.objects import ObjectRef
from qoslint.model.scope import Scope
from qoslint.model.totals import Headroom

_Place = tuple[ObjectRef, str, str]  # a quota or a pool, the file where a quota is defined twice, and the resource


def changed_headroom(base: Sequence[Scope], head: Sequence[Scope], changes: Sequence[Change]) -> tuple[Headroom, ...]:
    """Lists each resource of a quota or pool whose use or size is not what it was."""
    by_id = {scope.id: scope for scope in base}
    # A chart or root that has moved is known by the workloads that moved with it.
    earlier = {after.scope: by_id[before.scope] for before, after in changes if before and after} | by_id
    rows = []
    for scope in head:
        before = dict(_bookings(earlier[scope.id])) if scope.id in earlier else {}
        for place, after in _bookings(scope):
            old, (ref, _, resource) = before.get(place), place
            if after.available is not None and (old is None or _figures(old) != _figures(after)):
                rows.append(Headroom(scope=scope.id, owner=ref, resource=resource, before=old, after=after))
    return tuple(rows)


def _figures(booking: Booking) -> tuple[int | None, ...]:
    return booking.now, booking.peak, booking.available


def _bookings(scope: Scope) -> Iterator[tuple[_Place, Booking]]:
    workloads, seen = booked_workloads([scope]), set()
    for account in quota_accounts(workloads):
        quota = account.quota
        path = quota.span.path if quota.ref in seen else ""
        seen.add(quota.ref)
        yield from (((quota.ref, path, key), booking) for key, booking in account.bookings().items())
    for group in node_groups(workloads, scope.nodes):
        if group.is_made_of_pools:
            ref = ObjectRef(kind="Nodes", namespace="", name=group.name)
            yield from (((ref, "", key), booking) for key, booking in group.requests().items())
