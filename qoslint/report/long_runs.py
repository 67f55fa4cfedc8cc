"""Keeps the report of a long run readable. What is rare or severe comes last, and what is said often is counted."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qoslint.model.finding import Finding, Severity
from qoslint.report.terminal import SEVERITY_STYLES, Styled

LONG_RUN = 10  # more findings than this do not fit on a screen or two
_MOST_OF_A_RULE = 5
_EXAMPLES = 2
_FEWEST_ALIKE = 3

COUNT_HEADS = ("Count", "Severity", "Rule")


class RuleFindings(NamedTuple):
    """The findings of one rule and severity."""

    shown: list[Finding]
    left_out: int


def by_rule(findings: Sequence[Finding]) -> list[RuleFindings]:
    """Groups findings by rule, with the rarest and most severe last. Of a rule that fires often, it keeps a few."""
    groups: dict[tuple[int, str], list[Finding]] = defaultdict(list)
    for finding in findings:
        groups[finding.severity.rank, finding.rule].append(finding)
    ordered = (groups[key] for key in sorted(groups, key=lambda key: (key[0], -len(groups[key]), key[1])))
    return list(map(_keep_a_few, ordered))


def _keep_a_few(findings: list[Finding]) -> RuleFindings:
    is_frequent_warning = len(findings) > _MOST_OF_A_RULE and findings[0].severity is not Severity.ERROR
    shown = findings[: _EXAMPLES if is_frequent_warning else _MOST_OF_A_RULE]
    return RuleFindings(shown=shown, left_out=len(findings) - len(shown))


def without_repeated_help(findings: Sequence[Finding]) -> Iterator[Finding]:
    """In a long run, replaces help that was given before with a pointer to it."""
    pointers: dict[tuple[str, str], str] = {}
    seen_rules: set[str] = set()
    for finding in findings:
        key = finding.rule, finding.help
        if key in pointers and len(findings) > LONG_RUN:
            yield finding._replace(help=f"as above, for {pointers[key]}")
        else:
            pointers[key] = str(finding.span) if finding.rule in seen_rules else f"the first {finding.rule}"
            seen_rules.add(finding.rule)
            yield finding


def without_repeated_remarks(remarks: Sequence[str]) -> Iterator[str]:
    """Says once what is said of many charts or objects in the same words."""
    groups: dict[str, list[str]] = defaultdict(list)
    for remark in remarks:
        groups[without_names(remark)].append(remark)
    for first, *rest in groups.values():
        is_frequent = len(rest) + 1 >= _FEWEST_ALIKE
        yield from [f"{first} (and {len(rest):,} more like this, which -v lists)"] if is_frequent else [first, *rest]


def without_names(text: str) -> str:
    """A name is a word with a digit or a mark inside it, or the word before such a one, as in `redis 1.2.0`."""
    return re.sub(r"(?:\S+ )?\S*(?:[0-9/*'\[]|\w[-.]\w)\S*", "", text).replace(" ", "")


def count_rows(findings: Sequence[Finding]) -> list[tuple[Styled, ...]]:
    """Returns a row for each rule of a long run: the most severe first, and then the most frequent."""
    if len(findings) <= LONG_RUN:
        return []
    counts = Counter((finding.severity, finding.rule) for finding in findings)
    order = sorted(counts, key=lambda key: (-key[0].rank, -counts[key], key[1]))
    return [
        (Styled(f"{counts[severity, rule]:,}", ""), Styled(severity, SEVERITY_STYLES[severity]), Styled(rule, ""))
        for severity, rule in order
    ]
