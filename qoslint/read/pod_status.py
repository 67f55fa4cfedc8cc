"""Reads the status of a Pod that was exported from a cluster."""

from qoslint.model.quantity import Values, amounts_of
from qoslint.model.workload import PodSpec, Resize, SizeInUse, Status
from qoslint.read.fields import Fields, Tree, is_set


def read_status(fields: Fields, tree: Tree, spec: PodSpec) -> Status:
    status = fields.mapping(tree, "status")
    return Status(
        finished=fields.text(status, "phase") in ("Succeeded", "Failed"),
        start_time=fields.text(status, "startTime"),
        resize=_read_resize(fields, status, spec) if status else None,
    )


def _read_resize(fields: Fields, status: Tree, spec: PodSpec) -> Resize | None:
    """Returns None for nearly every pod: one that has just what its spec asks for."""
    sizes = {
        fields.text(entry, "name"): _read_size(fields, entry)
        for key in ("initContainerStatuses", "containerStatuses")
        for entry, _ in fields.mappings(status, key)
        if is_set(entry, "resources")
    }
    pod_level = _read_size(fields, status) if spec.resources and is_set(status, "resources") else None
    written = ((each, sizes[each.name]) for each in spec.containers if each.name in sizes)
    if pod_level is None and all(_is_same(size, each.requests, each.limits) for each, size in written):
        return None
    conditions = (condition for condition, _ in fields.mappings(status, "conditions"))
    reasons = [fields.text(each, "reason") for each in conditions if fields.text(each, "type") == "PodResizePending"]
    # Before 1.33 the state was in `status.resize`.
    is_infeasible = "Infeasible" in (*reasons, fields.text(status, "resize"))
    return Resize(containers=sizes, pod_level=pod_level, is_infeasible=is_infeasible)


def _read_size(fields: Fields, status: Tree) -> SizeInUse:
    resources = fields.mapping(status, "resources")
    requests, limits = fields.quantities(resources, "requests"), fields.quantities(resources, "limits")
    return SizeInUse(requests=requests, limits=limits, allocated=fields.quantities(status, "allocatedResources"))


def _is_same(size: SizeInUse, requests: Values, limits: Values) -> bool:
    pairs = ((size.requests, requests), (size.allocated or size.requests, requests), (size.limits, limits))
    return all(amounts_of(in_use) == amounts_of(wanted) for in_use, wanted in pairs)
