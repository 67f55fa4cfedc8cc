"""What the user asked for, or took for granted, that the run did not do."""

from collections.abc import Iterator, Sequence

from qoslint.config.settings import Settings
from qoslint.model.policy import LimitRange
from qoslint.model.scope import Gap
from qoslint.model.spelling import listed
from qoslint.pipeline.resolving import Resolution
from qoslint.system.files import is_within


def covers_config(resolutions: Sequence[Resolution], settings: Settings) -> bool:
    """Whether the run saw everything that the config can be about."""
    if settings.triggered or any(entry.fatal for each in resolutions for entry in each.part.contents.unchecked):
        return False
    if any(target.name for target in settings.targets):
        return True
    paths = settings.targets[0].paths if settings.targets else ()
    return not settings.config.targets and any(is_within(settings.config.folder, path) for path in paths)


def knows_policies(resolutions: Sequence[Resolution], settings: Settings) -> bool:
    """Whether the run had a LimitRange, or a cluster's word that there is none."""
    options = settings.options
    if options.live or options.running or any(target.cluster_files for target in settings.targets):
        return True
    return any(isinstance(policy, LimitRange) for each in resolutions for policy in each.scope.policies)


def idle_expectations(resolutions: Sequence[Resolution], settings: Settings) -> Iterator[Gap]:
    """One that matches nothing guards nothing."""
    if not settings.config.expect or not covers_config(resolutions, settings):
        return
    for match, (_, span) in settings.config.expect:
        if not any(match.picks(workload.ref) for each in resolutions for workload in each.scope.workloads):
            yield Gap(span.path, "this entry of `expect` matches no workload", span.line)


def unused_targets(settings: Settings) -> Iterator[str]:
    """For a named path that the config's targets would have checked with their own values and cluster."""
    named = () if settings.triggered else settings.options.paths
    names = [
        target.name
        for target in settings.config.targets
        if any(is_within(path, theirs) or is_within(theirs, path) for path in named for theirs in target.paths)
    ]
    if names:
        yield f"a path was named, so the config's targets ({listed(names)}) were not used; name none to check them"
