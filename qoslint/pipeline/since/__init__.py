"""Resolves the merge base as well as the working tree, and compares the two. Internal."""

import os
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NamedTuple

from qoslint.check.catalogue import Rule
from qoslint.compare.findings import EarlierFindings, apply_renames, remember_findings
from qoslint.compare.renames import Renames
from qoslint.compare.totals import sum_by_namespace
from qoslint.compare.workloads import pair_workloads, select_visible_changes
from qoslint.config.settings import Settings
from qoslint.model.change import Change, Comparison
from qoslint.model.finding import Finding
from qoslint.model.result import Result, RunError
from qoslint.model.scope_id import ScopeId
from qoslint.model.workload import Workload
from qoslint.pipeline.judging import judge
from qoslint.pipeline.outcome import outcome, trace_all
from qoslint.pipeline.resolving import Resolution, resolve_run
from qoslint.pipeline.since import gaps
from qoslint.pipeline.since.base import Base, resolve_base
from qoslint.pipeline.since.paths import named_paths, read_once, require_history, with_values_files
from qoslint.read.inputs import CHART_FILE, KUSTOMIZATION_NAMES, is_archive_name, is_manifest_name
from qoslint.system.export import Export, Wanted, exported
from qoslint.system.files import describe
from qoslint.system.git import GitError
from qoslint.system.history import Repository


class Compared(NamedTuple):
    result: Result  # with no findings yet
    findings: list[Finding]  # all that the working tree has
    earlier: EarlierFindings


def compared(since: str, settings: Settings, rules: Mapping[str, Rule], *, located: bool) -> Compared:
    if not since.strip():
        raise RunError("--since needs a revision, and was given empty text")
    try:
        repository = Repository.around()
        commit = repository.merge_base(since)
        require_history(settings, repository.top)
        settings = with_values_files(read_once(settings))
        head = resolve_run(settings)
        wanted = Wanted(_is_input, (CHART_FILE, *KUSTOMIZATION_NAMES), named_paths(settings))
        # A hook has no targets when the commit affects nothing.
        with exported(repository, commit if settings.targets else "", wanted) as export:
            base = resolve_base(export, repository, head, settings)
            result, findings, earlier, changes = _judged(head, base, export, settings, rules, located=located)
    except GitError as error:
        raise RunError(f"--since {since}: {error}") from None
    except OSError as error:
        raise RunError(f"--since {since}: the base cannot be copied: {describe(error)}") from None
    comparison = Comparison(since, commit, select_visible_changes(changes), sum_by_namespace(changes))
    return Compared(result._replace(comparison=comparison), findings, earlier)


def _is_input(name: str) -> bool:
    return is_manifest_name(name) or is_archive_name(name) or name in (".gitignore", "pyvenv.cfg")


def _judged(
    head: list[Resolution], base: Base, export: Export, settings: Settings, rules: Mapping[str, Rule], *, located: bool
) -> tuple[Result, list[Finding], EarlierFindings, list[Change]]:
    renames = Renames(export.renames)
    before, after = (_workloads(side) for side in (base.resolutions, head))
    sources = partial(_sources, base.resolutions, export.entered), partial(_sources, head, nullcontext)
    changes = pair_workloads(before, after, renames, sources)
    by_scope: dict[ScopeId, list[tuple[Workload, Workload]]] = defaultdict(list)
    for old, new in changes:
        if old and new:
            by_scope[new.scope].append((old, new))
    findings, suppressed, _ = judge(head, rules, settings, by_scope)
    known = remember_findings(_earlier_findings(base, export, findings, rules), before)
    scopes = {str(each.scope.id) for each in head}
    places = scopes | {each.span.path for each in after}

    def is_gone(name: str) -> bool:
        return name not in places and not os.path.isfile(name)

    earlier = EarlierFindings(
        apply_renames(known, changes, renames), frozenset(str(each.scope.id) for each in base.resolutions), is_gone
    )
    result = outcome(head, settings, located=located)
    losses = list(gaps.losses(changes, base, head, renames))
    result = result._replace(
        suppressed=suppressed,
        unchecked=tuple(gaps.excused(gaps.charged(result.unchecked, losses), base, renames)),
        remarks=(*result.remarks, *base.remarks, *gaps.remarks(base, head, renames)),
    )
    return result, findings, earlier, gaps.certain(changes, losses, base, head, renames)


def _earlier_findings(base: Base, export: Export, findings: list[Finding], rules: Mapping[str, Rule]) -> list[Finding]:
    if not findings:
        return []
    # A borrowed render can only be traced from the working tree. Where it has findings there, that is done.
    needed = {each.scope for each in findings}
    resolutions = [
        each._replace(part=each.part._replace(trace=None))
        if each.scope.id in base.borrowed and each.scope.id not in needed
        else each
        for each in base.resolutions
    ]
    with export.entered():
        return judge(resolutions, rules, base.settings, {}).findings


def _workloads(resolutions: Sequence[Resolution]) -> list[Workload]:
    return [workload for each in resolutions for workload in each.scope.workloads]


def _sources(
    resolutions: Sequence[Resolution], side: Callable[[], AbstractContextManager[None]], workloads: Sequence[Workload]
) -> list[str]:
    scopes = {workload.scope for workload in workloads}
    wanted = [each for each in resolutions if each.scope.id in scopes]
    with side():
        trace_all(wanted)
        moves = {each.scope.id: each.part.trace().move for each in wanted if each.part.trace}
        return [moves[each.scope](each.span).path if each.scope in moves else "" for each in workloads]
