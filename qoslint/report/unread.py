"""Lists what was not checked. Each cause comes once, on two lines: what it is, and then where it is and what to do."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby

from qoslint.model.result import Result
from qoslint.model.scope import Gap, GapKind
from qoslint.model.spelling import first_few, listed
from qoslint.report.long_runs import without_names
from qoslint.report.terminal import Pen

_MOST_CAUSES = 8  # of those that do not fail the run
_MOST_NAMED = 4
_LONGEST_NAMES = 60
_LONGEST_CAUSE = 200
CORRECT_OR_EXCLUDE = "correct it, or add it to `exclude` in .qoslint.yaml"
_DOWNLOAD = "run once with --allow-network, or give a folder under `sources` in .qoslint.yaml"
_EXCLUDE = "if that is intended, add it to `exclude` in .qoslint.yaml"
_STEPS = {
    GapKind.DEPENDENCY: _DOWNLOAD,
    GapKind.NEEDS_VALUES: "give it values with --values, a file in its ci/ folder or a target in .qoslint.yaml",
    GapKind.NO_OBJECT: "give it values that switch something on, or add it to `exclude` in .qoslint.yaml",
    GapKind.OWN_VALUES: "correct those values, `exclude` their file, or replace the defaults with a target's values",
    GapKind.PODS_ELSEWHERE: "check its pods in the cluster, with --running",
    GapKind.POLICY: "check the pods that it has admitted, with --running",
    GapKind.SCHEMA: "check them with `helm lint`",
    GapKind.UNKNOWN_KIND: "describe a kind under `kinds` in .qoslint.yaml, with `pods: []` if it makes none",
    GapKind.UNREACHED: "switch on what you want checked, with --values or a target in .qoslint.yaml",
    GapKind.EMPTY_FOLDER: _EXCLUDE,
    GapKind.TEMPLATE: _EXCLUDE,
}
# All gaps of these kinds have one cause, though their reasons differ.
_SHARED_CAUSES = {
    GapKind.DEPENDENCY: "a chart's dependency has no local copy",
    GapKind.NEEDS_VALUES: "a chart does not render with its defaults",
    GapKind.NO_OBJECT: "a chart or a generator makes no object",
    GapKind.OWN_VALUES: "a chart fails with some of its own values, and renders with others",
    GapKind.UNKNOWN_KIND: "an object of an unknown kind may create pods",
}


def missing_step(gap: Gap) -> str:
    """Returns what to do about a gap, or an empty string if its reason says so already."""
    return "" if gap.step else _usual_step(gap)


def tolerated_lines(result: Result, pen: Pen, *, verbose: bool) -> Iterator[str]:
    gaps, label = [gap for gap in result.unchecked if not result.is_blocking(gap)], pen("not checked", "yellow")
    if verbose:
        yield from _in_full(gaps, label, pen)
        return
    groups = _by_cause(gaps)
    yield from (line for group in groups[:_MOST_CAUSES] for line in _describe(group, label, pen))
    if rest := sum(map(len, groups[_MOST_CAUSES:])):
        yield f"{label}: {rest:,} more for other reasons, which -v lists"


def blocking_lines(result: Result, pen: Pen, *, verbose: bool) -> Iterator[str]:
    """Every cause that fails the run is shown."""
    gaps, label = result.blocking_gaps, pen("not checked", "bold red")
    if gaps and len(gaps) < len(result.unchecked):  # without colour, the two kinds look the same
        yield pen("The run is incomplete because of:", "bold red")
    if verbose:
        yield from _in_full(gaps, label, pen)
    else:
        yield from (line for group in _by_cause(gaps) for line in _describe(group, label, pen))


def _in_full(gaps: Sequence[Gap], label: str, pen: Pen) -> Iterator[str]:
    """Gives each reason whole. Gaps that follow each other and have the same step share a line for it."""
    for step, alike in groupby(gaps, missing_step):
        group = list(alike)
        for gap in group:
            head, *rest = gap.reason.split("\n")
            yield f"{label}: {pen(gap.location)}: {pen(head)}"
            yield from (f"  {pen(line)}" for line in rest)
        if step:
            yield f"  for each of these {len(group):,}: {step}" if len(group) > 1 else f"  {step}"


def _by_cause(gaps: Sequence[Gap]) -> list[list[Gap]]:
    """Returns the largest group first."""
    groups: dict[str, list[Gap]] = {}
    for gap in gaps:
        groups.setdefault(_shared_cause(gap) or without_names(_short_cause(gap)), []).append(gap)
    return sorted(groups.values(), key=len, reverse=True)


def _is_failure(gap: Gap) -> bool:
    """A failure is told in its own words, unless all that the chart lacks is values."""
    return gap.fatal and gap.kind is not GapKind.NEEDS_VALUES


def _shared_cause(gap: Gap) -> str:
    if _is_failure(gap):
        return ""
    return "a remote chart or repository has no local copy" if gap.download else _SHARED_CAUSES.get(gap.kind, "")


def _usual_step(gap: Gap) -> str:
    if _is_failure(gap):
        return CORRECT_OR_EXCLUDE
    return _DOWNLOAD if gap.download else _STEPS.get(gap.kind, CORRECT_OR_EXCLUDE)


def _describe(group: Sequence[Gap], label: str, pen: Pen) -> Iterator[str]:
    first = group[0]
    where = _briefly(list(dict.fromkeys(gap.location for gap in group)), _LONGEST_NAMES)
    if len(group) > 1 and (shared := _shared_cause(first)):
        cause, advice = f"{shared} ({len(group):,} times{_most_frequent(group)})", [_usual_step(first)]
    else:
        cause = _short_cause(first) + (f" (and {len(group) - 1:,} more like it)" if len(group) > 1 else "")
        where, advice = f"{where}: {first.lead}" if first.lead else where, [first.note, first.step, missing_step(first)]
    yield f"{label}: {pen(cause)}"
    yield f"  {pen('; '.join(filter(None, (where, *advice))))}"


def _most_frequent(group: Sequence[Gap]) -> str:
    counts = Counter(filter(None, (gap.download or gap.object_kind for gap in group)))
    names = [name for name, _ in counts.most_common()]
    return f": {_briefly(names, _LONGEST_NAMES * 2)}" if names else ""


def _briefly(names: Sequence[str], room: int) -> str:
    """Names as many as fit, and at least one."""
    most = max(1, sum(length <= room for length in accumulate(map(len, names[:_MOST_NAMED]))))
    return listed(first_few(names, most))


def _short_cause(gap: Gap) -> str:
    text = " ".join((gap.gist or gap.cause).split())
    return text if len(text) <= _LONGEST_CAUSE else f"{text[:_LONGEST_CAUSE]}... (-v has the rest)"
