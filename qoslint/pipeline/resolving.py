"""Renders what the plans ask for, and takes it through admission."""

from collections.abc import Iterable
from typing import NamedTuple

from qoslint.model.policy import AdmissionPolicy
from qoslint.model.scope import Cluster, Gap, GapKind, Part, Scope
from qoslint.model.spelling import listed
from qoslint.pipeline.plan import Plan, plan_run
from qoslint.pipeline.rendering import render_units
from qoslint.pipeline.run import Run
from qoslint.read.linking import link_objects
from qoslint.resolve.scopes import ResolveOptions, resolve_scopes


class ResolvedPart(NamedTuple):
    """One scope, both as it was read and as Kubernetes will run it."""

    part: Part
    scope: Scope


def resolve_run(run: Run) -> list[ResolvedPart]:
    return resolve_plans(run, plan_run(run))


def resolve_plans(run: Run, plans: Iterable[Plan]) -> list[ResolvedPart]:
    resolved = [each for plan in plans if plan.plain_scope not in run.skipped for each in _resolve_plan(run, plan)]
    if run.usage is None:
        return resolved
    scopes = run.usage.attach([each.scope for each in resolved])
    return [each._replace(scope=scope) for each, scope in zip(resolved, scopes, strict=True)]


def _resolve_plan(run: Run, plan: Plan) -> list[ResolvedPart]:
    target, settings, options = plan.target, run.settings, plan.options
    if gatherer := plan.find_gatherer():
        rendered = gatherer.gather(plan.units, run.skipped)
    else:
        rendered = render_units([unit for unit in plan.units if unit.scope not in run.skipped], options, run.memo)
    cluster, parts = plan.surroundings.around(_complete_parts(plan, rendered), options)
    resolve_options = ResolveOptions(
        cluster=cluster,
        kube_minor=options.kube_minor,
        nodes=target.nodes,
        injectors=settings.injectors,
        expectations=target.expect,
        one_destination=bool(target.name or target.namespace),
        version_is_assumed=not (target.kube_minor or cluster.kube_minor),
    )
    if not _has_admission_policies(cluster, parts):
        return list(map(ResolvedPart, parts, resolve_scopes(parts, resolve_options)))
    from qoslint.cel import Budget
    from qoslint.policies.scopes import TargetPolicies

    paths, budget = [path for path, _ in plan.units[-1].parameters], run.memo.shared.once(Budget, Budget)
    policies = TargetPolicies(parts, paths, run.workspace.text, cluster, options, budget, run.secrets)
    scopes = list(resolve_scopes(parts, resolve_options._replace(policy_step=policies.for_scope)))
    return list(map(ResolvedPart, policies.accounted(), scopes))


def _has_admission_policies(cluster: Cluster, parts: list[Part]) -> bool:
    policies = (*cluster.policies, *(each.policy for part in parts for each in part.contents.policies))
    return any(isinstance(each, AdmissionPolicy) and not each.is_accessory for each in policies)


def _complete_parts(plan: Plan, parts: list[Part]) -> list[Part]:
    """Returns the part of the plain files, and then the rendered ones."""
    plain, *rendered = sorted(parts, key=lambda part: part.id.is_rendered)
    for part in parts:
        link_objects(part.contents)
    contents, target, remarks = plain.contents, plan.target, []
    without_objects = set(contents.without_objects)
    contents.unchecked += plan.found.unchecked
    contents.unchecked += [
        Gap(folder, "no Kubernetes object was found", kind=GapKind.EMPTY_FOLDER)
        for folder, files in plan.found.folders.items()
        if without_objects.issuperset(files)
    ]
    named_in_vain = [path for path, is_named in plan.found.files if is_named and path in without_objects]
    takers = {unit.scope for unit in plan.units if unit.source.takes_values}
    has_charts = any(part.id in takers for part in rendered)
    if (target.values or target.sets) and not (has_charts or target.name):
        remarks.append("--values and --set were not used, as no chart is rendered by itself")
    if named_in_vain and (contents.objects or rendered):
        hint = "; a chart's values go after --values" if has_charts else ""
        remarks.append(f"no Kubernetes object is in {listed(named_in_vain, 'or')}{hint}")
    return [plain._replace(remarks=(*plain.remarks, *remarks)), *rendered]
