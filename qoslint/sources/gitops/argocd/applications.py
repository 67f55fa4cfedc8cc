"""Turns each source of an Application into the render that Argo CD's repo server makes of it."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from qoslint.model.scope import STEP_FOR_A_PATCH, Contents, Gap
from qoslint.model.spelling import excerpted, listed
from qoslint.read.inputs import CHART_FILE, KUSTOMIZATION_NAMES
from qoslint.read.placeholders import has_placeholder
from qoslint.sources.gitops.argocd.directory_sources import deploy_directory
from qoslint.sources.gitops.argocd.installation import destination_of, instance_name
from qoslint.sources.gitops.argocd.repositories import (
    SourceRepository,
    also_reading,
    find_repository,
    open_copy,
    read_url,
)
from qoslint.sources.gitops.argocd.sources import ApplicationSource, list_sources
from qoslint.sources.gitops.argocd.syncing import deploy_namespace, drop_skipped
from qoslint.sources.gitops.deployments import Applied, Deployment, Walk
from qoslint.sources.gitops.errors import FOLDER_BY_ITSELF, NotFollowedError
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.mixed_trees import Mixed, TooLargeError
from qoslint.sources.placed import Placed
from qoslint.sources.remote import urls
from qoslint.system.memo import Memo

_UNPACK = "unpack it, and name its folder under `sources`"
_TOOLS = ("helm", "kustomize", "directory")
# These only say how other fields apply, so they do not make a block count.
_MODIFIERS = (
    "commonAnnotationsEnvsubst",
    "forceCommonAnnotations",
    "forceCommonLabels",
    "labelIncludeTemplates",
    "labelWithoutSelector",
)


def follow_application(found: FoundObject, walk: Walk) -> list[Deployment | Gap]:
    sources = list_sources(found)
    if not sources:
        return [found.gap("has no source, so it may be a patch", step=STEP_FOR_A_PATCH)]
    if has_placeholder(found.name + found.body.string("spec", "destination", "namespace")):
        return [found.gap("has a placeholder in its name or namespace")]
    if all(found.body.string("spec", "destination", key) for key in ("server", "name")):
        reason = "has both a server and a name as its destination, which Argo CD refuses"
        return [found.gap(reason, found.body.at("spec", "destination"), fatal=True)]
    deployments, gaps = [], []
    for source in sources:
        if source.string("ref") and not (source.string("path") or source.string("chart")):
            continue
        try:
            deployments.append(_deploy(_normalize(source), found, walk))
        except NotFollowedError as error:
            gaps.append(error.as_gap(found))
        except urls.UnavailableError as error:
            gaps.append(found.unavailable(error))
    destination = destination_of(found, walk)
    deployments = [*_let_last_win(deployments), *(deploy_namespace(found, walk) if deployments else ())]
    return [*(each._replace(destination=destination) for each in deployments), *gaps]


def _normalize(spec: Placed) -> Placed:
    """Mirrors NormalizeSource: a block that sets nothing, as with `recurse: false`, does not choose its tool."""
    kept = {key: each.node for key, each in spec.entries().items() if key not in _TOOLS or _sets_anything(each)}
    return spec._replace(node=spec.node._replace(value=kept))


def _sets_anything(block: Placed) -> bool:
    fields = block.entries().items()
    return any(_sets_anything(each) if key == "jsonnet" else each.data for key, each in fields if key not in _MODIFIERS)


def _deploy(spec: Placed, found: FoundObject, walk: Walk) -> Deployment:
    _refuse_plugin(spec)
    if _is_packaged_chart(spec, walk):
        return _deploy_with("helm", ApplicationSource(spec, found, walk, _find_chart(spec, walk), path=""))
    path = spec.string("path")
    repository = find_repository(spec, spec.string("targetRevision"), walk, wanted_folder=path)
    folder, at = repository.join(path), spec.at("path") or spec
    if reason := "it leads outside the repository" if os.path.isabs(path) else repository.workspace.refusal(folder):
        raise NotFollowedError(f"has the path {excerpted(path, 200)}, which is not read: {reason}", at, fatal=True)
    if not repository.workspace.is_folder(folder):
        raise repository.missing(f"has the path {excerpted(path, 200)}, which is no folder", at)
    source = ApplicationSource(spec, found, walk, repository, path)
    names = (repository.join(path, name) for name in _override_files(source))
    overrides = list(filter(None, (repository.read_yaml(n, spec) for n in names if repository.workspace.is_file(n))))
    source = source._replace(spec=_apply_overrides(spec, overrides))
    _refuse_plugin(source.spec)
    return also_reading(_deploy_with(_choose_tool(source), source), overrides).with_remarks(repository.copy.remark)


def _is_packaged_chart(spec: Placed, walk: Walk) -> bool:
    """An `oci://` artifact is rendered like a folder in git, but helm can download it only if it is a chart."""
    url = spec.string("repoURL")
    if spec.string("chart") or urls.scheme(url) != "oci":
        return bool(spec.string("chart"))
    is_other = bool(spec.string("path").strip("./") or spec.at("kustomize") or spec.at("directory"))
    if not walk.remotes.is_configured(url):
        if is_other:
            raise urls.UnavailableError(f"needs the OCI artifact {url}", step=_UNPACK)
        return True
    try:
        return not is_other and bool(_find_chart(spec, walk))
    except urls.UnavailableError:
        return False


def _override_files(source: ApplicationSource) -> tuple[str, str]:
    """A file that is named for the namespace too shows that the Application is outside Argo CD's own."""
    found = source.application
    plain, qualified = (f".argocd-source-{name}.yaml" for name in (found.name, f"{found.namespace}_{found.name}"))
    is_plain = source.has_any([plain]) and instance_name(found, source.walk) == found.name
    return ".argocd-source.yaml", plain if is_plain else qualified


def _deploy_with(tool: str, source: ApplicationSource) -> Deployment:
    """Imports a tool's code only now, since it is large and many Applications name repositories that are not here."""
    if tool == "helm":
        from qoslint.sources.gitops.argocd.helm_sources import deploy_chart

        return deploy_chart(source).then(partial(drop_skipped, walk=source.walk))
    if tool == "kustomize":
        from qoslint.sources.gitops.argocd.kustomize_sources import deploy_kustomization

        return deploy_kustomization(source).then(partial(drop_skipped, walk=source.walk))
    return deploy_directory(source)


def _refuse_plugin(spec: Placed) -> None:
    if spec.at("plugin"):
        reason, note = "is rendered by a plugin, which qoslint does not run", FOLDER_BY_ITSELF
        raise NotFollowedError(reason, note=note if spec.string("path") else "", step="check the plugin's output")


def _find_chart(spec: Placed, walk: Walk) -> SourceRepository:
    version = spec.string("targetRevision")
    url = read_url(spec, version)
    # Argo CD names a registry of charts without a scheme.
    copy = walk.remotes.find_chart(url if urls.scheme(url) else f"oci://{url}", spec.string("chart"), version)
    return open_copy(copy, walk)


def _apply_overrides(spec: Placed, patches: Sequence[Placed]) -> Placed:
    """Mirrors mergeSourceParameters. Argo CD Image Updater writes such files."""
    if not patches:
        return spec
    merged = Mixed.of(spec)
    for patch in map(Mixed.of, patches):
        tools = {key: value for key, value in patch.entries.items() if key in (*_TOOLS, "plugin")}
        merged = merged.merge(patch._replace(value=tools), null_deletes=True)
    try:
        return merged.write(f"{spec.span} (with its overrides)")
    except TooLargeError:
        raise NotFollowedError("is too large to read with its overrides", fatal=True) from None


def _choose_tool(source: ApplicationSource) -> str:
    named = [tool for tool in _TOOLS if source.spec.at(tool)]
    if len(named) > 1:
        raise NotFollowedError(
            f"has both {listed(named)} in one source, which Argo CD refuses", source.spec, fatal=True
        )
    if named:
        return named[0]
    if source.has_any(KUSTOMIZATION_NAMES):
        return "kustomize"
    return "helm" if source.has_any([CHART_FILE]) else "directory"


def _let_last_win(deployments: Sequence[Deployment]) -> Iterator[Deployment]:
    """If several sources have an object, Argo CD applies that of the last one."""
    memo = Memo()
    renders = [partial(memo.once, index, each.render) for index, each in enumerate(deployments)]
    for index, each in enumerate(deployments):
        inputs = [path for own in deployments[index:] for path in own.inputs]
        yield each._replace(inputs=inputs, render=partial(_without_replaced, renders[index], renders[index + 1 :]))


def _without_replaced(render: Callable[[], Applied], later: Sequence[Callable[[], Applied]]) -> Applied:
    applied, others = render(), Contents.joined(each().part.contents for each in later)
    replaced = {each.declaration.ref for each in others.manifests} | {each.declaration.ref for each in others.policies}
    own = applied.part.contents
    own.manifests = [each for each in own.manifests if each.declaration.ref not in replaced]
    own.policies = [each for each in own.policies if each.declaration.ref not in replaced]
    return applied
