"""Leaves of a run's findings only those that are new, against an earlier revision or a baseline."""

import os
import re
from collections.abc import Iterable, Mapping

from qoslint.check.catalogue import Rule, all_rules
from qoslint.check.causes import merged
from qoslint.compare.findings import EarlierFindings, FindingSplit, drop_restatements, remember_findings, split_findings
from qoslint.config.settings import Settings
from qoslint.model.change import BaselineUse, Known
from qoslint.model.finding import Finding
from qoslint.model.result import Result, RunError
from qoslint.model.spelling import counted
from qoslint.pipeline.judging import judge
from qoslint.pipeline.outcome import outcome
from qoslint.pipeline.resolving import resolve_run

_VARIANT = r" \([^()]*\.(?:ya?ml|json)\)$"  # as a baseline writes it after the path
_REGRESSION = "qos-regression"


def gated(settings: Settings, rules: Mapping[str, Rule], *, located: bool) -> Result:
    since, path = settings.options.since, settings.options.baseline
    baseline = None if path is None else _read(path)
    replaces = {rule.id: rule.replaces for rule in all_rules().values()}
    if since is None:
        resolutions = resolve_run(settings)
        findings, suppressed, _ = judge(resolutions, rules, settings)
        result, earlier = outcome(resolutions, settings, located=located)._replace(suppressed=suppressed), None
    else:
        from qoslint.pipeline.since import compared

        result, findings, earlier = compared(since, settings, rules, located=located)
    sortings = [split_findings(findings, earlier, replaces)] if earlier else []
    if path is not None and baseline is not None:
        sortings.append(split_findings(findings, _as_earlier(baseline, settings), replaces))
        result = result._replace(baseline=BaselineUse(path, _stale(sortings[-1], result, settings, rules)))
    existing = {each.fingerprint for sorting in sortings for each in sorting.existing}
    new = [each for each in sortings[0].new if each.fingerprint not in existing]
    return result._replace(
        findings=merged(drop_restatements(new, _REGRESSION, replaces[_REGRESSION])),
        existing=merged(each for each in findings if each.fingerprint in existing),
    )


def recorded(result: Result, path: str) -> Result:
    """Writes every finding to a baseline, after which none of them is new."""
    from qoslint.compare.baseline import write_baseline

    if not result.trusted:
        remark = f"{path} was not written, since it would lack the findings of what was not checked"
        return result._replace(remarks=(*result.remarks, remark))
    findings = sorted(_unmerged((*result.findings, *result.existing)), key=lambda each: each.span.place)
    write_baseline(path, remember_findings(findings, result.workloads))
    remark = f"wrote {counted(len(findings), 'entry', 'entries')} to {path}"
    return result._replace(
        findings=(), existing=merged(findings), baseline=BaselineUse(path, 0, True), remarks=(*result.remarks, remark)
    )


def _unmerged(findings: Iterable[Finding]) -> list[Finding]:
    return [each for first in findings for each in (first._replace(also=()), *first.also)]


def _read(path: str) -> list[Known]:
    from qoslint.compare.baseline import read_baseline

    if not path:
        raise RunError("--baseline needs a file")
    return read_baseline(path)


def _as_earlier(baseline: list[Known], settings: Settings) -> EarlierFindings:
    targets = {"", *(target.name for target in settings.config.targets)}

    def is_gone(name: str) -> bool:
        """A scope that this run merely leaves out has not moved, and its entries excuse nothing elsewhere."""
        folders = (name.removeprefix(f"{target}: ") for target in targets)
        return name not in targets and not any(os.path.exists(re.sub(_VARIANT, "", each)) for each in folders)

    return EarlierFindings(baseline, frozenset(each.scope for each in baseline), is_gone)


def _stale(sorting: FindingSplit, result: Result, settings: Settings, rules: Mapping[str, Rule]) -> int | None:
    if settings.triggered or not result.trusted:
        return None
    return sum(each.rule in rules or each.rule not in all_rules() for each in sorting.unmatched)
