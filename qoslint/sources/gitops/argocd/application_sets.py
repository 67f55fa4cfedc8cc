"""Makes the Applications of an ApplicationSet, which are then followed like any others."""

import os
from collections.abc import Iterator, Sequence
from functools import partial

from qoslint.model.scope import STEP_FOR_A_PATCH, Contents, Gap, GapKind, Part
from qoslint.model.scope_id import ScopeId
from qoslint.model.spelling import excerpted
from qoslint.read import manifests
from qoslint.read.inputs import CHART_FILE
from qoslint.sources.gitops.argocd.cluster_generator import ClusterGenerator
from qoslint.sources.gitops.argocd.generators import Generators, check_count, kind_of
from qoslint.sources.gitops.argocd.git_generator import GitGenerator
from qoslint.sources.gitops.argocd.repositories import also_reading
from qoslint.sources.gitops.argocd.templates import ApplicationTemplates, without_nulls
from qoslint.sources.gitops.deployments import Applied, Deployment, Output, Walk
from qoslint.sources.gitops.errors import NotFollowedError
from qoslint.sources.gitops.objects import FoundObject
from qoslint.sources.mixed_trees import MalformedTextError, Mixed, TooLargeError
from qoslint.sources.placed import Placed
from qoslint.sources.remote.urls import UnavailableError
from qoslint.system.files import shown


def follow_application_set(found: FoundObject, walk: Walk) -> list[Deployment | Gap]:
    spec = found.spec
    if not spec.items("generators"):
        return [found.gap("has no generators, so it may be a patch", step=STEP_FOR_A_PATCH)]
    templates = ApplicationTemplates(spec, walk.request)
    gaps: list[Gap] = []
    remarks: list[str] = []
    git = GitGenerator(walk, templates, files_read=[], remarks=remarks)
    generators = Generators(templates, git, ClusterGenerator(found, walk, templates, gaps=gaps, remarks=remarks))
    applications: dict[str, Placed] = {}
    for entry in spec.items("generators"):
        try:
            for each in _generate(Mixed.of(entry), Mixed.of(spec), generators):
                _add_application(applications, each, found)
        except NotFollowedError as error:
            gaps.append(error.as_gap(found)._replace(inputs=_local_charts(spec, walk)))
        except UnavailableError as error:
            gaps.append(found.unavailable(error))
    if not applications:
        step = "check its generators, or add it to `exclude` in .qoslint.yaml"
        return list(gaps) or [found.gap("generates no Application")._replace(kind=GapKind.NO_OBJECT, step=step)]
    render = partial(_read, list(applications.values()), found, walk)
    deployment = Deployment(path=found.body.path, inputs=(), render=render, only_leads_further=True)
    deployment = also_reading(deployment, git.files_read)
    return [deployment.with_remarks(*remarks), *gaps]


def _local_charts(spec: Placed, walk: Walk) -> tuple[str, ...]:
    """Returns the charts that the template names whatever the generators give."""
    template = spec.at("template", "spec") or spec
    sources = template.items("sources") or filter(None, [template.at("source")])
    folders = (shown(os.path.join(walk.root, path.lstrip("/"))) for each in sources if (path := each.string("path")))
    return tuple(each for each in folders if walk.request.workspace.is_file(os.path.join(each, CHART_FILE)))


def _generate(entry: Mixed, spec: Mixed, generators: Generators) -> Iterator[Mixed]:
    sets = generators.generate(entry)
    template = spec.at("template")
    if (own := kind_of(entry)[1].at("template")).entries:
        template = template.merge(_without_empty(own))
    filled = generators.templates.fill(template, sets)
    return map(_apply_patch, filled, generators.templates.fill(spec.at("templatePatch"), sets))


def _without_empty(tree: Mixed) -> Mixed:
    """A generator's template must have some fields to be valid. Left empty, they override nothing."""
    if not tree.entries:
        return tree
    kept = {key: _without_empty(each) for key, each in tree.entries.items() if each.data}
    return tree._replace(value=kept)


def _apply_patch(application: Mixed, text: Mixed) -> Mixed:
    if not text.text.strip():
        return application
    try:
        patch = text.parse(f"{text.source.span} (patch)")
    except MalformedTextError as error:
        raise NotFollowedError(f"has a templatePatch that gives no YAML: {error}", text.source, fatal=True) from None
    if not (patch and patch.entries()):
        return application
    own, added = (each.at("spec").at("source").at("helm").at("valuesObject") for each in (application, Mixed.of(patch)))
    for key, value in added.entries.items():
        # A strategic merge needs a schema to merge two mappings or lists, and values have none.
        if not isinstance(value.value, str) and isinstance(own.at(key).value, type(value.value)):
            reason = f"has {excerpted(key)} in the valuesObject of both its template and its templatePatch"
            raise NotFollowedError(
                f"{reason}, which Argo CD cannot merge", value.source, fatal=True, step="set it in one"
            )
    return without_nulls(application.merge(Mixed.of(patch), null_deletes=True))


def _add_application(applications: dict[str, Placed], filled: Mixed, owner: FoundObject) -> None:
    """An Application is made in the namespace of its set, whatever the template says."""
    name = filled.at("metadata").at("name")
    if name.text in applications or not name.text:
        fault = f"two Applications named {excerpted(name.text)}" if name.text else "an Application without a name"
        raise NotFollowedError(f"makes {fault}, which Argo CD refuses", name.source, fatal=True)
    check_count(len(applications) + 1)
    kind = owner.place
    metadata = filled.at("metadata").with_entry("namespace", Mixed.computed(owner.namespace, kind))
    # A suppression on the set is meant for all that it deploys.
    own = owner.body.entries("metadata", "annotations")
    inherited = {key: Mixed.of(each) for key, each in own.items() if key.startswith("qoslint/ignore")}
    annotations = Mixed(inherited | metadata.at("annotations").entries, kind)
    fields = {
        "apiVersion": Mixed.computed("argoproj.io/v1alpha1", kind),
        "kind": Mixed.computed("Application", kind),
        "metadata": metadata.with_entry("annotations", annotations),
        "spec": filled.at("spec"),
    }
    try:
        applications[name.text] = Mixed(fields, kind).write(f"{owner.body.span} (generated {name.text})")
    except TooLargeError:
        raise NotFollowedError("makes an Application that is too large to read", fatal=True) from None


def _read(applications: Sequence[Placed], owner: FoundObject, walk: Walk) -> Applied:
    """Reading them checks the quantities of those whose chart is not to be had."""
    contents, options = Contents(), walk.options._replace(rendered=True, keeps_output=False)
    for each in applications:
        own = Contents()
        manifests.read_text(each.text, each.path, options, own)
        contents.others += own.others
        contents.outcomes.update(own.outcomes)
        contents.unchecked_suppressions += own.unchecked_suppressions
    outputs = [Output(each.path, each.text, owner.namespace, each.locate) for each in applications]
    return Applied(part=Part(id=ScopeId(), contents=contents), outputs=outputs)
