"""Finds the policies of other scopes that may reach a pod. They are never applied, but they can put it in doubt."""

from collections.abc import Callable, Sequence

from qoslint.cel import Budget
from qoslint.model.policy import AdmissionPolicy, LimitRange
from qoslint.model.quantity import amounts_of
from qoslint.model.scope import Part
from qoslint.model.workload import Admission, Manifest
from qoslint.policies.engine import Request
from qoslint.policies.generation import generate
from qoslint.policies.loading import LoadedPolicy
from qoslint.policies.mutation import Answer
from qoslint.policies.neighbours import Home, Neighbours, home_of
from qoslint.read.reader import ReadOptions
from qoslint.resolve.environment import Environment
from qoslint.resolve.limit_ranges import complete_limit_range, defaults_of


class PoliciesElsewhere:
    def __init__(self, parts: Sequence[Part], load: Callable[[Part], list[LoadedPolicy]]) -> None:
        self.budget = Budget()  # their own, so that they never use up that of the policies in force
        self._neighbours = Neighbours(parts)
        # Those of the plain files are in force everywhere.
        self._sources = [(part.id, _by_content(own)) for part in parts if part.id.is_rendered and (own := load(part))]
        self._by_home: dict[Home, list[LoadedPolicy]] = {}

    def beside(self, part: Part, manifest: Manifest, environment: Environment) -> list[LoadedPolicy]:
        """Leaves out those that are named like a policy in force. No other scope reaches a Flux or Argo CD cluster."""
        if part.id.is_cluster or not self._sources:
            return []
        home = home_of(part, manifest)
        if home not in self._by_home:
            self._by_home[home] = self._find(home)
        in_force = {each.ref for each in environment.admission_policies}
        return [
            each
            for each in self._by_home[home]
            if each.policy.ref not in in_force and each.policy.ref.namespace in ("", manifest.ref.namespace)
        ]

    def _find(self, home: Home) -> list[LoadedPolicy]:
        """Of the equal policies that several scopes have, the first is enough."""
        found: dict[object, LoadedPolicy] = {}
        for source, policies in self._sources:
            if source != home and self._neighbours.may_share_a_cluster(source, home):
                for content, each in policies.items():
                    found.setdefault(content, each)
        return list(found.values())


def _by_content(policies: Sequence[LoadedPolicy]) -> dict[object, LoadedPolicy]:
    return {(each.policy.ref, repr(each.policy.body.get("spec"))): each for each in policies}


def with_generated(
    policies: Sequence[LoadedPolicy], request: Request, environment: Environment, options: ReadOptions
) -> tuple[Environment, list[AdmissionPolicy], list[Answer]]:
    """Adds the LimitRanges that they generate. Also returns which of them do so, and what cannot be told."""
    ranges, generating, doubts = {each.ref: each for each in environment.limit_ranges}, [], []
    for loaded in (each for each in policies if each.steps.generations):
        generated, unknown = generate([loaded], request, options)
        doubts += unknown
        for policy, _ in generated:
            if isinstance(policy, LimitRange) and policy.ref.namespace == request.namespace_name:
                ranges.setdefault(policy.ref, complete_limit_range(policy))
                generating.append(loaded.policy)
    limit_ranges = tuple(ranges.values())
    return environment._replace(limit_ranges=limit_ranges, offers=defaults_of(limit_ranges)), generating, doubts


def outcome_of(manifest: Manifest, pod: Admission) -> object:
    """Returns all that a finding about the pod can rest on, whatever the origin of its values."""
    if pod.refusals:
        return [(each.fault, each.reason) for each in pod.refusals]
    sizes = [(each.name, amounts_of(each.requests), amounts_of(each.limits)) for each in pod.containers]
    return sizes, pod.requests, pod.limits, pod.placement, pod.priority, manifest.scale.replicas
