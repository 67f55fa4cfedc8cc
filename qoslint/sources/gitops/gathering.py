"""Renders a target that has Flux or Argo CD objects: a scope for each cluster, and the rest by itself."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from qoslint.model.policy import LimitRange, Quota
from qoslint.model.scope import Part
from qoslint.model.scope_id import ScopeId
from qoslint.model.spelling import listed_briefly
from qoslint.read.inputs import KUSTOMIZATION_NAMES, InputFile
from qoslint.sources.gitops.clusters import Clusters
from qoslint.sources.gitops.input_texts import InputTexts
from qoslint.sources.gitops.ledger import PlainFiles
from qoslint.sources.gitops.starts import Starts
from qoslint.sources.gitops.trees import Start, Tree
from qoslint.sources.protocol import Gatherer, Renderers, Request, Unit, affected_units
from qoslint.syntax.scalars import to_data
from qoslint.system.files import is_within


class ClusterGatherer(Gatherer):
    def __init__(self, request: Request, marked: Collection[str], render: Renderers) -> None:
        """`marked` are the files that seem to hold a deploying object."""
        self._request, self._marked, self._render = request, marked, render
        self._texts = InputTexts(request.workspace)
        self._followed: dict[bool, Starts] = {}

    def scopes_reading(self, units: Sequence[Unit[Any]], paths: Collection[str]) -> dict[ScopeId, bool]:
        starts = self._follow(units, skips_all=True)
        *alone, plain = self._left_by(starts, units)
        readers = {unit.scope for unit in affected_units([*alone, plain], paths)}
        answers = {unit.scope: unit.scope in readers for unit in (*alone, plain)}
        for scope, reads in (each for tree in starts.trees for each in tree.scopes_reading(paths)):
            answers[scope] = reads or answers.get(scope, False)
        return answers

    def deploying_objects(self, units: Sequence[Unit[Any]]) -> dict[ScopeId, list[object]]:
        objects: dict[ScopeId, list[object]] = {}
        for tree in self._follow(units, skips_all=True).trees:
            for visit, destination in tree.destinations():
                objects.setdefault(tree.start.scope_of(destination), []).append(to_data(visit.found.body.node))
        return objects

    def inputs(self, units: Sequence[Unit[Any]], skipped: Collection[ScopeId]) -> set[str]:
        trees = self._follow(units, skips_all=bool(skipped)).trees
        return {path for tree in trees for step in tree.walker.steps for path in step.deployment.inputs}

    def gather(self, units: Sequence[Unit[Any]], skipped: Collection[ScopeId]) -> list[Part]:
        starts = self._follow(units, skips_all=bool(skipped)).skipping_only(skipped)
        *alone, plain = self._left_by(starts, units)
        # A root or a chart that starts a cluster has been rendered already, and may deploy to one that is not skipped.
        starting = {tree.start.scope for tree in starts.trees}
        wanted = [unit for unit in alone if unit.scope not in skipped or unit.scope in starting]
        left = set(plain.parameters)
        moved = {tree: _files_of(tree, left) for tree in starts.trees}
        staying = left.difference(*moved.values())
        rest = plain._replace(parameters=tuple(each for each in plain.parameters if each in staying))
        parts = {part.id: part for part in self._render.all([*wanted, rest])}

        folders = {
            tree: self._render.all([plain._replace(parameters=files)])[0] for tree, files in moved.items() if files
        }
        if len(starts.trees) == 1:
            # With a single cluster, a policy beside its objects still reaches the plain files of other folders.
            for part in folders.values():
                parts[plain.scope].contents.policies += part.contents.policies
                part.contents.policies = []
        clusters, files = Clusters(starts.trees, self._texts), PlainFiles(parts[plain.scope])
        for tree in starts.trees:
            own = parts.pop(tree.start.scope, None) if tree.start.unit else folders.get(tree)
            clusters.add(tree, own, files)
        undeployed, joined = files.as_part(), list(clusters.join())
        remarks = (
            *self._name_strays(starts.trees, wanted),
            *self._name_unaudited(starts, units if self._request.options.audit else ()),
            *_name_possible_twins(starts.trees),
            *_name_undeployed_policies(undeployed, joined),
        )
        parts[plain.scope] = undeployed._replace(remarks=remarks)
        return [part for part in (*parts.values(), *joined) if part.id not in skipped]

    def _follow(self, units: Sequence[Unit[Any]], *, skips_all: bool) -> Starts:
        if skips_all not in self._followed:
            self._followed[skips_all] = Starts(self._request, self._render, self._texts, lambda _: skips_all)
            self._followed[skips_all].follow_all(self._marked, units[:-1], units[-1].parameters)
        return self._followed[skips_all]

    def _left_by(self, starts: Starts, units: Sequence[Unit[Any]]) -> list[Unit[Any]]:
        """Returns the units, and last the plain files, less what is checked only as it is deployed."""
        *rendered, plain = units
        # An Application in a deployed chart's folder is often a copy of one that the chart renders, so it is left out.
        files = tuple(
            each
            for each in plain.parameters
            if not (starts.is_deployed(each.path) if each.path in self._marked else starts.is_rendered(each.path))
        )
        return [*(unit for unit in rendered if not starts.is_replaced(unit)), plain._replace(parameters=files)]

    def _name_strays(self, trees: Sequence[Tree], units: Iterable[Unit[Any]]) -> tuple[str, ...]:
        """Explains why some folders lack a cluster's namespace and policies. They are often left over."""
        # A chart may be there only to be published.
        folders = {unit.scope.path for unit in units if not unit.source.takes_values}
        strays = (tree.start for tree in trees if tree.has_flux_objects and not tree.start.entry)
        folders |= {path for start in strays for path in self._paths_of(start)}
        roots = {tree.start.entry.root for tree in trees if tree.start.entry}
        unnamed = folders.difference(self._request.target.paths)
        names = sorted(each for each in unnamed if any(is_within(each, root) for root in roots))
        if not names:
            return ()
        outcome = "it was checked by itself" if len(names) == 1 else "each was checked by itself"
        return (f"no Flux entry point leads to {listed_briefly(names)}, so {outcome}; `exclude` leaves a path out",)

    def _name_unaudited(self, starts: Starts, units: Iterable[Unit[Any]]) -> Iterator[str]:
        if charts := sorted(
            {each.scope.path for each in units if each.source.takes_values and starts.is_replaced(each)}
        ):
            yield f"--audit left out {listed_briefly(charts)}; to audit a chart that a cluster deploys, name its folder"

    def _paths_of(self, start: Start) -> Iterable[str]:
        """Returns its folder, or else the files that a kustomization there leaves out. That one may be deployed."""
        beside = (os.path.join(start.scope.path, name) for name in KUSTOMIZATION_NAMES)
        if start.unit or not any(map(self._request.workspace.is_file, beside)):
            return [start.scope.path]
        return [start.file_of(each) for each in start.objects if each.deploys]


def _name_possible_twins(trees: Sequence[Tree]) -> Iterator[str]:
    """Says that clusters were kept apart which may be one, since Argo CD knows each by a name and by a server."""
    steps = [step for tree in trees for step in tree.walker.steps if step.visit.found.kind == "Application"]
    destinations = {step.deployment.destination for step in steps} - {""}
    if (servers := {each for each in destinations if "://" in each}) and (names := destinations - servers):
        yield (
            f"{listed_briefly(sorted(servers))} was kept apart from {listed_briefly(sorted(names))}; "
            "if a server and a name are one cluster, say so under `argocd-clusters` in the config"
        )


def _name_undeployed_policies(plain: Part, clusters: Sequence[Part]) -> Iterator[str]:
    """Such a file may be applied by hand or be left over, and only the reader knows which."""
    namespaces = {each.ref.namespace for part in clusters for each in part.contents.manifests}
    limiting = (each.policy for each in plain.contents.policies if isinstance(each.policy, LimitRange | Quota))
    if paths := {each.span.path for each in limiting if each.names_namespace and each.ref.namespace in namespaces}:
        yield (
            f"no Flux or Argo CD object was found to deploy {listed_briefly(sorted(paths))}; a LimitRange or a quota "
            "there is taken to be applied by hand, so `exclude` it if it is not"
        )


def _files_of(tree: Tree, left: Collection[InputFile]) -> tuple[InputFile, ...]:
    """Returns the plain files that go to a folder's cluster. They stay plain if nothing else could be put there."""
    steps = (step for step in tree.walker.steps if not (step.destination or step.deployment.only_leads_further))
    is_inhabited = any(step.applied is None or step.applied.outputs for step in steps)
    return tuple(each for each in tree.start.files if each in left) if is_inhabited else ()
