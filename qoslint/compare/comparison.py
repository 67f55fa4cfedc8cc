"""Checks both sides of a change in the same way, and compares the results."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

from qoslint.check.catalogue import known_rules
from qoslint.check.causes import in_reading_order
from qoslint.compare.base import Base, Side
from qoslint.compare.config_changes import describe_config_change
from qoslint.compare.diff import Diff
from qoslint.compare.gaps import GapComparison
from qoslint.compare.headroom import changed_headroom
from qoslint.compare.lost_keys import add_lost_keys
from qoslint.compare.membership import split_at_clusters
from qoslint.compare.net_changes import sum_by_namespace
from qoslint.compare.pairing.blocks import compare_blocks
from qoslint.compare.pairing.findings import (
    EarlierFindings,
    apply_renames,
    drop_restatements,
    remember_findings,
    split_findings,
)
from qoslint.compare.pairing.workloads import pair_workloads, select_visible_changes
from qoslint.compare.skipping import find_tied, find_unreached
from qoslint.compare.touched import Touched
from qoslint.model.change import Change, Comparison
from qoslint.model.finding import Finding
from qoslint.model.result import Result
from qoslint.model.scope import ChartAudit
from qoslint.model.scope_id import ScopeId
from qoslint.model.spelling import counted
from qoslint.model.workload import Workload
from qoslint.pipeline.audits import mark_audits
from qoslint.pipeline.findings import Verdict, apply_rules, collect_findings
from qoslint.pipeline.one_pass import Checked
from qoslint.pipeline.plan import Plan, plan_run
from qoslint.pipeline.resolving import ResolvedPart, resolve_plans
from qoslint.pipeline.results import merge_gaps, summarize, take_account
from qoslint.pipeline.run import Run
from qoslint.pipeline.tracing import move_to_source
from qoslint.system.files import is_within


class _Compared(NamedTuple):
    base: Side
    head: Side
    pairs: list[Change]  # for every workload of either side
    verdict: Verdict  # on the head
    new: list[Finding]
    old: list[Finding]


class Comparer:
    """Compares a run with the base. --fix asks again for each draft of the files."""

    def __init__(self, run: Run, diff: Diff, *, is_hook: bool) -> None:
        self._run, self._diff, self._is_hook = run, diff, is_hook
        self._rules = known_rules(run.settings.config.custom_rules)

    @cached_property
    def _plans(self) -> list[Plan]:
        return plan_run(self._run)

    @cached_property
    def _base(self) -> Base:
        return Base(self._run, self._diff, self._plans)

    def compare(self, run: Run, edited: Collection[str], *, located: bool) -> Checked:
        paths = self._diff.paths
        diff = self._diff._replace(head=run.workspace, paths=None if paths is None else paths.union(edited))
        plans = self._plans if run == self._run else plan_run(run)
        skipped: frozenset[ScopeId] = frozenset()
        if diff.paths is not None and self._may_skip(run, diff):
            skipped = find_unreached(plans, self._base.plans, diff.paths)
        compared = self._compare(run._replace(skipped=skipped), plans, diff)
        if compared.head.run.skipped and any(self._rules[each.rule].needs_every_scope for each in compared.new):
            compared = self._compare(run, plans, diff)
        head = compared.head
        result = self._report(compared, diff, located=located)
        return Checked(run=head.run, plans=plans, resolved=head.resolved, verdict=compared.verdict, result=result)

    def _may_skip(self, run: Run, diff: Diff) -> bool:
        """The hook reports only on what is touched. The gate may be asked for every finding, gap or workload."""
        lists_everything = not self._is_hook and (run.settings.strict or run.settings.options.lists_everything)
        is_unknown = any(not diff.head.exists(path) for path in diff.unchanged)
        return not (lists_everything or is_unknown or run.usage or diff.changed_config(run.settings))

    def _resolve(self, run: Run, plans: Sequence[Plan], diff: Diff) -> tuple[Side, Side]:
        head = Side(run=run, plans=plans, resolved=resolve_plans(run, plans), gaps=[])
        base = self._base.resolve(run.skipped)
        tied = find_tied(base, head, diff.paths or ())
        return self._resolve(run._replace(skipped=run.skipped - tied), plans, diff) if tied else (base, head)

    def _compare(self, run: Run, plans: Sequence[Plan], diff: Diff) -> _Compared:
        base, head = self._resolve(run, plans, diff)
        run, resolved = head.run, _choose_audits(base, head, diff)
        resolved = add_lost_keys(run, resolved, base.resolved, diff.renames)
        head = Side(run, plans, resolved, *take_account(run, plans, resolved))
        before, after = _workloads(base), _workloads(head)
        pairs = pair_workloads(before, after, diff.renames, (partial(source_files, base), partial(source_files, head)))
        kept: dict[ScopeId, list[tuple[Workload, Workload]]] = defaultdict(list)
        for old, new in pairs:
            if old and new:
                kept[new.scope].append((old, new))
        verdict = apply_rules(run, resolved, kept)

        to_match = _parts_to_match(base, head, verdict.findings, diff)
        earlier_run = base.run._replace(settings=run.settings)
        known = remember_findings(collect_findings(earlier_run, to_match, {}).findings if to_match else [], before)
        places = {str(scope.id) for _, scope in resolved} | {each.span.path for each in after}
        earlier = EarlierFindings(
            findings=apply_renames(known, pairs, diff.renames),
            scopes=frozenset(str(scope.id) for _, scope in base.resolved),
            is_gone=lambda name: diff.paths is None or (name not in places and not run.workspace.is_file(name)),
        )
        new_findings, old_findings, _ = split_findings(verdict.findings, earlier, self._rules)
        if run.skipped:  # a scope that was skipped may have a use for what they call unused
            changed = diff.paths or ()
            is_sure = (
                not self._rules[each.rule].needs_every_scope or each.span.path in changed for each in old_findings
            )
            old_findings = [each for each, sure in zip(old_findings, is_sure, strict=True) if sure]
        return _Compared(base, head, pairs, verdict, new=new_findings, old=old_findings)

    def _report(self, compared: _Compared, diff: Diff, *, located: bool) -> Result:
        base, head, pairs, verdict, new, old = compared
        changes = list(split_at_clusters(pairs, base.resolved, head.resolved))
        gaps = GapComparison(diff, base, head, changes, self._base.failed_targets, partial(source_files, base))
        comparison = self._describe(diff, compared, changes, gaps)
        listed, remarks = head.gaps, [*self._base.remarks(head.resolved), *gaps.remarks()]
        unrelated = {remark for _, scope in base.resolved for remark in scope.remarks}
        touched = Touched(diff, head, gaps.reached, comparison.changes) if self._is_hook else None
        if touched:
            listed = [gap for gap in listed if gaps.has_changed(gap) or touched.has_gap(gap)]
            old = touched.old_findings(old, verdict, self._rules)
        elif not head.resolved:
            remarks.append("the change reaches no manifest, chart or kustomization, so none was checked")
        elif skipped := sum(scope.is_rendered for scope in head.run.skipped):
            what = counted(skipped, "chart, kustomization or cluster", "charts, kustomizations or clusters")
            remarks.append(f"skipped {what} that the change does not reach")
            unrelated.add(remarks[-1])
        unchecked = [*map(gaps.weigh, listed), *self._base.not_compared]
        result = summarize(head.run, head.resolved, unchecked, head.account, located=located and not touched)
        result = result._replace(
            findings=tuple(drop_restatements(new if diff.label else in_reading_order([*new, *old]), self._rules)),
            existing=tuple(old if diff.label else ()),
            suppressed=verdict.suppressed,
            remarks=tuple(dict.fromkeys((*result.remarks, *remarks))),
        )
        if diff.label:
            not_compared = (*gaps.not_compared(result.unparsed), *self._base.not_compared)
            comparison = comparison._replace(
                not_compared=merge_gaps(not_compared), unrelated_remarks=frozenset(unrelated)
            )
            result = result._replace(comparison=comparison)
        return touched.narrow(result, located=located) if touched else result

    def _describe(self, diff: Diff, compared: _Compared, changes: Sequence[Change], gaps: GapComparison) -> Comparison:
        base, head, certain = compared.base, compared.head, gaps.certain_changes()
        comparison = Comparison(since=diff.label, base=diff.commit, changes=select_visible_changes(certain))
        if not diff.label:
            return comparison
        sure = {id(each.latest) for each in certain}
        uncertain = {each.latest.scope for each in changes if id(each.latest) not in sure}
        return comparison._replace(
            changes=_with_files_of_namesakes(comparison.changes, base, head),
            totals=sum_by_namespace(certain),
            headroom=changed_headroom(base.resolved, head.resolved, changes, uncertain),
            blocks=tuple(compare_blocks(base.parts, head.parts, diff.renames)),
            config=describe_config_change(diff, head, self._base.own_settings),
        )


def _workloads(side: Side) -> list[Workload]:
    return [workload for _, scope in side.resolved for workload in scope.workloads]


def _choose_audits(base: Side, head: Side, diff: Diff) -> list[ResolvedPart]:
    """Unless the user says otherwise, a chart is audited if its own files have changed."""
    earlier = {(part.id, part.auditor.own_files) for part, _ in base.resolved if part.auditor}
    choice = head.run.settings.audit

    def is_wanted(scope: ScopeId, auditor: ChartAudit) -> bool:
        if choice is not None or diff.paths is None:
            return bool(choice)
        return (scope, auditor.own_files) not in earlier or any(is_within(path, scope.path) for path in diff.unchanged)

    return mark_audits(head.resolved, is_wanted)


def _parts_to_match(base: Side, head: Side, findings: Sequence[Finding], diff: Diff) -> list[ResolvedPart]:
    """Returns the base's parts, set up to do only the work that tells whether these findings are old."""
    if not findings:
        return []
    # A render that both sides share is not worth tracing where the head has no finding to match.
    needed = {each.scope for each in findings}
    idle = {part.trace for part, _ in head.resolved if part.id not in needed}
    resolved = [
        each._replace(part=each.part._replace(trace=None)) if each.part.trace in idle else each
        for each in base.resolved
    ]
    # Likewise, a chart is audited at the base only to tell whether what its audit finds today is old.
    audited = {scope.unaudited for scope in needed if scope != scope.unaudited}
    return mark_audits(resolved, lambda scope, _: not audited.isdisjoint((scope, diff.renames.scope(scope))))


def _with_files_of_namesakes(changes: Sequence[Change], base: Side, head: Side) -> tuple[Change, ...]:
    """Traces the workloads that only their files tell apart."""
    groups: dict[object, list[int]] = defaultdict(list)
    for index, change in enumerate(changes):
        groups[change.latest.scope, change.latest.ref].append(index)
    namesakes = {index: changes[index] for group in groups.values() if len(group) > 1 for index in group}
    earlier = iter(_traced(base, [before for before, _ in namesakes.values() if before]))
    later = iter(_traced(head, [after for _, after in namesakes.values() if after]))
    traced = list(changes)
    for index, (before, after) in namesakes.items():
        traced[index] = Change(before and next(earlier), after and next(later))
    return tuple(traced)


def source_files(side: Side, workloads: Sequence[Workload]) -> list[str]:
    """Returns the file that each of these workloads comes from."""
    return [each.span.path for each in _traced(side, workloads)]


def _traced(side: Side, workloads: Sequence[Workload]) -> list[Workload]:
    parts: Mapping[ScopeId, ResolvedPart] = {each.scope.id: each for each in side.resolved}
    rows = [[each] for each in workloads]
    return [each for (each,) in move_to_source([parts[it.scope].part for it in workloads], rows, lambda it: it.span)]
