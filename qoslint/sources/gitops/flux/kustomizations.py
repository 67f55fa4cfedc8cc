"""Turns a Flux Kustomization into the build that kustomize-controller makes of it."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import partial

from qoslint.model.scope import STEP_FOR_A_PATCH, Gap
from qoslint.model.secrets import Secrets
from qoslint.model.spelling import excerpted, listed_briefly
from qoslint.read.inputs import KUSTOMIZATION_NAMES
from qoslint.read.placeholders import has_placeholder
from qoslint.sources.gitops.builds import DeployedBuild
from qoslint.sources.gitops.deployments import Applied, Deployment, Output, Walk
from qoslint.sources.gitops.document_hashes import DocumentHashes
from qoslint.sources.gitops.flux.applying import find_skipped, mark_reset_replicas
from qoslint.sources.gitops.flux.artifacts import Artifact
from qoslint.sources.gitops.flux.entry_points import join_inside
from qoslint.sources.gitops.flux.listing import list_resources
from qoslint.sources.gitops.flux.schemas import is_beta
from qoslint.sources.gitops.flux.sources import find_artifact
from qoslint.sources.gitops.flux.substitution import Substitution, Variables, read_variables
from qoslint.sources.gitops.flux.unknown_variables import require_known
from qoslint.sources.gitops.objects import FoundObject, key_of
from qoslint.sources.gitops.skipped_objects import without_objects
from qoslint.sources.kustomize.edits import KustomizationEdits
from qoslint.sources.kustomize.kustomization import Reference, ReferenceKind
from qoslint.sources.placed import Placed
from qoslint.sources.secret_objects import values_outside_secrets, without_contents
from qoslint.system.files import shown
from qoslint.workspace import Workspace

_VARIABLE_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)


def follow_kustomization(found: FoundObject, walk: Walk) -> Deployment | Gap:
    """Raises UnavailableError if there is no copy of its source."""
    spec = found.spec
    reference, written = spec.at("sourceRef"), spec.string("path")
    key = key_of(reference, found.namespace) if reference else walk.own_source
    if key is None:
        return found.gap("has no sourceRef, so it may be a patch", step=STEP_FOR_A_PATCH)
    require_known("its path", written)
    variables = read_variables(found, walk)  # first, so that the walk knows what it reads even with no source
    if gap := _find_refused_field(found, variables):
        return gap
    artifact = find_artifact(key, walk)
    workspace, folder = artifact.workspace, join_inside(artifact.copy.path, written)
    if fault := _describe_bad_folder(artifact, folder):
        return found.gap(f"has the path {excerpted(written, 200)}, {fault}", spec.at("path"), fatal=True)
    has_file = any(workspace.is_file(os.path.join(folder, name)) for name in KUSTOMIZATION_NAMES)
    skipped: list[str] = []
    deployment = DeployedBuild(
        folder=folder,
        root=artifact.copy.root,
        edits=_read_edits(found, folder, workspace),
        owner=found,
        walk=walk._replace(artifact=workspace),
        namespace=walk.options.namespace,
        restricted=False,
        resources=() if has_file else list_resources(artifact, folder, walk.request.excluded),
        post_build=partial(_finish_build, found, variables, walk.request.secrets, skipped),
        absence=artifact.absence,
    ).deployment()
    merged = list(map(shown, artifact.merges_into(deployment.inputs)))
    deployment = deployment._replace(
        path=artifact.origin_of(folder),
        inputs=[*deployment.inputs, *merged, *artifact.ignore_files_for([*deployment.inputs, f"{folder}/"])],
        destination=destination_of(found),
        leaves_unknown=variables.is_unknown,
    )
    deployment = deployment.with_gaps(*(unmerged_file(found, path) for path in merged))
    return deployment.with_remarks(artifact.copy.remark).then(partial(_note_how_it_is_applied, found, skipped))


def unmerged_file(found: FoundObject, path: str) -> Gap:
    note = "qoslint merges an artifact's files only into a chart's values"
    return found.gap(f"was rendered without {path}").with_note(note)


def _find_refused_field(found: FoundObject, variables: Variables) -> Gap | None:
    for name, value in variables.values.items():
        if not _VARIABLE_NAME.fullmatch(name) and not has_placeholder(name):
            fault = f"Flux refuses the variable name {excerpted(name)}, used or not"
            return found.failure("does not build", fault, value.place)._replace(step="keep to letters, digits and _")
    for each in found.body.items("spec", "components"):
        if Reference(ReferenceKind.RESOURCE, each.string(), each.span, "").is_remote:
            return found.failure("does not build", "Flux takes only a local path as a component", each)
    return None


def _describe_bad_folder(artifact: Artifact, folder: str) -> str:
    workspace = artifact.workspace
    if not workspace.allows(folder):
        return f"which is not read: {workspace.refusal(folder)}"
    if not workspace.is_folder(folder):
        return "which is no folder"
    files = filter(workspace.is_file, (os.path.join(workspace.real(folder), name) for name in KUSTOMIZATION_NAMES))
    return next((f"whose kustomization file {reason}" for path in files if (reason := artifact.absence(path))), "")


def _finish_build(
    found: FoundObject, variables: Variables, secrets: Secrets, skipped: list[str], built: Output
) -> tuple[Output, Sequence[Gap]]:
    """Puts the variables in, and leaves out the objects that Flux skips. Their names are put into `skipped`."""
    output, gaps = _substitute(found, variables, secrets, built) if variables.are_used else (built, ())
    objects = find_skipped(output)
    skipped[:] = [f"{each.string('kind')} {each.string('metadata', 'name')}" for each in objects]
    return without_objects(output, objects), gaps


def _note_how_it_is_applied(found: FoundObject, skipped: Sequence[str], applied: Applied) -> Applied:
    if skipped:
        remark = f"{found.ref} does not apply {listed_briefly(skipped)}, for `ssa: Ignore` or `reconcile: disabled`"
        applied = applied._replace(part=applied.part._replace(remarks=(*applied.part.remarks, remark)))
    return mark_reset_replicas(applied, found)


def destination_of(found: FoundObject) -> str:
    """Names the other cluster that `kubeConfig` selects, if there is one."""
    names = (found.body.string("spec", "kubeConfig", field, "name") for field in ("secretRef", "configMapRef"))
    return next((f"{found.namespace}/{name}" for name in names if name), "")


def _read_edits(found: FoundObject, folder: str, workspace: Workspace) -> KustomizationEdits:
    spec = found.spec
    components = spec.items("components")
    if spec.is_true("ignoreMissingComponents"):
        components = tuple(each for each in components if workspace.exists(os.path.join(folder, each.string())))
    return read_patches(spec, found)._replace(
        namespace=spec.at("targetNamespace") if spec.string("targetNamespace") else None,
        name_prefix=spec.at("namePrefix"),
        name_suffix=spec.at("nameSuffix"),
        components=components,
        labels=spec.at("commonMetadata", "labels"),
        own_annotations=spec.at("commonMetadata", "annotations"),
    )


def read_patches(holder: Placed, owner: FoundObject) -> KustomizationEdits:
    """Reads the fields that a Kustomization and a post-renderer share."""
    edits = KustomizationEdits(patches=holder.items("patches"), images=holder.items("images"))
    if not is_beta(owner):
        return edits
    return edits._replace(
        strategic_patches=holder.items("patchesStrategicMerge"), json_patches=holder.items("patchesJson6902")
    )


def _list_doubts(found: FoundObject, substitution: Substitution, built: Output) -> Iterator[Gap]:
    before, after = DocumentHashes(built.text), DocumentHashes(substitution.text)
    are_aligned = len(before.hashes) == len(after.hashes)  # a variable's value may hold further documents
    for doubt in substitution.doubts:
        span, reason = built.locate(doubt.span), f"in {found.ref}, {doubt.reason}"
        index = before.index_at(doubt.span.line)
        content = hash((before.hashes[index], after.hashes[index])) if are_aligned else None
        yield Gap(span.path, reason, span.line, fatal=doubt.fatal, content=content, step=doubt.step)


def _note_secrets(substitution: Substitution, built: Output, secrets: Secrets) -> None:
    """A variable may hold a Secret's text too, if the Kustomization above put it there."""
    used = [(each.text.replace("\n", ""), each.is_secret) for each in substitution.used.values() if each.text]
    taken = [text for text, is_secret in used if is_secret or secrets.is_in([text])]
    if taken:
        secrets.take(taken)
        public = (*without_contents(built.text), *(text for text, is_secret in used if not is_secret))
        secrets.learn(values_outside_secrets(substitution.text), public)


def _substitute(
    found: FoundObject, variables: Variables, secrets: Secrets, built: Output
) -> tuple[Output, Sequence[Gap]]:
    path = built.path.removesuffix(")") + ", with its variables)"
    substitution = Substitution(built.text, built.path, variables, path)
    _note_secrets(substitution, built, secrets)
    gaps = list(_list_doubts(found, substitution, built)) if substitution.doubts else []
    locate = partial(substitution.trace, locate=built.locate)
    return built._replace(path=path, text=substitution.text, locate=locate), gaps
