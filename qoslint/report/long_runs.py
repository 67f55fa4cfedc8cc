"""Keeps the report of a long run readable: it gives each piece of help once, and counts the findings by rule."""

from collections import Counter
from collections.abc import Iterator, Sequence

from qoslint.model.finding import Finding
from qoslint.report.terminal import SEVERITY_STYLES, Styled

_LONG_RUN = 10  # more findings than this do not fit on a screen or two

COUNT_HEADS = ("Count", "Severity", "Rule")


def without_repeated_help(findings: Sequence[Finding]) -> Iterator[Finding]:
    """In a long run, replaces help that was given before with a pointer to it."""
    pointers: dict[tuple[str, str], str] = {}
    seen_rules: set[str] = set()
    for finding in findings:
        key = finding.rule, finding.help
        if key in pointers and len(findings) > _LONG_RUN:
            yield finding._replace(help=f"as above, for {pointers[key]}")
        else:
            pointers[key] = str(finding.span) if finding.rule in seen_rules else f"the first {finding.rule}"
            seen_rules.add(finding.rule)
            yield finding


def count_rows(findings: Sequence[Finding]) -> list[tuple[Styled, ...]]:
    """Returns a row for each rule of a long run: the most severe first, and then the most frequent."""
    if len(findings) <= _LONG_RUN:
        return []
    counts = Counter((finding.severity, finding.rule) for finding in findings)
    order = sorted(counts, key=lambda key: (-key[0].rank, -counts[key], key[1]))
    return [
        (Styled(f"{counts[severity, rule]:,}", ""), Styled(severity, SEVERITY_STYLES[severity]), Styled(rule, ""))
        for severity, rule in order
    ]
