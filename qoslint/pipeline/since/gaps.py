"""Works out what follows when one side of a comparison, or both, cannot be rendered or read."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence, Set

from qoslint.compare.workloads import FindFiles
from qoslint.model.change import Change
from qoslint.model.scope import Gap, GapKind
from qoslint.model.scope_id import ScopeId
from qoslint.model.workload import Workload
from qoslint.pipeline.resolving import ResolvedPart
from qoslint.pipeline.since.base import BaseSide
from qoslint.pipeline.since.edits import Edits
from qoslint.read.manifests import likely_object
from qoslint.workspace import Workspace

_MOST_CHARACTERS = 300
FileOrScope = str | ScopeId  # a plain file, a render, or one deployment in a cluster
Deployments = Mapping[tuple[ScopeId, str], tuple[ScopeId, ...]]  # by scope and output


class GapComparison:
    def __init__(
        self,
        workspace: Workspace,
        base: BaseSide,
        head: Sequence[ResolvedPart],
        changes: Sequence[Change],
        edits: Edits,
        find_earlier_files: FindFiles,
    ) -> None:
        self._workspace, self._base, self._head, self._changes = workspace, base, head, changes
        self._edits, self._find_earlier_files = edits, find_earlier_files
        self._contents_before, self._contents_now = (
            Counter(gap.content for each in side for gap in each.part.contents.unchecked)
            for side in (base.resolved, head)
        )
        self._failed_before = {name for scope in _failed(base.resolved) for name in self._names_today(scope)}
        self._alike: dict[Hashable, list[Gap]] = defaultdict(list)  # those that are listed as one
        for gap in (gap for each in head for gap in each.part.contents.unchecked):
            self._alike[gap.reading_order()].append(gap)
        self._deployments_before, self._deployments_now = _deployments(base.resolved), _deployments(head)
        self._rendered_before = {name for scope in _rendered(base.resolved) for name in self._names_today(scope)}
        self._rendered_now = _rendered(head)
        self._missing_before = self._failed_before - self._rendered_before
        self._missing_now = _failed(head) - self._rendered_now
        losses = list(self._find_losses())
        self._losses = {(gap.path, gap.line, gap.reason): lost for gap, lost in losses}
        self._hidden = {id(each) for gap, lost in losses if gap.kind is not GapKind.NO_OBJECT for each in lost}

    def weigh(self, gap: Gap) -> Gap:
        """A gap is fatal if it hides a workload that the base has. An old failure that was not edited is not."""
        if (lost := self._losses.get((gap.path, gap.line, gap.reason))) and not gap.fatal:
            gap = gap._replace(fatal=True, reason=f"{gap.reason} ({lost[0].ref} was checked at the base)")
        # With no helm every chart fails on both sides, and a gate that passed would have read none.
        alike = self._alike.get(gap.reading_order(), [gap])
        if gap.fatal and gap.kind is not GapKind.NO_PROGRAM and all(e.scope in self._failed_before for e in alike):
            is_edited = any(map(self._is_edited, alike))
            outcome = "so the change to it was not checked" if is_edited else ""
            aside = ", ".join(filter(None, ("it did not render at the base either", outcome)))
            gap = gap._replace(fatal=is_edited, reason=f"{gap.reason} ({aside})")
        return gap

    def _is_edited(self, gap: Gap) -> bool:
        return self._edits.is_edited(gap.scope or ScopeId()) if gap.content is None else self._has_new_content(gap)

    def not_compared(self, unparsed: Sequence[Gap]) -> list[Gap]:
        """Lists what has changed and could not be checked: today's gaps, and then those that only the base has."""
        today = [
            gap
            for part, _, _ in self._head
            for gap in part.contents.unchecked
            if self._has_changed(gap, part.id) and not self._lies_within(gap, part.id, self._missing_before)
        ]
        today += [gap for gap in unparsed if gap.path in self._edits.files]
        named = {gap.scope or gap.path for gap in today}
        earlier = [
            gap._replace(line=0, reason=f"at the base: {gap.reason}")
            for part, _, _ in self._base.resolved
            for gap in part.contents.unchecked
            if named.isdisjoint(self._names_today(gap.scope or gap.path)) and self._has_changed(gap, part.id)
            if not self._lies_within(gap, part.id, self._missing_now)
        ]
        lost = [Gap(scope.path or str(scope) or ".", "the base cannot be resolved") for scope in self._base.lost]
        return sorted({gap.reading_order(): gap for gap in (*today, *earlier, *lost)}.values(), key=Gap.reading_order)

    def _lies_within(self, gap: Gap, scope: ScopeId, missing: Set[FileOrScope]) -> bool:
        """Whether the other side lacks all that the gap is a part of. That side's own gap then speaks for it."""
        around = (each for each in (scope, *gap.deployments) if each != gap.scope)
        return any(not missing.isdisjoint(self._names_today(each)) for each in around)

    def _has_changed(self, gap: Gap, scope: ScopeId) -> bool:
        if gap.kind is GapKind.NO_OBJECT:
            return False
        if gap.content is not None:
            return self._has_new_content(gap)
        is_reached = scope.is_rendered and not self._names_today(scope).isdisjoint(self._edits.reached)
        return is_reached or gap.path in self._edits.files or (gap.scope is not None and self._is_one_sided(scope))

    def _has_new_content(self, gap: Gap) -> bool:
        return self._contents_before[gap.content] != self._contents_now[gap.content]

    def _is_one_sided(self, scope: ScopeId) -> bool:
        """Whether it fails to render on one side only, as after a change to the config."""
        names = self._names_today(scope)
        return names.isdisjoint(self._failed_before) != names.isdisjoint(_failed(self._head))

    def remarks(self) -> Iterator[str]:
        yield from dict.fromkeys((*self._name_lost_deployments(), *self._name_gaps_of_base()))

    def _name_lost_deployments(self) -> Iterator[str]:
        for gap in (gap for part, _, _ in self._head for gap in part.contents.unchecked):
            if gap.subject and gap.fatal and gap.scope in self._missing_now and gap.scope in self._rendered_before:
                yield f"what {gap.subject} deploys could not be compared"

    def _name_gaps_of_base(self) -> Iterator[str]:
        """Names what the working tree renders and the base does not, since its findings will look new."""
        today, failed = {scope.id: part.contents.unchecked for part, scope, _ in self._head}, _failed(self._head)
        for part, scope, _ in self._base.resolved:
            name = scope.id if scope.id in today else self._base.renames.scope(scope.id)
            if scope.id.is_rendered and name in today and name not in failed:
                reasons = {gap.reason for gap in today[name]}
                for gap in part.contents.unchecked:
                    is_rendered = not gap.deployments or self._is_rendered_now(gap.deployments[0])
                    if is_rendered and gap.reason not in reasons and (gap.scope or gap.kind is GapKind.DEPENDENCY):
                        reason = gap.reason.partition("\n")[0][:_MOST_CHARACTERS]
                        what = "its findings count" if gap.scope else "what it lacked counts"
                        yield f"{scope.id} was not checked in full at the base, so {what} as new: {reason}"

    def _is_rendered_now(self, deployment: ScopeId) -> bool:
        return not self._rendered_now.isdisjoint(self._names_today(deployment))

    def certain_changes(self) -> list[Change]:
        """Leaves out the workloads that look added or removed only because one side could not be read."""
        then = Counter(map(self._base.renames.path, _unread_files(self._base.resolved)))
        now = Counter(_unread_files(self._head))
        no_before = {*self._failed_before, *self._base.lost, *(then - now)}
        no_after = {*_failed(self._head), *(now - then)}
        return [
            Change(before=before, after=after)
            for before, after in self._changes
            if id(before) not in self._hidden
            if (before and after)
            or (after and no_before.isdisjoint(_homes(after, self._deployments_now)))
            or (before and no_after.isdisjoint(self._homes_today(before)))
        ]

    def _names_today(self, place: FileOrScope) -> set[FileOrScope]:
        renames = self._base.renames
        return {place, renames.path(place) if isinstance(place, str) else renames.scope(place)}

    def _homes_today(self, before: Workload) -> set[FileOrScope]:
        return {name for place in _homes(before, self._deployments_before) for name in self._names_today(place)}

    def _find_losses(self) -> Iterator[tuple[Gap, list[Workload]]]:
        """Yields each gap that may stand for workloads of the base, so that no change escapes by being unreadable."""
        missing: dict[FileOrScope, list[Workload]] = defaultdict(list)
        for before, after in self._changes:
            if before and not after:
                for place in self._homes_today(before):
                    missing[place].append(before)
        old = Counter(
            (name, gap.reason) for place, gap in _gaps(self._base.resolved) for name in self._names_today(place)
        )
        gaps = list(_gaps(self._head))
        new = Counter((place, gap.reason) for place, gap in gaps) - old
        written = {place: self._still_written(missing[place], place) for place in missing.keys() & dict(gaps).keys()}
        for place, gap in gaps:
            if place in written and (written[place] or (place, gap.reason) in new):
                lost = written[place] or missing[place]
                if lost := self._still_on_disk(lost) if gap.kind is GapKind.NO_OBJECT else lost:
                    yield gap, lost

    def _still_on_disk(self, workloads: list[Workload]) -> list[Workload]:
        """A generator that finds nothing is no mistake if what it used to find was deleted."""
        files = zip(workloads, self._find_earlier_files(workloads), strict=True)
        return [each for each, path in files if self._workspace.exists(self._base.renames.path(path or each.span.path))]

    def _still_written(self, missing: list[Workload], path: FileOrScope) -> list[Workload]:
        """Returns those that the file seems to hold still. A gap may look old and be about another document now."""
        if not isinstance(path, str):
            return []
        text = self._workspace.read_if_there(path).decode(errors="replace")
        workloads = (each for _, scope, _ in self._head for each in scope.workloads if each.span.path == path)
        unread = Counter(map(likely_object, re.split(r"(?m)^---", text)))
        unread -= Counter(f"{ref.kind}/{ref.name}" for _, ref in {(each.span.line, each.ref) for each in workloads})
        return [each for each in missing if f"{each.ref.kind}/{each.ref.name}" in unread]


def _deployments(resolved: Sequence[ResolvedPart]) -> Deployments:
    return {(part.id, path): each for part, _, _ in resolved for path, each in part.deployments.items()}


def _rendered(resolved: Sequence[ResolvedPart]) -> set[ScopeId]:
    """Returns the deployments that gave some output."""
    return {each for lineage in _deployments(resolved).values() for each in lineage}


def _homes(workload: Workload, deployments: Deployments) -> tuple[FileOrScope, ...]:
    """Returns all that must be read to see the workload: its file or render, and in a cluster what deploys it."""
    scope, path = workload.scope, workload.span.path
    return scope, path, *deployments.get((scope, path), ())


def _gaps(resolved: Sequence[ResolvedPart]) -> Iterator[tuple[FileOrScope, Gap]]:
    """Yields each gap with its file or render. To switch a chart off, or hand pods to an operator, is no accident."""
    for part, scope, _ in resolved:
        for gap in part.contents.unchecked:
            if gap.subject and gap.scope:
                yield gap.scope, gap
            elif gap.kind not in (GapKind.PODS_ELSEWHERE, GapKind.NO_OBJECT, GapKind.EMPTY_FOLDER):
                yield scope.id if scope.id.is_rendered else gap.path, gap


def _unread_files(resolved: Sequence[ResolvedPart]) -> Iterator[str]:
    """Yields a plain file's path once for each unread document in it that may be a workload."""
    for part in (each.part for each in resolved if not each.part.id.is_rendered):
        yield from (gap.path for gap in part.contents.unchecked)
        yield from (each.span.path for each in part.contents.others if each.ref is None)


def _failed(resolved: Sequence[ResolvedPart]) -> set[ScopeId]:
    """Returns the renders that failed, and the deployments whose objects are unknown for any reason."""
    gaps = [(part.id, gap) for part, _, _ in resolved for gap in part.contents.unchecked]
    gaps = [(scope, gap) for scope, gap in gaps if gap.kind is not GapKind.NO_OBJECT]  # known to be empty
    return {gap.scope if gap.subject else scope for scope, gap in gaps if gap.scope and (gap.fatal or gap.subject)}
