"""Follows deploying objects, and those in what they deploy, until nothing more is found."""

import os
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from msgspec import Struct

from qoslint.model.record import Record
from qoslint.model.scope import Gap
from qoslint.read.inputs import CHART_FILE
from qoslint.sources.gitops.deployments import Applied, Deployment, Output, Walk
from qoslint.sources.gitops.downloaded import locate_at_owner
from qoslint.sources.gitops.input_texts import InputTexts, mentions_deployer
from qoslint.sources.gitops.objects import ANY_NAME, FOUND_KINDS, FoundObject, ObjectKey, find_objects, key_of
from qoslint.system.process import in_parallel
from qoslint.workspace import Workspace
from qoslint.workspace.patterns import excludes

MAX_DEPTH = 20
MAX_DEPLOYMENTS = 5000


class Visit(Struct, eq=False):
    """A deploying object in one cluster, and what following it gave."""

    found: FoundObject
    destination: str  # empty for the cluster in which the walk starts
    parent: "Visit | None" = None
    replaces: FoundObject | None = None  # a top-level object of which this is the version that it deploys itself
    results: list[Deployment | Gap] | None = None
    used: list[FoundObject] = []  # the objects that it refers to
    missing: list[ObjectKey] = []  # and those that the cluster lacks so far

    @property
    def lineage(self) -> list["Visit"]:
        """This visit, and those that led to it."""
        return [self, *(self.parent.lineage if self.parent else ())]

    @property
    def top(self) -> FoundObject:
        first = self.lineage[-1]
        return first.replaces or first.found

    @property
    def deployments(self) -> list[Deployment]:
        return [each for each in self.results or () if isinstance(each, Deployment)]


class Step(Record):
    """One deployment. It has no `applied` if its cluster is skipped, and nothing else depends on its output."""

    visit: Visit
    deployment: Deployment
    applied: Applied | None = None

    @property
    def destination(self) -> str:
        return self.deployment.destination or self.visit.destination


class Walker:
    """Works in rounds, since an object may refer to a ConfigMap or a source that another one deploys."""

    def __init__(
        self,
        walk: Walk,
        texts: InputTexts,
        search: Callable[[ObjectKey], FoundObject | None],
        is_skipped: Callable[[str], bool],
    ) -> None:
        """`search` is asked for what no deployment turns out to hold, and `is_skipped` about each destination."""
        self._walk, self._texts, self._search, self._is_skipped = walk, texts, search, is_skipped
        self.visits: list[Visit] = []
        self.steps: list[Step] = []
        self._waiting: list[Visit] = []
        self._unrendered: list[Step] = []
        self._objects: dict[tuple[str, ObjectKey], FoundObject] = {}
        self._by_kind: dict[tuple[str, ObjectKey], dict[str, FoundObject]] = {}  # under ANY_NAME, and then by name
        self._followed: dict[tuple[str, ObjectKey], list[object]] = {}

    def run(self, objects: Sequence[FoundObject]) -> None:
        self._add(objects, "", None)
        while steps := self._next_steps():
            renders = in_parallel(lambda step: step.deployment.render(), steps, "Rendering what the cluster gets")
            for step, applied in zip(steps, renders, strict=True):
                self._record(step._replace(applied=applied))
        self.steps += self._unrendered

    @property
    def knows_all_deployments(self) -> bool:
        """Whether every object was followed, and all that may deploy others was rendered. The user may exclude some."""
        failed = (step for step in self.steps if step.applied and not step.applied.outputs)
        is_followed = len(self.steps) == sum(len(visit.results or ()) for visit in self.visits)
        return is_followed and not any(map(self._may_lead_further, failed))

    def _next_steps(self) -> list[Step]:
        while self._waiting:
            stale = [each for each in self._waiting if each.results is None or self._has_more_for(each)]
            if stale:
                in_parallel(self._follow, stale, "Finding what the cluster gets")
            ready = [each for each in self._waiting if not each.missing]
            if not ready and (providers := self._take_unrendered(self._may_provide)):
                return providers
            if not ready and self._search_for(ready := self._stop_waiting()):
                continue
            accepted = set(ready)
            self._waiting = [each for each in self._waiting if each not in accepted]
            steps = [(step, self._is_needed(step)) for step in self._accept(ready)]
            self._unrendered += (step for step, is_needed in steps if not is_needed)
            if needed := [step for step, is_needed in steps if is_needed]:
                return needed
        return []

    def _follow(self, visit: Visit) -> None:
        visit.used, visit.missing = [], []

        def find(kind: str, namespace: str, name: str) -> FoundObject | None:
            found = self._objects.get((visit.destination, (kind, namespace, name)))
            visit.used += [found] if found else []
            visit.missing += [] if found else [(kind, namespace, name)]
            return found

        def find_all(kind: str, namespace: str) -> list[FoundObject]:
            """One more may always turn up, so the visit waits for as long as another can go on."""
            found = list(self._by_kind.get((visit.destination, (kind, namespace, ANY_NAME)), {}).values())
            visit.used += found
            visit.missing.append((kind, namespace, ANY_NAME))
            return found

        def is_unknown(name: str) -> bool:
            """In a first object, any variable may be set by a Kustomization that this run does not have."""
            above = (deployment for each in visit.lineage[1:] for deployment in each.deployments)
            is_first = visit.parent is None and self._walk.own_source is None
            return is_first or any(each.leaves_unknown(name) for each in above)

        if len(visit.lineage) > MAX_DEPTH:
            visit.results = [visit.found.gap(f"is nested deeper than qoslint's limit of {MAX_DEPTH}", fatal=True)]
        else:
            visit.results = _follow(
                visit.found, self._walk._replace(find=find, find_all=find_all, is_unknown=is_unknown)
            )

    def _has_more_for(self, visit: Visit) -> bool:
        wanted = [(visit.destination, key) for key in visit.missing]
        used, alike = set(map(id, visit.used)), (self._by_kind.get(each, {}).values() for each in wanted)
        return any(each in self._objects for each in wanted) or not used.issuperset(map(id, chain(*alike)))

    def _stop_waiting(self) -> list[Visit]:
        """Picks the visits to go on with when each lacks something: first those that no other can help."""
        builds = [each for each in self._waiting if each.found.kind != "HelmRelease"]
        keys = {key for each in builds for key in each.missing}
        providers = {
            key: {each for each in builds if any(self._texts.may_define(d.inputs, key) for d in each.deployments)}
            for key in keys
        }
        helpless = [each for each in builds if all(providers[key] <= {each} for key in each.missing)]
        return helpless or builds or list(self._waiting)

    def _search_for(self, visits: Iterable[Visit]) -> bool:
        wanted = {(each.destination, key) for each in visits for key in each.missing}
        found = {(destination, key): each for destination, key in wanted if (each := self._search(key))}
        self._objects |= found
        return bool(found)

    def _accept(self, visits: Iterable[Visit]) -> list[Step]:
        steps: list[Step] = []
        for visit in visits:
            self.visits.append(visit)
            if len(self.steps) + len(self._unrendered) + len(steps) + len(visit.deployments) > MAX_DEPLOYMENTS:
                reason = f"takes the cluster past qoslint's limit of {MAX_DEPLOYMENTS:,} builds and releases"
                visit.results = [visit.found.gap(reason, fatal=True).with_note("the rest was not checked")]
                self._waiting = []
                return []
            steps += (Step(visit, each) for each in visit.deployments if not self._is_excluded(each))
        return steps

    def _is_excluded(self, deployment: Deployment) -> bool:
        """A chart is often excluded only because it does not render without a release's values."""
        request, path = self._walk.request, os.path.abspath(deployment.path)
        is_chart = not request.workspace.is_folder(path) or request.workspace.is_file(os.path.join(path, CHART_FILE))
        return not is_chart and excludes(request.excluded, path, is_folder=True)

    def _is_needed(self, step: Step) -> bool:
        return not self._is_skipped(step.destination) or self._may_lead_further(step)

    def _may_lead_further(self, step: Step) -> bool:
        """Whether its output may hold a deploying object. A chart may get one from its values."""
        values = (repr(each.spec.data) for each in (step.visit.found, *step.visit.used))
        deployment = step.deployment
        return (
            deployment.only_leads_further
            or self._texts.may_deploy(deployment.inputs)
            or any(map(mentions_deployer, values))
        )

    def _may_provide(self, step: Step) -> bool:
        keys = {key for each in self._waiting for key in each.missing}
        return any(self._texts.may_define(step.deployment.inputs, key) for key in keys)

    def _take_unrendered(self, is_wanted: Callable[[Step], bool]) -> list[Step]:
        verdicts = [(step, is_wanted(step)) for step in self._unrendered]
        self._unrendered = [step for step, wanted in verdicts if not wanted]
        return [step for step, wanted in verdicts if wanted]

    def _record(self, step: Step) -> None:
        assert step.applied is not None
        objects = objects_in(step.applied.outputs, self._walk.request.workspace)
        if not self._is_replaced(step.visit, objects):
            self.steps.append(step)
            self._add(objects, step.destination, step.visit)

    def _is_replaced(self, visit: Visit, objects: Sequence[FoundObject]) -> bool:
        """Starts again if a first object deploys another version of itself, as an entry point often does."""
        if visit.parent or visit.replaces or len(visit.deployments) > 1:
            return False
        own = next((each for each in objects if each.deploys and each.key == visit.found.key), None)
        if own is None or own.spec.data == visit.found.spec.data:
            return False
        if self._walk.own_source and (reference := own.body.at("spec", "sourceRef")):
            self._walk = self._walk._replace(own_source=key_of(reference, own.namespace))
        self.visits.remove(visit)
        self._waiting.append(Visit(own, visit.destination, replaces=visit.found))
        return True

    def _add(self, objects: Iterable[FoundObject], destination: str, parent: Visit | None) -> None:
        above = {each.found.key for each in parent.lineage if each.destination == destination} if parent else ()
        for found in objects:
            if not found.deploys:
                self._objects[destination, found.key] = found
                self._by_kind.setdefault((destination, (found.kind, found.namespace, ANY_NAME)), {})[found.name] = found
            elif found.key not in above and found.spec.data not in self._followed.setdefault(
                (destination, found.key), []
            ):
                self._followed[destination, found.key].append(found.spec.data)
                self._waiting.append(Visit(found, destination, parent))


def objects_in(outputs: Iterable[Output], workspace: Workspace) -> list[FoundObject]:
    return [
        found
        for each in outputs
        for found in find_objects(each.text, each.path, FOUND_KINDS, each.namespace, each.locate, workspace.text)
    ]


def _follow(found: FoundObject, walk: Walk) -> list[Deployment | Gap]:
    if found.group == "argoproj.io":
        from qoslint.sources.gitops.argocd.following import follow
    else:
        from qoslint.sources.gitops.flux.following import follow

    return [each if isinstance(each, Gap) else locate_at_owner(each, found) for each in follow(found, walk)]
