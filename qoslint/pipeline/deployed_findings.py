"""Lets a baseline that knows a finding in a chart, a root or a file cover it where Flux or Argo CD deploys that.

Deployed, the object may have another scope, namespace, name and even kind: a release's values become a Deployment's.
The line to edit stays the same. So the files are checked once more by themselves, and findings are paired by line.
"""

from collections.abc import Collection, Mapping, Sequence

from qoslint.check.catalogue import Rule
from qoslint.compare.findings import EarlierFindings, FindingSplit, split_findings
from qoslint.model.change import Known
from qoslint.model.finding import Finding, Severity
from qoslint.pipeline.findings import collect_findings
from qoslint.pipeline.plan import Plan, plan_run
from qoslint.pipeline.resolving import ResolvedPart, resolve_plans
from qoslint.pipeline.run import Run
from qoslint.sources.protocol import affected_units


def cover_deployed_findings(
    run: Run, split: FindingSplit, resolved: Sequence[ResolvedPart], earlier: EarlierFindings, rules: Mapping[str, Rule]
) -> FindingSplit:
    clusters = {each.part.id for each in resolved if each.part.deployments}
    deployed = [each for each in split.new if each.scope in clusters and each.span.line]
    if not deployed or not {each.rule for each in deployed} & {each.rule for each in earlier.findings}:
        return split
    whole = run._replace(commit=None)
    plans = [_without_clusters(plan, {each.span.path for each in deployed}) for plan in plan_run(whole)]
    alone = split_findings(collect_findings(whole, resolve_plans(whole, plans), rules, None).findings, earlier, {})
    by_line = {(each.rule, each.span.place): each for each in sorted(alone.existing, key=lambda e: e.severity.rank)}
    carried = [_carry(old, each) for each in deployed if (old := by_line.get((each.rule, each.span.place)))]
    again = split_findings(split.new, earlier._replace(findings=carried, is_gone=lambda _: False), {})
    still_unmatched = set(alone.unmatched)
    return FindingSplit(
        new=again.new,
        existing=split.existing + again.existing,
        unmatched=[each for each in split.unmatched if each in still_unmatched],
    )


def _without_clusters(plan: Plan, paths: Collection[str]) -> Plan:
    """Returns the plan for the plain files, and for the charts and roots that read these paths."""
    *rendered, _ = plan.units
    unaffected = {each.scope for each in rendered} - {each.scope for each in affected_units(rendered, paths)}
    return plan.without(unaffected)._replace(find_gatherer=lambda: None)


def _carry(old: Finding, deployed: Finding) -> Known:
    """It is still new if it has become worse. A note on a chart's defaults is a warning once deployed, and no worse."""
    is_softened = old.scope.source == "helm" and deployed.severity is Severity.WARNING
    severity = deployed.severity if is_softened else old.severity
    return Known.of(deployed, is_defined_twice=False)._replace(severity=severity, excess=old.excess)
