"""Fixes in memory until nothing more can be fixed, and only then writes."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from qoslint.check.catalogue import known_rules, selected_rules
from qoslint.check.causes import unmerged
from qoslint.commands.check import check_run, examine, open_change
from qoslint.commands.other_readers import list_unrendered, resolve_readers, whole_repository
from qoslint.config.settings import Settings
from qoslint.fix.checked_run import CheckedRun
from qoslint.fix.choice import choose_fixes, group_fixes
from qoslint.fix.drafts import Drafts
from qoslint.fix.trials import Candidate, Trial
from qoslint.model.finding import Finding
from qoslint.model.fix_outcome import AppliedFix, Dropped, FixOutcome, Unwritten
from qoslint.model.result import Result
from qoslint.model.scope import Gap
from qoslint.pipeline.findings import Verdict, collect_findings
from qoslint.pipeline.plan import plan_run
from qoslint.pipeline.rendering import RenderMemo
from qoslint.pipeline.resolving import ResolvedPart
from qoslint.pipeline.run import Run, start_run
from qoslint.report.patch import patch
from qoslint.system.files import UnreadableError, shown
from qoslint.system.writing import UnwritableError, check_replaceable, write_atomically

if TYPE_CHECKING:
    from qoslint.compare.comparison import Comparer

_MOST_ROUNDS = 100  # each fixes something, and most runs need one or two
_NOT_STAGED = Gap("", "its fix is not staged yet", fatal=True, step="run `git add`, and commit again")
_CHANGED = "it changed since it was read"


def fix(
    settings: Settings,
    changed: Sequence[str] | None,
    planned: dict[str, bytes],
    *,
    located: bool,
    unsafe: bool,
    writes: bool,
) -> Result:
    """Returns what remains once the files are written. Without `writes`, every finding remains, beside a patch.

    The new contents are put in `planned` before any is written, for a caller that is interrupted.
    """
    selected_rules(settings)  # a misspelt rule is reported before anything slow starts
    # A trial compares whole outputs, and the cache leaves out what Secrets hold.
    settings = settings._replace(options=settings.options._replace(no_cache=True))
    with start_run(settings, compares=changed is not None, fixes=True) as run:
        is_wanted = partial(_has_fix, unsafe=unsafe)
        fixer = _Fixer(*open_change(_keeping_output(run), changed), is_wanted, located=located, writes=writes)
        first = fixer.report()
        last = fixer.fix_all(first)
        if not writes:
            return fixer.add_account(first, last, patch(fixer.drafts.changed))
        planned.update((draft.path, draft.data) for draft in fixer.drafts.changed)
        if not fixer.write():
            run.workspace.forget_contents()  # the user may have saved a file meanwhile
            last = fixer.report()
        if changed is not None and not changed:  # the hook has judged the index, which still has the mistakes
            unstaged = (_NOT_STAGED._replace(path=draft.path) for draft in fixer.drafts.changed)
            last = last._replace(unchecked=(*last.unchecked, *unstaged))
        return fixer.add_account(last, last)


def draft_fixes(run: Run, is_wanted: Callable[[Finding], bool]) -> tuple[Drafts, Sequence[Dropped]]:
    """Fixes some findings in memory, under the guards of --fix. Returns the files, and the fixes that were refused."""
    fixer = _Fixer(_keeping_output(run), None, is_wanted, located=False, writes=False)
    last = fixer.fix_all(fixer.report())
    outcome = fixer.add_account(last, last._replace(findings=tuple(filter(is_wanted, unmerged(last.findings))))).fixes
    return fixer.drafts, run.secrets.hide(outcome.dropped if outcome else ())


def _keeping_output(run: Run) -> Run:
    return run._replace(read_options=run.read_options._replace(keeps_output=True))


def _has_fix(finding: Finding, *, unsafe: bool) -> bool:
    return finding.fix is not None and (finding.fix.safe or unsafe)


def _check_readers(run: Run, comparer: "Comparer | None", drafts: Drafts) -> CheckedRun:
    """Checks all that reads the drafts. The paths and --select say what to fix, and not what may break."""
    options = run.settings.options
    options = options._replace(select=(), extend_select=options.select + options.extend_select, audit=False)
    run = run._replace(settings=run.settings._replace(options=options), workspace=run.workspace.overlaid(drafts))
    edited = {*drafts, *map(shown, drafts.files)}
    _, plans, resolved, verdict, result = examine(run, comparer, located=False, edited=edited)
    own = _describe(resolved, verdict, result.unchecked, list_unrendered(resolved, plans))
    own = own._replace(rules=known_rules(run.settings.config.custom_rules))

    run = run._replace(settings=whole_repository(run))
    plans = plan_run(run)
    if not (readers := resolve_readers(run, plans, edited, resolved)):
        return own
    others = [each for each in readers if each.part.id.is_rendered]  # a plain file reads no other
    failures = tuple(gap for each in others for gap in each.part.contents.unchecked)
    verdict = collect_findings(run, others, None)  # these only say which changes are wanted
    return own.joined(_describe(others, verdict, failures, list_unrendered(readers, plans)))


def _describe(
    resolved: Sequence[ResolvedPart], verdict: Verdict, gaps: Sequence[Gap], unrendered: Sequence[Gap]
) -> CheckedRun:
    refused = [(scope.id, each.ref) for _, scope in resolved for each in scope.declarations if each.refusals]
    refused += [(scope.id, each.ref) for _, scope in resolved for each in scope.workloads if not each.admitted]
    return CheckedRun(
        findings=verdict.findings,
        raised=verdict.raised,
        refused=frozenset(refused),
        failures=frozenset(gap for gap in gaps if gap.fatal),
        outputs={part.id: part.contents.output for part, _ in resolved if part.contents.output},
        unrendered=unrendered,
    )


class _Fixer:
    def __init__(
        self,
        run: Run,
        comparer: "Comparer | None",
        is_wanted: Callable[[Finding], bool],
        *,
        located: bool,
        writes: bool,
    ) -> None:
        self._comparer, self._is_wanted = comparer, is_wanted
        self._run, self._located, self._writes = run, located, writes
        self.drafts = Drafts()
        self._applied: list[AppliedFix] = []
        self._reasons: dict[str, str] = {}  # against a fix, by the fingerprint of its finding
        self._unwritten: dict[str, Unwritten] = {}  # by real path
        self._latest = CheckedRun()

    def report(self) -> Result:
        """Checks the drafts as the user asked. What this leaves out of its findings is not fixed."""
        run = self._run._replace(workspace=self._run.workspace.overlaid(self.drafts))
        return check_run(run, self._comparer, located=self._located)

    def fix_all(self, result: Result) -> Result:
        """Fixes in rounds, since a corrected key or quantity can uncover the next mistake."""
        for _ in range(_MOST_ROUNDS):
            if not self._fix_once([each for each in unmerged(result.findings) if each.fix and self._is_wanted(each)]):
                break
            result = self.report()
        return result

    def _fix_once(self, wanted: list[Finding]) -> bool:
        self._reasons = {}
        asked = self._candidates(wanted)
        again = partial(_check_readers, self._run._replace(memo=RenderMemo()), self._comparer, self.drafts)
        attempt = partial(
            Trial,
            drafts=self.drafts,
            before=self._latest,
            run=partial(_check_readers, self._run, self._comparer),
            again=again,
        )
        accepted, trial, reasons = choose_fixes(asked, attempt, self._latest.unrendered, self.drafts)
        if trial is None:
            self._reasons |= {each.fingerprint: why for n, why in reasons.items() for each in asked[n].findings}
            return False
        self.drafts, self._latest, self._reasons = trial.drafts, trial.after, {}
        self._applied += [AppliedFix(each.findings[0].rule, each.edits) for each in accepted]
        return True

    def _candidates(self, wanted: list[Finding]) -> list[Candidate]:
        """Returns the wanted fixes as the latest check finds them, since it read the very bytes that will be edited."""
        known = len(self.drafts)
        wanted = [each for each in wanted if self._load(each)]
        if len(self.drafts) > known:
            self._latest = _check_readers(self._run, self._comparer, self.drafts)
        by_place = {(each.identity, each.span.place): each for each in self._latest.findings}
        confirmed = set()
        for finding in wanted:
            twin = by_place.get((finding.identity, finding.span.place))
            if twin is not None and twin.fix == finding.fix:
                confirmed.add(twin)
            else:
                self._reasons[finding.fingerprint] = (twin and twin.unfixable) or _CHANGED
        found = group_fixes(self._latest.findings, self.drafts)
        return [each for each in found if not confirmed.isdisjoint(each.findings)]

    def _load(self, finding: Finding) -> bool:
        """Makes drafts of a fix's files. One that cannot be written is left out, so that no other fix counts on it."""
        paths = {edit.span.path for edit in finding.fix.edits} if finding.fix else set()
        for path in sorted(paths):
            if path not in self.drafts and self.drafts.real(path) not in self._unwritten:
                try:
                    if self._writes:
                        check_replaceable(path)
                    self.drafts.add(path, self._run.workspace.read(path))
                except (UnwritableError, UnreadableError) as error:
                    self._unwritten[self.drafts.real(path)] = Unwritten(path, str(error))
        return all(path in self.drafts for path in paths)

    def write(self) -> bool:
        """Writes the drafts, and returns whether all were written."""
        changed = self.drafts.changed
        for draft in changed:
            try:
                write_atomically(draft.path, draft.data, replacing=draft.original)
            except UnwritableError as error:
                self._unwritten[self.drafts.real(draft.path)] = Unwritten(draft.path, str(error))
                del self.drafts.files[self.drafts.real(draft.path)]
        return all(draft.path in self.drafts for draft in changed)

    def add_account(self, result: Result, fixed: Result, patch: str | None = None) -> Result:
        """Adds to a result what was fixed and what was not. `fixed` has the findings that no round could fix."""
        applied = [each for each in self._applied if all(edit.span.path in self.drafts for edit in each.edits)]
        left = [(each, self._reasons.get(each.fingerprint) or each.unfixable) for each in unmerged(fixed.findings)]
        dropped = {
            (each.rule, each.span.place): Dropped(each.rule, each.span, reason) for each, reason in left if reason
        }
        fixes = FixOutcome(_each_edit_once(applied), tuple(dropped.values()), tuple(self._unwritten.values()), patch)
        return result._replace(findings=tuple(map(self._withdraw_dropped_fix, result.findings)), fixes=fixes)

    def _withdraw_dropped_fix(self, finding: Finding) -> Finding:
        reason = self._reasons.get(finding.fingerprint) if finding.fix else None
        return finding._replace(fix=None, unfixable=reason) if reason else finding


def _each_edit_once(applied: list[AppliedFix]) -> tuple[AppliedFix, ...]:
    """Lists each edit under one fix, though two rules may ask for it."""
    seen: set[object] = set()
    kept = []
    for rule, edits in applied:
        own = {(edit.span.place, edit.old): edit for edit in edits if (edit.span.place, edit.old) not in seen}
        seen.update(own)
        kept += [AppliedFix(rule, tuple(own.values()))] if own else []
    return tuple(sorted(kept, key=lambda each: each.edits[0].span.place))
