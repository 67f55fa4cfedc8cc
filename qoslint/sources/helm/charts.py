"""What can be told about charts without rendering them: who owns a path, and what a chart depends on."""

import os
import stat
from collections.abc import Iterator, Mapping
from types import MappingProxyType
from typing import NamedTuple

from qoslint.read.inputs import CHART_FILE, is_chart, nearest_chart
from qoslint.syntax.documents import documents
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.syntax.scalars import is_null
from qoslint.syntax.tree import Node
from qoslint.system.files import UnreadableError, read_bytes, shown

REQUIREMENTS_FILE = "requirements.yaml"  # where apiVersion v1 lists dependencies
# What helm reads by itself at the top of a chart, and what convention keeps there for it.
_CONTENT = frozenset(
    (CHART_FILE, REQUIREMENTS_FILE, "values.yaml", "values.schema.json", "templates", "charts", "crds", "ci", "files")
)


class Dependency(NamedTuple):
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


class Chart(NamedTuple):
    """A broken Chart.yaml gives one with no name, and helm says what is wrong."""

    name: str
    version: str
    is_library: bool
    dependencies: tuple[Dependency, ...]
    listed_in: str  # the file that has the dependencies


def root_of(data: bytes) -> Node | None:
    """The mapping in a file, if it holds one."""
    try:
        root = next((document.root for document in documents(decode(data))), None)
    except Undecodable:
        return None
    return root if root is not None and isinstance(root.value, dict) else None


def parse_chart(chart_file: bytes, requirements_file: bytes = b"") -> Chart:
    root, required = root_of(chart_file), _items(root_of(requirements_file), "dependencies")
    dependencies = parse_dependencies(required or _items(root, "dependencies"))
    is_library = _text(root, "type") == "library"
    listed_in = REQUIREMENTS_FILE if required else CHART_FILE
    return Chart(_text(root, "name"), _text(root, "version"), is_library, dependencies, listed_in)


def locked_versions(lock_file: bytes) -> dict[str, str]:
    return {each.name: each.version for each in parse_dependencies(_items(root_of(lock_file), "dependencies"))}


def parse_dependencies(nodes: list[Node]) -> tuple[Dependency, ...]:
    return tuple(
        Dependency(
            _text(node, "name"),
            _text(node, "alias") or _text(node, "name"),
            _text(node, "version"),
            _text(node, "repository"),
            _text(node, "condition"),
            tuple(tag.value for tag in _items(node, "tags") if isinstance(tag.value, str)),
            node,
        )
        for node in nodes
    )


def _text(parent: Node | None, key: str) -> str:
    node = parent.value.get(key) if parent and isinstance(parent.value, dict) else None
    return node.value if node and isinstance(node.value, str) and not is_null(node) else ""


def _items(parent: Node | None, key: str) -> list[Node]:
    node = parent.value.get(key) if parent and isinstance(parent.value, dict) else None
    return node.value if node and isinstance(node.value, list) else []


def chart_of(path: str) -> str | None:
    """The folder of the chart that a path is in, as reports show it. The path need not exist.

    For a path in a vendored subchart it is the chart that vendors it, since that is the one that gets rendered.
    """
    folder = nearest_chart(path)
    while folder is not None and (parent := vendored_by(folder)) is not None:
        folder = parent
    return folder


def is_content(path: str, folder: str) -> bool:
    """Other files in a chart's folder may be plain manifests, as when the chart is the root of a repository."""
    return top_of(path, folder) in _CONTENT


def top_of(path: str, folder: str) -> str:
    """The first step from a folder to a path in it."""
    return os.path.relpath(path, folder).split(os.sep)[0]


def vendored_by(path: str) -> str | None:
    """The chart in whose `charts/` this folder or archive lies."""
    above, name = os.path.split(os.path.dirname(os.path.abspath(path)))
    return shown(above) if name == "charts" and is_chart(above) else None


class Catalog:
    """The charts on disk. Each Chart.yaml is read once. Folders are given and returned as reports show them."""

    def __init__(self, pending: Mapping[str, bytes] = MappingProxyType({})) -> None:
        self.pending = pending
        self._charts: dict[str, Chart] = {}

    def read(self, path: str) -> bytes:
        return self.pending[path] if path in self.pending else read_bytes(path)

    def chart(self, folder: str) -> Chart:
        if folder not in self._charts:
            files = (self._optional(joined(folder, name)) for name in (CHART_FILE, REQUIREMENTS_FILE))
            self._charts[folder] = parse_chart(*files)
        return self._charts[folder]

    def local_dependencies(self, folder: str) -> set[str]:
        """Every chart folder that may go into this chart's render, at any depth: vendored, file:// and sibling."""
        found: set[str] = set()
        pending: list[tuple[str, ...]] = [(folder,)]
        while pending:
            lineage = pending.pop()
            for child in set(self._children(lineage)) - found - {folder}:
                found.add(child)
                pending.append((child, *lineage))
        return found

    def local(self, dependency: Dependency, lineage: tuple[str, ...]) -> str | None:
        """The folder for a dependency that is not vendored. `lineage` is its chart, then those that led there."""
        linked = self._linked(dependency, lineage[0])
        return linked if linked and linked not in lineage else self._sibling(dependency, lineage)

    def _linked(self, dependency: Dependency, folder: str) -> str | None:
        if not dependency.repository.startswith("file://"):
            return None
        target = shown(os.path.join(folder, dependency.repository.removeprefix("file://")))
        return target if is_chart(target) else None

    def _sibling(self, dependency: Dependency, lineage: tuple[str, ...]) -> str | None:
        for folder in lineage:
            for candidate in _neighbours(folder, dependency.name):
                chart = self.chart(candidate)
                # A wrapper has the name of the chart that it wraps, and is not that chart.
                is_wrapper = any(each.name == chart.name for each in chart.dependencies)
                if chart.name == dependency.name and not is_wrapper and candidate not in lineage:
                    return candidate
        return None

    def _children(self, lineage: tuple[str, ...]) -> Iterator[str]:
        vendored = list(_charts_in(joined(lineage[0], "charts")))
        yield from (shown(os.path.realpath(child)) if os.path.islink(child) else child for child in vendored)
        names = {self.chart(child).name for child in vendored}
        for dependency in self.chart(lineage[0]).dependencies:
            if dependency.name not in names and (found := self.local(dependency, lineage)):
                yield found

    def _optional(self, path: str) -> bytes:
        try:
            return self.read(path)
        except UnreadableError:
            return b""


def joined(folder: str, name: str) -> str:
    return name if folder == "." else f"{folder}/{name}"


def _neighbours(folder: str, likely_name: str) -> Iterator[str]:
    """The charts beside a folder, the likely one first. Those beside a repository, or in /tmp, are strangers."""
    parent = shown(os.path.dirname(os.path.abspath(folder)))
    if os.path.exists(os.path.join(folder, ".git")) or os.stat(parent).st_mode & stat.S_ISVTX:
        return
    if likely_name.replace("-", "").isalnum() and is_chart(likely := joined(parent, likely_name)):
        yield shown(likely)
    yield from map(shown, _charts_in(parent))


def _charts_in(folder: str) -> Iterator[str]:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return iter(())
    return filter(is_chart, (joined(folder, name) for name in names))
