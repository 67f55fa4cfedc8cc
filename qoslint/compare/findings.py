"""Tells the findings that are new or worse from those that were there before."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from qoslint.compare.pairing import Key, Pairing
from qoslint.compare.renames import Renames
from qoslint.model.change import Change, Known
from qoslint.model.finding import Finding
from qoslint.model.workload import Workload

_UNUSED = "unused-suppression"


class Earlier(NamedTuple):
    findings: Sequence[Known]
    scopes: frozenset[str]  # those that it had
    is_gone: Callable[[str], bool]  # whether a scope or a file of its own no longer exists


class Sorted(NamedTuple):
    new: list[Finding]
    existing: list[Finding]
    unmatched: list[Known]


def remembered(findings: Iterable[Finding], workloads: Iterable[Workload]) -> list[Known]:
    definitions = Counter((each.scope, each.ref) for each in workloads)
    twins = {place for place, count in definitions.items() if count > 1}
    return [Known.of(each, is_defined_twice=(each.scope, each.about or each.object) in twins) for each in findings]


def carried_over(findings: Iterable[Known], changes: Iterable[Change], renames: Renames) -> list[Known]:
    """Earlier findings, under the names that their workloads and files have now."""
    pairs = [(before, after) for before, after in changes if before and after]
    by_object = {(str(before.scope), before.ref): after for before, after in pairs}
    by_file = {(str(before.scope), before.ref, before.span.path): after for before, after in pairs}
    carried = []
    for known in findings:
        home = known.subject and by_file.get((known.scope, known.subject, known.path))
        now = home or (known.subject and by_object.get((known.scope, known.subject)))
        known = known._replace(path=home.span.path if home else renames.path(known.path))
        carried.append(known._replace(scope=str(now.scope), subject=now.ref) if now else known)
    return carried


def sorted_out(findings: Sequence[Finding], earlier: Earlier, replaces: Mapping[str, Sequence[str]]) -> Sorted:
    """`replaces` gives, for a rule, the rules that it silences."""
    pairing = Pairing(earlier.findings, remembered(findings, ()))

    def by(key: Key[Known], only: Callable[[Known], bool], only_later: Callable[[Known], bool] = bool) -> None:
        for severities in (True, False):
            pairing.by(_narrowed(key, only, severities), _narrowed(key, only_later, severities))

    def may_move(known: Known) -> bool:
        return not known.needs_path or earlier.is_gone(known.path)

    def has_moved(known: Known) -> bool:
        return may_move(known) and earlier.is_gone(known.scope)

    def is_in_new_scope(known: Known) -> bool:
        return known.scope not in earlier.scopes

    by(lambda each: (_core(each), each.scope, each.path), bool)
    by(lambda each: (_core(each), each.scope), may_move)
    by(lambda each: each.fingerprint, has_moved, is_in_new_scope)
    by(_core, has_moved, is_in_new_scope)
    # A suppression that many scopes share is reported in the first of them, whichever that is now.
    by(lambda each: (each.rule, each.field, each.path), lambda each: each.rule == _UNUSED)
    uncovered = _uncovered(pairing, replaces)
    outcome = Sorted([], [], list(pairing.before.values()))
    for index, finding in enumerate(findings):
        known = pairing.partners.get(index) or uncovered.get(index)
        if known is None:
            outcome.new.append(finding)
        elif finding.severity.rank > known.severity.rank:
            outcome.new.append(finding._replace(notes=(*finding.notes, f"before, this was a {known.severity}")))
        else:
            outcome.existing.append(finding)
    return outcome


def _core(known: Known) -> Hashable:
    return known.rule, known.subject, known.container, known.field


def _narrowed(key: Key[Known], only: Callable[[Known], bool], with_severity: bool) -> Key[Known]:
    return lambda known: (key(known), with_severity and known.severity) if only(known) else None


def _uncovered(pairing: Pairing[Known], replaces: Mapping[str, Sequence[str]]) -> dict[int, Known]:
    """Mending half of a fault brings out the finding that it had silenced, which is nothing new."""
    covers = {
        (silenced, known.scope, known.subject, known.container): known
        for known in pairing.before.values()
        for silenced in replaces.get(known.rule, ())
    }
    return {
        index: covers[key]
        for index, each in pairing.after.items()
        for container in ("", each.container)
        if (key := (each.rule, each.scope, each.subject, container)) in covers
    }


def without_restatements(findings: Sequence[Finding], rule: str, replaces: Sequence[str]) -> list[Finding]:
    """Drops what a finding of this rule says already of the same workload, unless that would soften the verdict."""
    ranks = {(each.scope, each.object): each.severity.rank for each in findings if each.rule == rule}
    return [
        each
        for each in findings
        if each.rule not in replaces or each.severity.rank > ranks.get((each.scope, each.object), -1)
    ]
