"""Finds where to start following, and makes sure that what one cluster deploys does not start another."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from functools import cache
from typing import Any

from qoslint.model.scope_id import ScopeId
from qoslint.read.inputs import CHART_FILE, InputFile, input_name
from qoslint.sources.gitops.definitions import Definitions
from qoslint.sources.gitops.deployments import Output, Walk
from qoslint.sources.gitops.flux.entry_points import find_entry_points, find_published, source_of
from qoslint.sources.gitops.flux.unknown_variables import with_given_variables
from qoslint.sources.gitops.input_texts import InputTexts
from qoslint.sources.gitops.objects import FoundObject, ObjectKey
from qoslint.sources.gitops.trees import SOURCE, Deployers, Start, Tree
from qoslint.sources.gitops.walking import Walker, objects_in
from qoslint.sources.protocol import Renderers, Request, Unit
from qoslint.sources.remote.copies import Remotes
from qoslint.sources.repository import find_repository_files
from qoslint.system.files import shown, with_folders_above

_WRITTEN_PATH = re.compile(r"(?m)^ +(?:- )?path: *['\"]?([\w./-]+)")
_ONLY_IN_OWN_CLUSTER = ("ConfigMap", "Secret")


class Starts:
    def __init__(
        self, request: Request, render: Renderers, texts: InputTexts, is_skipped: Callable[[ScopeId], bool]
    ) -> None:
        self._request, self._render, self._texts, self._is_skipped = request, render, texts, is_skipped
        self._remotes = Remotes(request)
        self._named = set(map(input_name, request.target.paths)) - {"."}
        self._trees: dict[Tree, Tree] = {}  # each as it was first followed, and as it is now
        self._deployers = Deployers(request.workspace)

    @property
    def trees(self) -> list[Tree]:
        return list(self._trees.values())

    def follow_all(self, marked: Collection[str], units: Sequence[Unit[Any]], files: Sequence[InputFile]) -> None:
        """`marked` are the files that seem to hold a deploying object."""
        self._add(map(self._follow, self._entry_starts(marked)))
        entries = {_key_and_path(tree.start.entry.kustomization) for tree in self.trees if tree.start.entry}
        for start in self._other_starts(marked, units, files):
            if start.unit and self.is_replaced(start.unit):
                continue
            start = start._replace(files=[each for each in start.files if not self.is_deployed(each.path)])
            objects = [each for each in self._objects_of(start) if _key_and_path(each) not in entries]
            self._add(map(self._follow, self._split_alternatives(start._replace(objects=objects))))
        for tree in self.trees:
            self._drop_what_others_deploy(tree)

    def skipping_only(self, skipped: Collection[ScopeId]) -> "Starts":
        """Returns the same starts, with all rendered that goes to any other scope."""
        again = copy(self)
        again._is_skipped = skipped.__contains__
        again._trees, again._deployers = {}, Deployers(self._request.workspace)
        again._add(again._follow(tree.start) if tree.lacks_renders_for(skipped) else tree for tree in self.trees)
        return again

    def is_deployed(self, path: str) -> bool:
        return any(self._deployers.of(path))

    def is_rendered(self, path: str) -> bool:
        return self._deployers.any_reads(path)

    def is_replaced(self, unit: Unit[Any]) -> bool:
        """Whether a root or a chart is checked only as deployed. One that the user names is checked by itself too."""
        files = (unit.file, os.path.join(unit.scope.path, CHART_FILE))
        deploying = (tree for path in files for tree, _ in self._deployers.of(path))
        is_named = not self._named.isdisjoint((unit.scope.path, unit.file))
        return any(not is_named or tree.start.scope.path == unit.scope.path for tree in deploying)

    def _add(self, trees: Iterable[Tree]) -> None:
        for tree in trees:
            self._trees[tree] = tree
            self._deployers.add(tree)

    def _entry_starts(self, marked: Collection[str]) -> list[Start]:
        starts: dict[str, Start] = {}
        for path in sorted(marked):
            top = find_repository_files(self._request, path).top
            for entry in find_entry_points(path, top, self._request.workspace):
                start = Start(self._scope(entry.folder), file=path, objects=[entry.kustomization], entry=entry)
                starts.setdefault(entry.folder, start)
        return [starts[folder] for folder in sorted(starts)]

    def _other_starts(
        self, marked: Collection[str], units: Sequence[Unit[Any]], files: Sequence[InputFile]
    ) -> list[Start]:
        by_folder = defaultdict(list)
        for file in files:
            by_folder[os.path.dirname(file.path) or "."].append(file)
        starts = [
            Start(self._scope(folder), file=first, files=own)
            for folder, own in by_folder.items()
            if (first := next((each.path for each in own if each.path in marked), None))
        ]
        starts += (
            Start(unit.scope, file=unit.file, unit=unit)
            for unit in units
            if any(path in marked for path in unit.source.inputs(unit) or ())
        )
        # What another seems to deploy comes last, so that it need not be followed by itself first.
        written = {each for path in marked for each in _WRITTEN_PATH.findall(self._request.workspace.text(path))}

        @cache
        def written_from(top: str) -> Counter[str]:
            return Counter(os.path.abspath(os.path.join(top, each.lstrip("/"))) for each in written)

        def count_above(start: Start) -> int:
            counts = written_from(find_repository_files(self._request, start.file).top)
            return sum(counts[each] for each in with_folders_above([os.path.abspath(start.file)]))

        return sorted(starts, key=lambda start: (count_above(start), start.file))

    def _objects_of(self, start: Start) -> list[FoundObject]:
        workspace, namespace = self._request.workspace, self._render.options.namespace
        outputs = [Output(path=path, text=workspace.text(path), namespace=namespace) for path, _ in start.files]
        rendered = self._render.one(start.unit) if start.unit else None
        if rendered is not None and (trace := rendered.part.trace):
            contents = rendered.part.contents
            outputs.append(Output(contents.output_path, contents.output, namespace, lambda span: trace().move(span)))
        return [with_given_variables(each, self._request.target.variables) for each in objects_in(outputs, workspace)]

    def _split_alternatives(self, start: Start) -> Iterator[Start]:
        """Files side by side that define the same deploying object are separate installations, named after them.

        The files that deploy nothing go to each. A start that deploys nothing is dropped.
        """
        homes: dict[ObjectKey, set[str]] = defaultdict(set)
        for found in (each for each in start.objects if each.deploys):
            homes[found.key].add(start.file_of(found))
        deploying = set[str]().union(*homes.values())
        rivals = set[str]().union(*(files for files in homes.values() if len(files) > 1))

        def with_only(own: Collection[str]) -> Start:
            others = deploying.difference(own)
            files = [each for each in start.files if each.path not in others]
            return start._replace(
                objects=[each for each in start.objects if start.file_of(each) not in others], files=files
            )

        if rest := deploying - rivals:
            yield with_only(rest)._replace(file=min(rest)) if rivals else start
        for path in sorted(rivals):
            yield with_only([path])._replace(scope=self._scope(path), file=path, is_alternative=True)

    def _follow(self, start: Start) -> Tree:
        repository = find_repository_files(self._request, start.file)
        definitions = self._request.memo.once((Definitions, repository), lambda: Definitions(repository))

        def search(key: ObjectKey) -> FoundObject | None:
            # An entry point tells all that its cluster has, and another cluster's settings would mislead.
            if start.entry and key[0] in _ONLY_IN_OWN_CLUSTER:
                return None
            return definitions.find_only(key)

        walk = Walk(
            request=self._request,
            options=self._render.options,
            remotes=self._remotes,
            root=start.entry.root if start.entry else repository.top,
            find=lambda *_: None,
            find_in_files=definitions.find_all,
            own_source=source_of(start.entry.kustomization) if start.entry else None,
            published=find_published(start.objects, start.file, repository.top, self._request.workspace),
        )
        walker = Walker(walk, self._texts, search, lambda destination: self._is_skipped(start.scope_of(destination)))
        walker.run(start.objects)
        return Tree(start, walker, self._request, definitions)

    def _drop_what_others_deploy(self, tree: Tree) -> None:
        start = tree.start
        if start.unit and not self.is_replaced(start.unit):
            return
        deployers = [each for each in start.objects if each.deploys]
        dropped = {id(each) for each in deployers if self._is_deployed_by_another(each, start.file_of(each))}
        is_a_cycle = len(dropped) == len(deployers) and all(each is tree for each, _ in self._deployers.of(start.file))
        if not dropped or is_a_cycle:
            return
        self._deployers.remove(tree)
        if len(dropped) == len(deployers):
            del self._trees[tree]
            return
        kept = [each for each in start.objects if id(each) not in dropped]
        self._trees[tree] = self._follow(start._replace(objects=kept))
        self._deployers.add(self._trees[tree])

    def _is_deployed_by_another(self, found: FoundObject, file: str) -> bool:
        deployers = [each for _, each in self._deployers.of(file)]
        return bool(deployers) and all(each is not found for each in deployers)

    def _scope(self, folder: str) -> ScopeId:
        return ScopeId(target=self._request.target.name, source=SOURCE, path=shown(folder))


def _key_and_path(found: FoundObject) -> tuple[ObjectKey, str]:
    return found.key, found.body.string("spec", "path")
