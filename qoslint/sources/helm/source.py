"""The source for Helm charts. It has a unit for each chart and set of values."""

import os
import re
from collections.abc import Collection, Iterator, Sequence, Set
from functools import cache, cached_property, partial
from itertools import chain
from typing import TYPE_CHECKING

from qoslint.model.scope import Contents, GapKind, Part
from qoslint.model.scope_id import DEFAULT_RELEASE, ScopeId
from qoslint.model.spelling import counted, listed
from qoslint.read.inputs import CHART_FILE, InputFile, input_name, is_archive_name
from qoslint.read.reader import ReadOptions
from qoslint.sources.charts.archives import Allowance
from qoslint.sources.charts.catalog import Catalog, Dependency, joined, locked_versions
from qoslint.sources.charts.constraints import satisfies
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.charts.folders import list_folder, list_links
from qoslint.sources.helm.dependencies import RemoteDependencies
from qoslint.sources.helm.discovery import ChartFinder, FoundChart
from qoslint.sources.helm.releases import Release, ValuesUse
from qoslint.sources.helm.saved_output import is_saved_output
from qoslint.sources.protocol import Download, Rendered, Request, Source, Unit

if TYPE_CHECKING:
    from qoslint.sources.helm.loading import ChartLoader

_FILES = re.compile(rb"Files(?<!\wFiles)\b")  # the whole word. A search that starts with fixed text is quicker


class HelmSource(Source[Release]):
    activity = "Rendering charts"
    takes_values = True

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self._remote = RemoteDependencies(request)
        self._catalog = Catalog(request.workspace, self._remote.configured_folder)
        self._finder = ChartFinder(self._catalog)
        self._local_dependencies = cache(self._catalog.local_dependencies)
        self._links = cache(partial(list_links, catalog=self._catalog))
        self._values = tuple(map(input_name, request.target.values))
        self._given = set(map(input_name, request.target.paths))
        self._saved_output: set[str] = set()  # files that were skipped

    def discover(self, files: list[InputFile]) -> tuple[list[Unit[Release]], list[InputFile]]:
        paths = self.request.target.paths
        charts, rest = self._finder.find(files, paths, with_environments=self.request.chooses_values)
        given = {"", *self._given}
        units = {
            unit.scope: unit
            for chart in charts
            for unit in self._units(chart, is_alternative=chart.values_file not in given)
        }
        names = {self._catalog.chart(chart.path).name for chart in charts if self._catalog.is_chart(chart.path)}
        self._saved_output = {file.path for file in rest if names and self._is_saved_output(file, names)}
        taken = {*self._saved_output, *self._values} if units else ()
        return list(units.values()), [file for file in rest if file.path not in taken]

    def _is_saved_output(self, file: InputFile, chart_names: Collection[str]) -> bool:
        return not file.named and is_saved_output(file.path, self.workspace.read_if_there(file.path), chart_names)

    def _units(self, chart: FoundChart, *, is_alternative: bool) -> Iterator[Unit[Release]]:
        target, is_folder = self.request.target, self._catalog.is_chart(chart.path)
        values_files = [chart.values_file]
        if is_folder and self._catalog.chart(chart.path).is_library:
            values_files, is_alternative = [""], False
        elif is_folder and self.request.options.ci_values and not chart.values_file:
            values_files += self._finder.ci_files(chart.path)
        for file in values_files:
            release = Release(
                chart=chart._replace(values_file=file),
                name=target.release_name or DEFAULT_RELEASE,
                values=self._values,
                sets=target.sets,
                api_versions=target.api_versions,
            )
            variant = file.removeprefix(f"{chart.path}/")
            scope = ScopeId(target=target.name, source="helm", path=chart.path, variant=variant)
            found_by = file or (joined(chart.path, CHART_FILE) if is_folder else chart.path)
            yield Unit(source=self, scope=scope, file=found_by, parameters=release, is_alternative=is_alternative)

    def inputs(self, unit: Unit[Release]) -> list[str] | None:
        # .helmignore often hides the values files from the folder's listing.
        paths = [*unit.parameters.values, unit.file, *self._finder.ci_files(unit.scope.path)]
        try:
            for folder in self._folders(unit):
                paths += list_folder(folder, self._catalog, Allowance()).values()
        except ChartError:
            return None
        return paths

    def uses(self, unit: Unit[Release]) -> list[str]:
        return [*unit.parameters.values, unit.file, *self._folders(unit), *self._saved_output]

    def affected(self, units: Sequence[Unit[Release]], changed: Collection[str]) -> list[Unit[Release]]:
        """Unlike `inputs`, this leaves out the files that no template names, such as a README."""
        real = self.workspace.real
        places = set(map(real, changed))
        if not places.isdisjoint(map(real, self._values)):
            return list(units)
        folders = {folder for unit in units for folder in self._folders(unit)}
        linked = [name for folder in folders for name, place in self._links(folder).items() if place in places]
        paths = [*changed, *linked]
        touched = {real(chart) for path in paths for chart in self._charts_reading(path)}
        # A file in ci/ stands in for defaults that do not render.
        steps = (os.path.split(os.path.dirname(path)) for path in paths)
        touched |= {real(parent or ".") for parent, name in steps if name == "ci"}
        return [
            unit
            for unit in units
            if real(unit.file) in places or not touched.isdisjoint(map(real, self._folders(unit)))
        ]

    def may_also_read(self, unit: Unit[Release], places: Set[str]) -> bool:
        """A template may work out a file's name, but it can read the file only through `.Files`."""
        real, folders = self.workspace.real, self._folders(unit)
        if not any(real(each) in places or not places.isdisjoint(self._links(each).values()) for each in folders):
            return False
        if (inputs := self.inputs(unit)) is None:
            return True
        # `tpl` runs values as templates. A dependency that is packed or downloaded is not searched.
        texts = chain(map(os.fsencode, unit.parameters.sets), map(self.workspace.read_if_there, inputs))
        has_hidden_templates = any(map(is_archive_name, inputs)) or bool(self.downloads(unit))
        return not places.isdisjoint(map(real, inputs)) and (has_hidden_templates or any(map(_FILES.search, texts)))

    def downloads(self, unit: Unit[Release]) -> list[Download]:
        """Returns what `helm dependency build` puts into charts/, for the chart and for its local dependencies."""
        found = []
        for folder in self._folders(unit):
            vendor, read = joined(folder, "charts"), self.workspace.read_if_there
            locked = locked_versions(read(joined(folder, "Chart.lock")) or read(joined(folder, "requirements.lock")))
            names = self.workspace.entries(vendor) if self.workspace.is_folder(vendor) else {}
            for each in filter(lambda each: each.can_be_fetched, self._catalog.chart(folder).dependencies):
                files = [f"{vendor}/{name}" for name in names if re.match(rf"{re.escape(each.name)}-v?\d.*tgz$", name)]
                request = each.name, each.repository, each.version, locked.get(each.name)
                stand_in = None if files or each.name in names else self._stand_in(each, (folder, unit.scope.path))
                found.append(Download(folder, name=each.name, request=request, files=tuple(files), stand_in=stand_in))
        return found

    def _stand_in(self, dependency: Dependency, lineage: tuple[str, ...]) -> str | None:
        folder = None if self.request.options.allow_network else self._catalog.local(dependency, lineage)
        return folder if folder and not satisfies(self._catalog.chart(folder).version, dependency.version) else None

    def render(self, unit: Unit[Release], options: ReadOptions) -> Rendered | None:
        return self._loader.render(unit.scope, unit.parameters, options)

    def finish(self, renders: list[Rendered]) -> list[Part]:
        """Values that go to several charts count as ignored only if none of those charts has a use for them."""
        uses: list[ValuesUse] = [render.details or ValuesUse() for render in renders]
        parts = [render.part for render in renders]
        used_keys = {key for use in uses for key in use.used_keys}
        used_files = {joined(part.id.path, part.id.variant) for part in parts}
        rendered = {part.id.path for part in parts if part.trace}
        has_seen_all = all(part.trace or not part.contents.unchecked for part in parts)
        for index, (part, use) in enumerate(zip(parts, uses, strict=True)):
            ignored = tuple(
                key
                for key in part.ignored_values
                if (key.span.line and key.span.path not in self._values)
                or (has_seen_all and key.value not in used_keys)
            )
            remarks = part.remarks
            if unused := [path for path in use.unused_files if path not in used_files]:
                advice = "to check a values file, name it as a path, pass it to --values or list it in a config target"
                remarks += (f"no chart was rendered with {listed(unused)}; {advice}",)
            if self._saved_output and index == 0:
                files = counted(len(self._saved_output), "file")
                remarks += (f"skipped {files} of saved `helm template` output; name such a file to check it",)
            if not part.trace and self._may_fail(part.id, rendered):
                part = _excuse_failure(part)
            parts[index] = part._replace(ignored_values=ignored, remarks=remarks)
        return parts

    def _may_fail(self, scope: ScopeId, rendered: Collection[str]) -> bool:
        """A chart may need one of its values files, and such a file may need secrets that only a deployment has."""
        if not scope.variant:
            return scope.path in rendered
        is_example = self.request.options.ci_values and scope.variant.startswith("ci/")
        return not is_example and joined(scope.path, scope.variant) not in self._given

    @cached_property
    def _loader(self) -> "ChartLoader":
        from qoslint.sources.helm.loading import ChartLoader  # for most commits the hook renders nothing

        return ChartLoader(self._catalog, self._finder, self.request, self._remote.fetch)

    def _folders(self, unit: Unit[Release]) -> list[str]:
        """Returns the chart's folder and those of its local dependencies. An archive has none."""
        path = unit.scope.path
        return sorted({path, *self._local_dependencies(path)}) if self._catalog.is_chart(path) else []

    def _charts_reading(self, path: str) -> Iterator[str]:
        """Yields the chart that renders with this path, and each chart that vendors that one."""
        chart = self._catalog.nearest_chart(path)
        if chart is None or not self._finder.goes_into_render(path, chart):
            chart = self._catalog.vendored_by(path) if is_archive_name(path) else None
        while chart:
            yield chart
            chart = self._catalog.vendored_by(chart)


def _excuse_failure(part: Part) -> Part:
    """Lets a failed render pass. For the defaults, `content` is constant, so that no edit changes the gap."""
    contents = Contents.joined([part.contents])
    contents.unchecked = [
        gap._replace(fatal=False, kind=GapKind.OWN_VALUES, content=None if part.id.variant else hash(part.id.portable))
        if gap.fatal and gap.scope
        else gap
        for gap in contents.unchecked
    ]
    return part._replace(contents=contents)
