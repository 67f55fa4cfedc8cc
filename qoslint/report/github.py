"""The `github` format: annotations for GitHub Actions, and then the concise report for the log."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from qoslint.model.finding import Severity
from qoslint.model.result import Result
from qoslint.model.span import Span
from qoslint.model.spelling import counted
from qoslint.report.platforms import Paths, advice, cut, headline, spoiling, worst_first
from qoslint.report.terminal import Pen, printable
from qoslint.report.text import concise_report, shown_findings

MAX_SUMMARY_BYTES = 2**20
_MOST_OF_A_LEVEL = 10  # a step's others are dropped without a word
_MOST_CHARACTERS = 4000
_LEVELS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})


class _Annotation(NamedTuple):
    level: str
    span: Span
    title: str
    message: str


def report(result: Result, pen: Pen, *, verbose: bool) -> str:
    paths, seen, lines = Paths(), Counter[str](), []
    for annotation in _annotations(result, verbose=verbose):
        seen[annotation.level] += 1
        if seen[annotation.level] <= _MOST_OF_A_LEVEL:
            lines.append(_command(annotation, paths))
    if left_out := seen.total() - len(lines):
        more = counted(left_out, "more has", "more have")
        lines.append(f"GitHub shows {_MOST_OF_A_LEVEL} annotations of a level, so {more} none. All are listed here.")
    return "".join(f"{line}\n" for line in lines) + concise_report(result, Pen(), verbose=verbose)


def _annotations(result: Result, *, verbose: bool) -> Iterator[_Annotation]:
    for entry in spoiling(result):
        yield _Annotation("error", Span(entry.path, entry.line), "qoslint: not checked", printable(entry.reason))
    for finding in worst_first(shown_findings(result, verbose=verbose)):
        message = "\n".join((headline(finding), *advice(finding)))
        yield _Annotation(_LEVELS[finding.severity], finding.span, f"qoslint: {finding.rule}", message)


def _command(annotation: _Annotation, paths: Paths) -> str:
    level, span, title, message = annotation
    properties = {"file": printable(paths(span.path)), "line": span.line, "col": span.column, "title": title}
    listed = ",".join(f"{key}={str(value).translate(_IN_PROPERTIES)}" for key, value in properties.items() if value)
    return f"::{level} {listed}::{cut(message, _MOST_CHARACTERS).translate(_IN_MESSAGES)}"
