"""Resolves the base of --since: the same plans, in the workspace of an earlier commit."""

import shlex
import tempfile
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import NamedTuple

from qoslint.compare.renames import Renames
from qoslint.model.result import RunError
from qoslint.model.scope import Gap
from qoslint.model.scope_id import ScopeId
from qoslint.model.spelling import counted
from qoslint.pipeline.plan import Plan
from qoslint.pipeline.resolving import ResolvedPart, resolve_plans
from qoslint.pipeline.run import Run
from qoslint.pipeline.since.earlier_plan import EarlierPlanner
from qoslint.read.inputs import is_archive_name, is_manifest_name
from qoslint.sources import MARKER_FILES
from qoslint.system.files import describe, is_within
from qoslint.system.git import GitError
from qoslint.system.history import Repository
from qoslint.workspace import Workspace
from qoslint.workspace.revision import Revision


class BaseSide(NamedTuple):
    """What the base resolves to."""

    resolved: list[ResolvedPart]
    renames: Renames
    lost: set[ScopeId]  # today's scopes whose target could not be resolved at the base
    remarks: list[str]
    gaps: list[Gap]  # changes that cannot be compared, though both sides render


@contextmanager
def open_base(since: str, today: Workspace) -> Iterator["Base"]:
    if not since.strip():
        raise RunError("--since needs a revision, and was given empty text")
    try:
        with tempfile.TemporaryDirectory(prefix="qoslint-") as scratch:
            yield Base(since, today, scratch)
    except GitError as error:
        raise RunError(f"--since {since}: {error}") from None
    except OSError as error:
        raise RunError(f"--since {since}: the base cannot be copied: {describe(error)}") from None


class Base:
    """The merge base. It is checked out when it is first needed, and resolved once however many fixes are tried."""

    def __init__(self, since: str, today: Workspace, scratch: str) -> None:
        self.since, self._today, self._scratch = since, today, scratch
        self.repository = Repository.around()
        self.commit = self.repository.merge_base(since)
        self._sides: dict[Hashable, BaseSide] = {}

    @cached_property
    def revision(self) -> Revision:
        revision = Revision(self._today, self.repository, self._scratch)
        revision.check_out(self.commit, _is_input, MARKER_FILES)
        return revision

    def resolve(self, run: Run, plans: Sequence[Plan], head: Sequence[ResolvedPart]) -> BaseSide:
        """`plans` and `head` are today's."""
        if not plans:  # the commit that a hook was given affects nothing
            return BaseSide(resolved=[], renames=Renames({}), lost=set(), remarks=[], gaps=[])
        key = tuple((plan.target.paths, tuple(unit.scope for unit in plan.units)) for plan in plans)
        if key not in self._sides:
            self._sides[key] = self._resolve(run._replace(workspace=self._today), plans, head)
        return self._sides[key]

    def _resolve(self, run: Run, plans: Sequence[Plan], head: Sequence[ResolvedPart]) -> BaseSide:
        renames = Renames(self.revision.renames)
        side = BaseSide(resolved=[], renames=renames, lost=set(), remarks=list(self._missing_submodules(head)), gaps=[])
        planner = EarlierPlanner(run, self.revision, self.repository, renames)
        for plan in plans:
            try:
                earlier_run, earlier_plan = planner.plan(plan)
                resolved = resolve_plans(earlier_run, [earlier_plan])
                side.resolved.extend((*resolved, *_resolve_undeployed(earlier_run, earlier_plan, resolved, head)))
            except RunError as error:
                side.lost.update(each.scope.id for each in head if each.scope.id.target == plan.target.name)
                side.remarks.append(f"the base cannot be resolved, so all findings count as new: {error}")
        side.remarks.extend(planner.remarks)
        side.gaps.extend(planner.gaps)
        if untracked := planner.untracked:
            more = f" and {counted(len(untracked) - 1, 'more file')}" if len(untracked) > 1 else ""
            side.remarks.append(
                f"git does not track {min(untracked)}{more}, so the base was checked with the current version"
            )
        return side

    def _missing_submodules(self, head: Sequence[ResolvedPart]) -> Iterator[str]:
        """Yields a remark for each submodule that lacks the base's commit, and stops the run if it was read from."""
        read = {each.part.id.path for each in head if each.part.id.is_rendered}
        read |= {
            workload.span.path for part, scope, _ in head if not part.id.is_rendered for workload in scope.workloads
        }
        read |= {policy.span.path for each in head for policy in each.scope.policies}
        for folder, commit in self.revision.missing_submodules.items():
            if any(is_within(path, folder) for path in read):
                command = shlex.join(["git", "-C", folder, "fetch", "origin", commit])
                raise RunError(f"--since: the submodule {folder} lacks the base's commit; fetch it with:\n  {command}")
            yield f"the base was read without the submodule {folder}, which lacks its commit"


def _resolve_undeployed(
    run: Run, plan: Plan, resolved: Sequence[ResolvedPart], head: Sequence[ResolvedPart]
) -> list[ResolvedPart]:
    """Resolves by themselves the charts and roots that a cluster got at the base, and that none gets today.

    They are checked by themselves today, and what that finds is not new merely because they have left the cluster.
    """
    alone = {each.part.id for each in head if each.part.id.is_rendered and not each.part.deployments}
    rendered = {unit.scope for unit in plan.units if unit.scope.is_rendered}
    wanted = (alone & rendered) - {each.part.id for each in resolved}
    if not (wanted and plan.find_gatherer()):
        return []
    plan = plan.without(rendered - wanted)._replace(find_gatherer=lambda: None)
    return [each for each in resolve_plans(run, [plan]) if each.part.id in wanted]


def _is_input(name: str) -> bool:
    return is_manifest_name(name) or is_archive_name(name) or name in (".gitignore", "pyvenv.cfg")
