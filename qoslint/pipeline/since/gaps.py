"""What follows when one side, or both, cannot be rendered or read."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from qoslint.compare.renames import Renames
from qoslint.model.change import Change
from qoslint.model.scope import Gap, GapKind
from qoslint.model.scope_id import ScopeId
from qoslint.model.workload import Workload
from qoslint.pipeline.resolving import Resolution
from qoslint.pipeline.since.base import Base
from qoslint.read.manifests import likely_object
from qoslint.system.files import UnreadableError, read_bytes

_MOST_CHARACTERS = 300
Place = str | ScopeId  # a plain file, or a render


class Loss(NamedTuple):
    """Workloads of the base that are missing from a file or a render, and an entry that may stand for them."""

    entry: Gap
    workloads: list[Workload]


def losses(changes: Iterable[Change], base: Base, head: Sequence[Resolution], renames: Renames) -> Iterator[Loss]:
    missing: dict[Place, list[Workload]] = defaultdict(list)
    for before, after in changes:
        if before and not after:
            places: set[Place] = {*_today({before.scope}, renames), renames.path(before.span.path)}
            for place in places:
                missing[place].append(before)
    known = Counter(
        (name, entry.reason)
        for place, entry in _gaps(base.resolutions)
        for name in {place, renames.path(place) if isinstance(place, str) else renames.scope(place)}
    )
    gaps = list(_gaps(head))
    new = Counter((place, entry.reason) for place, entry in gaps) - known
    written = {place: _still_written(missing[place], place, head) for place in missing.keys() & dict(gaps).keys()}
    for place, entry in gaps:
        if place in written and (written[place] or (place, entry.reason) in new):
            yield Loss(entry, written[place] or missing[place])


def _still_written(missing: list[Workload], path: Place, head: Sequence[Resolution]) -> list[Workload]:
    """An entry may look old and be about another document now, and one stands for all the templates in a file."""
    if not isinstance(path, str):
        return []
    try:
        text = read_bytes(path).decode(errors="replace")
    except UnreadableError:
        return []
    read = {(each.span.line, each.ref) for _, scope in head for each in scope.workloads if each.span.path == path}
    unread = Counter(map(likely_object, re.split(r"(?m)^---", text)))
    unread -= Counter(f"{ref.kind}/{ref.name}" for _, ref in read)
    return [each for each in missing if f"{each.ref.kind}/{each.ref.name}" in unread]


def charged(unchecked: Iterable[Gap], lost: Sequence[Loss]) -> Iterator[Gap]:
    """To pass would let a change escape the gate by making a workload unreadable."""
    refs = {entry[:3]: workloads[0].ref for entry, workloads in lost}
    for entry in unchecked:
        if entry[:3] in refs and not entry.fatal:
            entry = entry._replace(fatal=True, reason=f"{entry.reason} ({refs[entry[:3]]} was checked at the base)")
        yield entry


def _gaps(resolutions: Sequence[Resolution]) -> Iterator[tuple[Place, Gap]]:
    """Each with its plain file or its render. To switch a chart off, or hand pods to an operator, is no accident."""
    for part, scope in resolutions:
        for entry in part.contents.unchecked:
            if entry.kind not in (GapKind.PODS_ELSEWHERE, GapKind.NO_OBJECT):
                yield scope.id if part.id.is_rendered else entry.path, entry


def excused(unchecked: Iterable[Gap], base: Base, renames: Renames) -> Iterator[Gap]:
    """What did not render at the base either is still listed, and does not spoil the run."""
    failed = _today(_failed(base.resolutions), renames)
    for entry in unchecked:
        if entry.fatal and entry.scope in failed and entry.kind is not GapKind.NO_PROGRAM:
            entry = entry._replace(fatal=False, reason=f"{entry.reason} (it did not render at the base either)")
        yield entry


def remarks(base: Base, head: Sequence[Resolution], renames: Renames) -> Iterator[str]:
    """On what the working tree renders and the base does not, whose findings will look new."""
    today = {each.scope.id: each.part.contents.unchecked for each in head}
    failed = _failed(head)
    for part, scope in base.resolutions:
        name = scope.id if scope.id in today else renames.scope(scope.id)
        if part.id.is_rendered and name in today and name not in failed:
            reasons = {entry.reason for entry in today[name]}
            for entry in part.contents.unchecked:
                if entry.reason not in reasons and (entry.scope or entry.kind is GapKind.DEPENDENCY):
                    reason = entry.reason.partition("\n")[0][:_MOST_CHARACTERS]
                    what = "its findings count" if entry.scope else "what it lacked counts"
                    yield f"{scope.id} was not checked in full at the base, so {what} as new: {reason}"


def certain(
    changes: Iterable[Change], lost: Sequence[Loss], base: Base, head: Sequence[Resolution], renames: Renames
) -> list[Change]:
    """A workload is neither added nor removed just because one side did not render, or could not be read."""
    then, now = Counter(map(renames.path, _unread(base.resolutions))), Counter(_unread(head))
    no_before = {*_today(_failed(base.resolutions), renames), *base.lost, *(then - now)}
    no_after = {*_failed(head), *(now - then)}
    unread = {id(workload) for loss in lost for workload in loss.workloads}
    return [
        Change(before, after)
        for before, after in changes
        if id(before) not in unread
        if (before and after)
        or (after and no_before.isdisjoint((after.scope, after.span.path)))
        or (before and no_after.isdisjoint((*_today({before.scope}, renames), renames.path(before.span.path))))
    ]


def _unread(resolutions: Sequence[Resolution]) -> Iterator[str]:
    """A plain file's path, for each document in it that may be a workload."""
    for part in (each.part for each in resolutions if not each.part.id.is_rendered):
        yield from (entry.path for entry in part.contents.unchecked)
        yield from (each.span.path for each in part.contents.others if each.ref is None)


def _failed(resolutions: Sequence[Resolution]) -> set[ScopeId]:
    return {
        scope.id for part, scope in resolutions if any(each.scope and each.fatal for each in part.contents.unchecked)
    }


def _today(scopes: set[ScopeId], renames: Renames) -> set[ScopeId]:
    return scopes.union(map(renames.scope, scopes))
