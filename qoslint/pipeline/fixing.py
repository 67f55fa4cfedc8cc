"""Fixes in memory until nothing more can be fixed, and only then writes."""

import os
from collections.abc import Callable, Iterator
from functools import partial

from qoslint.config.settings import Settings
from qoslint.fix.choice import choose_fixes, group_fixes
from qoslint.fix.drafts import Drafts
from qoslint.fix.trials import Candidate, CheckedRun, Trial
from qoslint.model.finding import Finding
from qoslint.model.mending import Applied, Dropped, Mending, Unwritten
from qoslint.model.result import Result, RunError
from qoslint.pipeline.survey import survey, widened
from qoslint.report.patch import patch
from qoslint.system.files import STDIN, UnreadableError, read_bytes, shown
from qoslint.system.writing import UnwritableError, check_replaceable, write_atomically

Run = Callable[[Settings], Result]  # what it leaves out of its findings is not fixed

_MOST_ROUNDS = 100  # each mends something, and most runs need one or two
_CHANGED = "it changed since it was read"


def fix(settings: Settings, run: Run, *, unsafe: bool) -> Result:
    """What remains after the files are written."""
    mender = _Mender(settings, run, unsafe=unsafe, writes=True)
    result = mender.mend(mender.report())
    if not mender.write():
        result = mender.report()
    return mender.account(result, result)


def diff(settings: Settings, run: Run, *, unsafe: bool) -> Result:
    """Nothing is written, so every finding remains."""
    mender = _Mender(settings, run, unsafe=unsafe, writes=False)
    first = mender.report()
    return mender.account(first, mender.mend(first), patch(mender.drafts.changed))


class _Mender:
    def __init__(self, settings: Settings, run: Run, *, unsafe: bool, writes: bool) -> None:
        self._settings, self._run, self._unsafe, self._writes = settings, run, unsafe, writes
        self.drafts = _with_streams(settings)
        self._applied: list[Applied] = []
        self._reasons: dict[str, str] = {}  # against a fix, by the fingerprint of its finding
        self._unwritten: dict[str, Unwritten] = {}  # by real path
        self._wide, self._survey = settings, CheckedRun((), (), frozenset(), frozenset(), {})

    def report(self) -> Result:
        return self._run(self._settings._replace(pending=self.drafts))

    def mend(self, result: Result) -> Result:
        """A mended key or quantity can uncover the next mistake."""
        for _ in range(_MOST_ROUNDS):
            if not self._mend_once([each for each in _unmerged(result) if self._is_wanted(each)]):
                break
            result = self.report()
        return result

    def _is_wanted(self, finding: Finding) -> bool:
        return finding.fix is not None and (finding.fix.safe or self._unsafe)

    def _mend_once(self, wanted: list[Finding]) -> bool:
        self._reasons = {}
        asked = self._candidates(wanted)
        attempt = partial(Trial, drafts=self.drafts, before=self._survey, run=partial(survey, self._wide))
        accepted, trial, reasons = choose_fixes(asked, attempt)
        if trial is None:
            self._reasons |= {each.fingerprint: why for n, why in reasons.items() for each in asked[n].findings}
            return False
        self.drafts, self._survey, self._reasons = trial.drafts, trial.after, {}
        self._applied += [Applied(each.findings[0].rule, each.edits) for each in accepted]
        return True

    def _candidates(self, wanted: list[Finding]) -> list[Candidate]:
        """As the survey finds them, since that is of the very bytes that will be edited."""
        known = len(self.drafts)
        wanted = [each for each in wanted if self._load(each)]
        if len(self.drafts) > known:
            self._wide = widened(self._settings, self.drafts)
            self._survey = survey(self._wide, self.drafts)
        surveyed = {(each.identity, each.span.place): each for each in self._survey.findings}
        confirmed = set()
        for finding in wanted:
            twin = surveyed.get((finding.identity, finding.span.place))
            if twin is not None and twin.fix == finding.fix:
                confirmed.add(twin)
            else:
                self._reasons[finding.fingerprint] = (twin and twin.unfixable) or _CHANGED
        found = group_fixes(self._survey.findings, self.drafts)
        return [each for each in found if not confirmed.isdisjoint(each.findings)]

    def _load(self, finding: Finding) -> bool:
        """A file that cannot be written is left out from the start, so that no other fix counts on it."""
        paths = {edit.span.path for edit in finding.fix.edits} if finding.fix else set()
        for path in sorted(paths):
            if path not in self.drafts and self.drafts.real(path) not in self._unwritten:
                try:
                    if self._writes:
                        check_replaceable(path)
                    self.drafts.add(path, read_bytes(path))
                except (UnwritableError, UnreadableError) as error:
                    self._unwritten[self.drafts.real(path)] = Unwritten(path, str(error))
        return all(path in self.drafts for path in paths)

    def write(self) -> bool:
        """Whether the disk now has every draft."""
        changed = self.drafts.changed
        for draft in changed:
            try:
                write_atomically(draft.path, draft.data, replacing=draft.original)
            except UnwritableError as error:
                self._unwritten[self.drafts.real(draft.path)] = Unwritten(draft.path, str(error))
                del self.drafts.files[self.drafts.real(draft.path)]
        return all(draft.path in self.drafts for draft in changed)

    def account(self, result: Result, mended: Result, patch: str | None = None) -> Result:
        """`mended` has the findings that no round could fix."""
        applied = [each for each in self._applied if all(edit.span.path in self.drafts for edit in each.edits)]
        left = [(each, self._reasons.get(each.fingerprint) or each.unfixable) for each in _unmerged(mended)]
        dropped = {
            (each.rule, each.span.place): Dropped(each.rule, each.span, reason) for each, reason in left if reason
        }
        mending = Mending(_each_edit_once(applied), tuple(dropped.values()), tuple(self._unwritten.values()), patch)
        return result._replace(findings=tuple(map(self._withdrawn, result.findings)), mending=mending)

    def _withdrawn(self, finding: Finding) -> Finding:
        reason = self._reasons.get(finding.fingerprint) if finding.fix else None
        return finding._replace(fix=None, unfixable=reason) if reason else finding


def _unmerged(result: Result) -> Iterator[Finding]:
    return (each for finding in result.findings for each in (finding._replace(also=()), *finding.also))


def _each_edit_once(applied: list[Applied]) -> tuple[Applied, ...]:
    """Two rules may ask for one edit, each among others."""
    seen: set[object] = set()
    kept = []
    for rule, edits in applied:
        own = {(edit.span.place, edit.old): edit for edit in edits if (edit.span.place, edit.old) not in seen}
        seen.update(own)
        kept += [Applied(rule, tuple(own.values()))] if own else []
    return tuple(sorted(kept, key=lambda each: each.edits[0].span.place))


def _with_streams(settings: Settings) -> Drafts:
    """Standard input and pipes can be read only once, and there will be several runs."""
    drafts = Drafts()
    for path in (path for each in settings.targets for path in (*each.paths, *each.values, *each.cluster_files)):
        name = STDIN if path == "-" else shown(path or ".")
        is_stream = path == "-" or (os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path)))
        if is_stream and name not in drafts:
            try:
                drafts.add(name, read_bytes(name))
            except UnreadableError as error:
                raise RunError(f"{name}: {error}") from None
    return drafts
