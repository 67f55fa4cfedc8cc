"""Turns today's plan into the base's, where some paths have other names and what git does not track is missing."""

import os
from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType

from qoslint.compare.renames import Renames
from qoslint.config import settings_for
from qoslint.config.settings import Target
from qoslint.model.result import RunError
from qoslint.model.scope import Gap
from qoslint.model.scope_id import ScopeId
from qoslint.pipeline.plan import Plan, list_files, plan_target
from qoslint.pipeline.run import Run
from qoslint.read.inputs import CHART_FILE, find_inputs, input_name, is_archive_name, is_manifest_name
from qoslint.sources import MARKER_FILES
from qoslint.system.files import UnreadableError, is_within, relative_to, shown
from qoslint.system.history import Repository
from qoslint.workspace import Workspace
from qoslint.workspace.walk import walk


def path_in_repository(path: str, workspace: Workspace, top: str) -> str:
    """Returns a path as reports show it. It may lead into the repository through a link, as /tmp does on macOS."""
    name = input_name(path)
    if path == "-" or is_within(name, top) or workspace.is_stream(name) or not is_within(workspace.real(name), top):
        return path if path == "-" else name
    return shown(workspace.real(name))


class EarlierPlanner:
    def __init__(self, run: Run, revision: Workspace, repository: Repository, renames: Renames) -> None:
        self._run, self._today, self._revision, self._top = run, run.workspace, revision, repository.top
        self._renames, self._back, self._tracked = renames, renames.reversed(), repository.tracked()
        self._lent: dict[str, bytes] = {}  # today's files that the base gets too, by their path there
        self.untracked: set[str] = set()  # those of them that the user should hear of
        self.remarks: list[str] = []
        self.gaps: list[Gap] = []
        self._configured = self._targets_as_configured()

    def _targets_as_configured(self) -> dict[str, Target]:
        """Reads the base's config file, if the change touches it. Only its values and expectations are used."""
        settings, path = self._run.settings, self._run.settings.config.path
        if path is None or self._revision.text(path) == self._today.text(path):
            return {}
        if not self._revision.exists(path):
            added = self._is_tracked(path) and is_within(path, self._top)
            return {target.name: target._replace(expect=()) for target in settings.targets if added}
        try:
            targets = settings_for(settings.options, self._revision).targets
        except RunError:
            self.remarks.append(f"{path} cannot be read at the base, so both sides were checked with the current one")
            return {}
        self.remarks.append(
            f"{path} changed, and both sides were checked with the current one, except for values and `expect`"
        )
        return {target.name: target for target in targets}

    def plan(self, today: Plan) -> tuple[Run, Plan]:
        target = self._earlier_target(today)
        skipped = {scope for unit in today.skipped for scope in (unit.scope, self._back.scope(unit.scope))}

        def plan_with_lent_files(more: Mapping[str, bytes | None] = MappingProxyType({})) -> tuple[Run, Plan]:
            run = self._run._replace(workspace=self._revision.overlaid({**self._lent, **more}))
            return run, plan_target(run, target, list_files(run, target), adds_units=False).without(skipped)

        (run, plan), known = plan_with_lent_files(), len(self._lent)
        self._lend_downloads(today, plan)
        for path in sorted({path for unit in plan.units for path in unit.source.inputs(unit) or ()}):
            if not run.workspace.exists(path):
                self._lend_generated(path)
        run, plan = plan_with_lent_files() if len(self._lent) > known else (run, plan)
        # A chart that pins a version gets the same stand-in on both sides, so that it is not blamed for its neighbour.
        for folders, scopes in self._changed_stand_ins(today, plan).items():
            twins = {unit.scope: unit for unit in plan_with_lent_files(self._as_today(folders))[1].units}
            plan = plan._replace(units=[twins.get(u.scope, u) if u.scope in scopes else u for u in plan.units])
        return run, plan

    def _changed_stand_ins(self, today: Plan, earlier: Plan) -> dict[frozenset[str], set[ScopeId]]:
        """Returns the base's scopes by the folders that stand in for their downloads today, and lists changed pins."""
        by_folders: dict[frozenset[str], set[ScopeId]] = {}
        before = {unit.scope: unit for unit in earlier.units}
        for unit in (unit for unit in today.units if unit.scope in before):
            asked = {(each.folder, each.name): each for each in before[unit.scope].source.downloads(before[unit.scope])}
            folders = set()
            for now in unit.source.downloads(unit):
                then = asked.get((now.folder, now.name))
                if then and then.request == now.request:
                    folders |= {now.stand_in} if now.stand_in and self._as_today([now.stand_in]) else set()
                elif then and (stand_in := then.stand_in or now.stand_in):
                    reason = (
                        f"the new version of {now.name} was not compared, since {stand_in} stands in for one side's"
                    )
                    gap = Gap(now.folder, f"{reason}; --allow-network fetches both")
                    self.gaps += [] if gap in self.gaps else [gap]
            if folders:
                by_folders.setdefault(frozenset(folders), set()).add(unit.scope)
        return by_folders

    def _as_today(self, folders: Iterable[str]) -> dict[str, bytes | None]:
        """Returns the edits that make these folders of the base what they are today. None deletes a file."""
        then, now = (
            {path: side.read_if_there(path) for each in folders for path in walk(side, each, lambda _: True).files}
            for side in (self._revision, self._today)
        )
        return {path: now.get(path) for path in then.keys() | now.keys() if then.get(path) != now.get(path)}

    def _earlier_target(self, today: Plan) -> Target:
        def names(*paths: str) -> list[str]:
            return [path_in_repository(path, self._today, self._top) for path in paths]

        target, paths = today.target, []
        for path in names(*target.paths, *(unit.file for unit in today.units if unit.is_optional)):
            paths += (found := self._earlier_paths(path))
            if not found and self._run.commit is None:
                self.remarks.append(f"the base does not have {path}, so all of it counts as new")
        configured = self._configured.get(target.name, target)
        return target._replace(
            paths=tuple(dict.fromkeys(paths)),
            values=tuple(filter(None, map(self._values_file, names(*configured.values)))),
            sets=configured.sets,
            release_name=configured.release_name,
            api_versions=configured.api_versions,
            expect=configured.expect,
            leaves_out=target.leaves_out and (*target.leaves_out, *map(self._back.path, target.leaves_out)),
            cluster_files=tuple(map(self._cluster_file, names(*target.cluster_files))),
        )

    def _earlier_paths(self, path: str) -> list[str]:
        """Returns where the base has what now lies at this path."""
        found = [path] if self._revision.exists(path) else []
        folder = self._back.folders.get(path)
        if folder and not found and not self._today.exists(folder):
            return [folder]
        for new, old in sorted(self._back.files.items()):
            if is_within(new, path) and not is_within(old, path):
                found += self._moved_in(old, is_named=new == path)
        return found

    def _moved_in(self, old: str, *, is_named: bool) -> Iterator[str]:
        """Yields a file that has moved into a checked folder, unless it means nothing by itself, as a template does."""
        name, folder = os.path.basename(old), os.path.dirname(os.path.abspath(old))
        above, exists = os.path.dirname(folder), self._revision.exists
        if name in MARKER_FILES:
            if not (os.path.basename(above) == "charts" and exists(os.path.join(os.path.dirname(above), CHART_FILE))):
                yield old
            return
        markers = (os.path.join(each, name) for each in self._revision.folders_up_from(folder) for name in MARKER_FILES)
        if is_named or ((is_manifest_name(name) or is_archive_name(name)) and not any(map(exists, markers))):
            yield old

    def _values_file(self, path: str) -> str | None:
        """A values file that the change adds was not in use at the base. One that git does not know was."""
        if (earlier := self._earlier_name(path)) or self._is_tracked(path):
            return earlier
        self._lend(input_name(path))
        if self._today.is_file(path) and is_within(path, self._top):
            self.untracked.add(path)
        return path

    def _cluster_file(self, path: str) -> str:
        """What a cluster has was there before any file said so."""
        earlier = self._earlier_name(path)
        if path != "-" and self._today.is_folder(path):
            for file, _ in find_inputs(self._today, [path], self._run.settings).files:
                if earlier is None or not self._is_tracked(file):
                    self._lend(file, to=os.path.join(earlier or path, os.path.relpath(file, path)))
        elif earlier is None:
            self._lend(input_name(path))
        return earlier or path

    def _lend_generated(self, path: str) -> None:
        """A render may read a file that is made before each build, such as one with secrets."""
        today = self._renames.path(path)
        if self._today.exists(today) and not self._is_tracked(today):
            is_folder = self._today.is_folder(today)
            for file in walk(self._today, today, lambda _: True).files if is_folder else [today]:
                self._lend(file, to=os.path.normpath(os.path.join(path, os.path.relpath(file, today))))
            self.untracked.add(today)

    def _lend_downloads(self, today: Plan, earlier: Plan) -> None:
        """What was downloaded for today's versions serves the base if that asks for the same."""
        asked = {(each.folder, each.request) for unit in earlier.units for each in unit.source.downloads(unit)}
        for download in {each for unit in today.units for each in unit.source.downloads(unit)}:
            if (folder := self._earlier_name(download.folder), download.request) in asked:
                for file in (file for file in download.files if not self._is_tracked(file)):
                    self._lend(file, to=os.path.join(folder or "", os.path.relpath(file, download.folder)))

    def _lend(self, path: str, *, to: str | None = None) -> None:
        try:
            if not self._revision.exists(to or path):
                self._lent[to or path] = self._today.read(path)
        except UnreadableError as error:
            raise RunError(f"{path}: {error}") from None

    def _earlier_name(self, path: str) -> str | None:
        return None if path == "-" else next(filter(self._revision.exists, (path, self._back.path(path))), None)

    def _is_tracked(self, path: str) -> bool:
        return relative_to(self._top, path) in self._tracked
