"""Checks fixes before they are written, more widely than the run reports."""

from qoslint.check.catalogue import selected_rules
from qoslint.config import settings_for
from qoslint.config.settings import Settings
from qoslint.fix.drafts import Drafts
from qoslint.fix.trials import CheckedRun
from qoslint.pipeline.judging import judge
from qoslint.pipeline.outcome import outcome
from qoslint.pipeline.resolving import resolve_run
from qoslint.system.files import shown


def widened(settings: Settings, drafts: Drafts) -> Settings:
    """--select says what to fix, not what may break. A hook must see all that the edited files affect."""
    focuses = [target.focus for target in settings.targets if target.focus]
    if changed := {path for focus in focuses for path in focus.changed}:
        from qoslint.pipeline.hook import narrowed

        settings = narrowed(settings_for(settings.options), sorted(changed.union(drafts, map(shown, drafts.files))))
    options = settings.options
    if options.since is not None:
        from qoslint.pipeline.since.paths import with_values_files

        settings = with_values_files(settings)
    return settings._replace(options=options._replace(select=(), extend_select=options.select + options.extend_select))


def survey(settings: Settings, drafts: Drafts) -> CheckedRun:
    settings = settings._replace(pending=drafts)
    resolutions = resolve_run(settings)
    rules = selected_rules(settings)
    findings, _, raised = judge(resolutions, rules, settings)
    scopes = [resolution.scope for resolution in resolutions]
    if settings.options.since is not None:
        from qoslint.pipeline.since import compared

        # A comparison has rules of its own.
        findings = compared(settings.options.since, settings, rules, located=False).findings
    refused = [(scope.id, each.ref) for scope in scopes for each in scope.declarations if each.refusals]
    refused += [(scope.id, each.ref) for scope in scopes for each in scope.workloads if not each.admitted]
    return CheckedRun(
        findings,
        raised,
        frozenset(refused),
        frozenset(entry for entry in outcome(resolutions, settings, located=False).unchecked if entry.fatal),
        {scope.id: part.contents.output for part, scope in resolutions if part.contents.output},
    )
