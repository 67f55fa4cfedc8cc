"""Plans a run for a commit: only the units whose inputs meet the changed paths are rendered. Internal.

The targets keep their paths, so roots, siblings and policies are the same as in a whole `check`.
"""

import os
from collections.abc import Iterator
from functools import cache, partial

from qoslint.config import FILE_NAMES
from qoslint.config.settings import Settings, Target
from qoslint.pipeline.hook.commit import Commit
from qoslint.pipeline.hook.focus import Focus
from qoslint.pipeline.hook.plain_files import compare_plain_files
from qoslint.pipeline.hook.whole_namespaces import find_whole_namespace_files
from qoslint.pipeline.plan import Plan, list_files, plan_target
from qoslint.pipeline.run import Run
from qoslint.read.inputs import HELMFILE_TEMPLATES, InputFile, excluded, is_archive_name, is_manifest_name
from qoslint.sources import MARKER_FILES, may_deploy
from qoslint.sources.protocol import affected_units
from qoslint.system.files import is_within, shown
from qoslint.workspace.patterns import excludes


def plan_commit(run: Run, commit: Commit, target: Target) -> Plan | None:
    """Returns None if the commit affects nothing in the target."""
    if not run.settings.config.targets:
        target = target._replace(paths=commit.widen(target.paths))
    coverage, found = _TargetPaths(run, commit, target), list_files(run, target)
    files = [file for file in found.files if file.path not in commit.untracked]
    missed = sorted(set(coverage.entry_points()) - {file.path for file in files} - commit.untracked)
    files += [InputFile(path=path, named=False) for path in missed]
    plan = plan_target(run, target._replace(paths=(*target.paths, *missed)), found._replace(files=files))
    *units, plain_unit = plan.units
    reached = {unit.scope for unit in affected_units(units, commit.paths)}

    listed, plain = {file.path for file in files}, {file.path for file in plain_unit.parameters}
    gone = (path for path in commit.manifests if path not in listed)
    changed = {path for path in commit.paths if path in plain or any(is_within(path, e) for e in target.cluster_files)}
    changed.update(path for path in gone if coverage.includes(path) and not affected_units(units, [path]))
    edits = compare_plain_files(run, commit, changed, target.namespace)

    # A cluster may give the namespace for objects that name none, and it is not known yet.
    is_unplaced = bool(edits.policies) and run.settings.options.live and target.namespace is None
    everything = edits.is_unknown or is_unplaced or any(_is_config(path, run.settings) for path in commit.paths)
    unlisted = {gap.path for gap in found.unchecked} & commit.paths  # such as a submodule that is not checked out
    is_affected = everything or reached or edits.files or edits.policies or unlisted
    if not (is_affected or _may_reach_cluster(run, commit, plan)):
        return None
    # Only rendering tells which namespaces a chart or a root fills, and so whether a policy reaches it.
    skipped = set() if everything or edits.policies else {unit.scope for unit in units} - reached
    focus = Focus(
        changed=commit.paths,
        files=edits.files | unlisted,
        policies=edits.policies,
        policies_reach_gaps=bool(edits.policies) and not edits.policy_files <= find_whole_namespace_files(run, commit),
        reached=frozenset(reached),
        may_fail=frozenset(unit.scope for unit in units if unit.is_optional and unit.file not in commit.paths),
        everything=everything,
    )
    return plan.without(skipped)._replace(focus=focus)


def _may_reach_cluster(run: Run, commit: Commit, plan: Plan) -> bool:
    """A release may read a values file that no unit does, and the base may have a cluster that is gone today."""
    if not commit.manifests:
        return False
    return bool(plan.find_gatherer()) or (bool(run.base) and any(map(may_deploy, commit.earlier_manifests().values())))


def _is_config(path: str, settings: Settings) -> bool:
    """Whether it is the run's config file. One that was deleted counts too, though the run has not found it."""
    if path == settings.config.path:
        return True
    return settings.options.config is None and os.path.basename(path) in FILE_NAMES and is_within(".", _folder(path))


class _TargetPaths:
    """Tells which paths belong to a target. Without config targets any named file does, wherever it lies."""

    def __init__(self, run: Run, commit: Commit, target: Target) -> None:
        self._workspace, self._commit, self._roots = run.workspace, commit, target.paths
        self._takes_any_named = not run.settings.config.targets
        self._excluded = cache(partial(excluded, run.settings))

    def includes(self, path: str) -> bool:
        if path in map(shown, self._roots):
            return True
        roots = [root for root in self._roots if is_within(path, root)]
        if not roots and path in self._commit.named and self._takes_any_named:
            roots = [_folder(path)]
        return any(not excludes(self._excluded(root), os.path.abspath(path)) for root in roots)

    def entry_points(self) -> Iterator[str]:
        """Yields the files by which sources come upon what changed. A walk skips what .gitignore matches."""
        changed = self._commit.paths
        inputs = [path for path in changed if is_manifest_name(os.path.basename(path)) or is_archive_name(path)]
        inputs += (path for path in changed if path.endswith(HELMFILE_TEMPLATES))
        folders = {above for each in set(map(_folder, changed)) for above in self._workspace.folders_up_from(each)}
        markers = [shown(os.path.join(folder, name)) for folder in folders for name in MARKER_FILES]
        yield from filter(self.includes, filter(self._workspace.is_file, inputs))
        for path in filter(self._workspace.is_file, markers):
            if self.includes(path) or self._is_above_named_file(path):
                yield path

    def _is_above_named_file(self, marker: str) -> bool:
        is_outside = self._takes_any_named and not is_within(marker, ".")
        return is_outside and any(is_within(path, _folder(marker)) for path in self._commit.named)


def _folder(path: str) -> str:
    return os.path.dirname(path) or "."
