"""Plans and resolves the base: today's targets, in a workspace where some paths have other names."""

import os
import shlex
from collections.abc import Iterator, Sequence

from qoslint.compare.diff import Diff, name_in_repository
from qoslint.compare.downloads import match_downloads, share_stand_ins
from qoslint.config import settings_for
from qoslint.config.settings import Settings, Target
from qoslint.model.account import Account
from qoslint.model.record import Record
from qoslint.model.result import RunError
from qoslint.model.scope import Gap, Part
from qoslint.model.scope_id import ScopeId
from qoslint.model.spelling import counted
from qoslint.pipeline.plan import Plan, list_files, plan_target
from qoslint.pipeline.resolving import ResolvedPart, resolve_plans
from qoslint.pipeline.results import take_account
from qoslint.pipeline.run import Run
from qoslint.read.inputs import CHART_FILE, find_inputs, input_name, is_archive_name, is_manifest_name
from qoslint.sources import MARKER_FILES
from qoslint.system.files import is_within, shown
from qoslint.workspace.revision import Revision


class Side(Record):
    """What the base or the head resolves to."""

    run: Run
    plans: Sequence[Plan]
    resolved: list[ResolvedPart]
    gaps: list[Gap]
    account: Account = Account()

    @property
    def parts(self) -> list[Part]:
        return [part for part, _ in self.resolved]


class Base:
    """It is planned once, and resolved once for each choice of scopes, however many fixes are tried."""

    def __init__(self, run: Run, diff: Diff, today: Sequence[Plan]) -> None:
        self._run, self._diff, self._back = run._replace(workspace=diff.base), diff, diff.renames.reversed()
        self._sides: dict[frozenset[ScopeId], Side] = {}
        self._remarks: list[str] = []
        self.failed_targets: set[str] = set()
        self.not_compared = list(_list_lost_submodules(diff))  # though the head may be checked in full
        self.own_settings = self._read_own_settings(run.settings)
        self.plans: list[Plan] = []
        for plan in today:
            try:
                self.plans.append(self._plan(plan))
            except RunError as error:
                self._fail(plan.target, error)

    def resolve(self, skipped: frozenset[ScopeId]) -> Side:
        if skipped not in self._sides:
            settings = self._run.settings._replace(targets=tuple(plan.target for plan in self.plans))
            run, resolved = self._run._replace(settings=settings, skipped=skipped), []
            for plan in self.plans:
                try:
                    resolved += resolve_plans(run, [plan])
                except RunError as error:
                    self._fail(plan.target, error)
            self._sides[skipped] = Side(run, self.plans, resolved, *take_account(run, self.plans, resolved))
        return self._sides[skipped]

    def remarks(self, head: Sequence[ResolvedPart]) -> Iterator[str]:
        """Says where the base is not quite what the commit had. Raises RunError if it lacks what the head has read."""
        yield from self._remarks
        base = self._diff.base
        if untracked := sorted(map(shown, base.unlisted_files_read if isinstance(base, Revision) else ())):
            more = f" and {counted(len(untracked) - 1, 'more file')}" if len(untracked) > 1 else ""
            yield f"git does not track {untracked[0]}{more}, so the base was checked with the current version"
        for folder, commit in self._diff.missing_submodules.items():
            if not self._diff.head.is_repository(folder):
                continue
            if any(is_within(path, folder) for path in _sources_of(head)):
                command = shlex.join(["git", "-C", folder, "fetch", "origin", commit])
                raise RunError(f"the submodule {folder} lacks the base's commit; fetch it with:\n  {command}")
            yield f"the base was read without the submodule {folder}, which lacks its commit"

    def _fail(self, target: Target, error: RunError) -> None:
        self.failed_targets.add(target.name)
        self._remarks.append(f"the base cannot be resolved, so all findings count as new: {error}")

    def _read_own_settings(self, settings: Settings) -> Settings | None:
        """Reads the base's config, if the change touches it. Only its values and expectations are used for the base."""
        if (path := self._diff.changed_config(settings)) is None or path in self._diff.unchanged:
            return None
        try:
            own = settings_for(settings.options._replace(targets=()), self._diff.base)  # the change may add a target
        except RunError:
            self._remarks.append(f"{path} cannot be read at the base, so both sides were checked with the current one")
            return None
        return own.with_only(settings.options.targets)

    def _plan(self, today: Plan) -> Plan:
        if against := self._run.settings.options.against:
            target = today.target._replace(paths=against, values=(), sets=(), leaves_out=None)
            return plan_target(self._run, target, list_files(self._run, target))
        target = self._earlier_target(today.target)
        added = [path for path in target.cluster_files if path != "-" and not self._diff.base.exists(path)]
        # What a cluster has was there before any file said so.
        lent = {file: self._diff.head.read_if_there(file) for file, _ in self._files_at(added)}
        run = self._run._replace(workspace=self._diff.base.overlaid(lent))
        plan = plan_target(run, target, list_files(run, target))
        if downloads := match_downloads(today, plan, self._diff):
            run = run._replace(workspace=run.workspace.overlaid(downloads))
            plan = plan_target(run, target, list_files(run, target))
        plan, changed_pins = share_stand_ins(today, plan, self._diff)
        self.not_compared += changed_pins
        return plan

    def _files_at(self, paths: Sequence[str]) -> Sequence[tuple[str, bool]]:
        return find_inputs(self._diff.head, paths, self._run.settings).files if paths else ()

    def _earlier_target(self, target: Target) -> Target:
        configured = target
        if self.own_settings is not None:
            namesakes = (each for each in self.own_settings.targets if each.name == target.name)
            configured = next(namesakes, target._replace(expect=()))
            is_added = all(each.name != target.name for each in self.own_settings.targets)
            if is_added and not all(map(self._earlier_name, target.values)) and self.own_settings.config.path:
                target = target._replace(paths=())  # a new release, which does not fall from its chart's defaults
        return target._replace(
            paths=tuple(dict.fromkeys(earlier for path in target.paths for earlier in self._earlier_paths(path))),
            # A values file that the change adds was not in use at the base.
            values=tuple(filter(None, map(self._earlier_name, configured.values))),
            sets=configured.sets,
            release_name=configured.release_name,
            api_versions=configured.api_versions,
            variables=configured.variables,
            expect=configured.expect,
            leaves_out=target.leaves_out and (*target.leaves_out, *map(self._back.path, target.leaves_out)),
            cluster_files=tuple(self._earlier_name(path) or path for path in target.cluster_files),
        )

    def _earlier_name(self, path: str) -> str | None:
        names = (path, self._back.path(input_name(path)))
        return path if path == "-" else next(filter(self._diff.base.exists, names), None)

    def _earlier_paths(self, written: str) -> list[str]:
        """Returns where the base has what now lies at this path."""
        base, head = self._diff.base, self._diff.head
        path = name_in_repository(written, head)
        found = [path] if base.exists(path) or not head.exists(path) else []
        folder = self._back.folders.get(path)
        if folder and not found and not head.exists(folder):
            return [folder]
        for new, old in sorted(self._back.files.items()):
            if is_within(new, path) and not is_within(old, path) and self._stands_alone(old, is_named=new == path):
                found.append(old)
        if not found and self._diff.label:
            self._remarks.append(f"the base does not have {path}, so all of it counts as new")
        return found

    def _stands_alone(self, path: str, *, is_named: bool) -> bool:
        """Whether a file that has moved into a checked folder meant something by itself, as a template does not."""
        base, name, folder = self._diff.base, os.path.basename(path), os.path.dirname(os.path.abspath(path))
        if name in MARKER_FILES:
            above, container = os.path.split(os.path.dirname(folder))
            return not (container == "charts" and base.exists(os.path.join(above, CHART_FILE)))
        markers = (os.path.join(each, name) for each in base.folders_up_from(folder) for name in MARKER_FILES)
        return is_named or ((is_manifest_name(name) or is_archive_name(name)) and not any(map(base.exists, markers)))


def _list_lost_submodules(diff: Diff) -> Iterator[Gap]:
    for folder, commit in diff.missing_submodules.items():
        if not diff.head.is_repository(folder):
            reason = "the change moves or removes this submodule, and this clone lacks what it held at the base"
            yield Gap(folder, reason, step=f"run `git fetch URL {commit}` with the submodule's URL")


def _sources_of(resolved: Sequence[ResolvedPart]) -> Iterator[str]:
    for _, scope in resolved:
        yield from (each.scope.path or each.span.path for each in scope.workloads)
        yield from (policy.span.path for policy in scope.policies)
