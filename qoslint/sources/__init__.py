"""Finds what there is to render, and renders it. Each source fits `protocol.Source`. Internal."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from qoslint.read.inputs import CHART_FILE, KUSTOMIZATION_NAMES, InputFile, is_archive_name, is_manifest_name
from qoslint.sources.plain import PlainSource
from qoslint.sources.protocol import Gatherer, Renderers, Request, Source, Unit

# A folder that holds one of these files is read as a whole, and not file by file.
MARKER_FILES = (CHART_FILE, *KUSTOMIZATION_NAMES)
_DEPLOYING_KIND = (
    rb"kind['\"]?\s*:\s*['\"]?(?:Kustomization|HelmRelease|FluxInstance|ResourceSet|Application(?:Set)?)\b"
)


def find_gatherer(
    files: Sequence[InputFile], units: Sequence[Unit[Any]], request: Request, render: Renderers
) -> Gatherer | None:
    """Returns the gatherer of clusters, if any file seems to hold an object of Flux or Argo CD."""
    *rendered, plain = units
    assert isinstance(plain.source, PlainSource)
    marked = plain.source.search(plain.parameters, render.options, _may_deploy)
    paths = {file.path for file in files}
    if "." not in request.target.paths:  # so a root may build on files that were not listed
        paths.update(path for unit in rendered for path in unit.source.inputs(unit) or () if is_manifest_name(path))
    paths.difference_update(path for path, _ in plain.parameters)
    marked.update(path for path in paths if not is_archive_name(path) and request.workspace.derive(path, _may_deploy))
    if not marked:
        return None
    from qoslint.sources.gitops.gathering import ClusterGatherer

    return ClusterGatherer(request, marked, render)


def _may_deploy(data: bytes) -> bool:
    data = data.replace(b"\0", b"")  # as in UTF-16
    return (b"fluxcd." in data or b"argoproj.io" in data) and re.search(_DEPLOYING_KIND, data) is not None


def sources_for(files: Sequence[InputFile], request: Request) -> Iterator[Source[Any]]:
    """Yields the sources in the order in which they take their files. One with nothing to do is not even imported."""
    names = {file.path.rpartition("/")[2] for file in files}
    if CHART_FILE in names or any(map(is_archive_name, names)) or _leads_into_chart(request):
        from qoslint.sources.helm.source import HelmSource

        yield HelmSource(request)
    if not names.isdisjoint(KUSTOMIZATION_NAMES):
        from qoslint.sources.kustomize.source import KustomizeSource

        yield KustomizeSource(request)
    yield PlainSource(request)


def _leads_into_chart(request: Request) -> bool:
    workspace, paths = request.workspace, request.target.paths
    folders = {folder for path in paths if path != "-" for folder in workspace.folders_up_from(path)}
    return any(workspace.is_file(os.path.join(folder, CHART_FILE)) for folder in folders)
