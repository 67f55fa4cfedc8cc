"""Turns a Kustomize source of an Application into a build."""

import re

from qoslint.read.inputs import KUSTOMIZATION_NAMES
from qoslint.sources.gitops.argocd.sources import ApplicationSource
from qoslint.sources.gitops.builds import DeployedBuild
from qoslint.sources.gitops.deployments import Applied, Deployment, Walk
from qoslint.sources.gitops.errors import NotFollowedError
from qoslint.sources.kustomize.edits import KustomizationEdits
from qoslint.sources.kustomize.fields import items
from qoslint.sources.kustomize.graph import Graph
from qoslint.sources.placed import Placed
from qoslint.sources.repository import find_repository_files
from qoslint.syntax.nodes import entries_of, text_of
from qoslint.syntax.tree import Node

_IMAGE = re.compile(r"(?:(?P<name>[^=]*)=)?(?P<newName>[^@]*?)(?::(?P<newTag>[^:/@]*))?(?:@(?P<digest>.*))?", re.DOTALL)
_NO_RESTRICTOR = "LoadRestrictionsNone"


def deploy_kustomization(source: ApplicationSource) -> Deployment:
    if not source.has_any(KUSTOMIZATION_NAMES):
        at = source.spec.at("path") or source.spec
        raise source.repository.missing(f"has `kustomize`, but {source.path or '.'} has no kustomization file", at)
    build = DeployedBuild(
        folder=source.folder,
        root=source.repository.copy.root,
        edits=_read_edits(source),
        owner=source.application,
        walk=_with_capabilities(source),
        namespace=source.namespace,
        restricted=False,
    )
    deployment = build.deployment()
    repository = find_repository_files(source.walk.request, source.walk.root)
    if not build.needs_no_restrictor() or repository.mentions(_NO_RESTRICTOR):
        return deployment
    # The setting is often kept with Argo CD's own installation, so its absence is no proof of a fault.
    reason = (
        "loads files from outside its folder, so it builds only if argocd-cm has "
        f"`kustomize.buildOptions: --load-restrictor {_NO_RESTRICTOR}`, which is not in this repository"
    )

    def add_gap(applied: Applied) -> Applied:
        if applied.outputs:
            gap = source.application.gap(reason).with_note("it was checked as if it did")
            applied.part.contents.unchecked.append(gap)
        return applied

    return deployment.then(add_gap)


def _with_capabilities(source: ApplicationSource) -> Walk:
    """The source's `kubeVersion` and `apiVersions` go to helm for `helmCharts`."""
    request = source.walk.request
    version = re.search(r"1\.([0-9]{1,3})", source.spec.string("kustomize", "kubeVersion"))
    api_versions = source.spec.strings("kustomize", "apiVersions")
    target = request.target._replace(
        kube_minor=int(version[1]) if version else request.target.kube_minor,
        api_versions=api_versions or request.target.api_versions,
    )
    return source.walk._replace(request=request._replace(target=target))


def _read_edits(source: ApplicationSource) -> KustomizationEdits:
    kustomize = source.spec.at("kustomize")
    if kustomize is None:
        return KustomizationEdits()
    texts = {key: value for key, value in kustomize.entries().items() if kustomize.string(key)}
    annotations = kustomize.at("commonAnnotations")
    reaches_pods = kustomize.is_true("labelIncludeTemplates") or not kustomize.is_true("labelWithoutSelector")
    return KustomizationEdits(
        namespace=texts.get("namespace"),
        name_prefix=texts.get("namePrefix"),
        name_suffix=texts.get("nameSuffix"),
        patches=kustomize.items("patches"),
        components=_new_components(kustomize, source),
        images=tuple(_read_image(each, source.expand(each.string())) for each in kustomize.items("images")),
        replicas=tuple(map(_read_replicas, kustomize.items("replicas"))),
        labels=_expanded(kustomize.at("commonLabels"), source),
        labels_reach_pods=reaches_pods,
        annotations=_expanded(annotations, source) if kustomize.is_true("commonAnnotationsEnvsubst") else annotations,
    )


def _new_components(kustomize: Placed, source: ApplicationSource) -> tuple[Placed, ...]:
    """Mirrors `kustomize edit add component`, which skips one that is listed already."""
    repository, added = source.repository, {each.string(): each for each in kustomize.items("components")}
    file = Graph(repository.workspace).at(source.folder) if added else None
    listed = set(map(text_of, items(file.root, "components"))) if file else set()
    may_be_missing = kustomize.is_true("ignoreMissingComponents")
    return tuple(
        each
        for path, each in added.items()
        if path not in listed
        and (not may_be_missing or repository.workspace.exists(repository.join(source.path, path)))
    )


def _expanded(pairs: Placed | None, source: ApplicationSource) -> Placed | None:
    if pairs is None:
        return None
    texts = {key: source.expand(each.string()) for key, each in pairs.entries().items()}
    nodes = {key: node._replace(value=texts[key], plain=False) for key, node in entries_of(pairs.node).items()}
    return _with_entries(pairs, nodes)


def _read_image(entry: Placed, text: str) -> Placed:
    """Takes `old=new:tag` apart as `kustomize edit set image` does."""
    match = _IMAGE.fullmatch(text)
    assert match is not None
    parts = match.groupdict() if match["name"] else match.groupdict() | {"name": match["newName"], "newName": ""}
    return _with_entries(
        entry, {key: entry.node._replace(value=text, plain=False) for key, text in parts.items() if text}
    )


def _read_replicas(entry: Placed) -> Placed:
    """Argo CD takes a count in quotes too, and kustomize does not."""
    count = entry.at("count")
    if count is None or not count.string().isdecimal():
        raise NotFollowedError("has a count under `replicas` that is no number", count or entry, fatal=True)
    nodes = {key: value.node for key, value in entry.entries().items()}
    return _with_entries(entry, nodes | {"count": count.node._replace(plain=True)})


def _with_entries(entry: Placed, nodes: dict[str, Node]) -> Placed:
    return entry._replace(node=entry.node._replace(value=nodes, plain=False))
