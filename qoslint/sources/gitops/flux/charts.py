"""Finds the chart of a HelmRelease, and the values files that are named with it."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from qoslint.model.scope import STEP_FOR_A_PATCH
from qoslint.model.spelling import excerpted
from qoslint.read.inputs import CHART_FILE
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.charts.folders import File
from qoslint.sources.charts.values import VALUES_FILE
from qoslint.sources.gitops.deployments import Walk
from qoslint.sources.gitops.flux.artifacts import Artifact
from qoslint.sources.gitops.flux.entry_points import join_inside
from qoslint.sources.gitops.flux.oci_charts import find_oci_chart
from qoslint.sources.gitops.flux.sources import find_artifact, find_declared
from qoslint.sources.gitops.flux.unknown_variables import require_known
from qoslint.sources.gitops.objects import FoundObject, key_of
from qoslint.sources.gitops.release_charts import load_chart
from qoslint.sources.placed import Placed
from qoslint.sources.remote.copies import Copy
from qoslint.sources.remote.urls import UnavailableError
from qoslint.system.files import UnreadableError, shown
from qoslint.workspace import Workspace


class ReleaseChart(NamedTuple):
    copy: Copy
    values_files: tuple[File, ...] = ()
    replaces_defaults: bool = False
    looked_for: tuple[str, ...] = ()
    artifact: Artifact | None = None  # that it is in, unless it is packaged


def find_chart(found: FoundObject, spec: Placed, walk: Walk) -> ReleaseChart:
    if (template := spec.at("chart", "spec")) and template.string("sourceRef", "name"):
        return _find_chart_of(template, found.namespace, walk)
    reference = spec.at("chartRef")
    if reference is None:
        raise UnavailableError("names no chart, so it may be a patch", step=STEP_FOR_A_PATCH)
    if reference.string("kind") == "ExternalArtifact":
        artifact = find_artifact(key_of(reference, found.namespace), walk)
        # helm takes the first folder of an archive for the chart.
        folders = (name.partition("/")[0] for name in artifact.files if name.partition("/")[2] == CHART_FILE)
        return _find_in_artifact(artifact, next(folders, "."), [], is_strict=True)
    source = find_declared(key_of(reference, found.namespace), walk)
    if source.kind == "OCIRepository":
        return ReleaseChart(copy=find_oci_chart(source, walk))
    return _find_chart_of(source.spec, source.namespace, walk)


def _find_chart_of(spec: Placed, namespace: str, walk: Walk) -> ReleaseChart:
    """Reads the spec of a HelmChart. Values files start at a git source's root, and at a packaged chart's own."""
    key, name = key_of(spec.at("sourceRef") or spec, namespace), spec.string("chart")
    names = [each.string() for each in (*spec.items("valuesFiles"), *filter(None, [spec.at("valuesFile")]))]
    require_known("the name, version or values files of its chart", name, spec.string("version"), *names)
    is_strict = not spec.is_true("ignoreMissingValuesFiles")
    if key[0] != "HelmRepository":
        return _find_in_artifact(find_artifact(key, walk), name, names, is_strict=is_strict)
    url = find_declared(key, walk).body.string("spec", "url")
    require_known("the address of its chart", url)
    copy = walk.remotes.find_chart(url, name, spec.string("version"))
    files = _present(names, [_read_packaged(copy, each, walk) for each in names], is_strict=is_strict)
    return ReleaseChart(copy=copy, values_files=files, replaces_defaults=bool(files))


def _find_in_artifact(artifact: Artifact, name: str, names: Sequence[str], *, is_strict: bool) -> ReleaseChart:
    """What a generator merges into a values file is given to helm after that file, which merges in the same way."""
    folder, workspace = join_inside(artifact.copy.path, name), artifact.workspace
    head = os.path.join(workspace.real(folder), CHART_FILE)
    if workspace.is_file(head) and (reason := artifact.absence(head)):
        raise UnavailableError("did not render", f"the chart {excerpted(name, 200)} {reason}")
    paths = [join_inside(artifact.copy.path, each) for each in names]
    read = [None if artifact.absence(path) else _read_file(workspace, path) for path in paths]
    files = list(_present(names, read, is_strict=is_strict))
    replaces_defaults = bool(files)
    merged = [
        shown(each) for path in paths or [os.path.join(folder, VALUES_FILE)] for each in artifact.merged_into(path)
    ]
    files += _present(merged, [_read_file(workspace, path) for path in merged], is_strict=True)
    return ReleaseChart(
        artifact.copy._replace(path=folder), tuple(files), replaces_defaults, (*paths, *merged), artifact
    )


def _present(names: Sequence[str], files: Sequence[File | None], *, is_strict: bool) -> tuple[File, ...]:
    missing = [each for each, file in zip(names, files, strict=True) if file is None]
    if missing and is_strict:
        raise UnavailableError("did not render", f"the values file {excerpted(missing[0], 200)} cannot be read")
    return tuple(filter(None, files))


def _read_file(workspace: Workspace, path: str) -> File | None:
    try:
        return File(data=workspace.read(path), path=shown(workspace.real(path))) if workspace.is_file(path) else None
    except UnreadableError:
        return None


def _read_packaged(chart: Copy, name: str, walk: Walk) -> File | None:
    try:
        return load_chart(chart, walk).files.get(os.path.normpath(name).replace(os.sep, "/"))
    except ChartError as error:
        raise UnavailableError("did not render", str(error)) from None
