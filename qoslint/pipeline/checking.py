"""The two questions that a run can ask: what is wrong, and what will each pod be."""

from qoslint.check.catalogue import selected_rules
from qoslint.check.causes import merged
from qoslint.config.settings import Settings
from qoslint.model.result import Result
from qoslint.model.scope import Gap
from qoslint.pipeline.judging import judge
from qoslint.pipeline.outcome import outcome
from qoslint.pipeline.resolving import Resolution, resolve_run


def check(settings: Settings, *, located: bool = False) -> Result:
    """`located` when the report shows where each workload's values are written."""
    rules = selected_rules(settings)
    if settings.options.since is not None or settings.options.baseline is not None:
        from qoslint.pipeline.gating import gated

        result = gated(settings, rules, located=located)
    else:
        resolutions = resolve_run(settings)
        findings, suppressed, _ = judge(resolutions, rules, settings)
        result = outcome(resolutions, settings, located=located)
        result = result._replace(findings=merged(findings), suppressed=suppressed)
    # A finding may be switched off, suppressed or old. Its document is unread all the same.
    reported = {finding.span[:2] for finding in result.findings if finding.object is None}
    unread = (entry for entry in result.unparsed if (entry.path, entry.line) not in reported)
    return result._replace(unchecked=(*result.unchecked, *unread))


def explain(settings: Settings) -> Result:
    resolutions = resolve_run(settings)
    return without_findings(outcome(resolutions, settings, located=True), resolutions)


def without_findings(result: Result, resolutions: list[Resolution]) -> Result:
    """For the commands that report none: lists what is missing from their answer, and why."""
    unparsed = (entry._replace(fatal=True) for entry in result.unparsed)
    refused = (
        Gap(each.span.path, f"{each.ref} is refused: {each.refusals[0].reason}", each.refusals[0].at.span.line)
        for resolution in resolutions
        for each in resolution.scope.declarations
        if each.ref and each.refusals
    )
    return result._replace(unchecked=(*result.unchecked, *unparsed, *refused))
