"""Accounts for what a run read, and for what it could not."""

from collections.abc import Iterator, Sequence

from qoslint.config.settings import Settings
from qoslint.model.result import Result
from qoslint.model.scope import Gap
from qoslint.model.span import map_spans
from qoslint.model.workload import Workload
from qoslint.pipeline.oversights import idle_expectations, knows_policies, unused_targets
from qoslint.pipeline.resolving import Resolution


def outcome(resolutions: Sequence[Resolution], settings: Settings, *, located: bool) -> Result:
    """A result with no findings yet. `located` traces rendered workloads to their source, which may cost a render."""
    if settings.triggered:
        from qoslint.pipeline.focus import Affected

        resolutions = Affected(resolutions, settings).resolutions()
    contents = [resolution.part.contents for resolution in resolutions]
    unchecked = [entry for resolution in resolutions for entry in resolution.part.contents.unchecked]
    objects = sum(each.objects for each in contents)
    # A render that gave nothing is listed, but must not pass by itself.
    is_explained = bool(unchecked) and not any(part.id.is_rendered and part.trace for part, _ in resolutions)
    is_empty = not objects and not is_explained and not any(each.others for each in contents)
    if is_empty and not settings.triggered:
        paths = dict.fromkeys(path for target in settings.targets for path in target.paths)
        unchecked.append(Gap(", ".join(paths) or "the cluster", "no Kubernetes object was found", fatal=True))
    unchecked += idle_expectations(resolutions, settings)
    remarks = [remark for resolution in resolutions for remark in resolution.scope.remarks]
    if located:
        trace_all(resolutions)
    return Result(
        (),
        tuple(workload for resolution in resolutions for workload in _workloads(resolution, located=located)),
        tuple(sorted(set(unchecked), key=Gap.reading_order)),
        tuple(dict.fromkeys((*remarks, *unused_targets(settings)))),
        {path: text for each in contents for path, text in each.texts.items()},
        sum(each.files for each in contents),
        objects,
        sum(each.foreign_files for each in contents),
        fail_on=settings.fail_on,
        strict=settings.strict,
        quiet=settings.triggered,
        unparsed=tuple(dict.fromkeys(entry for resolution in resolutions for entry in _unparsed(resolution))),
        policies_known=knows_policies(resolutions, settings),
        nodes_known=all(any("memory" in node.capacity for node in each.scope.nodes) for each in resolutions),
    )


def trace_all(resolutions: Sequence[Resolution]) -> None:
    """Side by side, and ahead of their use. Each part keeps its trace."""
    traces = [resolution.part.trace for resolution in resolutions if resolution.part.trace]
    if len(traces) > 1:
        from qoslint.system.process import in_parallel

        in_parallel(lambda trace: trace(), traces, "Finding the lines to edit")


def _unparsed(resolution: Resolution) -> Iterator[Gap]:
    part, scope = resolution
    for refusal in (refusal for each in scope.declarations if each.ref is None for refusal in each.refusals):
        span = part.trace().move(refusal.at.span) if part.trace else refusal.at.span
        yield Gap(span.path, f"the document cannot be read: {refusal.reason}", span.line)


def _workloads(resolution: Resolution, *, located: bool) -> tuple[Workload, ...]:
    part, scope = resolution
    if located and part.trace and scope.workloads:
        return map_spans(scope.workloads, part.trace().move)
    return scope.workloads
