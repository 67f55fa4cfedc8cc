"""Tells what a change to the config takes out of the check. The config is part of the pull request that it judges."""

from collections import Counter
from collections.abc import Hashable

from qoslint.compare.base import Side
from qoslint.compare.diff import Diff
from qoslint.config.settings import Settings
from qoslint.model.change import ConfigChange
from qoslint.model.result import RunError
from qoslint.model.workload import Workload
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
