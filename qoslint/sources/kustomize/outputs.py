"""Builds one root, whether it is deployed or checked by itself, or says why it cannot be built."""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import cache, cached_property

from qoslint.model.scope import Contents, Gap, GapKind, Trace
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Span
from qoslint.read import manifests
from qoslint.read.fields import Fields
from qoslint.read.objects import ReadOptions
from qoslint.sources.kustomize.building import BuildError, Kustomize, find_command
from qoslint.sources.kustomize.failures import NO_TOOL, find_obstacle, find_stand_ins, name_root
from qoslint.sources.kustomize.graph import BuildFile, Graph
from qoslint.sources.kustomize.kustomization import ReferenceKind, child, text_of
from qoslint.sources.kustomize.local_part import without_remote_bases
from qoslint.sources.kustomize.tracing import trace
from qoslint.sources.protocol import Request
from qoslint.syntax.documents import Skip, documents
from qoslint.syntax.splitting import split
from qoslint.syntax.tree import Node
from qoslint.system.files import shown

_RENAMING_FIELDS = ("namePrefix", "nameSuffix", "replacements", "transformers")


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
        allow_network = request.options.allow_network
        self.gap = obstacle = find_obstacle(scope, graph.closure(root), graph, allow_network=allow_network)
        if obstacle and obstacle.kind is GapKind.REMOTE_BASE:
            root, graph = without_remote_bases(root, graph)
            obstacle = find_obstacle(scope, graph.closure(root), graph, allow_network=False)
        self.path, self._root, self._graph, self._skip = path, root, graph, skip
        self._closure = graph.closure(root)
        self.text: str | None = None
        self._stand_ins = find_stand_ins(self._closure, graph, allow_network=allow_network) if obstacle else {}
        self.trace = cache(self._trace)
        if obstacle and not self._stand_ins:
            return
        if (command := find_command()) is None:
            self.gap = Gap(shown(root.path), NO_TOOL, fatal=True, kind=GapKind.NO_PROGRAM)
            return
        self._kustomize = Kustomize(command=command, graph=graph, request=request, restricted=restricted)
        try:
            self.text = self._kustomize.build(root, self._stand_ins)
        except BuildError as error:
            reason = f"{name_root(scope)} does not build: {error}"
            self.gap = self.gap or Gap(shown(root.path), reason, fatal=True, scope=scope)
        else:
            self.gap = self.gap and self.gap._replace(reason=f"{self.gap.reason}; the rest of it was checked")

    def locate(self, span: Span) -> Span:
        """Takes a span of the output to the file that wrote it."""
        if span.path != self.path:
            return span
        return self._find_definition(span) or self.trace().move(span)

    def _trace(self) -> Trace:
        return trace(self._root, self._kustomize, self._stand_ins, self.text or "", self.path, self._skip)

    def _find_definition(self, span: Span) -> Span | None:
        """Finds an object's `apiVersion` or `kind` by the object's name, which saves the build with markers."""
        index = bisect_right(self._documents, span.line, key=lambda each: each[1]) - 1
        if index < 0 or self._may_rename:
            return None
        text, first_line, _ = self._documents[index]
        key = "".join(text.split("\n", span.line - first_line + 1)[span.line - first_line :][:1]).partition(":")[0]
        kind = re.search(r"(?m)^kind: (\w+)$", text)
        name = re.search(r"(?m)^metadata:\n(?: .*\n|\n)*?  name: ([\w.-]+)$", text)
        if key not in ("apiVersion", "kind") or not kind or not name:
            return None
        found = self._definitions_of(kind[1], name[1])
        if len(found) != 1 or (node := child(found[0][1], key)) is None:
            return None
        fields = Fields(shown(found[0][0]))
        place = fields.key_span(node, key) if span.column <= 1 else fields.span(node)
        return place._replace(hops=span.hops).via(exact=True)

    def _definitions_of(self, kind: str, name: str) -> list[tuple[str, Node | None]]:
        return [
            (path, document.root)
            for path, text in self._resource_texts.items()
            if name in text and kind in text
            for document in documents(text, lambda other, part: other != kind or name not in part)
            if text_of(child(document.root, "kind")) == kind
            if text_of(child(child(document.root, "metadata"), "name")) == name
        ]

    @cached_property
    def _documents(self) -> list[tuple[str, int, bool]]:
        return list(split(self.text or "", 1))

    @cached_property
    def _resource_texts(self) -> dict[str, str]:
        files = self._closure.files
        return {path: self._graph.text(path) for path, role in files.items() if role is ReferenceKind.RESOURCE}

    @cached_property
    def _may_rename(self) -> bool:
        return any(child(file.documents[0].root, key) for file in self._closure.configs for key in _RENAMING_FIELDS)


def read_output(text: str, path: str, options: ReadOptions) -> Contents:
    contents = Contents()
    manifests.read_text(text, path, options._replace(rendered=True, named=False), contents)
    contents.foreign_files = 0
    contents.comments = []  # those that count are in the files, and come with the trace
    return contents


def locate_gap(gap: Gap, locate: Callable[[Span], Span]) -> Gap:
    span = locate(Span(gap.path, gap.line, 1))
    return gap._replace(path=span.path, line=span.line)
