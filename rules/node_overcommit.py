"""The workloads ask more of the known nodes than they have.

## Why it matters
If the requests add up to more than the cluster's allocatable, some pods stay Pending: that is an error. If the
memory limits add up to over 1.5 times allocatable (the option `max-ratio`), or one pod's limit is above its node's,
pods are evicted or killed before they reach their limits.

The rule needs nodes, from `--node`, `--cluster-file` or `--live`, and for totals their number. `qoslint simulate`
shows who loses.

## Fails
With `--node cpu=4,memory=8Gi,count=2`:

```yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          resources:
            requests: {memory: 2Gi}
            limits: {memory: 6Gi}
```

## Passes
```yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 6
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          resources:
            requests: {memory: 2Gi}
            limits: {memory: 3Gi}
```

## When to ignore it
An autoscaler adds nodes as they are needed, or the workloads never run at the same time.
"""

from collections.abc import Iterator

from qoslint.rule import (
    ONE,
    ObjectRef,
    Option,
    Problem,
    RuleContext,
    Scope,
    Severity,
    Workload,
    allocatable,
    ceiling,
    counted,
    fits,
    format_ratio,
    has_pods,
    label_largest,
    may_use,
    show,
    values_of,
)

SEVERITY = Severity.WARNING
OPTIONS = {
    "max-ratio": Option(
        kind="number",
        value=1.5,
        description="The most that memory limits may sum to, as a multiple of allocatable.",
        constraints={"exclusiveMinimum": 0},
    )
}

_NODES = ObjectRef("Node", "", "*")


def applies(scope: Scope) -> bool:
    return bool(scope.nodes)


def check_workload(workload: Workload, context: RuleContext) -> Iterator[Problem]:
    limit = workload.pod.limits.get("memory") if context.scope.nodes else None
    if not limit or not has_pods(workload):
        return
    most = 0
    for node in context.scope.nodes:
        if may_use(workload.pod.placement, node):
            room = allocatable(node, "memory")
            if room is None or room >= limit:
                return
            most = max(most, room)
    yield Problem(
        message=f"the pod's memory limit of {show('memory', limit)} is above the {show('memory', most)} that its "
        "largest node can allocate; it is evicted before it reaches the limit",
        at=label_largest(workload, "limits", "memory"),
        help="lower the limit, or use larger nodes",
        field="node",
        rests_on=values_of(workload, "memory"),
    )


def check_scope(scope: Scope, context: RuleContext) -> Iterator[Problem]:
    if not scope.nodes or any(node.copies is None for node in scope.nodes):
        return
    placeable = [
        workload
        for workload in scope.workloads
        if workload.counted and has_pods(workload) and any(fits(workload.pod, node) for node in scope.nodes)
    ]
    resources = dict.fromkeys(("pods", *(resource for workload in placeable for resource in workload.pod.requests)))
    short = [problem for resource in resources for problem in _check_requests(scope, placeable, resource)]
    yield from short or _check_limits(scope, placeable, context.options["max-ratio"])


def _capacity(scope: Scope, resource: str) -> int | None:
    rooms = [(allocatable(node, resource), node.copies or 0) for node in scope.nodes]
    return None if any(room is None for room, _ in rooms) else sum((room or 0) * copies for room, copies in rooms)


def _check_requests(scope: Scope, workloads: list[Workload], resource: str) -> Iterator[Problem]:
    room = _capacity(scope, resource)
    amounts = [
        (each.replicas or 0) * (ONE if resource == "pods" else each.pod.requests.get(resource, 0)) for each in workloads
    ]
    if not room or sum(amounts) <= room:
        return
    biggest = workloads[amounts.index(max(amounts))]
    yield Problem(
        message=f"the workloads request {show(resource, sum(amounts))} of {resource}, but the nodes can allocate "
        f"{show(resource, room)}; some pods stay Pending",
        at=label_largest(biggest, "requests", resource)._replace(
            text=f"the largest part: {show(resource, max(amounts))} in all"
        ),
        help="add nodes, or lower the requests or the replicas",
        field=f"requests.{resource}",
        severity=Severity.ERROR,
        rests_on=tuple(value for each in workloads for value in values_of(each, resource)),
        workload=biggest,
        about=_NODES,
    )


def _check_limits(scope: Scope, workloads: list[Workload], most: float) -> Iterator[Problem]:
    room = _capacity(scope, "memory")
    amounts = [(each.replicas or 0) * each.pod.limits.get("memory", 0) for each in workloads]
    top, bottom = most.as_integer_ratio()
    if not room or sum(amounts) * bottom <= room * top:
        return
    biggest = workloads[amounts.index(max(amounts))]
    unbounded = sum(each.replicas or 0 for each in workloads if ceiling(each.pod, "memory") is None)
    rest = f", and {counted(unbounded, 'pod is', 'pods are')} unbounded" if unbounded else ""
    yield Problem(
        message=f"memory limits add up to {show('memory', sum(amounts))}, {format_ratio(sum(amounts), room)} times the "
        f"{show('memory', room)} that the nodes can allocate{rest}; pods are evicted if they grow together",
        at=label_largest(biggest, "limits", "memory")._replace(
            text=f"the largest part: {show('memory', max(amounts))} in all"
        ),
        help="lower the limits or add nodes; `qoslint simulate --at-limits` shows who is evicted",
        field="limits.memory",
        rests_on=tuple(value for each in workloads for value in values_of(each, "memory")),
        workload=biggest,
        about=_NODES,
    )
