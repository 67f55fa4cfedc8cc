"""Applies a HelmRelease's `postRenderers`, which are Kustomize patches on helm's output."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from qoslint.model.objects import Suppression
from qoslint.model.scope import Gap, Trace
from qoslint.sources.gitops.builds import DeployedBuild
from qoslint.sources.gitops.deployments import Applied, Output, Walk
from qoslint.sources.gitops.flux.hooks import find_hooks
from qoslint.sources.gitops.flux.kustomizations import read_patches
from qoslint.sources.gitops.flux.schemas import is_beta
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.gitops.skipped_objects import keep_documents, read_again, without_objects
from qoslint.sources.kustomize.edits import KustomizationEdits
from qoslint.sources.kustomize.outputs import read_output
from qoslint.sources.placed import Placed


class _Step(NamedTuple):
    """One Kustomize build on helm's output."""

    name: str  # as a message calls it
    place: Placed
    edits: KustomizationEdits


def post_render(applied: Applied, release: FoundObject, walk: Walk) -> Applied:
    steps = [
        _Step(name="a post-renderer", place=each, edits=read_patches(each.at("kustomize") or each, release))
        for each in release.body.items("spec", "postRenderers")
    ]
    if common := release.body.at("spec", "commonMetadata"):
        edits = KustomizationEdits(labels=common.at("labels"), own_annotations=common.at("annotations"))
        steps.append(_Step(name="commonMetadata", place=common, edits=edits))
    if not (steps and applied.outputs):
        return applied
    (whole,) = applied.outputs
    hooks = [] if _patches_hooks(release) else find_hooks(whole)
    if hooks:
        applied = read_again(applied, without_objects(whole, hooks), walk.options)
    for number, step in enumerate(steps, 1):
        if applied.outputs and applied.part.contents.objects:
            applied = _patch(applied, step, number, release, walk)
    return _with_hooks(applied, whole, hooks, walk) if hooks and applied.outputs else applied


def _patches_hooks(release: FoundObject) -> bool:
    """The controllers that served the beta versions used Helm 3, which never did."""
    return not is_beta(release) and release.body.string("spec", "postRenderStrategy") != "nohooks"


def _with_hooks(applied: Applied, whole: Output, hooks: Sequence[Placed], walk: Walk) -> Applied:
    """Puts the hooks back as helm rendered them."""
    starts = {each.node.line for each in hooks}
    output = keep_documents(whole, lambda lines: not starts.isdisjoint(lines))
    unpatched = read_output(output.text, output.path, walk.options._replace(namespace=output.namespace))
    unpatched.unchecked, unpatched.files = [], 0  # the release has listed and counted those already
    applied.part.contents.extend(unpatched)
    return applied._replace(outputs=[*applied.outputs, output])


def _patch(before: Applied, step: _Step, number: int, release: FoundObject, walk: Walk) -> Applied:
    (output,) = before.outputs
    after = DeployedBuild(
        folder=os.path.join(walk.root, f".post-renderer-{number}"),  # it exists only in memory
        root=walk.root,
        edits=step.edits,
        owner=release,
        walk=walk,
        namespace=output.namespace,
        rendered=output,
    ).render()
    if not after.outputs:
        gaps = after.part.contents.unchecked
        own = release.gap(f"has {step.name} that fails", step.place)
        gaps[:] = [gap._replace(path=own.path, line=own.line, lead=own.cause, fatal=True) for gap in gaps]
        return after

    def trace() -> Trace:
        earlier, later = (each.part.trace().comments if each.part.trace else () for each in (before, after))
        in_templates = (_locate_comment(each, output) for each in before.part.contents.comments)
        return Trace(move=after.outputs[0].locate, comments=(*earlier, *later, *in_templates))

    contents = after.part.contents
    # What a patch is meant for may be in a dependency that is missing, or be switched on by a value that is.
    if any(not gap.object_kind for gap in before.part.contents.unchecked):
        contents.patches = [each._replace(is_unmatched=None) for each in contents.patches]
    contents.patches += before.part.contents.patches
    contents.unchecked = _merge_gaps(before.part.contents.unchecked, contents.unchecked, step, release)
    return before._replace(part=before.part._replace(contents=contents, trace=trace), outputs=after.outputs)


def _merge_gaps(before: Sequence[Gap], after: Sequence[Gap], step: _Step, release: FoundObject) -> list[Gap]:
    """Lists once what is in the output both before and after a post-renderer, with the content that it has after."""
    merged = list(before)
    for gap in after:
        index = next((index for index, each in enumerate(merged) if each.reason.endswith(f": {gap.reason}")), None)
        if index is None:
            merged.append(release.adopt(gap, f"has {step.name}"))
        elif merged[index].content is not None:
            merged[index] = merged[index]._replace(content=gap.content)
    return merged


def _locate_comment(comment: Suppression, output: Output) -> Suppression:
    span = output.locate(comment.span)
    return comment._replace(span=span, line=comment.line + span.line - comment.span.line if comment.line else 0)
