"""What can be told about charts without rendering them: who owns a path, and what a chart depends on."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import chain

from qoslint.model.record import Record
from qoslint.read.inputs import CHART_FILE
from qoslint.sources.charts.constraints import satisfies
from qoslint.syntax.documents import first_document
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.syntax.nodes import entries_of, items_of, text_of
from qoslint.syntax.tree import Node
from qoslint.system.files import shown
from qoslint.workspace import Workspace

REQUIREMENTS_FILE = "requirements.yaml"  # where apiVersion v1 lists dependencies
# What helm reads by itself at the top of a chart, and what convention keeps there for it.
_CONTENT = frozenset(
    (CHART_FILE, REQUIREMENTS_FILE, "values.yaml", "values.schema.json", "templates", "charts", "crds", "ci", "files")
)


class Dependency(Record):
    name: str
    key: str  # its alias, or else its name: where its values go
    version: str
    repository: str
    condition: str
    tags: tuple[str, ...]
    node: Node

    @property
    def can_be_fetched(self) -> bool:
        return bool(self.repository) and not self.repository.startswith("file:")


class Chart(Record):
    """A broken Chart.yaml gives one with no name, and helm says what is wrong."""

    name: str
    version: str
    is_library: bool
    dependencies: tuple[Dependency, ...]
    listed_in: str  # the file that has the dependencies


def top_keys(data: bytes) -> set[str]:
    return set(entries_of(root_of(data)))


def root_of(data: bytes) -> Node | None:
    """Returns the mapping in a file, if it holds one."""
    try:
        root = first_document(decode(data)).root
    except Undecodable:
        return None
    return root if root is not None and isinstance(root.value, dict) else None


def parse_chart(chart_file: bytes, requirements_file: bytes = b"") -> Chart:
    root, required = root_of(chart_file), items_of(root_of(requirements_file), "dependencies")
    dependencies = parse_dependencies(required or items_of(root, "dependencies"))
    is_library = text_of(root, "type") == "library"
    listed_in = REQUIREMENTS_FILE if required else CHART_FILE
    return Chart(text_of(root, "name"), text_of(root, "version"), is_library, dependencies, listed_in)


def locked_versions(lock_file: bytes) -> dict[str, str]:
    return {each.name: each.version for each in parse_dependencies(items_of(root_of(lock_file), "dependencies"))}


def parse_dependencies(nodes: list[Node]) -> tuple[Dependency, ...]:
    return tuple(
        Dependency(
            text_of(node, "name"),
            text_of(node, "alias") or text_of(node, "name"),
            text_of(node, "version"),
            text_of(node, "repository"),
            text_of(node, "condition"),
            tuple(tag.value for tag in items_of(node, "tags") if isinstance(tag.value, str)),
            node,
        )
        for node in nodes
    )


def is_content(path: str, folder: str) -> bool:
    """Whether helm reads this path of a chart. Other files in its folder may be plain manifests."""
    return top_of(path, folder) in _CONTENT


def top_of(path: str, folder: str) -> str:
    """Returns the first step from a folder to a path in it."""
    is_plain = path.startswith(f"{folder}/") and ".." not in path  # relpath is slow, and this runs for every file
    return path[len(folder) + 1 :].partition("/")[0] if is_plain else os.path.relpath(path, folder).split(os.sep)[0]


class Catalog:
    """The charts in a workspace. Each Chart.yaml is read once. Folders are given and returned as reports show them."""

    def __init__(self, workspace: Workspace, configured: Callable[[Dependency], str | None] = lambda _: None) -> None:
        """`configured` gives the folder that the config's `sources` has for a dependency."""
        self.workspace, self._configured = workspace, configured
        self.chart = cache(self._read_chart)
        self._chart_file = cache(lambda folder: workspace.read_if_there(joined(folder, CHART_FILE)))
        self._tracked_charts, self._charts_in = cache(self._list_tracked_charts), cache(self._list_charts_in)
        self.is_chart, self._chart_above = cache(self._is_chart), cache(self._find_chart_above)

    def _is_chart(self, folder: str) -> bool:
        return self.workspace.is_file(os.path.join(folder, CHART_FILE))

    def nearest_chart(self, path: str) -> str | None:
        """Returns the chart folder that is this path or holds it. The path need not exist."""
        return self._chart_above(os.path.abspath(path))

    def _find_chart_above(self, path: str) -> str | None:
        if self.is_chart(path):
            return shown(path)
        parent = os.path.dirname(path)
        return None if parent == path or self.workspace.is_repository(path) else self._chart_above(parent)

    def vendored_by(self, path: str) -> str | None:
        """Returns the chart in whose `charts/` this folder or archive lies."""
        above, name = os.path.split(os.path.dirname(os.path.abspath(path)))
        return shown(above) if name == "charts" and self.is_chart(above) else None

    def owner_of(self, path: str) -> str | None:
        """Returns the chart that is rendered for this path. For a vendored subchart, that is the chart around it."""
        folder = self.nearest_chart(path)
        while folder is not None and (parent := self.vendored_by(folder)) is not None:
            folder = parent
        return folder

    def _read_chart(self, folder: str) -> Chart:
        return parse_chart(self._chart_file(folder), self.workspace.read_if_there(joined(folder, REQUIREMENTS_FILE)))

    def local_dependencies(self, folder: str) -> set[str]:
        """Returns every chart folder that may go into this render, at any depth: vendored, file:// or found by name."""
        found: set[str] = set()
        pending: list[tuple[str, ...]] = [(folder,)]
        while pending:
            lineage = pending.pop()
            for child in set(self._children(lineage)) - found - {folder}:
                found.add(child)
                pending.append((child, *lineage))
        return found

    def local(self, dependency: Dependency, lineage: tuple[str, ...]) -> str | None:
        """Finds a dependency that is not vendored. `lineage` is its chart, then the charts that led there."""
        linked = self._linked(dependency, lineage[0]) or self._configured(dependency)
        if linked and linked not in lineage:
            return linked
        # A neighbour of another version stands in, unless the repository has the right one.
        neighbours = (each for folder in lineage for each in self._neighbours(folder, dependency.name))
        beside = next(self._namesakes(dependency, neighbours, lineage), None)
        candidates = chain(
            [beside] if beside else [], self._namesakes(dependency, self._anywhere(lineage[-1]), lineage)
        )
        # A namesake beside a wrapper is a copy of the wrapper that kept its name, and not what it wraps.
        stand_in = None if beside and self.chart(lineage[0]).name == dependency.name else beside
        return next((each for each in candidates if satisfies(self.chart(each).version, dependency.version)), stand_in)

    def _linked(self, dependency: Dependency, folder: str) -> str | None:
        if not dependency.repository.startswith("file://"):
            return None
        target = shown(os.path.join(folder, dependency.repository.removeprefix("file://")))
        return target if self.is_chart(target) else None

    def _namesakes(self, dependency: Dependency, folders: Iterable[str], lineage: tuple[str, ...]) -> Iterator[str]:
        for folder in folders:
            if dependency.name.encode() not in self._chart_file(folder):
                continue  # this is much quicker than parsing it
            chart = self.chart(folder)
            # A wrapper has the name of the chart that it wraps, and is not that chart.
            is_wrapper = any(each.name == chart.name for each in chart.dependencies)
            if chart.name == dependency.name and not is_wrapper and folder not in lineage:
                yield folder

    def _anywhere(self, start: str) -> Iterator[str]:
        """Yields the charts of a folder's repository, the nearest first."""
        if top := self.workspace.repository_top(start):
            yield from sorted(self._tracked_charts(top), key=lambda each: os.path.relpath(each, start).count("../"))

    def _list_tracked_charts(self, top: str) -> list[str]:
        """Git's list is much quicker than a walk."""
        tracked = (path for path in self.workspace.tracked(top) if f"/{path}".endswith(f"/{CHART_FILE}"))
        return list(filter(self.is_chart, (shown(os.path.dirname(os.path.join(top, path))) for path in tracked)))

    def _children(self, lineage: tuple[str, ...]) -> Iterator[str]:
        vendored = self._charts_in(joined(lineage[0], "charts"))
        for child in vendored:
            yield shown(self.workspace.real(child)) if self.workspace.is_link(child) else child
        names = {self.chart(child).name for child in vendored}
        for dependency in self.chart(lineage[0]).dependencies:
            if dependency.name not in names and (found := self.local(dependency, lineage)):
                yield found

    def _neighbours(self, folder: str, likely_name: str) -> Iterator[str]:
        """Yields the charts beside a folder, the likely one first. None beside a repository or in /tmp counts."""
        parent = shown(os.path.dirname(os.path.abspath(folder)))
        if self.workspace.is_repository(folder) or self.workspace.is_shared_folder(parent):
            return
        if likely_name.replace("-", "").isalnum() and self.is_chart(likely := joined(parent, likely_name)):
            yield shown(likely)
        yield from map(shown, self._charts_in(parent))

    def _list_charts_in(self, folder: str) -> list[str]:
        try:
            return [
                path for name in sorted(self.workspace.entries(folder)) if self.is_chart(path := joined(folder, name))
            ]
        except OSError:
            return []


def joined(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"
