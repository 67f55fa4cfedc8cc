"""Keeps only the findings that are new, compared with an earlier revision or a baseline."""

import re
from collections.abc import Mapping

from qoslint.check.catalogue import Rule, all_rules, known_rules
from qoslint.check.causes import merged, unmerged
from qoslint.compare.findings import EarlierFindings, FindingSplit, drop_restatements, remember_findings, split_findings
from qoslint.model.audit import AUDIT_VARIANT
from qoslint.model.change import BaselineUse, Known
from qoslint.model.result import Result, RunError
from qoslint.model.scope import GapKind
from qoslint.model.spelling import counted
from qoslint.pipeline.audits import choose_audits
from qoslint.pipeline.deployed_findings import cover_deployed_findings
from qoslint.pipeline.findings import apply_rules
from qoslint.pipeline.resolving import resolve_run
from qoslint.pipeline.results import summarize
from qoslint.pipeline.run import Run

_VARIANT = rf" \(([^()]*\.(ya?ml|json)|{AUDIT_VARIANT})\)$"  # as a baseline writes it after the path
_REGRESSION = "qos-regression"


def check_for_new_findings(run: Run, rules: Mapping[str, Rule], *, located: bool) -> Result:
    path = run.settings.options.baseline
    baseline = None if path is None else _read(path)
    replaces = {rule.id: rule.replaces for rule in all_rules().values()}
    if run.base is None:
        resolved = choose_audits(run, resolve_run(run))
        verdict, result, splits = apply_rules(run, resolved, rules), summarize(run, resolved, located=located), []
    else:
        from qoslint.pipeline.since import compare_with_base

        sides = compare_with_base(run, run.base, rules, located=located)
        resolved, verdict, result = sides.head, sides.verdict, _list_untargeted_as_not_compared(sides.result)
        splits = [split_findings(verdict.findings, sides.earlier, replaces)]
    if path is not None and baseline is not None:
        earlier = _as_earlier(baseline, run)
        split = split_findings(verdict.findings, earlier, replaces)
        splits.append(cover_deployed_findings(run, split, resolved, earlier, rules))
        result = result._replace(baseline=BaselineUse(path=path, stale=_count_stale(splits[-1], result, run, rules)))
    existing = {each.fingerprint for split in splits for each in split.existing}
    new = [each for each in splits[0].new if each.fingerprint not in existing]
    return result._replace(
        findings=merged(drop_restatements(new, _REGRESSION, replaces[_REGRESSION])),
        existing=merged(each for each in verdict.findings if each.fingerprint in existing),
        suppressed=verdict.suppressed,
    )


def _list_untargeted_as_not_compared(result: Result) -> Result:
    assert result.comparison is not None
    untargeted = (gap for gap in result.unchecked if gap.kind is GapKind.NO_TARGET)
    comparison = result.comparison._replace(not_compared=(*result.comparison.not_compared, *untargeted))
    return result._replace(comparison=comparison)


def record_baseline(result: Result, path: str) -> Result:
    """Writes every finding to a baseline, after which none of them is new."""
    from qoslint.compare.baseline import write_baseline

    if not result.trusted:
        remark = f"{path} was not written, since it would lack the findings of what was not checked"
        return result._replace(remarks=(*result.remarks, remark))
    findings = sorted(unmerged((*result.findings, *result.existing)), key=lambda each: each.span.place)
    write_baseline(path, remember_findings(findings, result.workloads))
    remark = f"wrote {counted(len(findings), 'entry', 'entries')} to {path}"
    existing = merged(findings)
    if len(existing) < len(findings):
        remark += ", since a finding has one for each workload or container that it is about"
    return result._replace(
        findings=(),
        existing=existing,
        baseline=BaselineUse(path=path, stale=0, is_written=True),
        remarks=(*result.remarks, remark),
    )


def _read(path: str) -> list[Known]:
    from qoslint.compare.baseline import read_baseline

    if not path:
        raise RunError("--baseline needs a file")
    return read_baseline(path)


def _as_earlier(baseline: list[Known], run: Run) -> EarlierFindings:
    targets = {"", *(target.name for target in run.settings.config.targets)}

    def is_gone(name: str) -> bool:
        """A scope that this run merely leaves out has not moved, and its entries excuse nothing elsewhere."""
        folders = (name.removeprefix(f"{target}: ") for target in targets)
        return name not in targets and not any(run.workspace.exists(re.sub(_VARIANT, "", each)) for each in folders)

    return EarlierFindings(findings=baseline, scopes=frozenset(each.scope for each in baseline), is_gone=is_gone)


def _count_stale(split: FindingSplit, result: Result, run: Run, rules: Mapping[str, Rule]) -> int | None:
    if run.commit or not result.trusted:
        return None
    checked = (each for each in split.unmatched if run.settings.audit or not each.scope.endswith(f"({AUDIT_VARIANT})"))
    known = known_rules(result.custom_rules)
    return sum(each.rule in rules or each.rule not in known for each in checked)
