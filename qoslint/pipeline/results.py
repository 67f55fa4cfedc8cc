"""Sums up what a run read, and what it could not."""

import os
from collections.abc import Iterable, Iterator, Sequence

from qoslint.kinds import count_objects, uncounted_quota_keys
from qoslint.model.account import Account
from qoslint.model.result import Result
from qoslint.model.scope import Gap, GapKind
from qoslint.model.secrets import without_url_credentials
from qoslint.model.workload import Workload
from qoslint.pipeline.account import account_for_files
from qoslint.pipeline.audits import describe_reach, resolve_audits
from qoslint.pipeline.plan import Plan
from qoslint.pipeline.resolving import ResolvedPart
from qoslint.pipeline.run import Run
from qoslint.pipeline.tracing import move_to_source
from qoslint.pipeline.unused_settings import knows_policies, unmatched_expectations, unused_targets
from qoslint.read.inputs import CHART_FILE, input_name


def take_account(run: Run, plans: Sequence[Plan], resolved: Sequence[ResolvedPart]) -> tuple[list[Gap], Account]:
    """Returns all that was not checked, and the account. A gap that several scopes have comes once for each."""
    parts = [part for part, _ in (*resolved, *resolve_audits(run, resolved))]
    gaps = [gap._replace(found_in=part.id) for part in parts for gap in part.contents.unchecked]
    gaps = _excuse_charts_that_get_values(gaps, run, plans)
    # A render that gave nothing is listed, but must not pass by itself.
    has_reason = any(gap.kind is not GapKind.EMPTY_FOLDER for gap in gaps)
    is_explained = has_reason and not any(part.id.is_rendered and part.trace for part, _ in resolved)
    if not (run.skipped or is_explained or any(part.contents.objects or part.contents.others for part in parts)):
        gaps = _fail_for_finding_nothing(gaps, [path for each in run.settings.targets for path in each.paths])
    gaps += unmatched_expectations(run, resolved)
    if run.usage is not None:
        gaps += run.usage.list_gaps([each.scope for each in resolved])
    own = [part for part, _ in resolved]
    files, contents = account_for_files(run, plans, own, gaps), [part.contents for part in own]
    keys = tuple(dict.fromkeys((quota.ref, key) for quota, key in uncounted_quota_keys(contents)))
    account = Account(files=files.outcomes, objects=count_objects(contents), uncounted_quota_keys=keys)
    # Reasons quote addresses from charts and kustomizations, and end up in pull requests.
    return [gap.reworded(without_url_credentials) for gap in (*gaps, *files.gaps)], account


def _excuse_charts_that_get_values(gaps: list[Gap], run: Run, plans: Sequence[Plan]) -> list[Gap]:
    """A chart need not render with its defaults if something else gives it values, as `helmCharts` or a helmfile do."""
    if not any(gap.kind is GapKind.NEEDS_VALUES for gap in gaps):
        return gaps
    unread = (gap for gap in gaps if gap.subject or gap.kind is GapKind.OTHER_TOOL)
    roots = (unit for plan in plans for unit in plan.units if not unit.source.takes_values)
    files = (os.path.split(path) for unit in roots for path in unit.source.inputs(unit) or ())
    excused = {path for gap in unread for path in gap.inputs} | {folder for folder, name in files if name == CHART_FILE}
    excused -= {input_name(path) for target in run.settings.targets for path in target.paths}
    return [
        gap._replace(fatal=False) if gap.kind is GapKind.NEEDS_VALUES and gap.path in excused else gap for gap in gaps
    ]


def merge_gaps(gaps: Iterable[Gap]) -> tuple[Gap, ...]:
    """Puts gaps in reading order, and lists those that read alike as one."""
    return tuple(gap for _, gap in sorted({gap.reading_order(): gap for gap in gaps}.items()))


def summarize(
    run: Run, resolved: Sequence[ResolvedPart], gaps: Sequence[Gap], account: Account, *, located: bool
) -> Result:
    """Returns a result with no findings yet. `located` traces rendered workloads, which may cost a render."""
    settings, audits = run.settings, resolve_audits(run, resolved)
    contents = [resolved_part.part.contents for resolved_part in resolved]
    remarks = [remark for resolved_part in resolved for remark in resolved_part.scope.remarks]
    remarks += (remark for audit in audits for remark in audit.part.remarks)
    if audits and settings.audit:
        remarks.append(describe_reach(audits))
    remarks = list(map(without_url_credentials, remarks))
    workloads: Sequence[Sequence[Workload]] = [each.scope.workloads for each in (*resolved, *audits)]
    if located:
        workloads = move_to_source([each.part for each in (*resolved, *audits)], workloads, lambda each: each.span)
    audited = (workload for own in workloads[len(resolved) :] for workload in own)
    return Result(
        findings=(),
        workloads=tuple(workload for own in workloads[: len(resolved)] for workload in own),
        unchecked=merge_gaps(gaps),
        remarks=tuple(dict.fromkeys((*remarks, *unused_targets(run)))),
        text_of=run.workspace.text,
        was_read=run.workspace.was_read,
        account=account,
        files=sum(each.files for each in contents),
        objects=sum(each.objects for each in contents),
        foreign_files=sum(each.foreign_files for each in contents),
        fail_on=settings.fail_on,
        strict=settings.strict,
        custom_rules=settings.config.custom_rules,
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
        gaps.append(
            Gap(
                ", ".join(others) or "the cluster",
                "no Kubernetes object was found",
                fatal=True,
                kind=GapKind.EMPTY_FOLDER,
            )
        )
    return gaps


def _unparsed(resolved_part: ResolvedPart) -> Iterator[Gap]:
    part, scope = resolved_part
    for refusal in (refusal for each in scope.declarations if each.ref is None for refusal in each.refusals):
        span = part.trace().move(refusal.at.span) if part.trace else refusal.at.span
        yield Gap(span.path, f"the document cannot be read: {refusal.reason}", span.line)
