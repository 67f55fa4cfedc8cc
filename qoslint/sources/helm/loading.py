"""Puts a chart together with its dependencies and its values files, and hands it to the renderer."""

import shutil
from collections.abc import Iterable
from functools import cache, partial

from qoslint.model.result import RunError
from qoslint.model.scope import ChartAudit, Contents, Gap, GapKind, Part
from qoslint.model.scope_id import ScopeId
from qoslint.read.reader import ReadOptions
from qoslint.sources.charts import program
from qoslint.sources.charts.archives import MAX_BYTES
from qoslint.sources.charts.catalog import Catalog
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.charts.folders import File
from qoslint.sources.charts.packages import Assembler, Fetch, Package
from qoslint.sources.charts.schemas import is_self_contained
from qoslint.sources.charts.values import VALUES_FILE
from qoslint.sources.helm.discovery import ChartFinder
from qoslint.sources.helm.releases import Release
from qoslint.sources.helm.rendering import Renderer, RenderOptions, not_rendered, without_helm
from qoslint.sources.protocol import Rendered, Request
from qoslint.system.files import UnreadableError
from qoslint.system.memo import Memo

_MAX_FALLBACKS = 5


class ChartLoader:
    """Renders run side by side. Of those for one chart, the first to start puts it together for all."""

    def __init__(self, catalog: Catalog, finder: ChartFinder, request: Request, fetch: Fetch) -> None:
        self._catalog, self._finder, self._request, self._fetch = catalog, finder, request, fetch
        self._packages = Memo()

    def render(self, scope: ScopeId, release: Release, read_options: ReadOptions) -> Rendered | None:
        (path, is_named, values_file), options = release.chart, self._render_options(release, read_options)
        is_folder = self._catalog.is_chart(path)
        if is_folder and self._catalog.chart(path).is_library:
            return _library(scope)
        try:
            package = self._packages.once(path, partial(self._assemble, path))
        except ChartError as error:
            # An archive that was only met in a folder may never have been a chart.
            return not_rendered(scope, Gap(path, str(error), fatal=is_folder or is_named))
        if package is None:
            gap = Gap(path, "not a packaged chart: it has no Chart.yaml", fatal=True)
            return not_rendered(scope, gap) if is_named else None
        if package.chart.is_library:
            return _library(scope)
        if shutil.which("helm") is None:
            return not_rendered(scope, without_helm(path))
        renderer, examples = Renderer(scope=scope, package=package, options=options), self._finder.ci_files(path)
        if values_file:
            own_values = (self._values_file(values_file),)
            return _list_schemas(
                renderer._replace(own_values=own_values, are_examples=values_file in examples).run(), package
            )
        examples = [] if options.has_values else examples[:_MAX_FALLBACKS]
        rendered = _list_schemas(renderer.run(map(self._values_file, examples)), package)
        return _offer_audit(rendered, renderer, map(self._values_file, examples))

    def _render_options(self, release: Release, read_options: ReadOptions) -> RenderOptions:
        version = program.kube_version(self._request.options, read_options.kube_minor)
        flags = program.common_flags(read_options.namespace, version, release.api_versions)
        return RenderOptions(
            helm=program.Helm(
                flags=flags,
                release_name=release.name,
                request=self._request,
                has_users_sets=bool(release.sets),
            ),
            read_options=read_options,
            values=tuple(map(self._values_file, release.values)),
            sets=release.sets,
            is_environment=self._finder.is_environment,
        )

    def _values_file(self, path: str) -> File:
        try:
            return File(data=self._catalog.workspace.read(path), path=path)
        except UnreadableError as error:
            raise RunError(f"values file {path}: {error}") from None

    def _assemble(self, path: str) -> Package | None:
        assembler = Assembler(self._catalog, self._fetch)
        return assembler.folder(path) if self._catalog.is_chart(path) else assembler.archive(self._archive(path))

    def _archive(self, path: str) -> File:
        try:
            return File(data=self._catalog.workspace.read(path, MAX_BYTES), path=path, packaged=True)
        except UnreadableError as error:
            raise ChartError(str(error)) from None


def _list_schemas(rendered: Rendered, package: Package) -> Rendered:
    """Lists the schemas that helm was not given, since it may refuse values that passed without them."""
    files = (member.files.get(program.SCHEMA_FILE) for _, member in package.members() if rendered.details)
    reason = (
        "the values were not checked against this schema, since it refers to another file or an address, or is not JSON"
    )
    rendered.part.contents.unchecked += (
        Gap(file.path, reason, kind=GapKind.SCHEMA, content=hash(file.data))
        for file in dict.fromkeys(files)
        if file and not is_self_contained(file.data)
    )
    return rendered


def _offer_audit(rendered: Rendered, renderer: Renderer, examples: Iterable[File]) -> Rendered:
    def run() -> tuple[Part, ...]:
        from qoslint.sources.helm.audit.parts import audit_chart  # most runs audit nothing

        reported = {key.value for key in rendered.part.ignored_values}
        return audit_chart(renderer, examples, reported, has_rendered=rendered.details is not None)

    # A library's helpers are a part of the chart's own templates.
    members = (member for route, member in renderer.package.members() if not route or member.chart.is_library)
    files = (each for member in members for each in member.files.items())
    own = tuple((name, file.data) for name, file in files if name.startswith(("templates/", VALUES_FILE)))
    idle = rendered.details.idle_templates if rendered.details else ()
    auditor = ChartAudit(run=cache(run), own_files=hash(own), idle_templates=idle)
    return rendered._replace(part=rendered.part._replace(auditor=auditor))


def _library(scope: ScopeId) -> Rendered:
    remark = f"{scope.path} is a library chart, and was skipped"
    return Rendered(Part(id=scope, contents=Contents(), remarks=(remark,)))
