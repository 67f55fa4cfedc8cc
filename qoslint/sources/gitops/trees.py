"""A place where following starts, and all that was found from there."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from qoslint.model.scope import Gap
from qoslint.model.scope_id import ScopeId
from qoslint.read.inputs import InputFile
from qoslint.sources.folder_inputs import find_folder_reader
from qoslint.sources.gitops.definitions import Definitions
from qoslint.sources.gitops.flux.entry_points import EntryPoint
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.gitops.walking import Visit, Walker
from qoslint.sources.protocol import Request, Unit
from qoslint.system.files import with_folders_above
from qoslint.workspace import Workspace

SOURCE = "cluster"


class Start(NamedTuple):
    """Top-level objects that go to one cluster: an entry point, or those of one folder, one file or one render."""

    scope: ScopeId
    file: str  # by which it was found
    objects: Sequence[FoundObject] = ()
    entry: EntryPoint | None = None
    unit: Unit[Any] | None = None
    files: Sequence[InputFile] = ()  # the plain files of the folder
    is_alternative: bool = False  # to another file in its folder, which defines the same object

    def file_of(self, found: FoundObject) -> str:
        return self.unit.file if self.unit else found.body.path

    def scope_of(self, destination: str) -> ScopeId:
        """One destination is one cluster, unless it is named from different entry points, files or values files."""
        own = self.scope
        variant = own.path if self.entry or self.is_alternative else own.variant
        return ScopeId(target=own.target, source=SOURCE, path=destination, variant=variant) if destination else own


class Tree:
    def __init__(self, start: Start, walker: Walker, request: Request, definitions: Definitions) -> None:
        self.start, self.walker, self._real, self._definitions = start, walker, request.workspace.real, definitions

    @property
    def has_flux_objects(self) -> bool:
        return any(each.deploys and "fluxcd." in each.group for each in self.start.objects)

    def lacks_renders_for(self, skipped: Collection[ScopeId]) -> bool:
        """Whether it was followed without rendering all that goes to the scopes which are not skipped."""
        return any(
            not step.applied and self.start.scope_of(step.destination) not in skipped for step in self.walker.steps
        )

    def destinations(self) -> Iterator[tuple[Visit, str]]:
        """Yields each deploying object with the cluster that it is in, and with each that it deploys to."""
        yield from ((visit, visit.destination) for visit in self.walker.visits)
        yield from ((step.visit, step.destination) for step in self.walker.steps)

    def scopes_reading(self, paths: Collection[str]) -> Iterator[tuple[ScopeId, bool]]:
        """Yields its scopes, some more than once, and whether what goes there may depend on any of these paths."""
        start, changed = self.start, with_folders_above(map(self._real, paths))
        renders = {output.path: step for step in self.walker.steps if step.applied for output in step.applied.outputs}

        def meets(inputs: Iterator[str] | Sequence[str]) -> bool:
            return not changed.isdisjoint(map(self._real, inputs))

        def depends(visit: Visit) -> bool:
            """Whether the object does, or any that it refers to. If it cannot be followed, its inputs are unknown."""
            makers = (renders[each.body.path] for each in (visit.found, *visit.used) if each.body.path in renders)
            keys = (*visit.missing, *(each.key for each in visit.used if each.body.path not in renders))
            return (
                any(isinstance(each, Gap) and each.fatal for each in visit.results or ())
                or any(meets(step.deployment.inputs) or answers.get(step.visit) for step in makers)
                or meets(each.body.path for key in keys for each in self._definitions.find_all(key))
                or answers.get(visit.parent, is_start_changed)
            )

        is_start_changed = meets([start.file, *(each.path for each in start.files)])
        is_start_changed |= bool(start.unit and start.unit.source.affected([start.unit], paths))
        yield start.scope, is_start_changed
        answers: dict[Visit | None, bool] = {}
        for visit in self.walker.visits:  # each comes after those whose output it needs
            answers[visit] = depends(visit)
            yield start.scope_of(visit.destination), answers[visit]
        for step in self.walker.steps:
            yield start.scope_of(step.destination), answers[step.visit] or meets(step.deployment.inputs)


class Deployers:
    """Tells which top-level objects of some trees lead to a deployment that reads a file."""

    def __init__(self, workspace: Workspace) -> None:
        self._real, self._reads = workspace.real, find_folder_reader(workspace)
        self._by_input: dict[str, dict[Tree, list[FoundObject]]] = defaultdict(dict)

    def add(self, tree: Tree) -> None:
        for step in tree.walker.steps:
            for path in step.deployment.inputs:
                self._by_input[self._real(path)].setdefault(tree, []).append(step.visit.top)

    def remove(self, tree: Tree) -> None:
        for step in tree.walker.steps:
            for path in step.deployment.inputs:
                self._by_input[self._real(path)].pop(tree, None)

    def of(self, path: str) -> Iterator[tuple[Tree, FoundObject]]:
        """A folder stands for all that is in it, as a chart's does for the Application that bootstraps the chart."""
        for place in self._inputs_holding(path):
            yield from ((tree, each) for tree, tops in self._by_input[place].items() for each in tops)

    def any_reads(self, path: str) -> bool:
        """Whether the file goes into a render. A manifest beside a chart's templates does not."""
        real = self._real(path)
        return any(place == real or self._reads(real, place) for place in self._inputs_holding(path))

    def _inputs_holding(self, path: str) -> Iterator[str]:
        place = self._real(path)
        while self._by_input and (folder := os.path.dirname(place)) != place:
            if self._by_input.get(place):
                yield place
            place = folder
