"""What follows when one side, or both, cannot be rendered."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from qoslint.compare.renames import Renames
from qoslint.model.change import Change
from qoslint.model.scope import Unchecked
from qoslint.pipeline.resolving import Resolution
from qoslint.pipeline.since.base import Base

_MOST_CHARACTERS = 300


def excused(unchecked: Iterable[Unchecked], base: Base, renames: Renames) -> Iterator[Unchecked]:
    """What did not render at the base either is still listed, and does not spoil the run."""
    failed = _today(_failed(base.resolutions), renames)
    for entry in unchecked:
        if entry.fatal and entry.scope in failed and not _lacks_helm(entry):
            entry = entry._replace(fatal=False, reason=f"{entry.reason} (it did not render at the base either)")
        yield entry


def remarks(base: Base, head: Sequence[Resolution], renames: Renames) -> Iterator[str]:
    """On what the working tree renders and the base does not, whose findings will look new."""
    today = {each.scope.name: each.part.contents.unchecked for each in head}
    failed = _failed(head)
    for part, scope in base.resolutions:
        name = scope.name if scope.name in today else renames.scope(scope.name)
        if part.name and name in today and name not in failed:
            reasons = {entry.reason for entry in today[name]}
            for entry in part.contents.unchecked:
                if entry.reason not in reasons and (entry.scope or entry.reason.startswith("dependency ")):
                    reason = entry.reason.partition("\n")[0][:_MOST_CHARACTERS]
                    what = "its findings count" if entry.scope else "what it lacked counts"
                    yield f"{scope.name} was not checked in full at the base, so {what} as new: {reason}"


def certain(changes: Iterable[Change], base: Base, head: Sequence[Resolution], renames: Renames) -> list[Change]:
    """A workload is neither added nor removed just because one side did not render, or could not be read."""
    then, now = Counter(map(renames.path, _unread(base.resolutions))), Counter(_unread(head))
    no_before = _today(_failed(base.resolutions), renames).union(base.lost, then - now)
    no_after = _failed(head).union(now - then)
    return [
        Change(before, after)
        for before, after in changes
        if (before and after)
        or (after and no_before.isdisjoint((after.scope, after.span.path)))
        or (before and no_after.isdisjoint((*_today({before.scope}, renames), renames.path(before.span.path))))
    ]


def _unread(resolutions: Sequence[Resolution]) -> Iterator[str]:
    """A plain file's path, for each document in it that may be a workload."""
    for part in (each.part for each in resolutions if not each.part.name):
        yield from (entry.path for entry in part.contents.unchecked)
        yield from (each.span.path for each in part.contents.others if each.ref is None)


def _failed(resolutions: Sequence[Resolution]) -> set[str]:
    return {
        scope.name for part, scope in resolutions if any(each.scope and each.fatal for each in part.contents.unchecked)
    }


def _today(scopes: set[str], renames: Renames) -> set[str]:
    return scopes.union(map(renames.scope, scopes))


def _lacks_helm(entry: Unchecked) -> bool:
    """Then every chart fails on both sides, and a gate that passed would have read none."""
    from qoslint.load.helm.program import MISSING

    return entry.reason.endswith(MISSING)
