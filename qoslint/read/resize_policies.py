"""Finds the `resizePolicy` entries that the API server refuses."""

from collections.abc import Iterator

from qoslint.kube import versions
from qoslint.kube.names import QOS_RESOURCES
from qoslint.model.objects import Fault, Refusal
from qoslint.model.spelling import excerpted, listed
from qoslint.model.workload import Role
from qoslint.read import lenient
from qoslint.read.fields import Fields, Tree

_POLICIES = ("NotRequired", "RestartContainer")


def resize_policy_faults(fields: Fields, spec: Tree, container: Tree, role: Role, kube_minor: int) -> Iterator[Refusal]:
    """Mirrors validateResizePolicy. Older servers drop the field."""
    if kube_minor < versions.RESIZE_POLICY:
        return
    seen = set()
    for index, (entry, node) in enumerate(fields.mappings(container, "resizePolicy")):
        resource, policy = fields.name(entry, "resourceName"), fields.name(entry, "restartPolicy")
        if resource is None or resource.value not in QOS_RESOURCES:
            wrong, remedy = resource, "set resourceName to cpu or memory"
            reason = f"names {excerpted(resource.value) if resource else 'no resource'}"
        elif resource.value in seen:
            wrong, reason, remedy = resource, f"names {resource.value} twice", "keep one entry for each resource"
        elif policy is None or policy.value not in _POLICIES:
            wrong, remedy = policy, f"set restartPolicy to {listed(_POLICIES, 'or')}"
            reason = f"has the restartPolicy {excerpted(policy.value)}" if policy else "has no restartPolicy"
        elif policy.value == "RestartContainer" and lenient.text(spec, "restartPolicy") == "Never":
            wrong, reason = policy, "restarts the container, though the pod's restartPolicy is Never"
            remedy = "write NotRequired, or give the pod the restartPolicy OnFailure"
        elif policy.value == "RestartContainer" and role is Role.INIT and kube_minor >= versions.INIT_RESIZE_POLICY:
            wrong, reason, remedy = policy, "restarts an init container that is not a sidecar", "write NotRequired"
        else:
            seen.add(resource.value)
            continue
        yield Refusal(
            fault=Fault.RESOURCES,
            reason=f"the resizePolicy of container {fields.container!r} {reason}",
            at=(wrong.span if wrong else fields.span(node)).labelled("refused"),
            remedy=remedy,
            container=fields.container,
            field=f"resizePolicy[{index}]",
        )
