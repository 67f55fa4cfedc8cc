"""Chooses, of the fixes that are asked for, those that can be made together without harm."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from qoslint.fix.drafts import Drafts
from qoslint.fix.harm import Candidate, Trial
from qoslint.model.finding import Finding

# Each try is a whole run, so fixes that share the blame are parted into no more groups than this.
_MOST_RETRIES = 8


class Choice(NamedTuple):
    accepted: Sequence[Candidate]
    trial: Trial | None  # of those
    reasons: dict[int, str]  # against the others, by their number


def candidates(findings: Iterable[Finding], drafts: Drafts) -> list[Candidate]:
    groups: dict[frozenset[object], list[Finding]] = {}
    for finding in findings:
        if finding.fix:
            change = frozenset((drafts.place(edit.span), edit.new) for edit in finding.fix.edits)
            groups.setdefault(change, []).append(finding)
    return [Candidate(own[0].fix.edits, tuple(own)) for own in groups.values() if own[0].fix]


def choose(asked: Sequence[Candidate], attempt: Callable[[list[Candidate]], Trial]) -> Choice:
    """All at once first, since a request and its limit may only be right together."""
    reasons: dict[int, str] = {}
    blamed: dict[Hashable, dict[int, None]] = {}

    def settle(numbers: list[int]) -> Choice | None:
        while numbers:
            tried = [asked[number] for number in numbers]
            trial = attempt(tried)
            objections = trial.objections()
            if not objections:
                return Choice(tried, trial, reasons)
            against = {numbers[each]: reason for _, reason, suspects in reversed(objections) for each in suspects}
            for subject, _, suspects in objections:
                blamed.setdefault(subject, {}).update(dict.fromkeys(numbers[each] for each in suspects))
            reasons.update(against)
            numbers = [number for number in numbers if number not in against]
        return None

    if choice := settle(list(range(len(asked)))):
        return choice
    shared = [list(group) for group in blamed.values() if len(group) > 1]
    for turn in range(_MOST_RETRIES):
        if choice := settle(sorted({number for group in shared for number in group[turn::_MOST_RETRIES]})):
            return choice
    return Choice((), None, reasons)
