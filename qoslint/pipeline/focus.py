"""Keeps, of all that a hook's run found, what the change affects."""

import os
from collections.abc import Mapping, Sequence
from copy import copy

from qoslint.check.catalogue import Rule
from qoslint.check.suppression import UNUSED
from qoslint.config.settings import Focus, Settings
from qoslint.model.finding import Finding, Severity
from qoslint.model.placement import Node
from qoslint.model.policy import Autoscaler, Namespace, Policy, PriorityClass, RuntimeClass
from qoslint.model.scope import Gap
from qoslint.model.workload import Workload
from qoslint.pipeline.resolving import Resolution
from qoslint.system.files import shown


class Affected:
    def __init__(self, resolutions: Sequence[Resolution], settings: Settings) -> None:
        self._views = [_View(each, _focus_of(each, settings)) for each in resolutions]
        self._focuses = [target.focus or Focus(everything=True) for target in settings.targets]
        self._by_scope = {view.resolution.scope.id: view for view in self._views}

    def findings(self, findings: list[Finding], raised: Sequence[Finding], rules: Mapping[str, Rule]) -> list[Finding]:
        """`raised` still has what follows from a unit mistake. That mistake is kept in its place, wherever it is."""
        grounds = {span.place for each in raised if self._has(each) for span in each.rests_on}
        causes = {rule.id for rule in rules.values() if rule.is_root_cause}
        return [
            each
            for each in findings
            if self._has(each)
            or (each.rule in causes and each.severity is Severity.ERROR and each.span.place in grounds)
        ]

    def resolutions(self) -> list[Resolution]:
        """To account for: with only the affected workloads and gaps."""
        return [view.narrowed() for view in self._views]

    def _has(self, finding: Finding) -> bool:
        if finding.rule == UNUSED:
            # Only when its own file changed has the run surely seen every scope that it may be there for.
            return any(focus.everything or finding.span.path in focus.changed for focus in self._focuses)
        view = self._by_scope.get(finding.scope)
        return view is None or view.has(finding)


class _View:
    """One scope, as far as the change reaches into it."""

    def __init__(self, resolution: Resolution, focus: Focus) -> None:
        self.resolution, self.focus = resolution, focus
        self.is_whole = focus.everything or resolution.part.id.path in focus.reached
        self.workloads = tuple(each for each in resolution.scope.workloads if self.is_whole or self._reaches(each))
        # Two files may define one object, and then only the changed one is meant.
        self._by_policy = {each.ref for each in self.workloads if each.span.path not in focus.files}
        self._definitions = {(each.ref, each.span.path) for each in resolution.scope.workloads}
        self._refs = {each.ref for each in self.workloads}
        self._namespaces = {each.ref.namespace for each in self.workloads}

    def has(self, finding: Finding) -> bool:
        if self.is_whole or finding.object in self._by_policy:
            return True
        if any(label.span.path in self.focus.files for label in (finding.at, *finding.related)):
            return True
        if finding.about is not None:  # a total, which any of its workloads may have tipped
            return finding.about.namespace in self._namespaces if finding.about.namespace else bool(self.workloads)
        # It may be shown at the policy that supplied the value.
        return finding.object in self._refs and (finding.object, finding.span.path) not in self._definitions

    def narrowed(self) -> Resolution:
        part, scope = self.resolution
        contents = copy(part.contents)
        if self._has_unchanged_values():
            # They may need secrets that only a deployment has, which must not block each change to the chart.
            contents.unchecked = [entry._replace(fatal=False) for entry in contents.unchecked]
        if self.is_whole:
            return Resolution(part._replace(contents=contents), scope)
        contents.unchecked = list(filter(self._is_at_stake, contents.unchecked))
        files = {each.span.path for each in self.workloads}
        declarations = tuple(each for each in scope.declarations if each.span.path in self.focus.files)
        files |= {each.span.path for each in declarations}
        contents.files, contents.foreign_files = len(files), 0
        trace = part.trace if self.workloads else None
        remarks = scope.remarks if self.workloads else ()
        scope = scope._replace(workloads=self.workloads, declarations=declarations, remarks=remarks)
        return Resolution(part._replace(contents=contents, trace=trace), scope)

    def _has_unchanged_values(self) -> bool:
        folder, values_file = self.resolution.part.id.path, self.resolution.part.id.variant
        return shown(os.path.join(folder, values_file)) in self.focus.unchanged_values

    def _is_at_stake(self, entry: Gap) -> bool:
        if self.resolution.part.id.is_rendered:  # what does not render may well be in the namespace of a changed policy
            return bool(self.focus.policies and (entry.scope or entry.fatal))
        return entry.path in self.focus.files or entry.path.startswith("<")  # as <cluster> does

    def _reaches(self, workload: Workload) -> bool:
        return workload.span.path in self.focus.files or any(_governs(each, workload) for each in self.focus.policies)


def _governs(policy: Policy, workload: Workload) -> bool:
    pod, ref = workload.manifest.pod, workload.ref
    if isinstance(policy, Node):
        return True
    if isinstance(policy, PriorityClass):
        return pod.priority_class.value == policy.ref.name if pod.priority_class else policy.global_default is not None
    if isinstance(policy, RuntimeClass):
        return pod.runtime_class is not None and pod.runtime_class.value == policy.ref.name
    if isinstance(policy, Autoscaler):
        return policy.target[:3] == ref[:3]
    return ref.namespace == (policy.ref.name if isinstance(policy, Namespace) else policy.ref.namespace)


def _focus_of(resolution: Resolution, settings: Settings) -> Focus:
    focuses = (target.focus for target in settings.targets if target.name == resolution.scope.id.target)
    return next(focuses, None) or Focus(everything=True)
