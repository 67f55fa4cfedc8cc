"""What follows when one side, or both, cannot be rendered."""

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
    """A workload is neither added nor removed just because one side did not render."""
    no_before, no_after = _today(_failed(base.resolutions), renames) | base.lost, _failed(head)
    return [
        Change(before, after)
        for before, after in changes
        if (before and after)
        or (after and after.scope not in no_before)
        or (before and no_after.isdisjoint(_today({before.scope}, renames)))
    ]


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
