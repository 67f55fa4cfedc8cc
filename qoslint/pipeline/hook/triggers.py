"""Sorts changed paths by what they belong to, looking only at them and at the folders above them."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from qoslint.load.inputs import CHART_FILE, KUSTOMIZATION_NAMES, is_manifest_name, nearest_chart
from qoslint.system.files import shown

if TYPE_CHECKING:
    from qoslint.load.kustomize.graph import Graph

_PROSE_SUFFIXES = (".md", ".md.gotmpl", ".rst", ".adoc", ".png", ".jpg", ".jpeg", ".gif", ".svg")
_PROSE_NAMES = ("LICENSE", "NOTICE", "OWNERS", "CODEOWNERS", ".gitignore")


class Triggers:
    def __init__(self, paths: Iterable[str]) -> None:
        self.charts: set[str] = set()  # each chart around a changed file, vendored ones included
        self.gone_charts: set[str] = set()
        self.kustomized: dict[str, str] = {}  # each with a kustomization file that reads it
        self.plain: set[str] = set()  # may be manifests, unless a kustomization in the run owns them
        for path in sorted(paths):
            self._sort(path)

    @cached_property
    def graph(self) -> "Graph":
        from qoslint.load.kustomize.graph import Graph  # most commits need none of it

        return Graph({})

    def _sort(self, path: str) -> None:
        name = os.path.basename(path)
        charts = list(_charts_around(path))
        if name == CHART_FILE and not os.path.exists(path):
            self.gone_charts.add(os.path.dirname(path) or ".")
        if charts and not _is_prose(path):
            self.charts.update(charts)
        if owner := self._kustomization_of(path):
            self.kustomized[path] = owner
        elif not charts and name.endswith(".tgz"):
            self.charts.add(path)
        if not charts and is_manifest_name(name):
            self.plain.add(path)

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


def _charts_around(path: str) -> Iterator[str]:
    chart = nearest_chart(path)
    if chart is not None:
        from qoslint.load.helm.charts import vendored_by

        while chart is not None:
            yield chart
            chart = vendored_by(chart)


def _is_prose(path: str) -> bool:
    """helm renders whatever is in `templates`, and a template can read any other file of its chart."""
    *folders, name = path.split("/")
    return "templates" not in folders and (name.lower().endswith(_PROSE_SUFFIXES) or name in _PROSE_NAMES)
