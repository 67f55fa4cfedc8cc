"""Cuts what a hook found down to what its commit affects."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import NamedTuple

from qoslint.check.catalogue import Rule
from qoslint.check.suppression import UNUSED
from qoslint.model.finding import Finding, Severity
from qoslint.model.placement import ClusterNode
from qoslint.model.policy import Autoscaler, Namespace, Policy, PriorityClass, RuntimeClass
from qoslint.model.scope import Gap, GapKind
from qoslint.model.scope_id import ScopeId
from qoslint.model.workload import Workload
from qoslint.pipeline.resolving import ResolvedPart


class Focus(NamedTuple):
    """What a commit affects. The rest of the target is read for its policies or not at all, and is not reported."""

    changed: frozenset[str] = frozenset()  # every path
    files: frozenset[str] = frozenset()  # the plain files among them, and the outputs in a cluster that they reach
    policies: tuple[Policy, ...] = ()  # those that changed, as they were and as they are
    policies_reach_gaps: bool = False  # what does not render may well be in the namespace of one of them
    reached: frozenset[ScopeId] = frozenset()  # the renders whose inputs changed
    may_fail: frozenset[ScopeId] = frozenset()  # renders with a values file that did not change
    gaps: frozenset[Gap] = frozenset()  # of what they reach in a cluster
    everything: bool = False


def select_findings(
    resolved: Sequence[ResolvedPart], findings: list[Finding], raised: Sequence[Finding], rules: Mapping[str, Rule]
) -> list[Finding]:
    """Keeps the affected findings. A unit mistake is kept wherever it is, if something affected follows from it."""
    views = {each.scope.id: _View(each) for each in resolved}
    changed = next((view.focus.changed for view in views.values()), frozenset())
    sees_everything = any(view.focus.everything for view in views.values())

    def is_affected(finding: Finding) -> bool:
        if finding.rule == UNUSED:
            # Only when its own file changed has the run surely seen every scope that it may be there for.
            return sees_everything or finding.span.path in changed
        return finding.scope not in views or views[finding.scope].has(finding)

    grounds = {span.place for each in raised if is_affected(each) for span in each.rests_on}
    causes = {rule.id for rule in rules.values() if rule.is_root_cause}
    return [
        each
        for each in findings
        if is_affected(each) or (each.rule in causes and each.severity is Severity.ERROR and each.span.place in grounds)
    ]


def narrow(resolved: ResolvedPart) -> ResolvedPart:
    """Returns the scope with only the workloads and gaps that the commit affects."""
    return _View(resolved).narrow()


class _View:
    """One scope, as far as the change reaches into it."""

    def __init__(self, resolved_part: ResolvedPart) -> None:
        self.resolved_part = resolved_part
        self.focus = focus = resolved_part.focus or Focus(everything=True)
        self.is_whole = focus.everything or resolved_part.part.id in focus.reached
        self.workloads = tuple(each for each in resolved_part.scope.workloads if self.is_whole or self._reaches(each))
        # Two files may define one object, and then only the changed one is meant.
        self._by_policy = {each.ref for each in self.workloads if each.span.path not in focus.files}
        self._definitions = {(each.ref, each.span.path) for each in resolved_part.scope.workloads}
        self._refs = {each.ref for each in self.workloads}
        operated = filter(self._reaches, resolved_part.scope.operated)
        self._namespaces = {each.ref.namespace for each in (*self.workloads, *operated)}

    def has(self, finding: Finding) -> bool:
        if self.is_whole or finding.object in self._by_policy:
            return True
        if any(label.span.path in self.focus.files for label in (finding.at, *finding.related)):
            return True
        if finding.about is not None:  # a total, which any of its workloads may have tipped
            return finding.about.namespace in self._namespaces if finding.about.namespace else bool(self._namespaces)
        # It may be shown at the policy that supplied the value.
        return finding.object in self._refs and (finding.object, finding.span.path) not in self._definitions

    def narrow(self) -> ResolvedPart:
        part, scope, _ = self.resolved_part
        contents = copy(part.contents)
        if part.id in self.focus.may_fail:
            # The values may need secrets that only a deployment has, which must not block each change to the chart.
            contents.unchecked = [gap._replace(fatal=False) for gap in contents.unchecked]
        if self.is_whole:
            return ResolvedPart(part=part._replace(contents=contents), scope=scope)
        contents.unchecked = list(filter(self._is_at_stake, contents.unchecked))
        files = {each.span.path for each in self.workloads}
        declarations = tuple(each for each in scope.declarations if each.span.path in self.focus.files)
        files |= {each.span.path for each in declarations}
        contents.files, contents.foreign_files = len(files), 0
        trace = part.trace if self.workloads else None
        remarks = scope.remarks if self.workloads else ()
        scope = scope._replace(workloads=self.workloads, declarations=declarations, remarks=remarks)
        return ResolvedPart(part=part._replace(contents=contents, trace=trace), scope=scope)

    def _is_at_stake(self, gap: Gap) -> bool:
        if gap in self.focus.gaps:
            return True
        if self.resolved_part.part.id.is_rendered:
            lacks_program = gap.kind is GapKind.NO_PROGRAM and bool(self.focus.policies)
            return lacks_program or (self.focus.policies_reach_gaps and bool(gap.scope or gap.fatal))
        return gap.path in self.focus.files or gap.path.startswith("<")  # as <cluster> does

    def _reaches(self, workload: Workload) -> bool:
        return workload.span.path in self.focus.files or any(_governs(each, workload) for each in self.focus.policies)


def _governs(policy: Policy, workload: Workload) -> bool:
    pod, ref = workload.manifest.pod, workload.ref
    if isinstance(policy, ClusterNode):
        return True
    if isinstance(policy, PriorityClass):
        return pod.priority_class.value == policy.ref.name if pod.priority_class else policy.global_default is not None
    if isinstance(policy, RuntimeClass):
        return pod.runtime_class is not None and pod.runtime_class.value == policy.ref.name
    if isinstance(policy, Autoscaler):
        return policy.target == ref._replace(part="")
    return ref.namespace == (policy.ref.name if isinstance(policy, Namespace) else policy.ref.namespace)
