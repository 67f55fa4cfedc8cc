"""Renders the charts of a target side by side."""

import re
import shutil
import threading
from collections.abc import Callable
from functools import partial

from qoslint.config.settings import Settings, Target
from qoslint.model.result import RunError
from qoslint.model.scope import Contents, GapKind, Part
from qoslint.model.scope_id import ScopeId
from qoslint.read.inputs import InputFile, is_chart
from qoslint.read.objects import ReadOptions
from qoslint.sources.helm import program
from qoslint.sources.helm.archives import MAX_BYTES, ChartError
from qoslint.sources.helm.charts import Catalog
from qoslint.sources.helm.discovery import Found, ci_files, find_charts
from qoslint.sources.helm.folders import File
from qoslint.sources.helm.packages import Assembler, Package
from qoslint.sources.helm.rendering import Rendered, Renderer, Setup, failed
from qoslint.sources.helm.values import text_of
from qoslint.system.files import STDIN, UnreadableError, read_bytes, shown
from qoslint.system.process import in_parallel

DEFAULT_RELEASE = "release-name"
_MAX_FALLBACKS = 5


def load(
    files: list[InputFile], target: Target, context: ReadOptions, settings: Settings
) -> tuple[list[Part], list[InputFile]]:
    charts, rest = find_charts(files, target.paths)
    skipped = target.focus.skipped if target.focus else frozenset()
    is_whole = not any(found.path in skipped for found in charts)
    charts = [found for found in charts if found.path not in skipped]
    if not charts:
        return [], rest
    catalog = Catalog(settings.pending)
    supplied = tuple(_values_file(STDIN if path == "-" else shown(path or "."), catalog) for path in target.values)
    helm, named = _helm(target, context, settings), frozenset(found.values_file for found in charts)
    setup = Setup(helm, context, supplied, target.sets, settings.options.allow_network, named)
    jobs = [
        job for found in charts for job in _Chart(found, catalog, setup, target.name).jobs(settings.options.ci_values)
    ]
    renders = list(filter(None, in_parallel(lambda job: job(), jobs, "Rendering charts")))
    parts = _without_shared_values(list({each.part.id: each for each in renders}.values()), supplied, is_whole)
    for part in parts[:1]:
        # For excerpts: a values file may be a pipe, or not yet written.
        unsaved = (*supplied, *(File(data, path) for path, data in settings.pending.items()))
        part.contents.texts.update({file.path: text_of(file) for file in unsaved})
    return parts, [file for file in rest if all(file.path != each.path for each in supplied)]


def _helm(target: Target, context: ReadOptions, settings: Settings) -> program.Helm:
    patch = re.search(r"1\.[0-9]+\.[0-9]+\S*", settings.options.kube_version or "")
    flags = [f"--namespace={context.namespace}", f"--kube-version={patch[0] if patch else f'1.{context.kube_minor}.0'}"]
    flags += [f"--api-versions={version}" for version in target.api_versions]
    return program.Helm(tuple(flags), target.release_name or DEFAULT_RELEASE)


def _values_file(path: str, catalog: Catalog) -> File:
    try:
        return File(catalog.read(path), path)
    except UnreadableError as error:
        raise RunError(f"values file {path}: {error}") from None


def _without_shared_values(renders: list[Rendered], supplied: tuple[File, ...], is_whole: bool) -> list[Part]:
    """Values that go to several charts are ignored only if none of them has a use for them."""
    parts = []
    used = {key for render in renders for key in render.used_keys}
    all_rendered = is_whole and all(part.trace or not part.contents.unchecked for part, _ in renders)
    shared = {file.path for file in supplied}
    for part, _ in renders:
        ignored = [
            key
            for key in part.ignored_values
            if (key.span.line and key.span.path not in shared) or (all_rendered and key.value not in used)
        ]
        parts.append(part._replace(ignored_values=tuple(ignored)))
    return parts


class _Chart:
    """The renders of one chart. The first to start puts it together for all."""

    def __init__(self, found: Found, catalog: Catalog, setup: Setup, target: str) -> None:
        self._id = ScopeId(target=target, source="helm", path=found.path)
        self._found, self._catalog, self._setup = found, catalog, setup
        self._is_folder = is_chart(found.path)
        self._lock = threading.Lock()
        self._package: Package | None = None

    def jobs(self, with_ci_values: bool) -> list[Callable[[], Rendered | None]]:
        path, _, values_file = self._found
        if self._is_folder and self._catalog.chart(path).is_library:
            return [partial(_library, self._id)]
        examples = ci_files(path) if with_ci_values and self._is_folder and not values_file else []
        return [partial(self._render, each) for each in (values_file, *examples)]

    def _render(self, values_file: str) -> Rendered | None:
        path = self._found.path
        name = self._id._replace(variant=values_file.removeprefix(path + "/"))
        try:
            package = self._assembled()
        except ChartError as error:
            # An archive that was only met in a folder may never have been a chart.
            return failed(name, path, str(error), fatal=self._is_folder or self._found.named)
        if package is None:
            return failed(name, path, "not a packaged chart: it has no Chart.yaml") if self._found.named else None
        if package.chart.is_library:
            return _library(self._id)
        if shutil.which("helm") is None:
            return failed(name, path, program.MISSING, kind=GapKind.NO_PROGRAM)
        if values_file:
            own = (_values_file(values_file, self._catalog),)
            return Renderer(name, package, self._setup, own, values_file in ci_files(path)).run()
        examples = ci_files(path)[:_MAX_FALLBACKS] if self._is_folder and not self._setup.has_values else []
        return Renderer(name, package, self._setup).run(_values_file(each, self._catalog) for each in examples)

    def _assembled(self) -> Package | None:
        with self._lock:
            if self._package is None:
                path = self._found.path
                assembler = Assembler(self._catalog, program.fetch if self._setup.allow_network else None)
                self._package = assembler.folder(path) if self._is_folder else assembler.archive(_archive(path))
            return self._package


def _archive(path: str) -> File:
    try:
        return File(read_bytes(path, MAX_BYTES), path, True)
    except UnreadableError as error:
        raise ChartError(str(error)) from None


def _library(scope: ScopeId) -> Rendered:
    return Rendered(Part(scope, Contents(), remarks=(f"{scope.path} is a library chart, and was passed over",)))
