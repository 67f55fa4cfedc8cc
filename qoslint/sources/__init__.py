"""Finds what there is to render, and renders it. Each source fits `protocol.Source`. Internal."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

from qoslint.read.inputs import CHART_FILE, KUSTOMIZATION_NAMES, InputFile, is_archive_name
from qoslint.sources.plain import PlainSource
from qoslint.sources.protocol import Request, Source

# A folder that holds one of these files is read as a whole, and not file by file.
MARKER_FILES = (CHART_FILE, *KUSTOMIZATION_NAMES)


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
