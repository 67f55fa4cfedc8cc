"""One finding, drawn with its excerpts."""

from collections.abc import Iterator
from itertools import groupby

from qoslint.model.finding import Finding
from qoslint.model.span import Label
from qoslint.model.spelling import listed
from qoslint.report.excerpts import Sources
from qoslint.report.terminal import SEVERITY_STYLES, Pen

_FRAME = "blue"
_MOST_NAMED = 4
_MOST_RELATED = 8


def subject(finding: Finding) -> str:
    """The object, with what its pod will be."""
    facts = [str(finding.object)] if finding.object else []
    if finding.scope:
        facts = [f"{facts[0]} in {finding.scope}" if facts else str(finding.scope)]
    if finding.qos:
        facts += [str(finding.qos), f"oom_score_adj {finding.oom_score_adj}"]
    return ", ".join(facts)


def notes_of(finding: Finding) -> list[str]:
    """All that a finding says besides its message and its help."""
    notes = [*finding.notes, *finding.span.notes]
    others = list(dict.fromkeys(filter(None, (_difference(other, finding) for other in finding.also))))
    if len(others) > _MOST_NAMED:
        others[_MOST_NAMED - 1 :] = [f"{len(others) - _MOST_NAMED + 1:,} more"]
    return [*notes, f"the same holds for {listed(others)}"] if others else notes


def _difference(other: Finding, first: Finding) -> str:
    parts = [f"container {other.container!r}"] if other.container and other.container != first.container else []
    parts += [str(other.object)] if other.object != first.object else []
    parts += [str(other.scope)] if other.scope and other.scope != first.scope else []
    return " in ".join(parts)


def diagnostic(finding: Finding, sources: Sources, pen: Pen) -> Iterator[str]:
    style, span = SEVERITY_STYLES[finding.severity], finding.span
    labels = list(dict.fromkeys((finding.at, *finding.related[:_MOST_RELATED])))
    margin = " " * len(str(max(label.span.line for label in labels)))
    about = subject(finding)
    yield pen(f"{finding.severity}[{finding.rule}]", style) + pen(f": {finding.message}", "bold")
    yield f"{margin}{pen('-->', _FRAME)} {pen(str(span))}" + (pen(f" ({about})") if about else "")
    bar = f"{margin} {pen('|', _FRAME)}"
    paths = list(dict.fromkeys(label.span.path for label in labels))
    labels.sort(key=lambda label: (paths.index(label.span.path), label.span.place))
    for path, group in groupby(labels, lambda label: label.span.path):
        in_file = list(group)
        if path != span.path:
            yield f"{margin}{pen(':::', _FRAME)} {pen(str(in_file[0].span))}"
        yield bar
        yield from _excerpts(in_file, finding, sources, pen, margin)
        yield bar
    advice = [("note", note) for note in notes_of(finding)] + [("help", finding.help)]
    if finding.fix:
        advice.append(
            ("fix", "--fix makes this change" if finding.fix.safe else "--fix --unsafe-fixes makes this change")
        )
    for word, text in advice:
        first, *rest = text.split("\n") if word == "help" else (text,)
        yield f"{margin} {pen('=', _FRAME)} {pen(word, 'bold')}: {pen(first)}"
        yield from (f"{margin}         {pen(line)}" for line in rest)


def _excerpts(labels: list[Label], finding: Finding, sources: Sources, pen: Pen, margin: str) -> Iterator[str]:
    bar, previous, shown = f"{margin} {pen('|', _FRAME)}", 0, ""
    for label in labels:
        line = label.span.line
        mark, style = ("^", SEVERITY_STYLES[finding.severity]) if label == finding.at else ("-", _FRAME)
        excerpt = sources.excerpt(label.span, is_parsed=finding.object is not None)
        if excerpt is None:
            yield f"{bar} {pen(f'line {line}: ' * bool(line) + label.text, style)}"
            continue
        if previous and line > previous + 1:
            yield pen("...", _FRAME)
        if (line, excerpt.text) != (previous, shown):
            yield f"{pen(f'{line:>{len(margin)}} |', _FRAME)} {excerpt.text}".rstrip()
        yield f"{bar} {' ' * excerpt.start}{pen(f'{mark * excerpt.length} {label.text}', style)}"
        previous, shown = line, excerpt.text
