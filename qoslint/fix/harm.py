"""Tells the errors that fixes would bring from those that they only uncover, and finds the fixes to blame."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from qoslint.fix import renders
from qoslint.fix.drafts import Drafts, Place
from qoslint.model.finding import Edit, Finding, Severity
from qoslint.model.objects import Fault, ObjectRef
from qoslint.model.scope import Gap
from qoslint.model.scope_id import ScopeId

_DUPLICATE = "duplicate-key"  # only a warning, but a rename that brings one loses a value
# These rules blame the value itself. The others judge a pod, and say nothing while it is refused.
_OF_VALUES = frozenset((*Fault, "memory-unit", "cpu-unit"))


class Survey(NamedTuple):
    """All that a run sees, reported or not."""

    findings: Sequence[Finding]
    raised: Sequence[Finding]  # with those that follow from a unit mistake
    refused: frozenset[tuple[ScopeId, ObjectRef | None]]  # by scope
    failures: frozenset[Gap]
    outputs: Mapping[ScopeId, str]  # of helm and kustomize, by scope


class Candidate(NamedTuple):
    """One change, with every finding that asks for it."""

    edits: tuple[Edit, ...]
    findings: tuple[Finding, ...]


class Objection(NamedTuple):
    subject: Hashable  # the same for the same harm, whichever fixes are tried
    reason: str
    suspects: Sequence[int]  # among the candidates tried


class Trial:
    """Some candidates, applied to drafts and checked again."""

    def __init__(self, tried: Sequence[Candidate], drafts: Drafts, before: Survey, survey: Callable[[Drafts], Survey]):
        self._tried, self._before = tried, before
        self.drafts, moved = drafts.edited(edit for each in tried for edit in each.edits)
        self.after = survey(self.drafts)
        self._again = cache(lambda: survey(drafts))
        self._at: dict[Place, list[int]] = {}  # by the new place of each edited value
        self._of: dict[tuple[ScopeId, ObjectRef | None], list[int]] = {}
        for number, (edits, findings) in enumerate(tried):
            for edit in edits:
                if not edit.is_key:
                    self._at.setdefault(moved[drafts.place(edit.span)], []).append(number)
            for finding in findings:
                self._of.setdefault((finding.scope, finding.object), []).append(number)

    def objections(self) -> list[Objection]:
        """A chart that no longer renders has no errors to compare."""
        return list(self._failures()) or [*self._errors(), *self._unmended(), *self._strays()]

    def _failures(self) -> Iterator[Objection]:
        known = {(each.path, each.scope) for each in self._before.failures}
        for gap in sorted(self.after.failures, key=Gap.reading_order):
            if (gap.path, gap.scope) not in known:
                reason = f"with it, {' '.join(gap.reason.split())}"
                yield Objection((gap.path, gap.scope), reason, self._in_scope(gap.scope or ScopeId()))

    def _errors(self) -> Iterator[Objection]:
        known = Counter(_subject(each) for each in self._before.raised if _is_harm(each))
        errors = list(filter(_is_harm, self.after.raised))
        added = Counter(map(_subject, errors)) - known
        for error in errors:
            if _subject(error) in added and (suspects := self._suspects(error)):
                yield Objection(_subject(error), f"it would bring {_named(error)}", suspects)

    def _suspects(self, error: Finding) -> list[int]:
        spans = (error.span, *error.rests_on, *(label.span for label in error.related))
        touching = [number for span in spans for number in self._at.get(self.drafts.place(span), ())]
        if touching and error.rule in _OF_VALUES:
            return touching
        near = touching or self._of.get((error.scope, error.object)) or self._in_scope(error.scope)
        if error.rule == _DUPLICATE:
            return [number for number in near if self._tried[number].edits[0].is_key]
        return [number for number in near if not self._was_refused(self._tried[number], error.scope)]

    def _was_refused(self, candidate: Candidate, scope: ScopeId) -> bool:
        """Then nothing was said of its pods, and what is said now was there all along."""
        own = [each for each in candidate.findings if each.scope == scope] or candidate.findings
        return all(each.qos is None and (each.scope, each.object) in self._before.refused for each in own)

    def _unmended(self) -> Iterator[Objection]:
        for finding in self.after.findings:
            numbers = self._at.get(self.drafts.place(finding.span), ()) if finding.severity is not Severity.NOTE else ()
            own = [n for n in numbers if any(each.identity == finding.identity for each in self._tried[n].findings)]
            if own:
                yield Objection(_subject(finding), f"it would leave {_named(finding)}", own)

    def _strays(self) -> Iterator[Objection]:
        findings = [finding for each in self._tried for finding in each.findings]
        for scope, output in self._before.outputs.items():
            unstable = None
            for stray in renders.strays(output, self.after.outputs.get(scope, ""), findings, scope):
                if stray.where is not None and unstable is None:
                    unstable = {each[:2] for each in renders.changes(output, self._again().outputs.get(scope, ""))}
                if stray.where not in (unstable or ()):
                    yield Objection((scope, stray.reason), stray.reason, self._making(stray.edits, scope))

    def _making(self, edits: Sequence[Edit], scope: ScopeId) -> list[int]:
        numbers = [number for number, each in enumerate(self._tried) if any(edit in edits for edit in each.edits)]
        own = set(self._in_scope(scope))
        return [number for number in numbers if number in own] or numbers or sorted(own)

    def _in_scope(self, scope: ScopeId) -> list[int]:
        own = {number for (its, _), numbers in self._of.items() if its == scope for number in numbers}
        return sorted(own) or list(range(len(self._tried)))


def _is_harm(finding: Finding) -> bool:
    return finding.severity is Severity.ERROR or finding.rule == _DUPLICATE


def _subject(finding: Finding) -> Hashable:
    """One object may be defined in several files. A total is shown on its largest part, and so may move."""
    is_total = finding.about is not None or finding.rule == Fault.QUOTA
    line = finding.span.line if finding.rule in _OF_VALUES else 0
    return finding.identity if is_total else (finding.identity, finding.span.path, line)


def _named(finding: Finding) -> str:
    return finding.rule + (f" in {finding.object}" if finding.object else "") + f": {finding.message}"
