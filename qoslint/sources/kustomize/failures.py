"""Finds why a kustomization cannot be built, and points at the line that is the cause."""

import os

from qoslint.model.scope import Gap, GapKind
from qoslint.model.scope_id import ScopeId
from qoslint.model.secrets import Secrets, without_url_credentials
from qoslint.model.span import Span
from qoslint.model.spelling import excerpted
from qoslint.read.inputs import is_manifest_name
from qoslint.read.objects import TEMPLATE
from qoslint.read.placeholders import RENDER_IT, has_placeholder
from qoslint.read.templates import breaks_on_placeholder
from qoslint.sources.kustomize.confinement import find_escape, find_unforeseeable_plugin
from qoslint.sources.kustomize.graph import BuildFile, Closure, Graph
from qoslint.sources.kustomize.kustomization import HelmChart, Reference, ReferenceKind
from qoslint.sources.kustomize.secrets import BuildTexts
from qoslint.syntax.documents import documents
from qoslint.system.files import shown

NO_TOOL = "building it needs kustomize or kubectl, and neither is on PATH"
INSTALL = "run `brew install kustomize`, or see https://kubectl.docs.kubernetes.io/installation/kustomize/"


def find_obstacle(scope: ScopeId, closure: Closure, graph: Graph) -> Gap | None:
    """Finds what would stop the build. kustomize would use the network unasked, and not say where a file is named."""
    if escape := find_escape(closure, graph.workspace):
        return _failure(scope, escape[0], escape[1])
    for config in closure.configs:
        for document in config.documents:
            if document.error is not None:
                where = Span(shown(config.path), document.error.line)
                if breaks_on_placeholder(document):
                    return _template(scope, where)
                return _failure(scope, where, document.error.message)
    if missing := _missing(closure, graph):
        reference, fault = missing[0]
        if has_placeholder(reference.written):
            return _template(scope, reference.span)
        others = len({each.path for each, _ in missing}) - 1
        reason = f"{excerpted(reference.written, 200)} {fault}"
        return _failure(scope, reference.span, reason + (f" (and {others} more)" if others else ""))
    return _needs_network(scope, closure, graph)


def explain_failure(scope: ScopeId, root: BuildFile, graph: Graph, reason: str, secrets: Secrets) -> Gap:
    """Points at the line of a syntax error. kustomize counts lines from the start of the document, if at all."""
    files = graph.closure(root).files if "yaml: " in reason else {}
    for path, role in files.items():
        if role in (ReferenceKind.RESOURCE, ReferenceKind.PATCH) and os.path.basename(path) in reason:
            for error in filter(None, (document.error for document in documents(graph.text(path)))):
                return _failure(scope, Span(shown(path), error.line), error.message)
    reason = BuildTexts(graph.closure(root), graph.workspace).cut_error(reason, secrets)
    return _failure(scope, Span(shown(root.path)), reason)


def find_stand_ins(closure: Closure, graph: Graph) -> dict[str, bytes]:
    """Returns empty files for the absent ones, if those are all that is in the way. Secrets are often kept out of git.

    There are none for a patch or a base, since the rest would not be what it is with them.
    """
    if find_escape(closure, graph.workspace):
        return {}
    missing = [reference for reference, _ in _missing(closure, graph)]
    is_leaf = all(
        not (graph.workspace.exists(each.path) or graph.workspace.is_link(each.path))
        and (
            each.role is ReferenceKind.CONTENT
            or (each.role is ReferenceKind.RESOURCE and is_manifest_name(each.written))
        )
        for each in missing
    )
    is_read = all(document.error is None for config in closure.configs for document in config.documents)
    if not is_leaf or not is_read or _needs_network(ScopeId(), closure, graph):
        return {}
    return {graph.real(each.path): b"" for each in missing}


def _missing(closure: Closure, graph: Graph) -> list[tuple[Reference, str]]:
    return [(each, fault) for each in closure.local_references if (fault := _absence(each, graph))]


def _absence(reference: Reference, graph: Graph) -> str:
    path = graph.real(reference.path)
    if not graph.workspace.exists(path):
        return "does not exist"
    if not graph.workspace.is_folder(path):
        return "" if graph.workspace.is_file(path) else "is not a regular file"
    if reference.role in (ReferenceKind.RESOURCE, ReferenceKind.PLUGIN) and graph.at(path) is None:
        return "has no kustomization file"
    return ""


def _needs_network(scope: ScopeId, closure: Closure, graph: Graph) -> Gap | None:
    if closure.unavailable:
        part, error = max(closure.unavailable.items(), key=lambda each: each[1].is_failure)
        others = len(closure.unavailable) - 1
        more = f" (and {others} more)" if others else ""
        reason = f"needs {_name_remote(part)}{more}" if error.download else f"{error}{more}"
        gap = _gap(scope, part.span, reason, fatal=error.is_failure)
        return gap._replace(kind=GapKind.REMOTE_BASE, download=error.download, step=error.step)
    if plugin := find_unforeseeable_plugin(closure, graph):
        reason = f"changes the plugins in {excerpted(plugin.written)}, so qoslint cannot tell what they would fetch"
        return _gap(scope, plugin.span, reason)._replace(step="check the output of `kustomize build`")
    return None


def _name_remote(part: Reference | HelmChart) -> str:
    if isinstance(part, HelmChart):
        return f"the remote chart {excerpted(part.name)}"
    what = "base" if part.role is ReferenceKind.RESOURCE else "file"
    return f"the remote {what} {excerpted(without_url_credentials(part.written), 200)}"


def _gap(scope: ScopeId, at: Span, reason: str, *, fatal: bool = False) -> Gap:
    return Gap(at.path, f"{name_root(scope)} {reason}", at.line, fatal=fatal, scope=scope)


def _failure(scope: ScopeId, at: Span, cause: str) -> Gap:
    return Gap(at.path, cause, at.line, fatal=True, scope=scope, lead=f"{name_root(scope)} does not build")


def _template(scope: ScopeId, at: Span) -> Gap:
    return Gap(at.path, TEMPLATE, at.line, scope=scope, kind=GapKind.TEMPLATE, step=RENDER_IT)


def name_root(scope: ScopeId) -> str:
    return "the kustomization" if scope.path == "." else f"the kustomization {scope.path}"
