"""Joins the parts that go to one cluster."""

from collections.abc import Sequence
from functools import cache

from qoslint.model.record import Record
from qoslint.model.scope import Contents, Deployed, Part, Trace
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import Span
from qoslint.sources.gitops.deployments import Output


class JoiningPart(Record):
    """A part on its way into a cluster's scope."""

    part: Part
    outputs: Sequence[Output] = ()
    may_have_comments: bool = True  # to get them from its trace may cost a render
    deployed: Deployed = Deployed()


def join_pieces(scope: ScopeId, pieces: Sequence[JoiningPart], *, is_partial: bool) -> Part:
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
    # A chart that starts the cluster keeps its audit, unless its containers are only values that it passes on.
    audits = (
        each.auditor for each in parts if each.auditor and (each.contents.manifests or each.auditor.idle_templates)
    )
    return Part(
        id=scope,
        contents=contents,
        chart_defaults=all(part.chart_defaults for part in parts if part.contents.objects),
        remarks=tuple(dict.fromkeys(remark for part in parts for remark in part.remarks)),
        trace=cache(trace),
        ignored_values=tuple(each for part in parts for each in part.ignored_values),
        shadowed_values=tuple(each for part in parts for each in part.shadowed_values),
        deployments={output.path: each.deployed for each in pieces for output in each.outputs},
        is_partial=is_partial,
        auditor=next(audits, None),
    )
