"""Renders one chart with one set of values, and reads the output into a part of the run."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from qoslint.model.objects import Declaration, ObjectRef
from qoslint.model.record import Record
from qoslint.model.scope import Contents, Gap, GapKind, Part
from qoslint.model.scope_id import ScopeId
from qoslint.model.secrets import without_url_credentials
from qoslint.model.spelling import excerpted
from qoslint.read import manifests
from qoslint.read.blocks import declare_blocks
from qoslint.read.reader import ReadOptions
from qoslint.sources.charts import program
from qoslint.sources.charts.catalog import Dependency
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.charts.folders import File
from qoslint.sources.charts.packages import Package, Route, UnmetDependency
from qoslint.sources.charts.program import Alter, Helm, unaltered
from qoslint.sources.charts.values import Values, dotted, is_enabled, merged_values, shadowed_in
from qoslint.sources.helm.failures import gist_of, in_own_words
from qoslint.sources.helm.marker_render import Marking
from qoslint.sources.helm.output import HelmOutput, split_output
from qoslint.sources.helm.releases import ValuesUse
from qoslint.sources.helm.templates import Templates, idle_workload_templates
from qoslint.sources.helm.tracing import Rendering
from qoslint.sources.helm.word_tracing import lines_worth_keeping
from qoslint.sources.protocol import Rendered, part_without_objects
from qoslint.syntax.nodes import under_keys
from qoslint.syntax.tree import content_hash

NO_OBJECT = "the chart renders no object with these values"
_GIVE_REAL_VALUES = "give it the values that you deploy, with --values or a target in .qoslint.yaml"
_WANTS_VALUES = re.compile(r"execution error at|values don't meet the specifications")
_FAILS_ON_A_VALUE = re.compile(r" at <[^<>]*\.Values\b")


class RenderOptions(Record):
    """What a render needs besides the chart."""

    helm: Helm
    read_options: ReadOptions
    values: tuple[File, ...]
    sets: tuple[str, ...]
    is_environment: Callable[[str], bool]  # whether a file in a chart holds values for it

    @property
    def has_values(self) -> bool:
        return bool(self.values or self.sets)


def not_rendered(scope: ScopeId, gap: Gap) -> Rendered:
    return Rendered(part_without_objects(scope, [gap._replace(scope=scope)]))


def without_helm(path: str) -> Gap:
    return Gap(path, program.MISSING, fatal=True, kind=GapKind.NO_PROGRAM, step=program.INSTALL)


class Renderer(Record):
    scope: ScopeId
    package: Package
    options: RenderOptions
    own_values: tuple[File, ...] = ()  # one of the chart's files, laid under the supplied ones
    are_examples: bool = False  # they are from ci/, so they are not what anyone deploys

    @property
    def _values_files(self) -> list[File]:
        return [*self.own_values, *self.options.values]

    def run(self, fallbacks: Iterable[File] = ()) -> Rendered:
        """Renders the chart. If its defaults fail, the fallback values are tried in turn."""
        try:
            return self.read(self.render())[0]
        except ChartError as error:
            failure = error
        reason = self._in_own_words(failure)
        for file in fallbacks:
            renderer = self._replace(own_values=(file,), are_examples=True)
            try:
                rendered, _ = renderer.read(renderer.render())
            except ChartError:
                continue
            label = f"the chart was checked with {file.path}, since its defaults do not render"
            # A change may make a value required. Any other new failure of the defaults is a mistake.
            kind, step = (
                (GapKind.OTHER, _GIVE_REAL_VALUES) if _WANTS_VALUES.search(reason) else (GapKind.OWN_VALUES, "")
            )
            gap = Gap(self.package.path, reason, kind=kind, lead=label, gist=gist_of(reason), step=step)
            rendered.part.contents.unchecked.append(gap._replace(content=hash(self.scope.portable)))
            return rendered
        has_defaults = not (self.own_values or self.options.has_values)
        wants_values = _WANTS_VALUES.search(reason) or _FAILS_ON_A_VALUE.search(reason)
        kind = GapKind.NEEDS_VALUES if has_defaults and wants_values else GapKind.OTHER
        return not_rendered(self.scope, self.describe_failure(failure)._replace(kind=kind))

    def describe_failure(self, error: ChartError) -> Gap:
        reason, suffix = self._in_own_words(error), "".join(f" with {file.path}" for file in self.own_values)
        unmet = [gap for _, gap in self._unmet(self.merged_values())]
        missing = [gap.dependency for gap in unmet if gap.stand_in is None]
        for wanted, other in {gap.dependency.name: (gap.dependency, gap.stand_in) for gap in unmet}.values():
            if other is not None:
                suffix += f" with {other.path} {other.chart.version} in place of {wanted.name} {wanted.version}"
        if missing and reason.startswith("helm:"):
            suffix += f" without {', '.join(dict.fromkeys(each.name for each in missing))} ({_remedy(missing[0])})"
        return Gap(
            self.package.path, reason, fatal=True, lead=f"the chart did not render{suffix}", gist=gist_of(reason)
        )

    def _in_own_words(self, error: ChartError) -> str:
        return in_own_words(str(error), self.package, self._values_files)

    def render(self) -> str:
        return self.template(unaltered)

    def template(self, alter: Alter) -> str:
        """Returns helm's output. Raises ChartError if it fails."""
        return self.options.helm.template(self.package, self._values_files, self.options.sets, alter)

    def _render_marked(self, markers: File, sets: Sequence[str], alter: Alter) -> str:
        return self.options.helm.template(self.package, [*self._values_files, markers], sets, alter)

    def merged_values(self) -> Values:
        return merged_values(self.package, self._values_files, self.options.sets)

    def read_output(self, text: str) -> tuple[Part, Marking]:
        """Reads helm's output. The marking can render it again, to trace it."""
        contents, path = Contents(), f"{self.scope._replace(target='')} (rendered)"
        manifests.read_text(text, path, self.options.read_options._replace(rendered=True, named=False), contents)
        templates, output = Templates(self.package), split_output(text)
        contents.foreign_files = 0
        contents.unchecked = [self._move_to_template(entry, output, templates) for entry in contents.unchecked]
        remarks = self._list_unmet_dependencies(contents)
        lacks_dependency = any(gap.kind is GapKind.DEPENDENCY for gap in contents.unchecked)
        if not (contents.objects or contents.others or lacks_dependency):  # a wrapper has only what it depends on
            contents.unchecked.append(Gap(self.package.path, NO_OBJECT, kind=GapKind.NO_OBJECT))
        remarks += tuple(member.remark for _, member in self.package.members() if member.remark)
        output = _drop_unread(output, contents)
        contents.comments = [comment for comment in contents.comments if output.section_at(comment.span.line)]
        rendering = Rendering(path, self.package, templates, self.merged_values(), self.options.sets, output)
        marking = Marking(rendering, contents, self._render_marked)
        part = Part(
            id=self.scope,
            contents=contents,
            chart_defaults=not self.options.has_values and (self.are_examples or not self.own_values),
            remarks=remarks,
            trace=marking.trace,
            shadowed_values=shadowed_in(rendering.values),
        )
        return part, marking

    def read(self, text: str) -> tuple[Rendered, Marking]:
        """Reads helm's output, and finds the values that had no effect on it."""
        part, marking = self.read_output(text)
        ignored, used_keys = marking.judge_values() if part.contents.objects else ([], set())
        part.contents.others += self._declare_unrendered_sizes()
        use = ValuesUse(
            used_keys=frozenset(used_keys),
            unused_files=self._unused_files(),
            idle_templates=tuple(idle_workload_templates(self.package, text)),
        )
        return Rendered(part._replace(ignored_values=tuple(ignored)), details=use), marking

    def _declare_unrendered_sizes(self) -> Iterator[Declaration]:
        """Reads the sizes that go to a missing dependency. Their units can be judged without it."""
        routes = {id(member): route for route, member in self.package.members() if member.gaps}
        if not routes:
            return
        values = self.merged_values()
        missing = ((*routes[id(member)], gap.dependency.key) for member, gap in self._unmet(values) if not gap.stand_in)
        for route in missing:
            for node, layer in values.at(route).settings:
                tree, owner = under_keys(route[layer.depth :], node, node), ObjectRef("values", "", dotted(route))
                if layer.is_editable and (declaration := declare_blocks(tree, layer.file.path, owner)):
                    yield declaration

    def _unused_files(self) -> tuple[str, ...]:
        beside = (file.path for name, file in self.package.files.items() if "/" not in name and not file.packaged)
        return () if self.own_values or self.options.has_values else tuple(filter(self.options.is_environment, beside))

    def _move_to_template(self, entry: Gap, output: HelmOutput, templates: Templates) -> Gap:
        section = output.section_at(entry.line)
        template = templates.by_source.get(section.source) if section else None
        return entry._replace(path=template.file.path if template else self.package.path, line=0)

    def _unmet(self, values: Values) -> Iterator[tuple[Package, UnmetDependency]]:
        """Yields the unmet dependencies, less those that are switched off."""
        off: list[Route] = []
        for route, member in self.package.members():
            if any(route[: len(each)] == each for each in off):
                continue
            own = values.at(route)
            off += [(*route, each.key) for each in member.chart.dependencies if not is_enabled(each, own)]
            yield from ((member, gap) for gap in member.gaps if (*route, gap.dependency.key) not in off)

    def _list_unmet_dependencies(self, contents: Contents) -> tuple[str, ...]:
        if not any(member.gaps for _, member in self.package.members()):
            return ()
        remarks = []
        for member, (dependency, stand_in, failure) in self._unmet(self.merged_values()):
            wanted = f"dependency {excerpted(dependency.key)}"
            if stand_in is not None:
                remarks.append(
                    f"{member.path} asks for {dependency.name} {dependency.version}, "
                    f"and was rendered with {stand_in.chart.version} from {stand_in.path}"
                )
                continue
            reason = f"could not be fetched: {failure}" if failure else "has no local copy, and was left out"
            file = member.files[member.chart.listed_in]
            line = 0 if file.packaged else dependency.node.line
            gap = Gap(file.path, f"{wanted} {reason}", line, fatal=bool(failure), kind=GapKind.DEPENDENCY)
            step = "" if failure else _remedy(dependency)
            contents.unchecked.append(gap._replace(step=step, content=self._hash_of(member, dependency)))
        return tuple(dict.fromkeys(remarks))

    def _hash_of(self, parent: Package, dependency: Dependency) -> int:
        """Hashes what a missing dependency would have been rendered from: its entry, its values and the global ones."""
        route = next(route for route, member in self.package.members() if member is parent)
        values = self.merged_values()
        settings = (*values.at((*route, dependency.key)).settings, *values.at(("global",)).settings)
        return hash(tuple(map(content_hash, (dependency.node, *(each.node for each in settings)))))


def _remedy(missing: Dependency) -> str:
    if missing.can_be_fetched:
        address = without_url_credentials(missing.repository)
        return (
            f"download it with --allow-network or `helm dependency build`, or add {address} to the config's `sources`"
        )
    return "put it in charts/, or correct its `repository`"


def _drop_unread(output: HelmOutput, contents: Contents) -> HelmOutput:
    """Keeps only the documents that were read. Most of a render is CRDs and ConfigMaps."""
    lines = [declaration.span.line for declaration in contents.declarations()]
    read = map(output.section_at, (*lines, *lines_worth_keeping(contents)))
    sources = {section.source for section in read if section}
    return HelmOutput([section for section in output.sections if section.source in sources])
