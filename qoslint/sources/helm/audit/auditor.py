"""Runs the steps of the audit on one chart."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from qoslint.kinds import Kinds
from qoslint.model.audit import (
    AuditedPod,
    AuditReach,
    EnabledObject,
    HelmArguments,
    Sizing,
    SizingFault,
    SizingFaultKind,
)
from qoslint.model.record import Record
from qoslint.model.scope import Gap, GapKind
from qoslint.model.span import Span, Stated
from qoslint.model.spelling import listed_briefly
from qoslint.sources.charts.packages import Package, Route
from qoslint.sources.charts.values import Values, dotted, is_index
from qoslint.sources.helm import places
from qoslint.sources.helm.audit.changes import API_VERSIONS, Changes, apply_changes, as_arguments
from qoslint.sources.helm.audit.copies import MAX_RENDERS, ChartCopy, RenderedPod, RenderLimitError, RunHelm
from qoslint.sources.helm.audit.faults import FaultFinder, FaultInPod, allows_guaranteed, find_breaking_block
from qoslint.sources.helm.audit.go_templates import TemplateError
from qoslint.sources.helm.audit.idle_keys import IdleKey, IdleKeyFinder
from qoslint.sources.helm.audit.interpreter import Interpreter
from qoslint.sources.helm.audit.keys import OfferedKeys, keys_read, overlap, where_read
from qoslint.sources.helm.audit.outline import Goal, Outline
from qoslint.sources.helm.audit.search import Search
from qoslint.sources.helm.audit.sizing import FilledVariant, Sizer
from qoslint.sources.helm.audit.solver import Solver
from qoslint.sources.helm.templates import Templates
from qoslint.syntax.scalars import scalar

_WITHOUT_KEY = (SizingFaultKind.NO_KEY, SizingFaultKind.FIXED)
_LIMIT = f"the audit reached its limit of {MAX_RENDERS} renders"


class AuditOptions(Record):
    run_helm: RunHelm
    kinds: Kinds
    kube_minor: int
    api_versions: tuple[str, ...]
    reported_keys: Collection[str] = ()  # those that the chart's own render shows to have no effect


class AuditedVariant(Record):
    """One render that brought something new, and what was found in it."""

    changes: Changes
    text: str
    pods: list[tuple[RenderedPod, AuditedPod]]
    objects: tuple[EnabledObject, ...]
    faults: list[FaultInPod]


class Auditor:
    """After `run`, the attributes hold the result."""

    def __init__(self, package: Package, values: Values, options: AuditOptions) -> None:
        self._package, self._options = package, options
        self._templates = Templates(package).by_source
        available: Changes = {(API_VERSIONS, version): True for version in options.api_versions}
        self.values = apply_changes(_to_data(values), available)
        self._offered = OfferedKeys(package, values, self.values)
        self.variants: list[AuditedVariant] = []
        self.render_faults: list[SizingFault] = []  # those that leave no render to show them in
        self.gaps: list[Gap] = []
        self.reach = AuditReach()
        self.unread_keys: frozenset[str] = frozenset()
        self.ignored_values: list[Stated[str]] = []
        self.needs_values = False  # the templates have containers, and no render does

    def run(self) -> None:
        try:
            self._audit(self._outline())
        except (TemplateError, RecursionError) as error:
            reason = error if isinstance(error, TemplateError) else "its templates are nested too deeply"
            self.gaps.append(Gap(self._package.path, f"the chart was not audited: {reason}", kind=GapKind.UNREACHED))

    def _outline(self) -> Outline:
        chart = self._package.chart.name
        interpreter = Interpreter(self._templates.values(), self.values, chart, self._options.kube_minor)
        outline = Outline(interpreter, self._options.kinds)
        for source, template in self._templates.items():
            if self._owns(source) and not template.is_helper and not source.endswith(".txt"):
                outline.add(template)
        return outline

    def _owns(self, source: str) -> bool:
        """Whether a template is the chart's own. A subchart's workloads are not audited."""
        return source.startswith(f"{self._package.chart.name}/templates/")

    def _audit(self, outline: Outline) -> None:
        goals = list(outline.goals.values())
        copy = ChartCopy(self._package, goals, self.values, self._options.run_helm)
        search = Search(outline, Solver(self.values, outline.interpreter.compared_with), copy, self._templates)
        templates = list(self._templates.values())

        def is_audited(pod: RenderedPod) -> bool:
            return self._owns(pod.section.source) and (
                pod.is_operated or outline.makes_pods(pod.section.text_at("kind"))
            )

        sizer = Sizer(outline, search, copy, self._offered, templates, is_audited)
        is_cut_short = not search.run()
        filled: list[FilledVariant] = []
        broken: set[str] = set()  # the templates that a resources block breaks
        try:
            for failure in search.failures.values():
                if failure.source not in broken and (fault := find_breaking_block(failure, outline, copy)):
                    if all(each.span != fault.span for each in self.render_faults):
                        self.render_faults.append(fault)
                    broken.add(failure.source)
            filled += map(sizer.fill, search.variants)  # what is done before the limit is kept
        except RenderLimitError:
            is_cut_short = True
        finder = FaultFinder(outline, search, sizer, self._offered, filled, self._templates)
        seen: set[object] = set()
        for each in filled:
            pods = list(filter(is_audited, each.variant.output.pods)) if each.variant.has_new_container else []
            self.variants.append(
                AuditedVariant(
                    changes=each.variant.changes,
                    text=each.variant.output.text,
                    pods=[(pod, self._describe_pod(pod, each, outline, search, sizer, seen)) for pod in pods],
                    objects=tuple(self._enabled_objects(each, search, seen)),
                    faults=[found for found in finder.find(each, pods) if not self._is_reported(found.fault)],
                )
            )
            seen |= each.variant.output.reached | {pod.identity(one) for pod in pods for one in pod.containers}
        self._report_idle_keys(
            IdleKeyFinder(self._package, templates, outline, copy).find(self._offered, self.values, filled), outline
        )
        wanted = [goal for goal in goals if not goal.autoscaler]
        missed = [goal for goal in wanted if goal not in seen and goal.source not in broken]
        self.needs_values = outline.has_containers and not broken and not any(each.pods for each in self.variants)
        if missed and search.always_fails_alike:
            self._add_gap(Span(self._package.path), "the chart was not audited, since none of its renders succeeded")
        elif self.needs_values and not missed:
            advice = "give it values that make one, with --values or in a file in ci/"
            self._add_gap(Span(self._package.path), "the audit did not reach any container of this chart", advice)
        else:
            for goal in missed:
                reason = _why_missed(goal, search, is_cut_short)
                self._add_gap(goal.position.span, f"the audit did not reach this {goal.kind or 'container'}: {reason}")
        for span, name in finder.undecided.values():
            self._add_gap(span, f"the audit could not tell whether a values key sizes container {name!r}")
        containers = {*wanted, *(each for each in seen if not isinstance(each, Goal))}
        reached = containers & seen - finder.undecided.keys()
        self.reach = AuditReach(containers=len(containers), reached=len(reached), renders=copy.renders)

    def _is_reported(self, fault: SizingFault) -> bool:
        """Whether the chart's own render has shown this fault already."""
        return fault.kind is SizingFaultKind.MISSPELT and fault.values_key in self._options.reported_keys

    def _enabled_objects(self, filled: FilledVariant, search: Search, seen: set[object]) -> Iterator[EnabledObject]:
        changes, output = filled.variant.changes, filled.variant.output
        judged = {each.goal for pod in output.pods for each in pod.containers}
        for section, goal in output.objects:
            if changes and goal not in seen and not search.is_made_up(goal):
                yield EnabledObject(range(section.line, section.last_line + 1), _enabled_by(goal, changes, search))
                if goal.operated and goal not in judged:
                    self._add_gap(goal.position.span, f"the audit does not know the containers of this {goal.kind}")

    def _describe_pod(
        self, pod: RenderedPod, filled: FilledVariant, outline: Outline, search: Search, sizer: Sizer, seen: set[object]
    ) -> AuditedPod:
        """`seen` has the containers of earlier renders."""
        sizings, changes = [], filled.variant.changes
        for container in pod.containers:
            found, goal = filled.find(pod, container), container.goal
            keys = [fill.key for fill in found.fills] if found else []
            sizing = Sizing(
                container=container.name,
                values_key=dotted(keys[0]) if keys else "",
                enabled_by=_enabled_by(goal, changes, search) if goal else (),
                # A container that no template spells out may come from the made-up values alone.
                is_new=pod.identity(container) not in seen and (goal is not None or not changes),
                allows_guaranteed=sizer.is_edited_in_values(filled, container)
                or allows_guaranteed((found.container if found else container).resources),
            )
            if goal and keys:
                sizing = sizing._replace(
                    span=where_read(keys[0], goal),
                    is_documented=self._offered.has(keys[0]),
                    keys_read=keys_read(goal, keys, outline),
                )
            sizings.append(sizing)
        return AuditedPod(sizings=tuple(sizings), has_defaults=not changes)

    def _report_idle_keys(self, idle: Sequence[IdleKey], outline: Outline) -> None:
        """A key that explains the fault of a container is named there. Any other is reported by itself."""
        printed = [use.route for block in outline.blocks for use in block.uses]
        shown = (key for key in self._offered.sizes_in_comments() if not any(overlap(key, each) for each in printed))
        self.unread_keys = frozenset(map(dotted, (*shown, *(each.values.route for each in idle))))
        explained = {found.fault.values_key for variant in self.variants for found in variant.faults}
        sizings = (sizing for variant in self.variants for _, pod in variant.pods for sizing in pod.sizings)
        working = list(dict.fromkeys(sizing.values_key for sizing in sizings if sizing.values_key))
        for values, lands_at in idle:
            if values.dotted in (*explained, *self._options.reported_keys) or self._name_in_fault(values.route):
                continue
            note = (
                f"the chart reads {listed_briefly(working)}"
                if working
                else "no values key sets resources in this chart"
            )
            span = places.key_span(values, self._package)._replace(hops=())
            note = f"it lands at {lands_at}; {note}" if lands_at else note
            self.ignored_values.append(Stated(values.dotted, span.via(note, key=values.dotted)))

    def _name_in_fault(self, key: Route) -> bool:
        """Gives an idle key to the container without one that it seems to be meant for. Says whether there is one."""
        for variant in self.variants:
            for index, (fault, pod) in enumerate(variant.faults):
                if (
                    pod
                    and fault.kind in _WITHOUT_KEY
                    and not fault.values_key
                    and _is_meant_for(key, fault, pod, variant)
                ):
                    variant.faults[index] = FaultInPod(fault._replace(values_key=dotted(key)), pod)
                    return True
        return False

    def _add_gap(self, span: Span, reason: str, step: str = "") -> None:
        self.gaps.append(Gap(span.path, reason, span.line, kind=GapKind.UNREACHED, step=step))


def _is_meant_for(key: Route, fault: SizingFault, pod: RenderedPod, variant: AuditedVariant) -> bool:
    """Whether a container is switched on by a key beside this one, or reads one, or its whole pod has no key."""
    parent = key[:-1]
    if not parent:
        return not any(sizing.values_key for each, audited in variant.pods if each is pod for sizing in audited.sizings)
    goal = next(each.goal for each in pod.containers if each.name == fault.container)
    if goal is None:
        return fault.container in parent
    template, start = goal.position
    others = (each.goal.position for each in pod.containers if each.goal)
    end = min((each.offset for each in others if each.template == template and each.offset > start), default=None)
    is_read = any(route[: len(parent)] == parent for route in template.references(template.text[start:end]))
    return is_read or any(each.startswith(f"{dotted(parent)}.") for each in fault.shown_by)


def _enabled_by(goal: Goal, changes: Changes, search: Search) -> HelmArguments:
    """Returns those of a render's changes that the goal needs."""
    needed = search.enabled_by[goal]
    return as_arguments(needed if needed.items() <= changes.items() else changes)


def _why_missed(goal: Goal, search: Search, is_cut_short: bool) -> str:
    if (failure := search.failures.get(goal) or (None if search.variants else search.failures.get(None))) is not None:
        if failure.changes and None in search.failures and failure.error == search.failures[None].error:
            return "the chart fails in the same way as with its defaults"
        return f"with {', '.join(as_arguments(failure.changes)) or 'its defaults'} the chart fails: {failure.error}"
    return _LIMIT if is_cut_short else "no values were found that switch it on"


def _to_data(values: Values) -> Any:
    if values.text is not None:
        return scalar(values.node)
    children = values.children()
    if isinstance(values.node.value, list) or (children and all(map(is_index, children))):
        return [_to_data(child) for child in children.values()]
    return {key: _to_data(child) for key, child in children.items()}
