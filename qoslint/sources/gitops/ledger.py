"""Accounts for each deploying object that was followed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import copy

from qoslint.model.objects import Declaration, ObjectRef, Suppression
from qoslint.model.scope import Contents, Gap, GapKind, Part
from qoslint.model.scope_id import ScopeId
from qoslint.sources.gitops.input_texts import InputTexts
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.gitops.trees import Tree
from qoslint.sources.gitops.walking import Step, Visit
from qoslint.syntax.splitting import split
from qoslint.syntax.tree import content_hash


class Ledger:
    """Knows which objects were followed, so that each is listed once, and checked either inline or as rendered."""

    def __init__(self, tree: Tree, texts: InputTexts, *, starts_from_defaults: bool, has_values_files: bool) -> None:
        """`starts_from_defaults` says that the first objects are from a chart with no values but its own.

        `has_values_files` says that the same chart is also followed with those, so its defaults need not work.
        """
        self._starts_from_defaults, self._has_values_files = starts_from_defaults, has_values_files
        self._tree, self._texts, self._visits = tree, texts, tree.walker.visits
        failed = {step.visit.found.ref for step in tree.walker.steps if step.applied and not step.applied.outputs}
        failed |= {each.found.ref for each in self._visits if any(isinstance(r, Gap) for r in each.results or ())}
        self._followed = {each.found.ref for each in self._visits}
        self._rendered = self._followed - failed
        self._suppressions: dict[ObjectRef, tuple[Suppression, ...]] = {}
        self._sized: set[ObjectRef] = set()
        self._lines: dict[str, set[int]] = defaultdict(set)
        for found in self._inputs_of_renders():
            self._lines[found.body.path].add(found.body.node.line)

    def settle(self, part: Part) -> Part:
        """Returns the part without what the reader made of the objects that were followed. Settle parents first."""
        contents = Contents.joined([part.contents])
        contents.unchecked = [
            gap for gap in contents.unchecked if gap.subject not in self._followed or gap.scope is not None
        ]
        contents.others = list(map(self._settle_declaration, contents.others))
        _drop_settled_suppressions(contents)
        contents.output = self._without_inputs(part.contents.output, part.contents.output_path)
        contents.output_path = part.contents.output_path
        return part._replace(contents=contents)

    def settle_step(self, step: Step) -> Part:
        """A release's suppression annotation passes on to its workloads."""
        assert step.applied is not None
        part, inherited = self.settle(step.applied.part), self._suppressions.get(step.visit.found.ref)
        contents = part.contents
        for index, each in enumerate(contents.manifests if inherited else ()):
            suppressions = (*each.declaration.suppressions, *(inherited or ()))
            contents.manifests[index] = each._replace(declaration=each.declaration._replace(suppressions=suppressions))
        if inherited and contents.unchecked:
            contents.unchecked_suppressions += inherited
        contents.unchecked = [self._settle_gap(gap, step) for gap in contents.unchecked]
        return part

    def gaps_of(self, visit: Visit) -> list[Gap]:
        return [self._claim(each, visit) for each in visit.results or () if isinstance(each, Gap)]

    def id_of(self, visit: Visit) -> ScopeId:
        """Names all that one object deploys, in the cluster that holds the object."""
        cluster = self._tree.start.scope_of(visit.destination)
        return cluster._replace(source="deployment", variant=f"{cluster.variant} {visit.found.ref}".strip())

    def _settle_gap(self, gap: Gap, step: Step) -> Gap:
        has_failed = gap.fatal or not (step.applied and step.applied.outputs)
        return self._claim(gap, step.visit) if has_failed else self._with_content(gap, step.visit)

    def _claim(self, gap: Gap, visit: Visit) -> Gap:
        """Says that a deployment is missing, and not its whole cluster."""
        ref, namespace = visit.found.ref, _target_namespace(visit.found)
        gap = gap.with_note("its own quantities were checked" if ref in self._sized else "")
        if gap.fatal and self._starts_from_defaults:
            gap = gap.with_note(f"it comes from the defaults of {self._tree.start.scope.path}, which may need --values")
            gap = gap._replace(fatal=False, kind=GapKind.OWN_VALUES) if self._has_values_files else gap
        return self._with_content(
            gap._replace(scope=self.id_of(visit), subject=ref, content=None, namespace=namespace), visit
        )

    def _with_content(self, gap: Gap, visit: Visit) -> Gap:
        """Lets a comparison tell whether what was not checked has changed, in whichever file the change was made."""
        gap = gap._replace(deployments=tuple(map(self.id_of, visit.lineage)))
        if gap.content is not None:
            return gap
        objects = tuple(content_hash(each.body.node) for each in (visit.found, *visit.used))
        files = tuple(self._texts.content_hash(each.inputs) for each in visit.deployments)
        return gap._replace(content=hash((self.id_of(visit), objects, files)))

    def _settle_declaration(self, declaration: Declaration) -> Declaration:
        ref = declaration.ref
        if ref is None or ref not in self._rendered:
            self._sized.update([ref] if ref and declaration.blocks else [])
            return declaration
        self._suppressions[ref] = declaration.suppressions
        return declaration._replace(blocks=(), refusals=(), suppressions=())

    def _inputs_of_renders(self) -> Iterator[FoundObject]:
        for visit in self._visits:
            if visit.found.ref in self._rendered:
                yield from (visit.found, *visit.used)

    def _without_inputs(self, output: str, path: str) -> str:
        """A fix that changes a release changes its HelmRelease too, which is no side effect."""
        if not output or not (lines := self._lines.get(path)):
            return output
        documents = ((text, range(first, first + text.count("\n"))) for text, first, _ in split(output, 1))
        return "---\n".join(text for text, own_lines in documents if lines.isdisjoint(own_lines))


class PlainFiles:
    """The part of the plain files. A tree settles only its own, since others may have objects of the same names."""

    def __init__(self, part: Part) -> None:
        self._part, self._is_settled = part, False
        self._by_path: dict[str, Contents] = defaultdict(Contents)
        for each in part.contents.others:
            self._by_path[each.span.path].others.append(each)
        self.add_gaps(part.contents.unchecked)

    def add_gaps(self, gaps: Iterable[Gap]) -> None:
        for gap in gaps:
            self._by_path[gap.path].unchecked.append(gap)

    def settle(self, ledger: Ledger, paths: Iterable[str]) -> None:
        self._is_settled = True
        for path in filter(self._by_path.__contains__, dict.fromkeys(paths)):
            self._by_path[path] = ledger.settle(self._part._replace(contents=self._by_path[path])).contents

    def as_part(self) -> Part:
        if not self._is_settled:
            return self._part
        contents, files = copy(self._part.contents), Contents.joined(self._by_path.values())
        contents.unchecked, contents.others = files.unchecked, files.others
        _drop_settled_suppressions(contents)
        return self._part._replace(contents=contents)


def _drop_settled_suppressions(contents: Contents) -> None:
    kept = {suppression for each in contents.others for suppression in each.suppressions}
    contents.unchecked_suppressions = [each for each in contents.unchecked_suppressions if each in kept]


def _target_namespace(found: FoundObject) -> str:
    """Returns where an object puts what it deploys, or nothing if only the objects themselves say."""
    stated = found.body.string("spec", "targetNamespace") or found.body.string("spec", "destination", "namespace")
    return stated or (found.namespace if found.kind == "HelmRelease" else "")
