"""Puts empty files in the place of remote bases, so that the rest of a kustomization can be built offline."""

import json
import os
from collections.abc import Iterator

from qoslint.sources.kustomize.graph import BuildFile, Closure, Graph
from qoslint.sources.kustomize.kustomization import ReferenceKind, child, items, text_of
from qoslint.syntax.documents import documents
from qoslint.syntax.tree import Node

# kustomize lets patches find an object with this annotation, and then leaves it out of the output.
_LEFT_OUT = {"config.kubernetes.io/local-config": "true"}

Identity = tuple[str, str]  # kind and name


def without_remote_bases(root: BuildFile, graph: Graph) -> tuple[BuildFile, Graph]:
    """Returns the root in a workspace where each remote base is a local file. Lines keep their numbers.

    A remote component or patch stays, since the local objects would not be the same without it.
    """
    closure = graph.closure(root)
    if ReferenceKind.RESOURCE not in closure.files.values():  # there is nothing local to check
        return root, graph
    files: dict[str, bytes] = {}
    for config in closure.configs:
        addresses = {each.written for each in config.instructions.references if each.is_remote}
        lines = graph.text(config.path).split("\n")
        for node in items(config.documents[0].root, "resources", "bases"):
            if text_of(node) in addresses:
                name = f"remote-base-{len(files)}.qoslint.yaml"
                placeholders = "" if files else _write_placeholders(closure, graph)
                lines[node.line - 1] = lines[node.line - 1].replace(text_of(node), name, 1)
                files[os.path.join(config.folder, name)] = placeholders.encode()
                files[config.path] = "\n".join(lines).encode()
    local = Graph(graph.workspace.overlaid(files)) if files else graph
    return local.at(root.folder) or root, local


def _write_placeholders(closure: Closure, graph: Graph) -> str:
    """Writes an empty object for each that is changed and is not local. kustomize fails if it finds none to change."""
    local = {_identity(each) for each in _objects(closure, graph, ReferenceKind.RESOURCE)}
    local |= {identity for identity, generator in _generators(closure) if not _changes_existing(generator)}
    wanted = {
        identity: ("v1", text_of(child(generator, "namespace")))
        for identity, generator in _generators(closure)
        if _changes_existing(generator)
    }
    inline = (text_of(patch) for config in closure.configs for patch in config.instructions.inline_patches)
    patches = (document.root for text in inline for document in documents(text))
    for patch in (*patches, *_objects(closure, graph, ReferenceKind.PATCH)):
        namespace = text_of(child(child(patch, "metadata"), "namespace"))
        wanted.setdefault(_identity(patch), (text_of(child(patch, "apiVersion")), namespace))
    known_names = {name for kind, name in (*local, *wanted) if kind in ("Deployment", "StatefulSet", "ReplicaSet")}
    for entry in (entry for config in closure.configs for entry in items(config.documents[0].root, "replicas")):
        if (name := text_of(child(entry, "name"))) not in known_names:
            wanted["Deployment", name] = "apps/v1", ""
    text = ""
    for (kind, name), (version, namespace) in wanted.items():
        if kind and name and (kind, name) not in local:
            metadata = {"name": name, "annotations": _LEFT_OUT} | ({"namespace": namespace} if namespace else {})
            text += f"---\n{json.dumps({'apiVersion': version, 'kind': kind, 'metadata': metadata})}\n"
    return text


def _objects(closure: Closure, graph: Graph, role: ReferenceKind) -> Iterator[Node | None]:
    texts = (graph.text(path) for path, own_role in closure.files.items() if own_role is role)
    return (document.root for text in texts for document in documents(text))


def _generators(closure: Closure) -> Iterator[tuple[Identity, Node]]:
    for config in closure.configs:
        for kind, key in (("ConfigMap", "configMapGenerator"), ("Secret", "secretGenerator")):
            for generator in items(config.documents[0].root, key):
                yield (kind, text_of(child(generator, "name"))), generator


def _changes_existing(generator: Node) -> bool:
    return text_of(child(generator, "behavior")) in ("merge", "replace")


def _identity(node: Node | None) -> Identity:
    return text_of(child(node, "kind")), text_of(child(child(node, "metadata"), "name"))
