"""The `text` and `concise` formats."""

from collections.abc import Iterator

from qoslint.model.finding import Finding, Severity
from qoslint.model.result import Result
from qoslint.report import summary
from qoslint.report.diagnostics import diagnostic
from qoslint.report.excerpts import Sources
from qoslint.report.fixes import fix_lines, fix_totals
from qoslint.report.terminal import SEVERITY_STYLES, Pen


def text_report(result: Result, pen: Pen, *, verbose: bool) -> str:
    if _is_silent(result, verbose=verbose):
        return ""
    sources, findings = Sources(result.texts), _shown(result, verbose=verbose)
    lines = [line for finding in findings for line in (*diagnostic(finding, sources, pen), "")]
    shows_scores = any(finding.qos for finding in findings)
    lines += _closing(result, pen, summary.assumptions(result) if shows_scores else [], verbose=verbose)
    if findings:
        lines.append(pen(f"`qoslint rules {findings[0].rule}` says more about a rule, and when to ignore it.", "dim"))
    return "\n".join(lines) + "\n"


def concise_report(result: Result, pen: Pen, *, verbose: bool) -> str:
    if _is_silent(result, verbose=verbose):
        return ""
    lines = [_one_line(finding, pen) for finding in _shown(result, verbose=verbose)]
    return "\n".join((*lines, *_closing(result, pen, [], verbose=verbose))) + "\n"


def _is_silent(result: Result, *, verbose: bool) -> bool:
    if result.mending and (result.mending.applied or result.mending.dropped):
        return False
    return result.quiet and not (verbose or result.unchecked or _shown(result, verbose=False))


def _shown(result: Result, *, verbose: bool) -> list[Finding]:
    """A note that fails the run is never hidden."""
    with_notes = verbose or result.fail_on is Severity.NOTE
    return [finding for finding in result.findings if with_notes or finding.severity is not Severity.NOTE]


def _one_line(finding: Finding, pen: Pen) -> str:
    about = f"{finding.object}: " if finding.object else ""
    kind = pen(f"{finding.severity}[{finding.rule}]", SEVERITY_STYLES[finding.severity])
    return f"{pen(str(finding.span), 'bold')}: {kind} {pen(about + finding.message)}"


def _closing(result: Result, pen: Pen, assumptions: list[str], *, verbose: bool) -> Iterator[str]:
    yield from fix_lines(result.mending, pen) if result.mending else ()
    yield from summary.unchecked_lines(result, pen, verbose=verbose)
    yield from summary.remark_lines([*result.remarks, *assumptions], pen)
    yield f"Checked {summary.census(result, pen)}"
    yield summary.verdict(result, pen, verbose=verbose or result.fail_on is Severity.NOTE)
    yield from filter(None, [fix_totals(result)])
