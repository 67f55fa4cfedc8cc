"""Finds what there is to render, and renders it. Each source fits `protocol.Source`. Internal."""

import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from qoslint.read.inputs import CHART_FILE, KUSTOMIZATION_NAMES, InputFile, is_archive_name, is_manifest_name
from qoslint.sources.plain import PlainSource
from qoslint.sources.protocol import Gatherer, Request, Source, Unit

# A folder that holds one of these files is read as a whole, and not file by file.
MARKER_FILES = (CHART_FILE, *KUSTOMIZATION_NAMES)
_DEPLOYING_KIND = r"kind['\"]?\s*:\s*['\"]?(?:Kustomization|HelmRelease|FluxInstance|Application|ApplicationSet)\b"


def find_gatherer(files: Sequence[InputFile], units: Sequence[Unit[Any]], request: Request) -> Gatherer | None:
    """Returns the gatherer of clusters, if any file seems to hold an object of Flux or Argo CD."""
    paths = {file.path for file in files}
    if "." not in request.target.paths:  # so a root may build on files that were not listed
        paths.update(path for unit in units for path in unit.source.inputs(unit) or () if is_manifest_name(path))
    texts = ((path, request.workspace.text(path)) for path in paths if not is_archive_name(path))
    marked = frozenset(
        path
        for path, text in texts
        if ("fluxcd." in text or "argoproj.io" in text) and re.search(_DEPLOYING_KIND, text)
    )
    if not marked:
        return None
    from qoslint.sources.clusters.gathering import ClusterGatherer

    return ClusterGatherer(request, marked)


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
