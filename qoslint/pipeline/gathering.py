"""Renders a plan in which objects deploy others, as those of Flux and Argo CD do."""

from qoslint.model.scope import Part
from qoslint.pipeline.plan import Plan
from qoslint.pipeline.rendering import render_units
from qoslint.pipeline.run import Run
from qoslint.read.objects import ReadOptions
from qoslint.sources.protocol import ChangedFiles, Gatherer, Renderers


def gather_parts(run: Run, plan: Plan, gatherer: Gatherer, options: ReadOptions) -> tuple[list[Part], Plan]:
    """Returns the parts, and the plan with a hook's focus widened to what its commit reaches in the clusters."""
    options, focus = options._replace(keeps_output=True), plan.focus
    render = Renderers(
        one=lambda unit: run.memo.render(unit.source, [unit], options)[0],
        all=lambda units, skipped: render_units(units, skipped, options, run.memo),
    )
    parts, reached = gatherer.gather(plan.units, plan.skipped, options, render, _changed_files(run, plan))
    if focus is not None:
        focus = focus._replace(
            files=focus.files | reached.paths,
            reached=(focus.reached - reached.starts) | reached.scopes,
            policies=(*focus.policies, *reached.policies),
            gaps=frozenset(reached.gaps),
        )
    return parts, plan._replace(focus=focus)


def _changed_files(run: Run, plan: Plan) -> ChangedFiles | None:
    if run.commit is None or plan.focus is None or plan.focus.everything:
        return None
    from qoslint.pipeline.hook.whole_namespaces import find_whole_namespace_files

    return ChangedFiles(
        paths=run.commit.paths,
        earlier={**dict.fromkeys(run.commit.manifests, b""), **run.commit.earlier_manifests()},
        # The base renders all, and whatever was skipped here would look removed.
        renders_all=bool(plan.focus.policies) or run.base is not None,
        whole_namespaces=find_whole_namespace_files(run, run.commit),
    )
