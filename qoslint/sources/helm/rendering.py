"""Renders one chart with one set of values, and reads the output into a part of the run."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from qoslint.model.scope import Contents, Gap, GapKind, Part
from qoslint.model.scope_id import ScopeId
from qoslint.model.spelling import excerpted, listed
from qoslint.read import manifests
from qoslint.read.objects import ReadOptions
from qoslint.sources.helm.archives import ChartError
from qoslint.sources.helm.charts import Dependency
from qoslint.sources.helm.environments import is_environment
from qoslint.sources.helm.failures import in_own_words
from qoslint.sources.helm.folders import File
from qoslint.sources.helm.marking import Marking, declarations_in
from qoslint.sources.helm.output import Output, cut
from qoslint.sources.helm.packages import Package, Route, UnmetDependency
from qoslint.sources.helm.program import SCHEMA_FILE, Alter, Helm, needs_network
from qoslint.sources.helm.templates import Templates
from qoslint.sources.helm.tracing import Rendering
from qoslint.sources.helm.values import Values, is_enabled, merged_values, shadowed_in

NO_OBJECT = "the chart renders no object with these values"
_WANTS_VALUES = re.compile(r"execution error at|values don't meet the specifications")


class Setup(NamedTuple):
    """What the renders of one target share."""

    helm: Helm
    context: ReadOptions
    values: tuple[File, ...]
    sets: tuple[str, ...]
    allow_network: bool
    named_values: frozenset[str]  # the charts' own values files that get a render each

    @property
    def has_values(self) -> bool:
        return bool(self.values or self.sets)


class Rendered(NamedTuple):
    part: Part
    used_keys: frozenset[str] = frozenset()  # of supplied resources, with the keys above them


def failed(name: ScopeId, path: str, reason: str, *, fatal: bool = True, kind: GapKind = GapKind.OTHER) -> Rendered:
    contents = Contents()
    contents.unchecked.append(Gap(path, reason, fatal=fatal, scope=name, kind=kind))
    return Rendered(Part(name, contents))


class Renderer(NamedTuple):
    name: ScopeId
    package: Package
    setup: Setup
    own_values: tuple[File, ...] = ()  # one of the chart's files, laid under the supplied ones
    are_examples: bool = False  # they are from ci/, so they are nobody's deployment

    def run(self, fallbacks: Iterable[File] = ()) -> Rendered:
        """`fallbacks` are tried, in turn, if the chart says that its defaults are not enough."""
        try:
            return self._read(self._render())
        except ChartError as error:
            reason = in_own_words(str(error), self.package, [*self.own_values, *self.setup.values])
        for file in fallbacks if _WANTS_VALUES.search(reason) else ():
            renderer = self._replace(own_values=(file,), are_examples=True)
            try:
                rendered = renderer._read(renderer._render())
            except ChartError:
                continue
            label = f"the chart was checked with {file.path}, since its defaults do not render: {reason}"
            rendered.part.contents.unchecked.append(Gap(self.package.path, label))
            return rendered
        suffix = "".join(f" with {file.path}" for file in self.own_values)
        missing = [gap.dependency for _, gap in self._gaps(self._values()) if gap.stand_in is None]
        if missing and reason.startswith("helm:"):
            suffix += f" without {', '.join(dict.fromkeys(each.name for each in missing))} ({_remedy(missing[0])})"
        return failed(self.name, self.package.path, f"the chart did not render{suffix}: {reason}")

    def _render(self) -> str:
        files = [*self.own_values, *self.setup.values]
        return self.setup.helm.template(self.package, files, self.setup.sets, self._offline)

    def _render_marked(self, markers: File, sets: Sequence[str], alter: Alter) -> str:
        return self.setup.helm.template(self.package, [*self.own_values, *self.setup.values, markers], sets, alter)

    def _offline(self, _: Package, name: str, data: bytes) -> bytes | None:
        return None if name == SCHEMA_FILE and not self.setup.allow_network and needs_network(data) else data

    def _values(self) -> Values:
        return merged_values(self.package, [*self.own_values, *self.setup.values], self.setup.sets)

    def _read(self, text: str) -> Rendered:
        contents, path = Contents(), f"{self.name._replace(target='')} (rendered)"
        manifests.read_text(text, path, self.setup.context._replace(rendered=True, named=False), contents)
        templates, output = Templates(self.package), cut(text)
        contents.foreign_files = 0
        contents.unchecked = [self._placed(entry, output, templates) for entry in contents.unchecked]
        if not contents.objects and not contents.others:
            contents.unchecked.append(Gap(self.package.path, NO_OBJECT, kind=GapKind.NO_OBJECT))
        remarks = (*self._account_for_gaps(contents), *self._unused_values_files())
        output = _forgetting_unread(output, contents)
        contents.comments = [comment for comment in contents.comments if output.section_at(comment.span.line)]
        rendering = Rendering(path, self.package, templates, self._values(), self.setup.sets, output)
        marking = Marking(rendering, contents, self._render_marked)
        is_default = not self.setup.has_values and (self.are_examples or not self.own_values)
        ignored, used_keys = marking.judge_values() if contents.objects else ([], set())
        part = Part(
            self.name, contents, is_default, remarks, marking.trace, tuple(ignored), shadowed_in(rendering.values)
        )
        return Rendered(part, frozenset(used_keys))

    def _unused_values_files(self) -> Iterator[str]:
        if self.own_values or self.setup.has_values:
            return
        beside = (file.path for name, file in self.package.files.items() if "/" not in name and not file.packaged)
        if paths := [path for path in beside if path not in self.setup.named_values and is_environment(path)]:
            yield f"{listed(paths)} went unused; name a values file, pass it as --values, or give it a config target"

    def _placed(self, entry: Gap, output: Output, templates: Templates) -> Gap:
        section = output.section_at(entry.line)
        template = templates.by_source.get(section.source) if section else None
        return entry._replace(path=template.file.path if template else self.package.path, line=0)

    def _gaps(self, values: Values) -> Iterator[tuple[Package, UnmetDependency]]:
        """Those that matter: a dependency that is switched off is not missed."""
        off: list[Route] = []
        for route, member in self.package.members():
            if any(route[: len(each)] == each for each in off):
                continue
            own = values.at(route)
            off += [(*route, each.key) for each in member.chart.dependencies if not is_enabled(each, own)]
            yield from ((member, gap) for gap in member.gaps if (*route, gap.dependency.key) not in off)

    def _account_for_gaps(self, contents: Contents) -> tuple[str, ...]:
        if not any(member.gaps for _, member in self.package.members()):
            return ()
        remarks = []
        for member, (dependency, stand_in, failure) in self._gaps(self._values()):
            wanted = f"dependency {excerpted(dependency.key)}"
            if stand_in is not None:
                remarks.append(
                    f"{member.path} asks for {dependency.name} {dependency.version}, "
                    f"and was rendered with {stand_in.chart.version} from {stand_in.path}"
                )
                continue
            left_out = f"has no local copy, and was left out; {_remedy(dependency)}"
            reason = f"could not be fetched: {failure}" if failure else left_out
            file = member.files[member.chart.listed_in]
            line = 0 if file.packaged else dependency.node.line
            gap = Gap(file.path, f"{wanted} {reason}", line, fatal=bool(failure), kind=GapKind.DEPENDENCY)
            contents.unchecked.append(gap)
        return tuple(dict.fromkeys(remarks))


def _remedy(missing: Dependency) -> str:
    if missing.can_be_fetched:
        return "download it with --allow-network or `helm dependency build`"
    return "put it in charts/, or mend its `repository`"


def _forgetting_unread(output: Output, contents: Contents) -> Output:
    """Most of a render is CRDs and ConfigMaps, which need not stay in memory."""
    read = (output.section_at(declaration.span.line) for declaration in declarations_in(contents))
    sources = {section.source for section in read if section}
    return Output([section for section in output.sections if section.source in sources])
