"""Finds where Flux starts in each cluster: the Kustomization that bootstrap writes, or a FluxInstance's `sync`."""

import json
import os
from collections.abc import Iterable, Iterator, Sequence

from qoslint.model.record import Record
from qoslint.read.placeholders import has_placeholder
from qoslint.sources.gitops.objects import FoundObject, ObjectKey, find_objects, key_of
from qoslint.sources.placed import Placed
from qoslint.system.files import is_within, shown
from qoslint.workspace import Workspace

BOOTSTRAP_NAME = "flux-system"
_GROUP = "kustomize.toolkit.fluxcd.io"
_KINDS = ("Kustomization", "FluxInstance", "HelmRelease")


class EntryPoint(Record):
    kustomization: FoundObject
    root: str  # of its source, on this disk
    folder: str


def join_inside(root: str, path: str) -> str:
    """Returns a path of a source. As in Flux, no `..` leads above the root."""
    return shown(os.path.join(root, os.path.normpath(f"/{path}").lstrip("/\\").replace("\0", "?")))


def find_entry_points(path: str, top: str, workspace: Workspace) -> Iterator[EntryPoint]:
    """Yields the entry points that a file has, even as a patch. One whose folder is not below `top` is none."""
    text = workspace.text(path)
    if BOOTSTRAP_NAME not in text and "sync:" not in text:
        return
    for found in find_objects(text, path, _KINDS, BOOTSTRAP_NAME):
        kustomization = _as_bootstrap(found)
        written = kustomization.body.string("spec", "path") if kustomization else ""
        if kustomization is None or not written or has_placeholder(written):
            continue
        if root := _find_root([written], path, top, workspace):
            yield EntryPoint(kustomization=kustomization, root=root, folder=join_inside(root, written))


def find_published(objects: Iterable[FoundObject], path: str, top: str, workspace: Workspace) -> str:
    """Returns the folder above a file that the OCIRepository named flux-system seems to hold, or nothing.

    A tool that pushes the folder and installs Flux may declare neither that source nor an entry point.
    """
    kustomizations = (each for each in objects if (each.group, each.kind) == (_GROUP, "Kustomization"))
    readers = (each for each in kustomizations if source_of(each)[::2] == ("OCIRepository", BOOTSTRAP_NAME))
    written = [each.body.string("spec", "path") for each in readers]
    telling = [each for each in written if each.strip("./")]  # any folder has the path `./`
    return _find_root(telling, path, top, workspace) if telling else ""


def _find_root(written: Sequence[str], path: str, top: str, workspace: Workspace) -> str:
    """The source is the whole repository, unless a folder that is published by itself has more of the paths."""
    roots = (shown(each) for each in reversed(list(workspace.folders_up_from(path))) if is_within(each, top))
    counts = {root: sum(workspace.is_folder(join_inside(root, each)) for each in written) for root in roots}
    return max((root for root in counts if counts[root]), key=counts.__getitem__, default="")


def source_of(kustomization: FoundObject) -> ObjectKey:
    reference = kustomization.body.at("spec", "sourceRef")
    return (
        key_of(reference, kustomization.namespace) if reference else ("GitRepository", BOOTSTRAP_NAME, BOOTSTRAP_NAME)
    )


def _as_bootstrap(found: FoundObject) -> FoundObject | None:
    if found.kind == "Kustomization":
        return found if (found.group, found.namespace, found.name) == (_GROUP, BOOTSTRAP_NAME, BOOTSTRAP_NAME) else None
    sync = found.body.at("spec", "sync") or found.body.at("spec", "values", "instance", "sync")
    return _kustomization_of(sync, found.namespace) if sync and sync.string("url") else None


def _kustomization_of(sync: Placed, namespace: str) -> FoundObject:
    """Writes the Kustomization that the Flux Operator creates. All its lines lead to `sync`."""
    name, place = sync.string("name") or namespace, sync.at("path") or sync
    spec = {"path": sync.string("path"), "sourceRef": {"kind": sync.string("kind") or "GitRepository", "name": name}}
    text = json.dumps({"apiVersion": f"{_GROUP}/v1", "kind": "Kustomization", "metadata": {"name": name}, "spec": spec})
    return next(find_objects(text, sync.path, _KINDS, namespace, lambda _: place.span))
