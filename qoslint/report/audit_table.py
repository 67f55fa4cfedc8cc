"""Writes the table of `qoslint explain --audit`, in Markdown, so that it can be pasted into a chart's README."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from qoslint.model.result import Result
from qoslint.model.workload import Container, Role, Workload
from qoslint.report import summary
from qoslint.report.terminal import Pen

_HEADS = ("Workload", "Container", "Values key", "Switched on by", "Pod can be Guaranteed")
_ROLES = {Role.REGULAR: "", Role.INIT: " (init)", Role.SIDECAR: " (sidecar)"}


def audit_report(result: Result, pen: Pen) -> str:
    charts = [(scope, list(own)) for scope, own in groupby(result.audited, lambda each: each.scope)]
    lines: list[str] = []
    for scope, workloads in charts:
        heading = [f"### {_code(str(scope._replace(variant='')))}", ""] if len(charts) > 1 else []
        rows = sorted((row for workload in workloads for row in _rows(workload)), key=lambda row: row[0])
        lines += [pen(line) for line in (*heading, *_table(rows), "")]
    if not charts and not result.unchecked:  # or else the workloads may be in what was not checked
        lines.append("The audit found no workload in a chart's own templates.")
    lines += summary.unchecked_lines(result, pen, verbose=True)
    lines += summary.remark_lines(list(result.remarks), pen)
    return "\n".join(lines).rstrip("\n") + "\n"


def values_key(container: Container, workload: Workload) -> str:
    """Returns the dotted values key that sizes a container of a chart, or an empty string."""
    sizings = workload.manifest.audit.sizings if workload.manifest.audit else ()
    audited = next((each.values_key for each in sizings if each.container == container.name), "")
    return "" if container.injection else audited or container.span.values_key


def _rows(workload: Workload) -> Iterator[tuple[str, ...]]:
    pod, ref = workload.manifest.audit, workload.ref
    assert pod is not None
    containers = {container.name: container for container in workload.containers}
    for sizing in (each for each in pod.sizings if each.is_new and each.container in containers):
        container = containers[sizing.container]
        key = values_key(container, workload)
        yield (
            f"{ref.kind} {_code(ref.name)}",
            _code(container.name) + _ROLES[container.role],
            _code(key) if key else "none",
            ", ".join(map(_code, sizing.enabled_by)) or "default",
            "yes" if pod.can_be_guaranteed(sizing) else "no",
        )


def _code(text: str) -> str:
    """Puts users' text in a code span that it cannot end, in a table cell that it cannot leave."""
    return "`{}`".format(" ".join(text.replace("`", "'").replace("|", "\\|").split()))


def _table(rows: Sequence[tuple[str, ...]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(_HEADS, *rows, strict=True)]
    for row in (_HEADS, ["-" * width for width in widths], *rows):
        yield f"| {' | '.join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))} |"
