"""Keeps a build inside its repository when kustomize's own load restrictor is off, as it is under Flux."""

import os

from qoslint.sources.kustomize.graph import BuildFile, Closure, Graph
from qoslint.sources.kustomize.kustomization import Reference, ReferenceKind, child, is_kustomization, items, text_of
from qoslint.system.files import is_within
from qoslint.workspace.confined import Confined

_PLUGIN_FIELDS = ("generators", "transformers", "validators")
_LISTING_FIELDS = frozenset(("apiversion", "kind", "metadata", "resources", "bases"))


def find_escape(closure: Closure, confined: Confined) -> Reference | None:
    """Returns the first reference that leaves the repository. kustomize tries an address as a path too."""
    for each in closure.references:
        is_local_address = each.written.lower().removeprefix("git::").startswith("file:")
        if os.path.isabs(each.written) or is_local_address or not confined.allows(each.path):
            return each
    return None


def reaches_outside_its_folder(closure: Closure, graph: Graph) -> bool:
    """Whether a kustomization names a file that is not below it, which the load restrictor refuses."""
    return any(
        not is_within(graph.real(each.path), each.folder) and not graph.workspace.is_folder(each.path)
        for each in closure.local_references
    )


def names_all_its_files(closure: Closure, graph: Graph, confined: Confined) -> bool:
    """Whether kustomize can come upon no path but those in the closure. Only then may the restrictor be off."""
    for file in closure.configs:
        # What does not parse as an inline patch or plugin is tried as a path.
        inline = items(file.documents[0].root, "patchesStrategicMerge", "paths", *_PLUGIN_FIELDS)
        if not all(confined.allows(os.path.normpath(os.path.join(file.folder, text_of(each)))) for each in inline):
            return False
        # A plugin's config holds paths, so it must be as it is written: not in a List, and not patched.
        if any(child(document.root, "items") for document in file.documents):
            return False
    plugin_roots = (graph.at(each.path) for each in closure.local_references if each.role is ReferenceKind.PLUGIN)
    return all(_changes_nothing(file) for root in plugin_roots if root for file in graph.closure(root).configs)


def _changes_nothing(file: BuildFile) -> bool:
    """Whether it is a plugin's config, or a kustomization that only lists some."""
    root = file.documents[0].root
    keys = root.value if root is not None and isinstance(root.value, dict) else ()
    return not is_kustomization(root) or _LISTING_FIELDS.issuperset(map(str.lower, keys))
