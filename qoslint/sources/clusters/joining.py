"""Joins the parts that go to one cluster, and accounts for each object that was followed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from qoslint.model.objects import Declaration, ObjectRef, Suppression
from qoslint.model.scope import Contents, Gap, Part, Trace
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Span
from qoslint.sources.clusters.deployments import Output
from qoslint.sources.clusters.objects import FoundObject
from qoslint.sources.clusters.walking import Step, Visit
from qoslint.syntax.splitting import split


class Piece(NamedTuple):
    """A part on its way into a cluster's scope."""

    part: Part
    outputs: Sequence[Output] = ()
    may_have_comments: bool = True  # to get them from its trace may cost a render


def join_pieces(scope: ScopeId, pieces: Sequence[Piece]) -> Part:
    """Returns one part, whose trace renders again only the output that a span is in."""
    parts = [each.part for each in pieces]
    ways = {output.path: output.locate for each in pieces for output in each.outputs}

    def move(span: Span) -> Span:
        return ways[span.path](span) if span.path in ways else span

    def trace() -> Trace:
        traces = (each.part.trace() for each in pieces if each.part.trace and each.may_have_comments)
        return Trace(move=move, comments=tuple(dict.fromkeys(comment for each in traces for comment in each.comments)))

    contents = Contents.joined(part.contents for part in parts)
    contents.output = "\n---\n".join(part.contents.output for part in parts if part.contents.output)
    return Part(
        id=scope,
        contents=contents,
        chart_defaults=all(part.chart_defaults for part in parts if part.contents.objects),
        remarks=tuple(dict.fromkeys(remark for part in parts for remark in part.remarks)),
        trace=cache(trace),
        ignored_values=tuple(each for part in parts for each in part.ignored_values),
        shadowed_values=tuple(each for part in parts for each in part.shadowed_values),
    )


class Ledger:
    """Knows which objects were followed, so that each is listed once, and checked either inline or as rendered."""

    def __init__(self, target: str, visits: Iterable[Visit], steps: Iterable[Step]) -> None:
        self._target, self._visits = target, list(visits)
        failed = {step.visit.found.ref for step in steps if step.applied and not step.applied.outputs}
        failed |= {each.found.ref for each in self._visits if any(isinstance(r, Gap) for r in each.results or ())}
        self._followed = {each.found.ref for each in self._visits}
        self._rendered = self._followed - failed
        self._suppressions: dict[ObjectRef, tuple[Suppression, ...]] = {}
        self._sized: set[ObjectRef] = set()
        self._lines: dict[str, set[int]] = defaultdict(set)
        for found in self._inputs_of_renders():
            self._lines[found.body.path].add(found.body.node.line)

    def settle(self, part: Part) -> Part:
        """Returns the part without the reader's stand-ins for what was followed. Call it for parents first."""
        contents = Contents.joined([part.contents])
        contents.unchecked = [gap for gap in contents.unchecked if gap.subject not in self._followed]
        contents.others = list(map(self._settle_declaration, contents.others))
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
        if not step.applied.outputs:
            contents.unchecked = [self._own(gap, step.visit) for gap in contents.unchecked]
        return part

    def gaps_of(self, visit: Visit) -> list[Gap]:
        return [self._own(each, visit) for each in visit.results or () if isinstance(each, Gap)]

    def _own(self, gap: Gap, visit: Visit) -> Gap:
        """Says that a whole deployment is missing, and not its whole cluster."""
        ref = visit.found.ref
        checked = "; its own quantities were checked" if ref in self._sized else ""
        return gap._replace(reason=gap.reason + checked, scope=deployment_id(self._target, ref))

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


def deployment_id(target: str, ref: ObjectRef) -> ScopeId:
    return ScopeId(target=target, source="deployment", path=str(ref))
