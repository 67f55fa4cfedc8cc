"""Sorts changed paths by what they belong to, looking only at them and at the folders above them."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from qoslint.read.inputs import CHART_FILE, KUSTOMIZATION_NAMES, is_archive_name, is_manifest_name, nearest_chart
from qoslint.system.files import shown

if TYPE_CHECKING:
    from qoslint.sources.kustomize.graph import Graph

_PROSE_SUFFIXES = (".md", ".md.gotmpl", ".png", ".svg")


class Triggers:
    def __init__(self, paths: Iterable[str]) -> None:
        self.charts: set[str] = set()  # each chart around a changed file, vendored ones included
        self.gone_charts: set[str] = set()
        self.values_files: dict[str, str] = {}  # such as values-prod.yaml, each with its chart
        self.kustomized: dict[str, str] = {}  # each with a kustomization file that reads it
        self.plain: set[str] = set()  # may be manifests, unless a kustomization in the run owns them
        for path in sorted(paths):
            self._sort(path)

    @cached_property
    def graph(self) -> "Graph":
        from qoslint.sources.kustomize.graph import Graph  # most commits need none of it

        return Graph({})

    def _sort(self, path: str) -> None:
        name, chart = os.path.basename(path), nearest_chart(path)
        if name == CHART_FILE and not os.path.exists(path):
            self.gone_charts.add(os.path.dirname(path) or ".")
        if owner := self._kustomization_of(path):
            self.kustomized[path] = owner
        if chart is not None and self._add_to_chart(path, chart):
            return
        if is_archive_name(name):
            self.charts.add(path)
        elif is_manifest_name(name):
            self.plain.add(path)

    def _add_to_chart(self, path: str, chart: str) -> bool:
        """Whether it is the chart's. A chart at the top of a repository has much around it that is not."""
        from qoslint.sources.helm.charts import vendored_by
        from qoslint.sources.helm.discovery import goes_into_render
        from qoslint.sources.helm.environments import is_environment

        folder, name = os.path.split(path)
        if is_environment(path):
            self.values_files[path] = chart
        if not goes_into_render(path, chart):
            return path in self.values_files
        if "templates" in folder.split("/") or not name.lower().endswith(_PROSE_SUFFIXES):
            self.charts.add(chart)
            while parent := vendored_by(chart):
                self.charts.add(chart := parent)
        return True

    def _kustomization_of(self, path: str) -> str | None:
        """kustomize reads no file from outside the folder of the kustomization that names it."""
        if os.path.basename(path) in KUSTOMIZATION_NAMES:
            return path
        for folder in _folders_above(path):
            if any(os.path.isfile(os.path.join(folder, name)) for name in KUSTOMIZATION_NAMES):
                config = self.graph.at(folder)
                if config and self.graph.reads(config, (os.path.realpath(path),)):
                    return shown(config.path)
        return None


def _folders_above(path: str) -> Iterator[str]:
    folder = os.path.abspath(path)
    while os.path.dirname(folder) != folder and not os.path.exists(os.path.join(folder, ".git")):
        folder = os.path.dirname(folder)
        yield folder
