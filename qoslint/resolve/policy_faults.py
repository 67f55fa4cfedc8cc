"""The API server's validation of LimitRanges, quotas and classes."""

from collections.abc import Iterator
from itertools import combinations

from qoslint.kube import names
from qoslint.kube.quota import POD_COUNTS
from qoslint.model.objects import Block, Fault, Refusal
from qoslint.model.placement import Requirement
from qoslint.model.policy import LimitRange, LimitRangeItem, Policy, PriorityClass, Quota, RuntimeClass
from qoslint.model.quantity import ONE, Resolved
from qoslint.model.span import Label, Stated
from qoslint.model.spelling import did_you_mean, excerpted, listed
from qoslint.resolve.environment import SYSTEM_CLASSES
from qoslint.resolve.validation import block_faults

_HIGHEST_USER_PRIORITY = 1_000_000_000
_LIMIT_TYPES = ("Container", "Pod", "PersistentVolumeClaim")
_COMPUTE = tuple(side + resource for side in ("", "requests.", "limits.") for resource in names.QOS_RESOURCES)
_COUNTED = (
    *("pods", "resourcequotas", "services", "replicationcontrollers", "secrets", "configmaps"),
    *("persistentvolumeclaims", "services.nodeports", "services.loadbalancers"),
)
_STORAGE = ("ephemeral-storage", "requests.ephemeral-storage", "limits.ephemeral-storage", "requests.storage")
_QUOTA_KEYS = (*_COMPUTE, *_STORAGE, *_COUNTED)
_VALUED_SCOPES = ("PriorityClass", "VolumeAttributesClass")
_OPPOSITES = (("BestEffort", "NotBestEffort"), ("Terminating", "NotTerminating"))
_SCOPES = (*_OPPOSITES[0], *_OPPOSITES[1], "CrossNamespacePodAffinity", *_VALUED_SCOPES)
_SCOPE_KEYS = {"BestEffort": ("pods",), "VolumeAttributesClass": ("persistentvolumeclaims", "requests.storage")}


def policy_faults(policy: Policy) -> list[Refusal]:
    """Lists why the server refuses a policy. A LimitRange must have its defaults filled in first."""
    if isinstance(policy, LimitRange):
        return list(_limit_range_faults(policy))
    if isinstance(policy, Quota):
        return list(_quota_faults(policy))
    if isinstance(policy, PriorityClass):
        return list(_priority_class_faults(policy))
    if isinstance(policy, RuntimeClass) and policy.overhead:
        return block_faults(Block({}, policy.overhead, policy.span, owner="the RuntimeClass's overhead"))
    return []


def _fault(reason: str, at: Label, remedy: str, field: str, *values: Resolved) -> Refusal:
    related = tuple(value.span.labelled("compared with this") for value in values if value.span != at.span)
    return Refusal(Fault.POLICY, reason, at, remedy, field=field, values=values, related=related)


def _is_resource_name(name: str, standard: tuple[str, ...]) -> bool:
    """Whether a policy may name this resource. Mirrors validateResourceName."""
    is_pages = names.is_huge_pages(name.removeprefix("requests."))
    return names.is_qualified(name) and ("/" in name or name in standard or is_pages)


def _limit_range_faults(limit_range: LimitRange) -> Iterator[Refusal]:
    seen = set()
    for item in limit_range.items:
        kind, here = item.type, item.span.labelled("this entry")
        if not (kind in _LIMIT_TYPES or ("/" in kind and names.is_qualified(kind))):
            remedy = f"use {listed(_LIMIT_TYPES, 'or')}"
            yield _fault(f"{excerpted(kind)} is not a type of LimitRange entry", here, remedy, f"{kind}.type")
        elif kind in seen:
            yield _fault(f"the LimitRange has two entries of type {kind}", here, "merge them", f"{kind}.twice")
        elif kind == "Pod" and (item.default or item.default_request):
            at = next(iter((item.default or item.default_request).values())).span.labelled("a default")
            yield _fault("an entry of type Pod cannot have defaults", at, "move them to type Container", "Pod.default")
        elif kind == "PersistentVolumeClaim" and "storage" not in item.min | item.max:
            reason = "an entry of type PersistentVolumeClaim needs a min or a max for storage"
            yield _fault(reason, here, "add one", f"{kind}.storage")
        else:
            resources = item.min | item.max | item.default | item.default_request | item.ratio
            yield from filter(None, (_bounds_fault(item, resource, value) for resource, value in resources.items()))
        seen.add(kind)


def _bounds_fault(item: LimitRangeItem, resource: str, any_value: Resolved) -> Refusal | None:
    field = f"{item.type}.{resource}"
    for_pods, known = item.type in ("Container", "Pod"), (*_QUOTA_KEYS, "storage")
    if not (names.is_container_resource(resource) if for_pods else _is_resource_name(resource, known)):
        remedy = "use cpu, memory, ephemeral-storage, or a name with a domain"
        reason = f"{excerpted(resource)} is not a resource name{did_you_mean(resource, names.STANDARD_RESOURCES)}"
        return _fault(reason, any_value.span.labelled("under an unknown name"), remedy, field)
    ladder = {"min": item.min, "defaultRequest": item.default_request, "default": item.default, "max": item.max}
    stated = {key: values[resource] for key, values in ladder.items() if resource in values}
    # A value that the LimitRange took from another key is named by that key.
    named = {
        value.span: (key, value) for key in ("defaultRequest", "default", "max", "min") if (value := stated.get(key))
    }
    for (_, low), (_, high) in combinations(stated.items(), 2):
        if low.milli > high.milli:
            reason = f"the {resource} {named[low.span][0]} of {low} is above the {named[high.span][0]} of {high}"
            remedy = "keep the order min, defaultRequest, default, max"
            return _fault(reason, low.span.labelled("too high"), remedy, field, low, high)
    request, limit = stated.get("defaultRequest"), stated.get("default")
    if request and limit and request.milli != limit.milli and not names.may_overcommit(resource):
        reason = f"the defaultRequest and the default for {resource} differ, and it cannot be overcommitted"
        return _fault(reason, request.span.labelled("differs"), "make them equal", field, request, limit)
    return _ratio_fault(item, resource)


def _ratio_fault(item: LimitRangeItem, resource: str) -> Refusal | None:
    ratio, least, most = item.ratio.get(resource), item.min.get(resource), item.max.get(resource)
    if ratio is None:
        return None
    subject, field = f"the {resource} maxLimitRequestRatio of {ratio}", f"{item.type}.ratio.{resource}"
    if ratio.milli < ONE:
        return _fault(f"{subject} is below 1", ratio.span.labelled("below 1"), "write 1 or more", field)
    if least and most and least.milli:
        # In floats, as upstream.
        top, bottom, allowed = (float(max(min(value.milli, 2**63), -(2**63))) for value in (most, least, ratio))
        if allowed > top / bottom * ONE:
            at, remedy = ratio.span.labelled("too high"), "lower the ratio, or widen min and max"
            return _fault(f"{subject} is above max over min", at, remedy, field, least, most)
    return None


def _quota_faults(quota: Quota) -> Iterator[Refusal]:
    for key, value in quota.hard.items():
        if not _is_resource_name(key, _QUOTA_KEYS):
            reason = f"{excerpted(key)} is not something that a quota can limit{did_you_mean(key, _QUOTA_KEYS)}"
            is_kind = key.endswith((".apps", ".batch", ".io"))
            remedy = f"write count/{key} to limit their number" if is_kind else "use a key such as requests.cpu"
            yield _fault(reason, value.span.labelled("under an unknown name"), remedy, key)
        elif value.milli < 0:
            yield _fault(f"the quota on {key} is negative", value.span.labelled("negative"), "write 0 or more", key)
        elif value.milli % ONE and (key in _COUNTED or key in POD_COUNTS or names.is_extended(key)):
            reason = f"the quota on {key} is {value}, but must be a whole number"
            yield _fault(reason, value.span.labelled("a fraction"), "write a whole number", key)
    for group in (quota.scopes, quota.selector):
        for scope in group:
            if fault := _scope_fault(quota, scope, [each.value.key for each in group]):
                reason, remedy = fault
                yield _fault(reason, scope.span.labelled("this scope"), remedy, f"scope.{scope.value.key}")


def _scope_fault(quota: Quota, scope: Stated[Requirement], beside: list[str]) -> tuple[str, str] | None:
    name, operator, values = scope.value
    if name not in _SCOPES:
        return f"{excerpted(name)} is not a quota scope", f"use {listed(_SCOPES, 'or')}"
    allowed = _SCOPE_KEYS.get(name, ("pods", *_COMPUTE))
    for key in quota.hard:
        if key not in allowed and "/" not in key and _is_resource_name(key, _QUOTA_KEYS):
            return f"a quota with the scope {name} cannot limit {key}", f"move {key} to a quota without this scope"
    for one, other in _OPPOSITES:
        if name == other and one in beside:
            return f"the scopes {one} and {other} exclude each other", "keep one of them"
    operators = ("In", "NotIn", "Exists", "DoesNotExist") if name in _VALUED_SCOPES else ("Exists",)
    if operator not in operators:
        return f"the scope {name} cannot take the operator {excerpted(operator)}", f"use {listed(operators, 'or')}"
    if bool(values) != (operator in ("In", "NotIn")):
        reason = f"the operator {operator} {'takes no' if values else 'needs'} values"
        return reason, "remove them" if values else "add them"
    return None


def _priority_class_faults(policy: PriorityClass) -> Iterator[Refusal]:
    name, preemption = policy.ref.name, policy.preemption_policy
    value, span = policy.value.value, policy.value.span
    if name.startswith("system-"):
        system = SYSTEM_CLASSES.get(name)
        if system is None or system.value.value != value or policy.global_default:
            reason = "names that start with 'system-' are reserved for Kubernetes' own classes"
            yield _fault(reason, policy.span.labelled("reserved"), "choose another name", "name")
    elif value > _HIGHEST_USER_PRIORITY:
        reason = f"the priority {value} is above {_HIGHEST_USER_PRIORITY}, the highest for a class of your own"
        yield _fault(reason, span.labelled("too high"), f"write {_HIGHEST_USER_PRIORITY} or less", "value")
    if preemption and preemption.value not in ("Never", "PreemptLowerPriority"):
        reason, remedy = f"{excerpted(preemption.value)} is not a preemptionPolicy", "use PreemptLowerPriority or Never"
        yield _fault(reason, preemption.span.labelled("not valid"), remedy, "preemptionPolicy")
