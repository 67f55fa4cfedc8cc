"""Finds the containers of a chart that a change has cost their values key."""

from collections.abc import Iterator, Sequence

from qoslint.check.catalogue import rules_for
from qoslint.compare.renames import Renames
from qoslint.model.finding import Finding, Severity
from qoslint.model.objects import ObjectRef
from qoslint.model.scope_id import ScopeId
from qoslint.pipeline.resolving import ResolvedPart
from qoslint.pipeline.run import Run

_RULE = "unsizable-container"


def point_out_lost_keys(
    run: Run, findings: Sequence[Finding], base_audits: Sequence[ResolvedPart], renames: Renames
) -> Iterator[Finding]:
    """Yields the findings. One about a lost key names it, and is no mere note, since users' values stop working."""
    keys = _keys_in(base_audits, renames)
    rules = {target.name: rules_for(run.settings, target) for target in run.settings.targets} if keys else {}
    for finding in findings:
        key = keys.get((finding.scope, finding.object, finding.container)) if finding.rule == _RULE else None
        if key is None:
            yield finding
            continue
        severity = rules[finding.scope.target][_RULE].configured or Severity.WARNING
        note = f"before, the values key {key} sized it; what users set there no longer reaches it"
        yield finding._replace(severity=severity, notes=(note, *finding.notes))


def _keys_in(
    audits: Sequence[ResolvedPart], renames: Renames
) -> dict[tuple[ScopeId, ObjectRef | None, str | None], str]:
    """Returns the key of each container, unless some render showed that container with a fault."""
    keys: dict[tuple[ScopeId, ObjectRef | None, str | None], str] = {}
    faulty = set()
    for _, scope, _ in audits:
        chart = renames.scope(scope.id)
        faulty |= {(chart, fault.workload, fault.container) for fault in (scope.audit.faults if scope.audit else ())}
        for workload in scope.workloads:
            for sizing in workload.manifest.audit.sizings if workload.manifest.audit else ():
                if sizing.values_key:
                    keys.setdefault((chart, workload.ref, sizing.container), sizing.values_key)
    return {container: key for container, key in keys.items() if container not in faulty}
