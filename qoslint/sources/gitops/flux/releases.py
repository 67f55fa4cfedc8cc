"""Turns a HelmRelease into the render that helm-controller makes of it."""

import hashlib
from functools import partial

from qoslint.sources.charts.folders import File
from qoslint.sources.gitops.deployments import Applied, Deployment, Walk
from qoslint.sources.gitops.flux.charts import find_chart
from qoslint.sources.gitops.flux.hooks import drop_disabled_hooks
from qoslint.sources.gitops.flux.kustomizations import destination_of, unmerged_file
from qoslint.sources.gitops.flux.post_rendering import post_render
from qoslint.sources.gitops.flux.unknown_variables import ask_for, require_known, variables_in, without_variables
from qoslint.sources.gitops.flux.values import read_values
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.gitops.releases import DeployedRelease
from qoslint.sources.placed import Placed
from qoslint.syntax.nodes import scalars_in
from qoslint.system.files import shown

_LONGEST_NAME = 53


def follow_release(found: FoundObject, walk: Walk) -> Deployment:
    """Raises UnavailableError if there is no copy of its chart."""
    spec = found.spec
    namespace, name = spec.string("targetNamespace") or found.namespace, release_name(found)
    require_known("its name or namespace", namespace, name)
    values = read_values(found, walk)  # first, so that the walk knows what it reads even if there is no chart
    chart = find_chart(found, spec, walk)
    release = DeployedRelease(
        chart=chart.copy,
        owner=found,
        walk=walk._replace(artifact=chart.artifact.workspace if chart.artifact else None),
        name=name,
        namespace=namespace,
        values=(*chart.values_files, *values.layers),
        parameters=tuple(values.parameters),
        replaces_defaults=chart.replaces_defaults,
        checks_schema=not (spec.is_true("install", "disableSchemaValidation") or _has_unknown_variables(spec)),
        other_inputs=chart.looked_for,
        unread_values=tuple(values.unread),
        from_secrets=tuple(values.from_secrets),
    )
    deployment = release.deployment()._replace(destination=destination_of(found))
    if chart.artifact:
        merged = [
            path for path in map(shown, chart.artifact.merges_into(deployment.inputs)) if path not in chart.looked_for
        ]
        ignore_files = chart.artifact.ignore_files_for([*deployment.inputs, f"{chart.copy.path}/"])
        deployment = deployment._replace(inputs=[*deployment.inputs, *merged, *ignore_files])
        deployment = deployment.with_gaps(*(unmerged_file(found, path) for path in merged))
    return deployment.then(partial(_finish, release, walk)).with_remarks(*values.assumptions)


def _finish(release: DeployedRelease, walk: Walk, applied: Applied) -> Applied:
    if not applied.outputs:
        return _excuse_failure(applied, release)
    return post_render(drop_disabled_hooks(applied, release.owner, walk), release.owner, walk)


def _excuse_failure(failed: Applied, release: DeployedRelease) -> Applied:
    """A chart may fail only since it got `${NAME}` for a value. If it fails the same without those, it is a fault."""
    is_unknown, gaps = release.walk.is_unknown, failed.part.contents.unchecked
    texts = (text for layer in release.values if isinstance(layer, Placed) for text in scalars_in(layer.node))
    names = list(filter(is_unknown, variables_in([*texts, *(each.text for each in release.parameters)])))
    if not (names and any(gap.fatal for gap in gaps)):
        return failed

    def pruned(layer: File | Placed) -> File | Placed:
        tree = layer.opened() if isinstance(layer, Placed) and layer.string() else layer
        return tree._replace(node=without_variables(tree.node, is_unknown)) if isinstance(tree, Placed) else layer

    parameters = tuple(each for each in release.parameters if not any(map(is_unknown, variables_in([each.text]))))
    other = release._replace(values=tuple(map(pruned, release.values)), parameters=parameters).render()
    if other.outputs or [gap.reason for gap in other.part.contents.unchecked] != [gap.reason for gap in gaps]:
        gaps[:] = [gap._replace(step=f"it may need {ask_for(names)}", fatal=False) for gap in gaps]
    return failed


def release_name(found: FoundObject) -> str:
    """Mirrors helm-controller's GetReleaseName and ShortenName."""
    target = found.body.string("spec", "targetNamespace")
    name = found.body.string("spec", "releaseName") or (f"{target}-{found.name}" if target else found.name)
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:40]}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"


def _has_unknown_variables(spec: Placed) -> bool:
    """A placeholder would fail a chart's schema where the real value, such as a number, passes."""
    values = spec.at("values")
    return values is not None and any("${" in text for text in scalars_in(values.node))
