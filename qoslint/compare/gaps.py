"""Works out what follows when one side of a comparison, or both, cannot be rendered or read."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence, Set
from functools import cache, cached_property

from qoslint.compare.base import Side
from qoslint.compare.diff import Diff
from qoslint.compare.pairing.workloads import FindFiles
from qoslint.model.change import Change
from qoslint.model.objects import ObjectRef
from qoslint.model.policy import AdmissionPolicy, LimitRange, Quota
from qoslint.model.scope import Gap, GapKind, Scope
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import without_spans
from qoslint.model.workload import Workload
from qoslint.read.inputs import input_name
from qoslint.read.manifests import likely_object
from qoslint.sources.protocol import affected_units
from qoslint.system.files import is_within

_HOLD_PODS = (LimitRange, Quota, AdmissionPolicy)
_MOST_CHARACTERS = 300
Place = str | ScopeId  # a plain file, a render, or one deployment in a cluster


class _Unread:
    """The gaps of one side, and what they hide. A place is named as it is today."""

    def __init__(self, side: Side, diff: Diff, *, is_base: bool) -> None:
        self._renames, self._knows_places = diff.renames if is_base else None, diff.paths is not None
        self._deployments = {part.id: part.deployments for part, _ in side.resolved}
        self._scopes: dict[ScopeId, list[Scope]] = defaultdict(list)
        for _, scope in side.resolved:
            self._scopes[scope.id].append(scope)
        self.gaps = [gap for gap in side.gaps if gap.found_in == gap.found_in.unaudited]
        self.contents = Counter(gap.content for gap in self.gaps)
        self.contents_by_file = Counter((gap.content, gap.path) for gap in self.gaps)
        self.kinds = {(name, gap.kind) for gap in self.gaps for name in self.names(_place_of(gap))}
        failures = (gap for gap in self.gaps if gap.fatal or gap.subject or gap.kind is GapKind.OWN_VALUES)
        failed = (_place_of(gap) for gap in failures if gap.scope and gap.kind is not GapKind.NO_OBJECT)
        self.failed = {name for place in failed for name in self.names(place)}
        lineages = (each.by for deployments in self._deployments.values() for each in deployments.values())
        self.rendered = {name for lineage in lineages for each in lineage for name in self.names(each)}
        self.missing = self.failed - self.rendered
        plain = [part.contents for part, _ in side.resolved if not part.id.is_rendered]
        files = [gap.path for contents in plain for gap in contents.unchecked]
        files += (each.span.path for contents in plain for each in contents.others if each.ref is None)
        self.unread_files = Counter(map(diff.renames.path, files) if is_base else files)  # once for each document

    def names(self, place: Place) -> set[Place]:
        if not self._knows_places:  # manifests that were rendered elsewhere are in files of their own
            return {""}
        if self._renames is None:
            return {place}
        return {place, self._renames.path(place) if isinstance(place, str) else self._renames.scope(place)}

    def policies_in(self, scope: ScopeId) -> dict[ObjectRef, list[object]]:
        """Returns what each definition of a policy says. Its namespace is empty if it holds for all."""
        found: dict[ObjectRef, list[object]] = defaultdict(list)
        for policy in (each for it in self._scopes[scope] for each in it.policies if isinstance(each, _HOLD_PODS)):
            content = policy.body.get("spec") if isinstance(policy, AdmissionPolicy) else without_spans(policy)
            found[policy.ref].append(content)
        return found

    @cached_property
    def workloads_by_file(self) -> dict[str, list[Workload]]:
        found = defaultdict(list)
        for workload in (each for scopes in self._scopes.values() for it in scopes for each in it.workloads):
            found[workload.span.path].append(workload)
        return found

    def homes(self, workload: Workload) -> set[Place]:
        """Returns all that must be read to see the workload: its file or render, and in a cluster what deploys it."""
        deployed = self._deployments[workload.scope].get(workload.span.path)
        places: tuple[Place, ...] = (workload.scope, workload.span.path, *(deployed.by if deployed else ()))
        return {name for place in places for name in self.names(place)}


class GapComparison:
    def __init__(
        self,
        diff: Diff,
        base: Side,
        head: Side,
        changes: Sequence[Change],
        failed_targets: Collection[str],
        find_earlier_files: FindFiles,
    ) -> None:
        self._diff, self._base, self._head, self._changes = diff, base, head, changes
        self._then, self._now = _Unread(base, diff, is_base=True), _Unread(head, diff, is_base=False)
        self._unresolved = {scope.id for _, scope in head.resolved if scope.id.target in failed_targets}
        self._find_earlier_files, self._edited = find_earlier_files, diff.edited_paths()
        units = [unit for plan in (*base.plans, *head.plans) for unit in plan.units[:-1]]
        # The charts and roots that read an edited file.
        self.reached = {unit.scope for unit in affected_units(units, self._edited)} - head.run.skipped
        self._changed_namespaces = cache(self._find_changed_namespaces)
        self._losses = dict(self._find_losses())

    def weigh(self, gap: Gap) -> Gap:
        """A gap is fatal if it hides a workload that the base has. A failure is, unless it is old and not edited."""
        if gap.fatal:
            # With no helm every chart fails on both sides, and a gate that passed would have read none.
            if gap.scope not in self._then.failed or gap.kind is GapKind.NO_PROGRAM:
                return gap
            is_edited = self._is_edited(gap)
            outcome = ", so the change to it was not checked" if is_edited else ""
            return gap._replace(fatal=is_edited).with_note(f"it did not render at the base either{outcome}")
        if lost := self._losses.get(gap):
            return gap._replace(fatal=True).with_note(f"{lost[0].ref} was checked at the base")
        is_new_failure = gap.kind is GapKind.OWN_VALUES and (self._is_edited(gap) or self._is_one_sided(gap))
        return gap._replace(fatal=is_new_failure)

    def has_changed(self, gap: Gap) -> bool:
        """Whether what a gap of either side hides may differ between the sides."""
        if gap.kind is GapKind.NO_OBJECT:
            return gap in self._losses
        changed = self._changed_namespaces(gap.found_in)
        if any(map(gap.may_hide_pods_in, changed & {gap.namespace} if gap.namespace else changed)):
            return True
        if gap.content is not None:
            return self._has_new_content(gap)
        is_reached = not self._then.names(gap.found_in).isdisjoint(self.reached)
        return self._diff.paths is None or is_reached or gap.is_about_any(self._edited) or self._is_one_sided(gap)

    def not_compared(self, unparsed: Sequence[Gap]) -> list[Gap]:
        """Lists what has changed and could not be checked: today's gaps, and then those that only the base has."""
        today = [gap for gap in self._now.gaps if self._is_named(gap, self._then.missing)]
        today += [gap for gap in unparsed if self._diff.paths is None or gap.path in self._edited]
        named = {gap.scope or gap.path for gap in today}
        earlier = [
            gap._replace(line=0).with_lead("at the base")
            for gap in self._then.gaps
            if named.isdisjoint(self._then.names(gap.scope or gap.path)) and self._is_named(gap, self._now.missing)
        ]
        unresolved = [
            Gap(scope.path or str(scope) or ".", "the base cannot be resolved", step="review the change by hand")
            for scope in self._unresolved
        ]
        return [*today, *earlier, *unresolved]

    def certain_changes(self) -> list[Change]:
        """Leaves out the workloads that look added or removed only because one side could not be read."""
        then, now = self._then, self._now
        no_before = {*then.failed, *self._unresolved, *(then.unread_files - now.unread_files)}
        no_after = {*now.failed, *(now.unread_files - then.unread_files)}
        # The gaps of one place share one list.
        losses = {id(lost): lost for gap, lost in self._losses.items() if gap.kind is not GapKind.NO_OBJECT}
        hidden = {id(each) for lost in losses.values() for each in lost}
        return [
            Change(before=before, after=after)
            for before, after in self._changes
            if id(before) not in hidden
            if (before and after)
            or (after and no_before.isdisjoint(now.homes(after)))
            or (before and no_after.isdisjoint(then.homes(before)))
        ]

    def remarks(self) -> Iterator[str]:
        for gap in self._now.gaps:
            if gap.subject and gap.fatal and gap.scope in self._now.missing and gap.scope in self._then.rendered:
                yield f"what {gap.subject} deploys could not be compared"
        # What only the head renders has findings that look new.
        scopes = {scope.id for _, scope in self._head.resolved if scope.id.is_rendered} - self._now.failed
        reasons = {gap.reason for gap in self._now.gaps}
        for gap in (gap for gap in self._then.gaps if gap.scope or gap.kind is GapKind.DEPENDENCY):
            is_rendered = not gap.deployments or not self._now.rendered.isdisjoint(self._then.names(gap.deployments[0]))
            if is_rendered and gap.reason not in reasons and not scopes.isdisjoint(self._then.names(gap.found_in)):
                reason = gap.reason.partition("\n")[0][:_MOST_CHARACTERS]
                what = "its findings count" if gap.scope else "what it lacked counts"
                yield f"{gap.found_in} was not checked in full at the base, so {what} as new: {reason}"

    def _is_named(self, gap: Gap, missing: Set[Place]) -> bool:
        """If the other side lacks all that a gap is a part of, that side's own gap speaks for it."""
        around = (each for each in (gap.found_in, *gap.deployments) if each != gap.scope)
        is_covered = any(not missing.isdisjoint(self._then.names(each)) for each in around)
        return gap.kind is not GapKind.NO_OBJECT and not is_covered and self.has_changed(gap)

    def _is_edited(self, gap: Gap) -> bool:
        """Whether the change is to a render's own files, and not only to a dependency or a base."""
        if gap.content is not None:
            return self._has_new_content(gap) or gap.path in self._diff.unchanged
        for plan in self._head.plans:
            values = set(map(input_name, plan.target.values))
            own = [path for path in self._edited if path in values or is_within(path, gap.found_in.path)]
            for unit in (unit for unit in plan.units if unit.scope == gap.scope):
                return unit.file in self._edited or (not unit.is_alternative and bool(affected_units([unit], own)))
        return False

    def _has_new_content(self, gap: Gap) -> bool:
        """What has only moved to another file is not new, and nor is what has gained a twin in another file."""
        then, now, key = self._then, self._now, (gap.content, gap.path)
        return (
            then.contents[gap.content] != now.contents[gap.content]
            and then.contents_by_file[key] != now.contents_by_file[key]
        )

    def _is_one_sided(self, gap: Gap) -> bool:
        keys = {(name, gap.kind) for name in self._then.names(_place_of(gap))}
        is_one_sided = keys.isdisjoint(self._then.kinds) or keys.isdisjoint(self._now.kinds)
        return is_one_sided and gap.kind is not GapKind.EMPTY_FOLDER and gap.found_in == gap.found_in.unaudited

    def _find_changed_namespaces(self, scope: ScopeId) -> set[str]:
        """Returns the namespaces whose policies differ. What that does to unread pods is unknown."""
        then, now = self._then.policies_in(scope), self._now.policies_in(scope)
        changed = {
            ref.namespace
            for own, other in ((then, now), (now, then))
            for ref, contents in own.items()
            if any(each not in other.get(ref, ()) for each in contents)
        }
        return changed.union(gap.namespace for gap in self._now.gaps) if "" in changed else changed

    def _find_losses(self) -> Iterator[tuple[Gap, list[Workload]]]:
        """Yields each gap that may stand for workloads of the base, so that no change escapes by being unreadable."""
        missing: dict[Place, list[Workload]] = defaultdict(list)
        for before, after in self._changes:
            if before and not after:
                for place in self._then.homes(before):
                    missing[place].append(before)
        earlier = filter(_may_be_an_accident, self._then.gaps)
        old = Counter((name, it.reason) for it in earlier for name in self._then.names(_place_of(it)))
        gaps = [
            (name, it) for it in filter(_may_be_an_accident, self._now.gaps) for name in self._now.names(_place_of(it))
        ]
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
        return [each for each, path in files if self._diff.head.exists(self._diff.renames.path(path))]

    def _still_written(self, missing: list[Workload], path: Place) -> list[Workload]:
        """Returns those that the file seems to hold still. A gap may look old and be about another document now."""
        if not isinstance(path, str):
            return []
        workloads = self._now.workloads_by_file.get(path, ())
        unread = Counter(map(likely_object, re.split(r"(?m)^---", self._diff.head.text(path))))
        unread -= Counter(f"{ref.kind}/{ref.name}" for _, ref in {(each.span.line, each.ref) for each in workloads})
        return [each for each in missing if f"{each.ref.kind}/{each.ref.name}" in unread]


def _place_of(gap: Gap) -> Place:
    if gap.subject and gap.scope:
        return gap.scope
    return gap.found_in if gap.found_in.is_rendered else gap.path


def _may_be_an_accident(gap: Gap) -> bool:
    """To switch a chart off, or to hand pods to an operator, is none."""
    is_deliberate = gap.kind in (GapKind.PODS_ELSEWHERE, GapKind.POLICY, GapKind.NO_OBJECT, GapKind.EMPTY_FOLDER)
    return bool(gap.subject and gap.scope) or not is_deliberate
