"""Fields of a pod's spec that parse, and that the API server's validation then refuses."""

from collections.abc import Iterator

from qoslint.kube import versions
from qoslint.kube.names import is_dns_subdomain
from qoslint.model.objects import Fault, Refusal
from qoslint.model.spelling import excerpted, listed
from qoslint.read.fields import Fields, Tree

_RESTART_POLICIES = ("Always", "OnFailure", "Never")
_PREEMPTION_POLICIES = ("PreemptLowerPriority", "Never")
_CHECKED = frozenset(
    "resources activeDeadlineSeconds priorityClassName runtimeClassName preemptionPolicy ephemeralContainers".split()  # noqa: SIM905
)


def spec_faults(fields: Fields, spec: Tree, kube_minor: int, *, exported: bool) -> Iterator[Refusal]:
    if _CHECKED.isdisjoint(spec):
        return
    if kube_minor >= versions.POD_RESOURCES and fields.items(resources := fields.mapping(spec, "resources"), "claims"):
        yield key_fault(
            fields, resources, "claims", "is not allowed in pod-level resources", "move it into a container"
        )
    if fields.items(spec, "ephemeralContainers") and not exported:
        yield key_fault(fields, spec, "ephemeralContainers", "cannot be set when a pod is created", "use kubectl debug")
    deadline = fields.integer(spec, "activeDeadlineSeconds", range(-(2**63), 2**63))
    if deadline and not 0 < deadline.value < 2**31:
        yield _value_fault(fields, spec, "activeDeadlineSeconds", f"must be from 1 to {2**31 - 1}")
    # An empty PriorityClass name is as good as none. An empty RuntimeClass name is not.
    for key, read in (("priorityClassName", fields.name), ("runtimeClassName", fields.choice)):
        if (name := read(spec, key)) and not is_dns_subdomain(name.value):
            yield _value_fault(fields, spec, key, "must be the name of a class")
    if (policy := fields.choice(spec, "preemptionPolicy")) and policy.value not in _PREEMPTION_POLICIES:
        demand = f"must be {listed(_PREEMPTION_POLICIES, 'or')}"
        yield _value_fault(fields, spec, "preemptionPolicy", demand)._replace(fault=Fault.PRIORITY)


def restart_policy_faults(fields: Fields, container: Tree, kube_minor: int, *, is_init: bool) -> Iterator[Refusal]:
    policy = fields.choice(container, "restartPolicy")
    if policy is None or kube_minor == versions.RESTART_POLICY_DROPPED:
        return
    allowed = _RESTART_POLICIES if kube_minor >= versions.CONTAINER_RESTART_RULES else ("Always",) if is_init else ()
    if not allowed:
        fault = f"is only for init containers in Kubernetes 1.{kube_minor}"
        remedy = "move it to the pod's spec, or make this container a sidecar under initContainers"
        yield key_fault(fields, container, "restartPolicy", fault, remedy)._replace(fault=Fault.YAML)
    elif policy.value not in allowed:
        yield _value_fault(fields, container, "restartPolicy", f"must be {listed(allowed, 'or')}")


def key_fault(fields: Fields, parent: Tree, key: str, fault: str, remedy: str) -> Refusal:
    label = fields.key_span(parent[key], key).labelled("refused")
    return Refusal(Fault.RESOURCES, f"{key!r} {fault}", label, remedy, container=fields.container, field=key)


def _value_fault(fields: Fields, parent: Tree, key: str, demand: str) -> Refusal:
    reason = f"{key} is {excerpted(str(parent[key].value))}, but {demand}"
    label = fields.span(parent[key]).labelled("not valid")
    return Refusal(Fault.YAML, reason, label, "correct it, or remove the key", container=fields.container, field=key)
