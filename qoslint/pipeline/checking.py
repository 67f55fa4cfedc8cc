"""The two questions that a run can ask: what is wrong, and what will each pod be."""

from collections.abc import Iterator

from qoslint.check.catalogue import selected_rules
from qoslint.check.causes import merged
from qoslint.config.settings import Settings
from qoslint.model.result import Result
from qoslint.model.scope import Unchecked
from qoslint.pipeline.judging import judge
from qoslint.pipeline.outcome import outcome
from qoslint.pipeline.resolving import Resolution, resolve_run


def check(settings: Settings, *, located: bool = False) -> Result:
    """`located` when the report shows where each workload's values are written."""
    rules = selected_rules(settings)
    if settings.options.since is not None or settings.options.baseline is not None:
        from qoslint.pipeline.gating import gated

        return gated(settings, rules, located=located)
    resolutions = resolve_run(settings)
    findings, suppressed, _ = judge(resolutions, rules, settings)
    return outcome(resolutions, settings, located=located)._replace(findings=merged(findings), suppressed=suppressed)


def explain(settings: Settings, *, located: bool = True) -> Result:
    resolutions = resolve_run(settings)
    result = outcome(resolutions, settings, located=located)
    return result._replace(unchecked=(*result.unchecked, *unreadable(resolutions)))


def unreadable(resolutions: list[Resolution]) -> Iterator[Unchecked]:
    """For the commands that report no findings: what is missing from their answer, and why."""
    for resolution in resolutions:
        for declaration in resolution.scope.declarations:
            for refusal in declaration.refusals[:1]:
                subject = f"{declaration.ref} is refused" if declaration.ref else "the document cannot be read"
                path, line, _ = refusal.at.span.place
                yield Unchecked(path, f"{subject}: {refusal.reason}", line, fatal=declaration.ref is None)
