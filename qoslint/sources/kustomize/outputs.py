"""Builds one root, whether it is deployed or checked by itself, or says why it cannot be built."""

from collections.abc import Callable, Collection, Mapping
from functools import cache

from qoslint.model.scope import Contents, Gap, GapKind, Trace
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Span
from qoslint.read import manifests
from qoslint.read.reader import ReadOptions
from qoslint.sources.kustomize.building import BuildError, Kustomize, find_command
from qoslint.sources.kustomize.failures import INSTALL, NO_TOOL, explain_failure, find_obstacle, find_stand_ins
from qoslint.sources.kustomize.graph import BuildFile, Closure, Graph
from qoslint.sources.kustomize.local_part import add_unbuilt_sizes, local_part_of
from qoslint.sources.kustomize.secrets import BuildTexts, copies_from_secret
from qoslint.sources.kustomize.tracing import trace
from qoslint.sources.protocol import Request
from qoslint.syntax.documents import Skip
from qoslint.system.files import shown


class Build:
    """One run of kustomize. `text` is None if it failed, and `gap` says what is missing from it."""

    def __init__(
        self,
        root: BuildFile,
        graph: Graph,
        request: Request,
        scope: ScopeId,
        path: str,
        skip: Skip,
        *,
        restricted: bool,
    ) -> None:
        """`path` names the output in spans. `skip` picks the documents that need not be traced."""
        whole = graph.closure(root)
        obstacle = find_obstacle(scope, whole, graph)
        self.gap = obstacle and _outside_downloads(obstacle, whole)
        self.remarks = tuple(dict.fromkeys(whole.remarks))
        self._whole = whole, graph
        if obstacle and not obstacle.fatal:
            root, graph = local_part_of(root, graph)
            obstacle = find_obstacle(scope, graph.closure(root), graph)
        self.path, self._root, self._graph, self._skip = path, root, graph, skip
        self.text: str | None = None
        self._stand_ins = find_stand_ins(graph.closure(root), graph) if obstacle else {}
        self.trace = cache(self._trace)
        if obstacle and not self._stand_ins:
            return
        if (command := find_command()) is None:
            self.gap = Gap(shown(root.path), NO_TOOL, fatal=True, kind=GapKind.NO_PROGRAM, step=INSTALL)
            return
        self._kustomize = Kustomize(command=command, graph=graph, request=request, restricted=restricted)
        try:
            self.text = self._kustomize.build(root, self._stand_ins)
        except BuildError as error:
            self.gap = self.gap or _outside_downloads(
                explain_failure(scope, root, graph, str(error), request.secrets), whole
            )
        else:
            if copies_from_secret(graph.closure(root), graph.workspace):
                BuildTexts(graph.closure(root), graph.workspace).note_copies(self.text, request.secrets)
            self.gap = self.gap and self.gap.with_note("the rest of it was checked")

    def add_local_sizes(self, options: ReadOptions, contents: Contents, rewritten: Collection[str] = ()) -> None:
        """Adds what can be checked of the local files that the output lacks, if the build needs the network.

        In the `rewritten` files, lines are not the user's.
        """
        if self.gap and not self.gap.fatal:
            add_unbuilt_sizes(*self._whole, options, contents, rewritten)

    def again(self, replaced: Mapping[str, bytes]) -> str | None:
        """Returns the output with other contents for some files, or None if that does not build."""
        try:
            return self._kustomize.build(self._root, {**self._stand_ins, **replaced})
        except BuildError:
            return None

    def locate(self, span: Span) -> Span:
        """Takes a span of the output to the file that wrote it."""
        return self.trace().move(span) if span.path == self.path else span

    def _trace(self) -> Trace:
        return trace(self._root, self._kustomize, self._stand_ins, self.text or "", self.path, self._skip)


def _outside_downloads(gap: Gap, closure: Closure) -> Gap:
    return locate_gap(gap, closure.outside_downloads) if closure.entrances else gap


def read_output(text: str, path: str, options: ReadOptions) -> Contents:
    contents = Contents()
    manifests.read_text(text, path, options._replace(rendered=True, named=False), contents)
    contents.foreign_files = 0
    contents.comments = []  # those that count are in the files, and come with the trace
    return contents


def locate_gap(gap: Gap, locate: Callable[[Span], Span]) -> Gap:
    span = locate(Span(gap.path, gap.line, 1))
    return gap._replace(path=span.path, line=span.line)
