"""Decides what to render for each target."""

import os
from collections.abc import Callable, Collection, Container
from functools import cache, partial
from typing import TYPE_CHECKING, Any, NamedTuple

from qoslint.config.settings import Target
from qoslint.model.scope_id import ScopeId
from qoslint.pipeline.run import Run
from qoslint.read.inputs import FoundFiles, excluded, find_inputs, input_name
from qoslint.sources import find_gatherer, sources_for
from qoslint.sources.protocol import Gatherer, Request, Unit, affected_units
from qoslint.system.files import is_within

if TYPE_CHECKING:
    from qoslint.pipeline.hook.focus import Focus


class Plan(NamedTuple):
    target: Target
    units: list[Unit[Any]]  # the plain files are the last
    found: FoundFiles
    find_gatherer: Callable[[], Gatherer | None]  # reads every file, so its answer is kept
    skipped: tuple[Unit[Any], ...] = ()  # those that a hook has no need to render
    focus: "Focus | None" = None  # what a hook reports on

    def without(self, scopes: Container[ScopeId]) -> "Plan":
        """Returns the plan with the units of these scopes skipped."""
        units = [unit for unit in self.units if unit.scope not in scopes]
        skipped = (unit for unit in self.units if unit.scope in scopes)
        return self._replace(units=units, skipped=(*self.skipped, *skipped))

    def has_own_edit(self, scope: ScopeId, changed: Collection[str]) -> bool:
        """Whether a change is to a render's own files, and not only to a dependency or a base."""
        values = set(map(input_name, self.target.values))
        own = [path for path in changed if path in values or is_within(path, scope.path)]
        units = (unit for unit in self.units if unit.scope == scope)
        return any(unit.file in changed or (not unit.is_optional and affected_units([unit], own)) for unit in units)


def plan_run(run: Run) -> list[Plan]:
    """A hook gets no plan for a target that its commit does not affect."""
    if run.commit is None:
        return [plan_target(run, target, list_files(run, target)) for target in run.settings.targets]
    from qoslint.pipeline.hook import plan_commit

    return list(filter(None, (plan_commit(run, run.commit, target) for target in run.settings.targets)))


def list_files(run: Run, target: Target) -> FoundFiles:
    return find_inputs(run.workspace, target.paths, run.settings, are_named=run.commit is None)


def plan_target(run: Run, target: Target, found: FoundFiles, *, adds_units: bool = True) -> Plan:
    """Offers the files to each source in turn. With `adds_units`, the hook and the gate get the optional units too."""
    # Cluster files are used and not linted, even when they lie in a folder that is checked.
    files = found.files
    for path in target.cluster_files:
        files = [file for file in files if file.named or not is_within(file.path, path)]
    takes_the_rest = target.leaves_out is not None
    chooses_values = (takes_the_rest or not run.settings.config.targets) and not target.values
    request = Request(
        workspace=run.workspace,
        target=target,
        options=run.settings.options,
        memo=run.memo.shared,
        paths_are_named=run.commit is None,
        with_optional_units=adds_units and chooses_values and bool(run.commit or run.base),
        excluded=excluded(run.settings),
    )
    is_left_out = left_out_by(target)
    units: list[Unit[Any]] = []
    gatherer = cache(partial(find_gatherer, files, units, request))
    for source in sources_for(files, request):
        if takes_the_rest and source.takes_all_files:
            files = [file for file in files if not is_left_out(file.path)]
        # The other sources see all files, so that the base of another target's overlay is not taken for a root.
        own, files = source.discover(files)
        units += (unit for unit in own if not (unit.file and is_left_out(unit.file)))
    if takes_the_rest:  # which may be nothing, so its folder need not hold an object
        found = found._replace(unchecked=[gap for gap in found.unchecked if not is_left_out(gap.path)], folders={})
    return Plan(target=target, units=units, found=found, find_gatherer=gatherer)


def left_out_by(target: Target) -> Callable[[str], bool]:
    """Returns a test of whether the target leaves a path to the other targets."""
    prefixes = tuple(os.path.join(os.path.abspath(path), "") for path in target.leaves_out or ())
    return lambda path: os.path.join(os.path.abspath(path), "").startswith(prefixes)
