"""Narrows a run to what some changed files affect. Internal.

The targets keep their paths, so roots, siblings and context are the same as in a whole `check`.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial

from qoslint.config import FILE_NAMES
from qoslint.config.settings import Focus, Settings, Target
from qoslint.pipeline.hook import dependants, manifests
from qoslint.pipeline.hook.changes import Changes
from qoslint.pipeline.hook.triggers import Triggers
from qoslint.read.inputs import CHART_FILE, excluded, find_inputs, is_chart
from qoslint.read.kinds import Kinds
from qoslint.read.objects import ReadOptions
from qoslint.system.files import is_within, shown
from qoslint.system.patterns import excludes


def narrowed(settings: Settings, names: Sequence[str]) -> Settings:
    """With no targets left if the change affects nothing. `names` are the changed files."""
    settings, changes = settings._replace(triggered=True), Changes(names)
    has_new_config = any(_is_config(path, settings) for path in changes.paths)
    triggers = Triggers(changes.paths)
    targets = (_Narrowing(target, settings, changes, triggers).target(has_new_config) for target in settings.targets)
    return settings._replace(targets=tuple(filter(None, targets)))


def _is_config(path: str, settings: Settings) -> bool:
    """A config that was deleted counts too, though the run has not found it."""
    if path == settings.config.path:
        return True
    return settings.options.config is None and os.path.basename(path) in FILE_NAMES and is_within(".", _folder(path))


class _Narrowing:
    def __init__(self, whole: Target, settings: Settings, changes: Changes, triggers: Triggers) -> None:
        self.whole, self.settings, self.changes, self.triggers = whole, settings, changes, triggers
        self._excluded = cache(partial(excluded, settings))
        # Where the user says which values to use, only those are.
        self._picks_values = not (settings.config.targets or whole.values)

    def target(self, has_new_config: bool) -> Target | None:
        whole, triggers = self.whole, self.triggers
        has_new_values = not self.changes.paths.isdisjoint(map(shown, whole.values))
        cluster = {path for path in self.changes.paths if any(is_within(path, each) for each in whole.cluster_files)}
        plain = {path for path in triggers.plain if self._covers(path) and not self._is_built(path)}
        edited = manifests.compare(plain | cluster, self.changes, self._context())
        is_affected = has_new_config or any(edited)
        values_files = self._values_files()
        is_rendered = has_new_values or values_files or triggers.charts or triggers.gone_charts or triggers.kustomized
        if not (is_affected or is_rendered):
            return None
        untracked = self.changes.untracked
        files = [file for file in find_inputs(whole.paths, self.settings).files if file.path not in untracked]
        unlisted = sorted(set(self._anchors(edited.files & plain)) - {file.path for file in files} - untracked)
        files += find_inputs([*unlisted, *values_files], self.settings).files
        paths = (*whole.paths, *unlisted, *values_files)
        charts, rest = dependants.charts_among(files, paths, triggers)
        reached, apart = dependants.kustomizations_among(rest, triggers)
        reached |= {chart for chart, is_reached in charts.items() if is_reached or has_new_values}
        changed_charts = reached & charts.keys()
        reached |= {triggers.values_files[path] for path in values_files}
        if not (is_affected or reached):
            return None
        # A cluster may give the namespace for objects that name none, and it is not known yet.
        is_unplaced = bool(edited.policies) and self.settings.options.live and whole.namespace is None
        everything = has_new_config or edited.is_unknown or is_unplaced
        # Only rendering tells which namespaces a chart or a root fills, and so whether a policy reaches it.
        renders_all = everything or bool(edited.policies)
        skipped = set() if renders_all else (apart | charts.keys()) - reached
        affected = charts.keys() if renders_all else changed_charts
        others = dependants.values_files_among(files, affected) if self._picks_values else []
        unchanged_values = frozenset(others).difference(paths)
        focus = Focus(
            self.changes.paths,
            edited.files,
            edited.policies,
            frozenset(reached),
            frozenset(skipped),
            untracked,
            everything,
            unchanged_values=unchanged_values,
        )
        return whole._replace(paths=(*paths, *sorted(unchanged_values)), focus=focus)

    def _context(self) -> ReadOptions:
        return ReadOptions(Kinds(self.settings.config.kinds), self.whole.namespace or "default")

    def _covers(self, path: str) -> bool:
        """Whether it is the target's. Without config targets any named file is, wherever it lies."""
        if path in map(shown, self.whole.paths):
            return True
        roots = [root for root in self.whole.paths if is_within(path, root)]
        if not roots and path in self.changes.named and not self.settings.config.targets:
            roots = [_folder(path)]
        return any(not excludes(self._excluded(root), os.path.abspath(path)) for root in roots)

    def _is_built(self, path: str) -> bool:
        owner = self.triggers.kustomized.get(path)
        return owner not in (None, path) and self._covers(owner or "")

    def _values_files(self) -> list[str]:
        """Naming one renders its chart with it."""
        return sorted(path for path in self.triggers.values_files if self._picks_values and self._covers(path))

    def _anchors(self, files: Iterable[str]) -> Iterator[str]:
        """The files by which the run must come upon what changed. A walk passes over what .gitignore matches."""
        yield from files
        charts = (shown(f"{chart}/{CHART_FILE}") if is_chart(chart) else chart for chart in self.triggers.charts)
        for path in (*charts, *set(self.triggers.kustomized.values())):
            if os.path.isfile(path) and (self._covers(path) or self._is_named_outside(path)):
                yield path

    def _is_named_outside(self, anchor: str) -> bool:
        is_outside = not self.settings.config.targets and not is_within(anchor, ".")
        return is_outside and any(is_within(path, _folder(anchor)) for path in self.changes.named)


def _folder(path: str) -> str:
    return os.path.dirname(path) or "."
