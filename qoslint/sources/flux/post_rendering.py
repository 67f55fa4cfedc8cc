"""Applies a HelmRelease's `postRenderers`, which are Kustomize patches on helm's output."""

import os
from collections.abc import Callable

from qoslint.model.objects import Suppression
from qoslint.model.scope import Trace
from qoslint.sources.clusters.deployments import Applied, Output, Walk
from qoslint.sources.clusters.objects import FoundObject
from qoslint.sources.kustomize.deployed import DeployedBuild
from qoslint.sources.kustomize.edits import KustomizationEdits
from qoslint.sources.placed import Placed


def post_render(render: Callable[[], Applied], release: FoundObject, walk: Walk) -> Applied:
    applied = render()
    for number, renderer in enumerate(release.body.items("spec", "postRenderers"), 1):
        if applied.outputs and applied.part.contents.objects:
            applied = _patch(applied, renderer, number, release, walk)
    return applied


def _patch(before: Applied, renderer: Placed, number: int, release: FoundObject, walk: Walk) -> Applied:
    (output,) = before.outputs
    after = DeployedBuild(
        folder=os.path.join(walk.root, f".post-renderer-{number}"),  # it exists only in memory
        root=walk.root,
        edits=KustomizationEdits(
            patches=renderer.items("kustomize", "patches"), images=renderer.items("kustomize", "images")
        ),
        owner=release,
        walk=walk,
        namespace=output.namespace,
        rendered=output,
    ).render()
    if not after.outputs:
        gaps = after.part.contents.unchecked
        reasons = [(gap.reason.partition("does not build: ")[2] or gap.reason, gap.kind) for gap in gaps]
        gaps[:] = [
            release.gap(f"has a post-renderer that fails: {reason}", renderer, fatal=True)._replace(kind=kind)
            for reason, kind in reasons
        ]
        return after

    def trace() -> Trace:
        earlier, later = (each.part.trace().comments if each.part.trace else () for each in (before, after))
        in_templates = (_locate_comment(each, output) for each in before.part.contents.comments)
        return Trace(move=after.outputs[0].locate, comments=(*earlier, *later, *in_templates))

    contents = after.part.contents
    contents.unchecked = list(dict.fromkeys((*before.part.contents.unchecked, *contents.unchecked)))
    return before._replace(part=before.part._replace(contents=contents, trace=trace), outputs=after.outputs)


def _locate_comment(comment: Suppression, output: Output) -> Suppression:
    span = output.locate(comment.span)
    return comment._replace(span=span, line=comment.line + span.line - comment.span.line if comment.line else 0)
