"""Sums up what a run read, and what it could not."""

from collections.abc import Iterator, Sequence

from qoslint.model.result import Result
from qoslint.model.scope import Gap, GapKind
from qoslint.model.secrets import without_url_credentials
from qoslint.model.workload import Workload
from qoslint.pipeline.audits import describe_reach, resolve_audits
from qoslint.pipeline.resolving import ResolvedPart
from qoslint.pipeline.run import Run
from qoslint.pipeline.tracing import move_to_source
from qoslint.pipeline.unused_settings import knows_policies, unmatched_expectations, unused_targets
from qoslint.read.inputs import input_name

_HOW_TO_GIVE_VALUES = (
    "if a chart does not render with its defaults, give it values: pass --values FILE, "
    "put a values file in the chart's ci/ folder, or add a target with `values` to .qoslint.yaml"
)


def summarize(run: Run, resolved: Sequence[ResolvedPart], *, located: bool) -> Result:
    """Returns a result with no findings yet. `located` traces rendered workloads, which may cost a render."""
    settings, audits = run.settings, resolve_audits(run, resolved)
    if run.commit is not None:
        from qoslint.pipeline.hook.focus import narrow

        resolved = list(map(narrow, resolved))
    contents = [resolved_part.part.contents for resolved_part in resolved]
    unchecked = [gap for resolved_part in resolved for gap in resolved_part.part.contents.unchecked]
    objects = sum(each.objects for each in contents)
    # A render that gave nothing is listed, but must not pass by itself.
    has_reason = any(gap.kind is not GapKind.EMPTY_FOLDER for gap in unchecked)
    is_explained = has_reason and not any(part.id.is_rendered and part.trace for part, _, _ in resolved)
    is_empty = not objects and not is_explained and not any(each.others for each in contents)
    if is_empty and run.commit is None:
        unchecked = _fail_for_finding_nothing(unchecked, [path for each in settings.targets for path in each.paths])
    unchecked += unmatched_expectations(run, resolved)
    unchecked += (gap for audit in audits for gap in audit.part.contents.unchecked)
    if run.usage is not None:
        unchecked += run.usage.list_gaps([each.scope for each in resolved])
    remarks = [remark for resolved_part in resolved for remark in resolved_part.scope.remarks]
    remarks += (remark for audit in audits for remark in audit.part.remarks)
    if audits and settings.audit and run.commit is None:
        remarks.append(describe_reach(audits))
    if any(gap.kind is GapKind.NEEDS_VALUES for gap in unchecked):
        remarks.append(_HOW_TO_GIVE_VALUES)
    if any(target.name for target in settings.targets):
        from qoslint.pipeline.untargeted import report_untargeted

        # It goes by what has been read, and --fix comes here again after reading more.
        untargeted, advice = run.memo.shared.once(report_untargeted, lambda: report_untargeted(run))
        unchecked += untargeted
        remarks += advice
    # Reasons and remarks quote addresses from charts and kustomizations, and end up in pull requests.
    unchecked = [gap._replace(reason=without_url_credentials(gap.reason)) for gap in unchecked]
    remarks = list(map(without_url_credentials, remarks))
    workloads: Sequence[Sequence[Workload]] = [each.scope.workloads for each in (*resolved, *audits)]
    if located:
        workloads = move_to_source([each.part for each in (*resolved, *audits)], workloads, lambda each: each.span)
    audited = (workload for own in workloads[len(resolved) :] for workload in own)
    return Result(
        findings=(),
        workloads=tuple(workload for own in workloads[: len(resolved)] for workload in own),
        unchecked=tuple(gap for _, gap in sorted({gap.reading_order(): gap for gap in unchecked}.items())),
        remarks=tuple(dict.fromkeys((*remarks, *unused_targets(run)))),
        text_of=run.workspace.text,
        was_read=run.workspace.was_read,
        files=sum(each.files for each in contents),
        objects=objects,
        foreign_files=sum(each.foreign_files for each in contents),
        fail_on=settings.fail_on,
        strict=settings.strict,
        custom_rules=settings.config.custom_rules,
        quiet=run.commit is not None,
        unparsed=tuple(dict.fromkeys(gap for resolved_part in resolved for gap in _unparsed(resolved_part))),
        policies_known=knows_policies(run, resolved),
        nodes_known=all(any("memory" in node.capacity for node in each.scope.nodes) for each in resolved),
        audited=tuple(workload for workload in audited if workload.manifest.audit and workload.manifest.audit.is_new),
    )


def _fail_for_finding_nothing(gaps: list[Gap], paths: Sequence[str]) -> list[Gap]:
    """Makes the empty folders fatal, and adds a gap for the paths that have none yet."""
    empty = {gap.path for gap in gaps if gap.kind is GapKind.EMPTY_FOLDER}
    gaps = [gap._replace(fatal=True) if gap.kind is GapKind.EMPTY_FOLDER else gap for gap in gaps]
    others = [path for path in dict.fromkeys(paths) if input_name(path) not in empty]
    if others or not paths:
        gaps.append(Gap(", ".join(others) or "the cluster", "no Kubernetes object was found", fatal=True))
    return gaps


def _unparsed(resolved_part: ResolvedPart) -> Iterator[Gap]:
    part, scope, _ = resolved_part
    for refusal in (refusal for each in scope.declarations if each.ref is None for refusal in each.refusals):
        span = part.trace().move(refusal.at.span) if part.trace else refusal.at.span
        yield Gap(span.path, f"the document cannot be read: {refusal.reason}", span.line)
