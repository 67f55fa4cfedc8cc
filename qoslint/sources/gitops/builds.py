"""Builds a folder as Flux or Argo CD does: with the deploying object's edits, and confined to its repository."""

import os
from collections.abc import Callable, Sequence
from functools import cached_property

from qoslint.model.scope import Gap, Part, Trace
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Span
from qoslint.model.spelling import excerpted
from qoslint.read.inputs import KUSTOMIZATION_NAMES
from qoslint.sources.gitops.deployments import Applied, Deployment, Output, Walk, not_applied
from qoslint.sources.gitops.document_hashes import with_document_hashes
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.kustomize.confinement import find_escape, reaches_outside_its_folder, stays_in_its_copy
from qoslint.sources.kustomize.edits import EditedKustomization, KustomizationEdits
from qoslint.sources.kustomize.graph import BuildFile, Closure, Graph
from qoslint.sources.kustomize.outputs import Build, locate_gap, read_output
from qoslint.sources.kustomize.patch_targets import list_patches
from qoslint.sources.kustomize.tracing import FLUX_INPUT_KINDS
from qoslint.sources.placed import Placed
from qoslint.system.files import shown

_RENDERED_FILE = "rendered.yaml"

# Changes the output after kustomize, and says what it could not do.
PostBuild = Callable[[Output], tuple[Output, Sequence[Gap]]]


class DeployedBuild:
    def __init__(
        self,
        *,
        folder: str,
        root: str,
        edits: KustomizationEdits,
        owner: FoundObject,
        walk: Walk,
        namespace: str,
        restricted: bool = True,
        resources: Sequence[str] = (),
        rendered: Output | None = None,
        post_build: PostBuild | None = None,
        absence: Callable[[str], str] = lambda _: "",
    ) -> None:
        """`resources` are built if the folder has no kustomization file. So is `rendered`, another tool's output.

        `absence` says why the deploying tool does not get a file of the repository, if it does not.
        """
        self._folder, self._owner, self._walk, self._namespace = shown(folder), owner, walk, namespace
        self._restricted, self._post_build, self._absence = restricted, post_build, absence
        self._confined = walk.confine(root)
        self._original = Graph(self._confined).at(folder)
        real = self._confined.real
        paths = [os.path.join(real(folder), name) for name in KUSTOMIZATION_NAMES]
        present = list(filter(self._confined.is_file, paths))
        path = self._original.path if self._original else (present or paths)[0]
        self._path = shown(path)
        self._rendered = {shown(os.path.join(real(folder), _RENDERED_FILE)): rendered} if rendered else {}
        resources = [_RENDERED_FILE] if rendered else resources
        self._edited = EditedKustomization(shown(path), self._read_original(), resources, edits)
        # A file that does not parse, or is of another kind, is left as it is, so that its fault is reported.
        is_needed = bool(any(edits) and self._original.documents[0].error is None) if self._original else not present
        self._written = self._edited.files if is_needed else {}
        texts = {**self._written, **{name: output.text for name, output in self._rendered.items()}}
        files = {name: text.encode(errors="replace") for name, text in texts.items()}
        self._graph = Graph(self._confined.overlaid(files), walk.request)
        self._unsaved = set(map(real, texts)) - {real(path)}

    def deployment(self) -> Deployment:
        closure = self._root and self._graph.closure(self._root)
        files = closure.files if closure else [self._path]
        homes = [*(each.path for each in closure.charts), *self._graph.linked_files(closure)] if closure else []
        readable = filter(self._graph.workspace.allows, (*files, *homes))
        inputs = [shown(path) for path in readable if path not in self._unsaved]
        return Deployment(path=self._folder, inputs=inputs, render=self.render)

    def needs_no_restrictor(self) -> bool:
        """Whether kustomize builds it only with its load restrictor off."""
        return self._root is not None and reaches_outside_its_folder(self._graph.closure(self._root), self._graph)

    def render(self) -> Applied:
        root, graph, walk = self._root, self._graph, self._walk
        if root is None:
            cause = f"kustomize takes {self._path} for its own file, and it holds another kind"
            return not_applied(self._owner.failure("does not build", cause)._replace(step="give it another name"))
        closure = graph.closure(root)
        if escape := find_escape(closure, graph.workspace) or self._find_absent(closure):
            return self._refuse(closure.outside_downloads(escape[0]), escape[1])
        if closure.charts and self._owner.group.endswith("fluxcd.io"):
            return self._refuse(closure.charts[0].span, "Flux does not inflate `helmCharts`", "use a HelmRelease")
        is_unrestricted = not self._restricted and self.needs_no_restrictor()
        build = Build(
            root,
            graph,
            walk.request,
            ScopeId(source="kustomize", path=self._folder),
            f"{self._folder} (built for {self._owner.ref})",
            lambda kind, text: kind not in FLUX_INPUT_KINDS and walk.options.kinds.may_skip(kind, text),
            restricted=not (is_unrestricted and stays_in_its_copy(closure, graph)),
        )
        gaps = [locate_gap(build.gap, self._locate)] if build.gap else []
        applied = not_applied(*gaps) if build.text is None else self._read(build, gaps)
        build.add_local_sizes(walk.options, applied.part.contents, self._written)
        applied.part.contents.patches = list_patches(build, root, graph, self._locate)
        return applied

    def _find_absent(self, closure: Closure) -> tuple[Span, str] | None:
        for each in closure.local_references:
            if closure.is_in_remote_part(each):
                continue
            base = self._graph.at(each.path) if self._confined.is_folder(each.path) else None
            path = base.path if base else each.path
            if self._confined.is_file(path) and (reason := self._absence(path)):
                return each.span, f"{excerpted(each.written, 200)} {reason}"
        return None

    def _refuse(self, span: Span, cause: str, step: str = "") -> Applied:
        at, lead = self._locate(span), f"{self._owner.ref} does not build"
        return not_applied(Gap(at.path, cause, at.line, fatal=True, lead=lead, step=step))

    def _read(self, build: Build, gaps: list[Gap]) -> Applied:
        def locate(span: Span) -> Span:
            return self._locate(build.locate(span))

        output = Output(path=build.path, text=build.text or "", namespace=self._namespace, locate=locate)
        if self._post_build:
            output, more = self._post_build(output)
            gaps += more

        def trace() -> Trace:
            rewritten = set(map(self._confined.real, self._written | self._rendered))
            comments = (each for each in build.trace().comments if self._confined.real(each.span.path) not in rewritten)
            return Trace(move=output.locate, comments=(*comments, *(self._edited.comments() if self._written else ())))

        contents = read_output(output.text, output.path, self._walk.options._replace(namespace=self._namespace))
        # The walk accounts for the deploying objects, so there is no need to trace their gaps.
        own = [gap for gap in contents.unchecked if not gap.subject]
        unread = (locate_gap(gap, output.locate) for gap in with_document_hashes(own, output.text))
        explained = {(gap.path, gap.line) for gap in gaps}
        contents.unchecked = [*gaps, *(gap for gap in unread if (gap.path, gap.line) not in explained)]
        return Applied(part=Part(id=ScopeId(), contents=contents, remarks=build.remarks, trace=trace), outputs=[output])

    @cached_property
    def _root(self) -> BuildFile | None:
        return self._graph.at(self._folder)

    def _read_original(self) -> Placed | None:
        node = self._original.root if self._original else None
        if self._original is None or node is None:
            return None
        path = shown(self._confined.real(self._original.path))
        return Placed(node=node, path=path, text=self._confined.text(path))

    def _locate(self, span: Span) -> Span:
        """Takes a span in a file that qoslint wrote to the user's own."""
        if output := self._rendered.get(span.path):
            found = output.locate(span._replace(path=output.path, hops=()))
            return found._replace(hops=span.hops + found.hops)
        if os.path.basename(span.path) in KUSTOMIZATION_NAMES:  # which may be a link, and be known by both paths
            real = self._confined.real(span.path)
            is_edited = self._written and real == self._confined.real(self._edited.path)
            span = span._replace(path=self._edited.path if is_edited else shown(real))
        if span.path not in self._written:
            return span
        body = self._owner.place
        return self._edited.locate(span) or body.locate(body.span._replace(hops=span.hops)).via()
