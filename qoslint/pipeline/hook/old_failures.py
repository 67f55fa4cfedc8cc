"""Keeps a commit from being blocked by a render that it left alone, and that failed before it too."""

from collections.abc import Sequence
from copy import copy

from qoslint.model.scope import Gap, GapKind
from qoslint.model.scope_id import ScopeId
from qoslint.pipeline.hook.commit import Commit
from qoslint.pipeline.plan import Plan
from qoslint.pipeline.resolving import ResolvedPart
from qoslint.pipeline.run import Run


def excuse_old_failures(
    run: Run, commit: Commit, plans: Sequence[Plan], resolved: list[ResolvedPart]
) -> list[ResolvedPart]:
    """Renders the suspects as they were before the commit. The gap of one that failed there too is no longer fatal."""
    suspects = {
        each.part.id
        for each in resolved
        if each.focus and not each.focus.everything and each.part.id not in each.focus.may_fail and _has_failed(each)
        if not any(plan.has_own_edit(each.part.id, commit.paths) for plan in plans)
    }
    if not (suspects and commit.has_history()):
        return resolved
    from qoslint.pipeline.since.base import open_base

    narrowed = [plan.without(_rendered_scopes(plan) - suspects) for plan in plans if _rendered_scopes(plan) & suspects]
    with open_base(commit.base, run.workspace) as base:
        old = {each.part.id for each in base.resolve(run, narrowed, ()).resolved if _has_failed(each)}
    return [_excused(each) if each.part.id in suspects & old else each for each in resolved]


def _has_failed(resolved: ResolvedPart) -> bool:
    """With no helm every chart fails before and after, and a hook that passed would have read none."""
    gaps = resolved.part.contents.unchecked
    return any(_fails_scope(gap) and gap.kind is not GapKind.NO_PROGRAM for gap in gaps)


def _fails_scope(gap: Gap) -> bool:
    """One deployment that failed before is no excuse for another in the same cluster."""
    return gap.fatal and gap.scope is not None and gap.subject is None


def _rendered_scopes(plan: Plan) -> set[ScopeId]:
    return {unit.scope for unit in plan.units if unit.scope.is_rendered}


def _excused(resolved: ResolvedPart) -> ResolvedPart:
    contents, aside = copy(resolved.part.contents), "it did not render before this commit either"
    contents.unchecked = [
        gap._replace(fatal=False, reason=f"{gap.reason} ({aside})") if _fails_scope(gap) else gap
        for gap in contents.unchecked
    ]
    return resolved._replace(part=resolved.part._replace(contents=contents))
