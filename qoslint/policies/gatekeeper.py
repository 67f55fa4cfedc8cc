"""Gatekeeper's mutators. They are not applied: this only finds the pods that one may change."""

from fnmatch import fnmatchcase
from functools import partial

from qoslint.model.policy import AdmissionPolicy
from qoslint.policies import relevance
from qoslint.policies.engine import CannotTell, PoliciesInForce, Request, Steps
from qoslint.policies.matching import all_hold, selects
from qoslint.policies.values import items, mapping, text


def load(policy: AdmissionPolicy, others: PoliciesInForce) -> Steps:
    spec = mapping(policy.body, "spec")
    location = text(spec, "location")
    sets_container = "containers" in location.lower() and location.endswith("]")
    return Steps(mutations=[partial(_mutate, policy)] if sets_container or relevance.may_change_pods(location) else [])


def _mutate(policy: AdmissionPolicy, request: Request) -> CannotTell | None:
    spec = mapping(policy.body, "spec")
    match = mapping(spec, "match")

    def has_kind(entries: list[object]) -> bool:
        kinds = [kind for each in entries for kind in items(each, "kinds") or ["*"]]
        return not kinds or "*" in kinds or request.kind in kinds

    def has_namespace(key: str) -> bool:
        return any(fnmatchcase(request.namespace_name, text(each)) for each in items(match, key))

    tests = (
        lambda: has_kind(items(spec, "applyTo")) and has_kind(items(match, "kinds")),
        lambda: has_namespace("namespaces") or not items(match, "namespaces"),
        lambda: not has_namespace("excludedNamespaces"),
        lambda: selects(mapping(match, "labelSelector"), request.object),
        lambda: selects(mapping(match, "namespaceSelector"), request.namespace),
    )
    return CannotTell("qoslint does not run Gatekeeper", policy.span) if all_hold(tests) else None
