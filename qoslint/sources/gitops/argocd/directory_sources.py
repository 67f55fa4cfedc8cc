"""Reads the plain manifests of an Application's folder."""

from collections.abc import Iterator, Sequence
from functools import partial

from qoslint.model.scope import Contents, Gap, GapKind, Part
from qoslint.model.scope_id import ScopeId
from qoslint.read import manifests
from qoslint.sources import globs
from qoslint.sources.gitops.argocd.sources import ApplicationSource
from qoslint.sources.gitops.argocd.syncing import find_skipped
from qoslint.sources.gitops.braces import expand_braces
from qoslint.sources.gitops.deployments import Applied, Deployment, Output
from qoslint.sources.gitops.document_hashes import with_document_hashes
from qoslint.sources.gitops.skipped_objects import without_objects
from qoslint.system.files import UnreadableError

_SUFFIXES = (".yaml", ".yml", ".json", ".jsonnet")
_SKIP_MARKER = b"+argocd:skip-file-rendering"
_STEP_FOR_NO_MANIFEST = "check its `path`, and `directory.recurse` if the manifests are in folders below it"


def deploy_directory(source: ApplicationSource) -> Deployment:
    paths = list(_list_manifests(source))
    return Deployment(path=source.folder, inputs=paths, render=partial(_read, source, paths))


def _list_manifests(source: ApplicationSource) -> Iterator[str]:
    include = expand_braces(source.spec.string("directory", "include") or "*")
    exclude = expand_braces(source.spec.string("directory", "exclude"))
    recurses = source.spec.is_true("directory", "recurse")
    suffixes = "" if source.spec.is_true("directory", "disableExtensionFilter") else _SUFFIXES
    excluded = source.walk.request.excluded
    for name in source.repository.list_files(source.path, lambda name: name.endswith(suffixes), excluded):
        is_included = any(globs.matches_whole(each, name) for each in include)
        if is_included and (recurses or "/" not in name) and not any(globs.matches_whole(e, name) for e in exclude):
            yield source.repository.join(source.path, name)


def _read(source: ApplicationSource, paths: Sequence[str]) -> Applied:
    contents, outputs = Contents(), []
    options = source.walk.options._replace(namespace=source.namespace, is_applied_as_is=True)
    for path in paths:
        try:
            data = source.repository.workspace.read(path)
        except UnreadableError as error:
            contents.unchecked.append(Gap(path, str(error), fatal=True))
            continue
        if _SKIP_MARKER in data:
            continue
        if path.endswith(".jsonnet"):  # it may import any file, so its own text does not tell whether it changed
            step = f"{source.application.ref} deploys it, so check its output"
            contents.unchecked.append(Gap(path, "is Jsonnet, which qoslint does not run", step=step))
        else:
            first = len(contents.unchecked)
            text = manifests.read_bytes(_without_skipped(data, path, source), path, options, contents)
            contents.unchecked[first:] = with_document_hashes(contents.unchecked[first:], text)
            outputs.append(Output(path=path, text=text, namespace=source.namespace))
    if not paths:
        gap = source.application.gap(f"finds no manifest in {source.path or '.'}")
        contents.unchecked.append(gap._replace(kind=GapKind.NO_OBJECT, step=_STEP_FOR_NO_MANIFEST))
    return Applied(part=Part(id=ScopeId(), contents=contents), outputs=outputs)


def _without_skipped(data: bytes, path: str, source: ApplicationSource) -> bytes:
    whole = Output(path=path, text=source.repository.workspace.text(path), namespace=source.namespace)
    skipped = find_skipped(whole)
    return without_objects(whole, skipped).text.encode() if skipped else data
