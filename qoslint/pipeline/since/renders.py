"""What goes into each render of a target. One with the same bytes on both sides need not be made twice."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from qoslint.config.settings import Settings, Target
from qoslint.pipeline.since.paths import key_of
from qoslint.read.inputs import KUSTOMIZATION_NAMES, InputFile, find_inputs, is_chart, may_have_charts
from qoslint.sources.helm.archives import Allowance, ChartError
from qoslint.sources.helm.charts import Catalog, locked_versions
from qoslint.sources.helm.discovery import Found, ci_files, find_charts
from qoslint.sources.helm.folders import read_folder
from qoslint.sources.kustomize import kustomizations
from qoslint.sources.kustomize.graph import Graph
from qoslint.system.files import UnreadableError, shown


class Renders(NamedTuple):
    """By folder or archive. A digest is None where there is no telling what goes in."""

    charts: dict[str, bytes | None]
    roots: dict[str, bytes | None]
    chart_folders: frozenset[str]  # those of their dependencies too
    kustomized: frozenset[str]  # every file that a kustomization names, whether it exists or not

    def same_as(self, other: "Renders", *, shares_values: bool) -> set[str]:
        charts, roots = (
            {name for name, digest in mine.items() if digest and digest == theirs.get(name)}
            for mine, theirs in ((self.charts, other.charts), (self.roots, other.roots))
        )
        # Whether a supplied value is ignored depends on all the charts that get it.
        if shares_values and charts != self.charts.keys() | other.charts.keys():
            charts = set()
        # One folder may be both a chart and a root.
        both = (self.charts.keys() | other.charts.keys()) & (self.roots.keys() | other.roots.keys())
        return (charts | roots) - both


def renders_of(target: Target, settings: Settings) -> Renders:
    """On the side that the working directory is on."""
    files, catalog = find_inputs(target.paths, settings).files, Catalog(settings.pending)
    skipped = target.focus.skipped if target.focus else frozenset()
    # A cluster file may give the namespace and the version to render with.
    cluster = _digest(catalog, (file.path for file in find_inputs(target.cluster_files, settings).files))
    values = _digest(catalog, map(key_of, target.values))
    found: dict[str, list[Found]] = defaultdict(list)
    if may_have_charts(files, target.paths):
        all_found, files = find_charts(files, target.paths)
        for each in all_found:
            if each.path not in skipped:
                found[each.path].append(each)
    folders = {path: sorted({path, *catalog.local_dependencies(path)}) for path in found if is_chart(path)}
    of_folder = cache(partial(_folder_digest, catalog))
    charts = {
        path: _joined(cluster, values, *_chart_digests(ways, folders.get(path, []), catalog, of_folder))
        for path, ways in found.items()
    }
    roots, kustomized = _roots(files, catalog, skipped)
    roots = {name: _joined(cluster, digest) for name, digest in roots.items()}
    return Renders(charts, roots, frozenset(folder for each in folders.values() for folder in each), kustomized)


def dependencies(folder: str) -> dict[str, tuple[str, ...]]:
    """What a chart asks helm to download, by name."""
    catalog, locked = Catalog(), {}
    for lock in filter(os.path.isfile, (os.path.join(folder, name) for name in ("requirements.lock", "Chart.lock"))):
        try:
            locked = locked_versions(catalog.read(lock))
        except UnreadableError:
            continue
    return {
        each.name: (each.repository, each.version, locked.get(each.name, ""))
        for each in catalog.chart(folder).dependencies
        if each.can_be_fetched
    }


def _chart_digests(
    ways: list[Found], folders: list[str], catalog: Catalog, of_folder: Callable[[str], bytes | None]
) -> Iterator[bytes | None]:
    path = ways[0].path
    yield repr((sorted(ways), folders)).encode()
    yield from map(of_folder, folders)
    # .helmignore often hides these from the folder's digest.
    own = [each.values_file for each in ways if each.values_file]
    yield _digest(catalog, [*own, *ci_files(path)] if folders else [path])


def _folder_digest(catalog: Catalog, folder: str) -> bytes | None:
    try:
        files = read_folder(folder, catalog, Allowance())
    except ChartError:
        return None
    return _joined(*(part for name, file in files.items() for part in (os.fsencode(name), file.data)))


def _roots(
    files: list[InputFile], catalog: Catalog, skipped: frozenset[str]
) -> tuple[dict[str, bytes | None], frozenset[str]]:
    if not any(os.path.basename(path) in KUSTOMIZATION_NAMES for path, _ in files):
        return {}, frozenset()
    graph = Graph(catalog.pending)
    found = kustomizations(files, graph)
    closures = {name: graph.closure(config) for name, config in found.items() if name not in skipped}
    paths = {name: sorted(map(shown, closure.files)) for name, closure in closures.items()}
    roots = {root.path for root in graph.roots(found.values())}
    digests = {
        name: None if closure.charts else _digest(catalog, paths[name])
        for name, closure in closures.items()
        if found[name].path in roots
    }
    homes = (shown(home.path) for closure in closures.values() for home in closure.charts)
    return digests, frozenset((*homes, *(path for each in paths.values() for path in each)))


def _digest(catalog: Catalog, paths: Iterable[str]) -> bytes | None:
    parts = []
    for path in paths:
        try:
            parts += [os.fsencode(path), catalog.read(path)]
        except UnreadableError:
            return None
    return _joined(*parts)


def _joined(*parts: bytes | None) -> bytes | None:
    whole = hashlib.sha256()
    for part in parts:
        if part is None:
            return None
        whole.update(b"%d:" % len(part))
        whole.update(part)
    return whole.digest()
