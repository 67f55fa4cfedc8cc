"""Tells what a change to the config takes out of the check, and what it brings to light."""

from collections import Counter
from collections.abc import Hashable, Mapping, Sequence

from qoslint.check.catalogue import Rule
from qoslint.compare.base import Base, Side
from qoslint.compare.diff import Diff
from qoslint.compare.pairing.findings import EarlierFindings, remember_findings, split_findings
from qoslint.config.settings import Settings
from qoslint.model.change import ConfigChange
from qoslint.model.finding import Finding
from qoslint.model.result import RunError
from qoslint.model.workload import Workload
from qoslint.pipeline.audits import mark_audits
from qoslint.pipeline.findings import collect_findings
from qoslint.pipeline.resolving import resolve_run


def describe_config_change(diff: Diff, head: Side, earlier: Settings | None) -> ConfigChange | None:
    """`earlier` are the settings that the base's config gives, if it can be read."""
    path = diff.changed_config(head.run.settings)
    if path is None or path in diff.unchanged:
        return None
    verb = "adds" if not diff.base.is_file(path) else "edits" if diff.head.is_file(path) else "removes"
    return ConfigChange(path=path, verb=verb, taken_out=tuple(_find_taken_out(head, earlier) if earlier else ()))


def _find_taken_out(head: Side, earlier: Settings) -> list[Workload]:
    """Returns the workloads of today's files that only the earlier config checks."""
    try:
        resolved = resolve_run(head.run._replace(settings=earlier))
    except RunError:  # it names a file that the change deletes
        return []
    checked = Counter(_identity(each) for _, scope in head.resolved for each in scope.workloads)
    taken_out = []
    for workload in (each for _, scope in resolved for each in scope.workloads):
        checked[_identity(workload)] -= 1
        taken_out += [workload] if checked[_identity(workload)] < 0 else []
    return taken_out


def _identity(workload: Workload) -> Hashable:
    """A config may give a workload another namespace, and its target another name."""
    return workload.ref._replace(namespace=""), workload.scope.path or workload.span.path


def drop_exposed(findings: Sequence[Finding], base: Side, own: Base, rules: Mapping[str, Rule]) -> list[Finding]:
    """Of the base's findings under today's config, returns those that its own config gave too, and as gravely."""
    side = own.resolve(frozenset())
    if own.failed_targets:
        return list(findings)
    audited = {part.id.path for part in base.parts if part.auditor and part.auditor.is_wanted}
    audits = side.run.settings.audit in (True, base.run.settings.audit)
    resolved = mark_audits(side.resolved, lambda scope, _: audits and scope.path in audited)
    reported = collect_findings(side.run, resolved, {}).findings
    scopes = {str(part.id) for part in base.parts}
    earlier = EarlierFindings(
        findings=remember_findings(reported, ()),
        scopes=frozenset(str(part.id) for part in side.parts),
        is_gone=lambda name: name not in scopes,
    )
    split = split_findings(findings, earlier, rules)
    # The config may have given a workload another name, namespace or target. Both passes read the same lines.
    unmatched = {each.fingerprint for each in split.unmatched}
    ranks = {(each.rule, each.span.place): each.severity.rank for each in reported if each.fingerprint in unmatched}
    renamed = (each for each in split.new if each.severity.rank <= ranks.get((each.rule, each.span.place), -1))
    return [*split.existing, *renamed]
