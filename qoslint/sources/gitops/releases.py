"""Renders the Helm release of a HelmRelease or an Application, and traces its output back to its values."""

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple

from qoslint.model.scope import Gap, GapKind, Part, Trace
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Span, map_spans
from qoslint.sources.charts import program
from qoslint.sources.charts.errors import ChartError
from qoslint.sources.charts.folders import File
from qoslint.sources.charts.packages import Package
from qoslint.sources.charts.values import VALUES_FILE
from qoslint.sources.gitops.deployments import Applied, Deployment, Output, Walk, not_applied
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.gitops.release_charts import chart_inputs, load_chart
from qoslint.sources.gitops.release_values import ReleaseValues, SetFlag
from qoslint.sources.helm.marker_render import Marking
from qoslint.sources.helm.rendering import Renderer, RenderOptions, without_helm
from qoslint.sources.placed import Placed
from qoslint.sources.remote.copies import Copy
from qoslint.sources.secret_objects import values_outside_secrets
from qoslint.system.cache import is_cached
from qoslint.system.files import is_within, relative_to

Places = frozenset[tuple[str, int, int]]


class ValuesInUse(NamedTuple):
    """Where the amounts in a release's values are written. Finding that out may cost a render."""

    used: Callable[[], Places]
    ignored: Sequence[Places]  # for each of its ignored keys


class DeployedRelease(NamedTuple):
    chart: Copy
    owner: FoundObject
    walk: Walk
    name: str
    namespace: str
    default_namespace: str = ""  # of the objects that name none, if it is not the release's
    values: tuple[File | Placed, ...] = ()  # weakest first: files, mappings, and strings that hold YAML
    parameters: tuple[SetFlag, ...] = ()
    replaces_defaults: bool = False  # the chart's values.yaml is read only if it is among `values`
    kube_version: str = ""
    api_versions: tuple[str, ...] = ()
    checks_schema: bool = True
    other_inputs: tuple[str, ...] = ()  # such as a values file that was looked for in vain
    unread_values: tuple[str, ...] = ()  # why some values are missing, as in "Secret/db is encrypted"
    from_secrets: tuple[str, ...] = ()  # the text of the values and parameters that Secrets hold

    def deployment(self) -> Deployment:
        files = [each.path for each in self.values if isinstance(each, File) and not each.packaged]
        inputs = [*chart_inputs(self.chart, self.walk), *files, *self.other_inputs]
        return Deployment(path=self.chart.path, inputs=inputs, render=self.render)

    def render(self) -> Applied:
        if shutil.which("helm") is None:
            return self._not_rendered(without_helm(self.chart.path)._replace(lead="was not rendered"))
        label = f"{self.owner.body.span}: release {self.namespace}/{self.name} of {self.chart.path}"
        try:
            package, layers = self._apply_defaults(load_chart(self.chart, self.walk))
            values = ReleaseValues(label, layers, self.parameters)
        except ChartError as error:
            return self._not_rendered(Gap(self.chart.path, str(error), lead="did not render"))
        renderer = Renderer(scope=ScopeId(source="helm", path=label), package=package, options=self._options(values))
        try:
            text = renderer.render()
        except ChartError as error:
            return self._not_rendered(renderer.describe_failure(error).reworded(values.name_places))
        if renderer.options.helm.has_secrets:
            self.walk.request.secrets.learn(values_outside_secrets(text), self._public_texts(renderer))
        rendered, marking = renderer.read(text)
        return self._applied(rendered.part, text, marking, values)

    def _has_secrets(self, values: ReleaseValues) -> bool:
        given = (self.name, self.namespace, *(file.text for file in values.files), *values.sets)
        return bool(self.from_secrets) or self.walk.request.secrets.is_in(given)

    def _public_texts(self, renderer: Renderer) -> Iterator[str]:
        """Yields all that helm is given, apart from what Secrets hold."""
        yield from (self.name, self.namespace, *renderer.options.helm.flags)
        yield from (file.text for _, member in renderer.package.members() for file in member.files.values())
        for layer in self.values:
            if isinstance(layer, File):
                yield layer.text
            elif layer.string() not in self.from_secrets:
                yield layer.string() or str(layer.data)
        yield from (each.flag for each in self.parameters if each.at.string() not in self.from_secrets)

    def _apply_defaults(self, package: Package) -> tuple[Package, Sequence[File | Placed]]:
        defaults = package.files.get(VALUES_FILE)
        files = {
            name: file for name, file in package.files.items() if self.checks_schema or name != program.SCHEMA_FILE
        }
        if defaults is not None and self.values[:1] == (defaults,):  # then they are still defaults, and not supplied
            return package._replace(files=files), self.values[1:]
        if self.replaces_defaults:
            files.pop(VALUES_FILE, None)
        return package._replace(files=files), self.values

    def _options(self, values: ReleaseValues) -> RenderOptions:
        request, read_options = self.walk.request, self.walk.options
        own_version = re.search(r"1\.[0-9]+(\.[0-9]+)?", self.kube_version)
        flags = program.common_flags(
            self.namespace,
            own_version[0] if own_version else program.kube_version(request.options, read_options.kube_minor),
            self.api_versions or request.target.api_versions,
        )
        return RenderOptions(
            helm=program.Helm(
                flags=flags,
                release_name=self.name,
                string_keys=values.string_keys,
                request=request,
                has_secrets=self._has_secrets(values),
            ),
            read_options=read_options._replace(namespace=self.default_namespace or self.namespace),
            values=values.files,
            sets=values.sets,
            is_environment=lambda _: False,
        )

    def _applied(self, part: Part, text: str, marking: Marking, values: ReleaseValues) -> Applied:
        to_source = cache(partial(self._locate, values))

        def locate(span: Span) -> Span:
            return to_source(marking.move(span._replace(hops=())))

        def trace() -> Trace:
            return Trace(move=locate, comments=tuple(values.locate_comments(marking.comments())))

        def places(keep: Callable[[str], bool]) -> Places:
            return frozenset(to_source(span).place for key, span in marking.supplied_amounts() if keep(key))

        part.contents.unchecked = [*map(self._own_gap, part.contents.unchecked), *self._unread_gaps()]
        # The sizes for a missing dependency were read from the values, so no trace of the output leads to them.
        part.contents.others = [
            each if each.span.path == marking.output_path else map_spans(each, to_source)
            for each in part.contents.others
        ]
        ignored = [partial(_is_below, each.span.values_key) for each in part.ignored_values]
        part = part._replace(
            chart_defaults=False,
            remarks=(*part.remarks, *filter(None, [self.chart.remark])),
            trace=trace,
            ignored_values=map_spans(part.ignored_values, lambda span: to_source(span)._replace(hops=span.hops)),
            shadowed_values=map_spans(part.shadowed_values, to_source),
        )
        use = ValuesInUse(
            used=partial(places, lambda key: not any(is_below(key) for is_below in ignored)),
            ignored=list(map(places, ignored)),
        )
        namespace = self.default_namespace or self.namespace
        output = Output(path=marking.output_path, text=text, namespace=namespace, locate=locate)
        return Applied(part=part, outputs=[output], details=use)

    def _locate(self, values: ReleaseValues, span: Span) -> Span:
        """Takes a place in the values or the chart to the user's file. A downloaded chart has no line to edit."""
        found = values.locate(span)
        # What a chart of another repository leaves out belongs in the release's values.
        is_own = found.is_exact or is_within(found.path, self.walk.root) or not is_within(found.path, self.chart.root)
        if found.line and is_own and not is_cached(found.path):
            return found
        kind = self.owner.place
        if found.line and not found.values_key:  # its own notes would speak of a template that is not shown
            return kind.locate(kind.span).via("this is left to a template of the chart, so it points at the release")
        return kind.locate(kind.span)._replace(hops=found.hops).via()

    def _own_gap(self, gap: Gap) -> Gap:
        """Lists a gap at the deploying object, since many releases may share one chart."""
        is_editable = self.walk.request.workspace.is_file(gap.path) and not is_cached(gap.path)
        if gap.kind is GapKind.DEPENDENCY and is_editable:
            return gap
        if gap.kind in (GapKind.DEPENDENCY, GapKind.NO_OBJECT):
            reason = f"has a chart in which {gap.cause}".replace("in which the chart", "that")
            return self.owner.gap(reason, fatal=gap.fatal, step=gap.step)._replace(kind=gap.kind)
        return self.owner.adopt(gap, f"renders {self._name_template(gap.path)}")

    def _name_template(self, path: str) -> str:
        if is_within(path, self.walk.root) and not is_cached(path):
            return path
        name = relative_to(self.chart.path, path) if is_within(path, self.chart.path) else "."
        return "its chart" if name == "." else f"{name} of its chart"

    def _unread_gaps(self) -> Iterator[Gap]:
        return (self.owner.gap(f"was rendered without some of its values: {each}") for each in self.unread_values)

    def _not_rendered(self, gap: Gap) -> Applied:
        """Values that could not be read may be all that the chart lacks, so then the failure is no fault."""
        gap = self.owner.adopt(gap._replace(lead="", fatal=not self.unread_values), gap.lead.removeprefix("the chart "))
        return not_applied(gap.with_note("; ".join(self.unread_values)))


def _is_below(above: str, key: str) -> bool:
    return key == above or key.startswith((f"{above}.", f"{above}["))


def drop_shared_values(renders: Sequence[Applied]) -> list[Applied]:
    """Values that go to several releases, or to several keys, count as ignored only if none of them has a use."""
    uses = [each.details for each in renders if isinstance(each.details, ValuesInUse)]
    if not any(use.ignored for use in uses):
        return list(renders)
    used = frozenset().union(*(use.used() for use in uses))

    def drop(applied: Applied) -> Applied:
        if not isinstance(applied.details, ValuesInUse):
            return applied
        pairs = zip(applied.part.ignored_values, applied.details.ignored, strict=True)
        kept = tuple(key for key, places in pairs if used.isdisjoint(places))
        return applied._replace(part=applied.part._replace(ignored_values=kept))

    return list(map(drop, renders))
