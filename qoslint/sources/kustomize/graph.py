"""Follows kustomizations to their bases and files, remote ones included, without building anything."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from qoslint.model.span import Span
from qoslint.read.inputs import KUSTOMIZATION_NAMES
from qoslint.sources.kustomize.fields import child_text
from qoslint.sources.kustomize.kustomization import (
    HelmChart,
    Instructions,
    PulledChart,
    Reference,
    ReferenceKind,
    is_kustomization,
    read_kustomization,
    read_plugin,
)
from qoslint.sources.protocol import Request
from qoslint.sources.remote.urls import UnavailableError
from qoslint.syntax.documents import documents, first_document
from qoslint.syntax.encoding import Undecodable, decode
from qoslint.syntax.tree import Document, Malformed, Node
from qoslint.system.cache import download_holding, path_in_entry
from qoslint.system.files import UnreadableError, is_within, shown, with_folders_above
from qoslint.workspace import Workspace
from qoslint.workspace.walk import walk
from qoslint.workspace.with_downloads import WithDownloads

if TYPE_CHECKING:
    from qoslint.sources.kustomize.remote_parts import RemoteParts


class BuildFile(NamedTuple):
    """A file that tells kustomize what to do: a kustomization, or the config of some plugins."""

    path: str  # real
    documents: tuple[Document, ...]
    instructions: Instructions

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    @property
    def root(self) -> Node | None:
        """The tree of its first document, which is all of a kustomization."""
        return self.documents[0].root

    @property
    def is_component(self) -> bool:
        return child_text(self.root, "kind") == "Component"


class Closure(NamedTuple):
    """Everything that building one kustomization reads. What a file is laid over comes before it."""

    configs: list[BuildFile]
    references: list[Reference]
    files: dict[str, ReferenceKind | None]  # by real path, whether they exist or not. A config has no role.
    pulled: dict[str, PulledChart]  # by the folder where kustomize looks for each
    unavailable: dict[Reference | HelmChart, UnavailableError]
    entrances: dict[str, Span]  # for each download, the address by which the build first gets there
    remarks: list[str]  # on the copies, such as what a branch was pinned to

    def is_in_remote_part(self, reference: Reference) -> bool:
        return reference.is_remote or download_holding(reference.folder) in self.entrances

    def outside_downloads(self, span: Span) -> Span:
        """Takes a place in a download to the address that brings it in, since the cache has no line to edit."""
        found = span
        for _ in self.entrances:
            found = self.entrances.get(download_holding(os.path.abspath(found.path)), found)
        if found is span:
            return span
        where = f"{name}:{span.line}" if (name := path_in_entry(span.path)) else f"line {span.line}"
        return found._replace(hops=span.hops).via(f"it is written at {where} of this download; a patch can change it")

    @property
    def local_references(self) -> list[Reference]:
        return [each for each in self.references if not each.lacks_copy and each.role is not ReferenceKind.CHART_HOME]

    @property
    def charts(self) -> list[Reference]:
        return [reference for reference in self.references if reference.role is ReferenceKind.CHART_HOME]


class Graph:
    def __init__(self, workspace: Workspace, request: Request | None = None) -> None:
        """Without a `request`, no address is followed."""
        self.workspace = WithDownloads(workspace) if request else workspace
        self.real, self._request = workspace.real, request
        self._kustomizations: dict[str, BuildFile | None] = {}
        self._closures: dict[str, Closure] = {}
        self._linked: dict[str, list[str]] = {}  # by chart home

    def overlaid(self, files: Mapping[str, bytes]) -> "Graph":
        return Graph(self.workspace.overlaid(files), self._request) if files else self

    def text(self, path: str) -> str:
        """Returns a file's text. It is empty for a file that cannot be read, of which kustomize will complain."""
        return self.workspace.text(path) if self.workspace.is_file(path) else ""

    def at(self, folder: str) -> BuildFile | None:
        """Returns the kustomization in a folder."""
        folder = self.real(folder)
        if folder not in self._kustomizations:
            paths = (os.path.join(folder, name) for name in KUSTOMIZATION_NAMES)
            self._kustomizations[folder] = next(filter(None, map(self._kustomization, paths)), None)
        return self._kustomizations[folder]

    def closure(self, root: BuildFile) -> Closure:
        if root.path not in self._closures:
            closure = Closure(configs=[], references=[], files={}, pulled={}, unavailable={}, entrances={}, remarks=[])
            seen = {(root.path, "")}
            # A stack in place of recursion: the depth is the user's.
            stack: list[tuple[BuildFile, str, Iterator[Reference]]] = [(root, "", iter(root.instructions.references))]
            while stack:
                config, user, references = stack[-1]
                reference = next(references, None)
                if reference is None:
                    stack.pop()
                    closure.configs.append(config)
                    self._pull_charts(config, closure)
                    closure.files[self.real(config.path)] = None
                    closure.files.update(dict.fromkeys(self._rivals(config), ReferenceKind.DATA))
                elif (step := self._follow(reference, user, closure)) and (step[0].path, step[1]) not in seen:
                    seen.add((step[0].path, step[1]))
                    stack.append((*step, iter(step[0].instructions.references)))
            self._closures[root.path] = closure
        return self._closures[root.path]

    def roots(self, candidates: Iterable[BuildFile]) -> list[BuildFile]:
        """Returns those that no other builds on. Of a cycle the first is kept, so that its failure is seen."""
        roots: dict[str, BuildFile] = {}
        covered: set[str] = set()
        for candidate in candidates:
            if not candidate.is_component and candidate.path not in covered:
                below = {config.path for config in self.closure(candidate).configs}
                for path in below:
                    roots.pop(path, None)
                roots[candidate.path] = candidate
                covered |= below
        return list(roots.values())

    def find_readers(self, paths: Collection[str]) -> Callable[[BuildFile], bool]:
        """Returns a test of whether changing, adding or deleting any of these real paths can change a root's output."""
        files = {*paths, *(os.path.dirname(each) for each in paths if os.path.basename(each) in KUSTOMIZATION_NAMES)}
        folders = with_folders_above(map(os.path.dirname, paths))

        def reads(root: BuildFile) -> bool:
            closure = self.closure(root)
            is_in_chart = any(self.real(it.path) in folders for it in closure.charts)
            return is_in_chart or not (files.isdisjoint(closure.files) and files.isdisjoint(self.linked_files(closure)))

        return reads

    def linked_files(self, closure: Closure) -> list[str]:
        """Returns the real paths of the files that links lead to, out of the folders of `helmCharts`."""
        for home in {each.path for each in closure.charts}.difference(self._linked):
            files = map(self.real, walk(self.workspace, home, lambda _: True).files)
            self._linked[home] = [path for path in files if not is_within(path, self.real(home))]
        return [path for each in closure.charts for path in self._linked[each.path]]

    def _follow(self, reference: Reference, user: str, closure: Closure) -> tuple[BuildFile, str] | None:
        """Returns the build file that it leads to. `user` is the folder that takes this one's objects for plugins."""
        if reference.is_remote and reference.role is not ReferenceKind.CHART_HOME:
            reference = self._with_copy(reference, closure)
        closure.references.append(reference)
        if reference.lacks_copy or reference.role is ReferenceKind.CHART_HOME:
            return None
        path = self.real(reference.path)
        user = reference.folder if reference.role is ReferenceKind.PLUGIN else user
        if reference.role in (ReferenceKind.RESOURCE, ReferenceKind.PLUGIN):
            if self.workspace.is_folder(path) and (base := self.at(path)):
                return base, user
            if user and self.workspace.is_file(path):
                return self._plugins(path, user), ""
        closure.files.setdefault(path, reference.role)
        return None

    def _with_copy(self, reference: Reference, closure: Closure) -> Reference:
        try:
            copy = self._remote_parts.find(reference)
        except UnavailableError as error:
            closure.unavailable[reference] = error
            return reference
        if (download := download_holding(copy.path)) and download != download_holding(reference.folder):
            closure.entrances.setdefault(download, reference.span)
        closure.remarks.extend(filter(None, [copy.remark]))
        return reference._replace(copy=copy.path)

    def _pull_charts(self, config: BuildFile, closure: Closure) -> None:
        for chart in config.instructions.charts:
            if chart.climbs or self.workspace.is_folder(chart.folder):
                continue
            try:
                closure.pulled[chart.folder] = pulled = self._remote_parts.pull(chart)
            except UnavailableError as error:
                closure.unavailable[chart] = error
            else:
                closure.remarks.extend(pulled.remarks)
                closure.files.update(dict.fromkeys(pulled.inputs, ReferenceKind.CHART_HOME))

    @cached_property
    def _remote_parts(self) -> "RemoteParts":
        if self._request is None:
            raise UnavailableError("names an address")
        from qoslint.sources.kustomize.remote_parts import RemoteParts  # most kustomizations name no address

        return RemoteParts(self._request)

    def _rivals(self, config: BuildFile) -> list[str]:
        """Returns the folder's other kustomization files. kustomize must see them, since it refuses to choose."""
        name = os.path.basename(config.path)
        others = (os.path.join(config.folder, each) for each in KUSTOMIZATION_NAMES if each != name)
        return list(filter(self.workspace.is_file, others)) if name in KUSTOMIZATION_NAMES else []

    def _kustomization(self, path: str) -> BuildFile | None:
        if not self.workspace.is_file(path):
            return None
        try:
            document = first_document(decode(self.workspace.read(self.real(path))))
        except (UnreadableError, Undecodable) as error:
            document = Document("", 1, error=Malformed(str(error), 0, 0))
        if not is_kustomization(document.root):
            return None
        return BuildFile(path, (document,), read_kustomization(document.root, shown(path), os.path.dirname(path)))

    def _plugins(self, path: str, user: str) -> BuildFile:
        found = tuple(documents(self.text(path))) or (Document("", 1),)
        each = [read_plugin(document.root, shown(path), user) for document in found]
        return BuildFile(path, found, Instructions._make(sum(field, ()) for field in zip(*each, strict=True)))
