"""Resolves the base with the settings of the working tree."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from qoslint.compare.renames import Renames
from qoslint.config.settings import Focus, Settings, Target
from qoslint.model.result import RunError
from qoslint.model.scope import Part
from qoslint.model.scope_id import ScopeId
from qoslint.model.spelling import counted
from qoslint.pipeline.resolving import Resolution, resolve_run
from qoslint.pipeline.since.paths import content, earlier_paths, key_of, relative
from qoslint.read.inputs import find_inputs
from qoslint.system.export import Export
from qoslint.system.files import is_within
from qoslint.system.history import Repository


class Base(NamedTuple):
    settings: Settings
    resolutions: list[Resolution]
    borrowed: set[ScopeId]  # scopes whose render is the working tree's
    lost: set[ScopeId]  # scopes of the working tree whose target could not be resolved at the base
    remarks: list[str]


def resolve_base(export: Export, repository: Repository, head: Sequence[Resolution], settings: Settings) -> Base:
    maker = _Maker(export, repository, settings)
    maker.account_for_submodules(head)
    maker.account_for_config()
    for target in settings.targets:
        maker.add(target, [each for each in head if each.scope.id.target == target.name])
    return maker.base()


def _folder_of(part: Part) -> str:
    return part.id.path


class _Maker:
    def __init__(self, export: Export, repository: Repository, settings: Settings) -> None:
        self._export, self._top, self._settings = export, repository.top, settings
        self._renames = Renames(export.renames)
        self._back = self._renames.reversed()
        self._tracked = repository.tracked()
        self._shared: dict[str, bytes] = {}  # files that both sides read from the working tree
        self._generated: set[str] = set()
        self._base = Base(settings._replace(targets=(), pending=self._shared), [], set(), set(), [])

    def base(self) -> Base:
        if self._generated:
            first, count = min(self._generated), len(self._generated) - 1
            names = first + f" and {counted(count, 'more file')}" * bool(count)
            self._base.remarks.append(f"git does not track {names}, so the base was given today's")
        return self._base

    def add(self, target: Target, head: Sequence[Resolution]) -> None:
        earlier = self._earlier(relative(target, self._top))
        settings = self._base.settings._replace(targets=(earlier,))
        borrowed = self._borrow(target, earlier, [each.part for each in head if each.part.id.is_rendered])
        if borrowed:
            focus = earlier.focus or Focus(everything=True)
            focus = focus._replace(skipped=focus.skipped.union(map(_folder_of, borrowed)), borrowed=borrowed)
            settings = settings._replace(targets=(earlier._replace(focus=focus),))
        try:
            with self._export.entered():
                self._base.resolutions.extend(resolve_run(settings))
        except RunError as error:
            self._base.lost.update(each.scope.id for each in head)
            self._base.remarks.append(f"the base cannot be resolved, so all findings count as new: {error}")
        self._base.borrowed.update(part.id for part in borrowed)
        targets = (*self._base.settings.targets, earlier)
        self._base = self._base._replace(settings=settings._replace(targets=targets))

    def account_for_submodules(self, head: Sequence[Resolution]) -> None:
        read = {each.part.id.path for each in head if each.part.id.is_rendered}
        read |= {
            workload.span.path for each in head if not each.part.id.is_rendered for workload in each.scope.workloads
        }
        read |= {policy.span.path for each in head for policy in each.scope.policies}
        for folder, commit in self._export.missing_submodules.items():
            if any(is_within(path, folder) for path in read):
                command = shlex.join(["git", "-C", folder, "fetch", "origin", commit])
                raise RunError(f"--since: the submodule {folder} lacks the base's commit; fetch it with:\n  {command}")
            self._base.remarks.append(f"the base was read without the submodule {folder}, which lacks its commit")

    def account_for_config(self) -> None:
        path = self._settings.config.path
        if path is None or not self._export.has(path):
            return
        if content(path, self._settings) != content(self._export.place_of(path), self._settings):
            self._base.remarks.append(f"{path} changed, and both sides were checked with today's")

    def _earlier(self, target: Target) -> Target:
        paths: list[str] = []
        for path in target.paths:
            paths += (found := earlier_paths(path, self._export, self._back))
            if not found and not self._settings.triggered:
                self._base.remarks.append(f"the base does not have {path}, so all of it counts as new")
        skipped = target.focus.skipped if target.focus else frozenset()
        return target._replace(
            paths=tuple(dict.fromkeys(paths)),
            values=tuple(earlier for path in target.values for earlier in self._values_file(path)),
            cluster_files=tuple(map(self._cluster_file, target.cluster_files)),
            focus=target.focus and Focus(skipped=skipped.union(map(self._back.path, skipped)), everything=True),
        )

    def _values_file(self, path: str) -> Iterator[str]:
        """One that the change adds was not in use at the base. One that git does not know was."""
        if earlier := self._versioned(path):
            yield earlier
        elif not self._is_tracked(path):
            self._shared[key_of(path)] = content(path, self._settings)
            if os.path.isfile(path) and is_within(path, self._top):
                self._generated.add(path)
            yield path

    def _cluster_file(self, path: str) -> str:
        """What a cluster has was there before any file said so."""
        earlier = self._versioned(path)
        if path != "-" and os.path.isdir(path):
            for file, _ in find_inputs([path], self._settings).files:
                if earlier is None or not self._is_tracked(file):
                    self._export.lend(file, to=os.path.join(earlier or path, os.path.relpath(file, path)))
        elif earlier is None:
            self._shared[key_of(path)] = content(path, self._settings)
        return earlier or path

    def _versioned(self, path: str) -> str | None:
        names = (path, self._back.path(path)) if path != "-" and is_within(path, self._top) else ()
        return next(filter(self._export.has, names), None)

    def _is_tracked(self, path: str) -> bool:
        return is_within(path, self._top) and os.path.relpath(path, self._top).replace(os.sep, "/") in self._tracked

    def _borrow(self, target: Target, earlier: Target, rendered: list[Part]) -> tuple[Part, ...]:
        """Lends the base what it needs to render, and gives the renders that would come out the same there."""
        if not rendered:
            return ()
        from qoslint.pipeline.since.renders import renders_of

        now = renders_of(target, self._settings)
        for path in sorted(now.chart_folders | now.kustomized):
            if not is_within(path, self._top):
                self._export.lend(path)
        for folder in now.chart_folders:
            self._lend_downloads(folder)
        with self._export.entered():
            then = renders_of(earlier, self._base.settings)
        for path in sorted(then.kustomized):
            self._lend_generated(path)
        same = now.same_as(then, shares_values=bool(target.values or target.sets))
        return tuple(part for part in rendered if _folder_of(part) in same)

    def _lend_generated(self, path: str) -> None:
        """A kustomization may name a file that is made before each build, such as one with secrets."""
        today = self._renames.path(path)
        if not self._export.has(path) and os.path.exists(today) and not self._is_tracked(today):
            self._export.lend(today, to=path)
            self._generated.add(today)

    def _lend_downloads(self, folder: str) -> None:
        """`helm dependency build` filled charts/ for today's versions, which serve the base if it asks for the same."""
        from qoslint.pipeline.since.renders import dependencies

        vendor, earlier = os.path.join(folder, "charts"), self._versioned(folder)
        names = os.listdir(vendor) if earlier and os.path.isdir(vendor) else []
        untracked = [name for name in names if name.endswith(".tgz") and not self._is_tracked(f"{vendor}/{name}")]
        if earlier is None or not untracked:
            return
        then, now = dependencies(self._export.place_of(earlier)), dependencies(folder)
        for name in untracked:
            if any(then.get(key) == asked and re.match(rf"{re.escape(key)}-v?\d", name) for key, asked in now.items()):
                self._export.lend(os.path.join(vendor, name), to=os.path.join(earlier, "charts", name))
