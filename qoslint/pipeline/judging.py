"""Takes resolved scopes to findings: runs the rules, traces rendered output, and suppresses."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from qoslint.check.catalogue import Rule
from qoslint.check.causes import numbered, without_consequences
from qoslint.check.runner import Raised, run_change_rules, run_rules
from qoslint.check.suppression import Suppressor
from qoslint.config.settings import Settings
from qoslint.model.finding import Finding
from qoslint.model.objects import Declaration, Suppression
from qoslint.model.scope import Trace
from qoslint.model.scope_id import ScopeId
from qoslint.model.span import map_spans
from qoslint.model.workload import Workload
from qoslint.pipeline.outcome import trace_all
from qoslint.pipeline.oversights import covers_config
from qoslint.pipeline.resolving import Resolution
from qoslint.system.patterns import Patterns


class Verdict(NamedTuple):
    findings: list[Finding]  # in reading order, and not merged yet
    suppressed: int
    raised: list[Finding]  # with those that follow from a unit mistake, and outside a hook's focus


def judge(
    resolutions: Sequence[Resolution],
    rules: Mapping[str, Rule],
    settings: Settings,
    pairs: Mapping[ScopeId, Sequence[tuple[Workload, Workload]]] | None = None,
) -> Verdict:
    """Under --since, `pairs` has each scope's workloads as they were and as they are."""
    suppressor = Suppressor(rules, settings.config.ignore, _path_matcher(settings.config.folder))
    raised = [run_rules(resolution.scope, rules) for resolution in resolutions]
    if pairs:
        for (_, scope), found in zip(resolutions, raised, strict=True):
            found += run_change_rules(scope, pairs.get(scope.id, ()), rules)
    traces = _traces(resolutions, raised)
    for resolution, trace in zip(resolutions, traces, strict=True):
        _register(suppressor, resolution, trace, compares=pairs is not None)
    kept = []
    for found, trace in zip(raised, traces, strict=True):
        for each in found:
            moved: Raised = map_spans(each, trace.move) if trace else each
            if not suppressor.suppresses(moved, each.finding.span if trace else None):
                kept.append(moved.finding)
    suppressed = sum(map(len, raised)) - len(kept)
    unused = list(suppressor.unused(config_is_covered=covers_config(resolutions, settings)))
    kept += [each.finding for each in unused if not suppressor.suppresses(each)]
    findings = numbered(without_consequences(kept, rules))
    if any(finding.fix for finding in findings):
        from qoslint.fix.offers import vetted

        findings = vetted(findings, settings.pending)
    if settings.triggered:
        from qoslint.pipeline.focus import Affected

        findings = Affected(resolutions, settings).findings(findings, kept, rules)
    return Verdict(findings, suppressed, kept)


def _traces(resolutions: Sequence[Resolution], raised: Sequence[list[Raised]]) -> list[Trace | None]:
    """A trace may cost a render, so a part gets one only if it has a finding or a suppression to place."""
    wanted = {
        index: each
        for index, each in enumerate(resolutions)
        if each.part.trace and (raised[index] or any(_written(each)))
    }
    trace_all(list(wanted.values()))
    return [part.trace() if part.trace and index in wanted else None for index, (part, _) in enumerate(resolutions)]


def _written(resolution: Resolution) -> Iterator[tuple[Suppression, Declaration | None, bool]]:
    """Each suppression, with its object, and whether all that it may cover was judged."""
    part, scope = resolution
    gaps = {entry.path for entry in part.contents.unchecked}
    subjects = [(workload.manifest.declaration, workload.admitted) for workload in scope.workloads]
    for declaration, is_whole in (*subjects, *((each, not each.refusals) for each in scope.declarations)):
        if not is_whole:
            gaps.add(declaration.span.path)
        for suppression in declaration.suppressions:
            yield suppression, declaration, is_whole
    for comment in part.contents.comments:
        yield comment, None, comment.span.path not in gaps


def _register(suppressor: Suppressor, resolution: Resolution, trace: Trace | None, *, compares: bool) -> None:
    suppressor.add_comments(resolution.part.contents.comments)
    written = list(_written(resolution))
    if trace is not None:
        suppressor.add_comments(trace.comments)
        # A comment in a values file or a template may be there for values that this run does not have.
        written = [
            (map_spans(each, trace.move), owner, is_whole and owner is not None) for each, owner, is_whole in written
        ]
        written += [(comment, None, False) for comment in trace.comments]
    suppressor.expect(resolution.scope, written, compares=compares)


def _path_matcher(folder: str) -> Callable[[str, str], bool]:
    compiled = cache(lambda pattern: Patterns(folder, [pattern]))
    return lambda pattern, path: bool(compiled(pattern).verdict(os.path.abspath(path), False))
