"""A namespace's replicas together need more than a ResourceQuota allows.

## Why it matters
Everything applies, and pods are created until the quota is full. The rest are refused, and their workloads never
become ready.

It is a warning when the replicas fit, but an autoscaler's maximum or the surge of one rolling update does not. A
DaemonSet counts as one pod until the nodes are known.

## Fails
```yaml
apiVersion: v1
kind: ResourceQuota
metadata: {name: budget}
spec:
  hard: {requests.memory: 4Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          resources:
            requests: {memory: 2Gi}
```

## Passes
```yaml
apiVersion: v1
kind: ResourceQuota
metadata: {name: budget}
spec:
  hard: {requests.memory: 8Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 3
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: web
          resources:
            requests: {memory: 2Gi}
```

## When to ignore it
The workloads never run at the same time, or the quota is meant to cap the autoscaler.
"""

from collections.abc import Iterator
from typing import NamedTuple

from qoslint.rule import (
    Label,
    ObjectRef,
    Problem,
    Quota,
    RuleContext,
    Scope,
    Severity,
    Span,
    Workload,
    charge,
    charged_resource,
    counted,
    has_pods,
    show,
    values_of,
)

SEVERITY = Severity.ERROR


class _Demand(NamedTuple):
    """What the namespace needs of one quota key, in one situation."""

    total: int
    workload: Workload  # the one that adds most
    at: Label
    situation: str
    consequence: str


def applies(scope: Scope) -> bool:
    return any(isinstance(policy, Quota) for policy in scope.policies)


def check_scope(scope: Scope, context: RuleContext) -> Iterator[Problem]:
    charged: dict[tuple[ObjectRef, Span], tuple[Quota, dict[object, Workload]]] = {}
    for index, workload in enumerate(scope.workloads):
        manifest = workload.manifest
        # Of an object's definitions, the last that meets a quota counts: dev/ and prod/ may each have their own.
        for quota in workload.pod.quotas if workload.counted or manifest.owner is None else ():
            latest = charged.setdefault((quota.ref, quota.span), (quota, {}))[1]
            latest[index if manifest.name_is_generated else workload.ref] = workload
    for quota, latest in charged.values():
        workloads = list(filter(has_pods, latest.values()))
        problems = [problem for key in quota.hard for problem in _check_key(quota, key, workloads)]
        # One finding for each quota: the worst.
        yield from sorted(problems, key=lambda problem: problem.severity is not None)[:1]


def _check_key(quota: Quota, key: str, workloads: list[Workload]) -> Iterator[Problem]:
    hard, used = quota.hard[key], quota.used.get(key, 0)
    costs = [(workload, cost) for workload in workloads if (cost := charge(key, workload.pod))]
    # No situation needs more than twice the maximum.
    if used + 2 * sum(cost * _most_pods(workload) for workload, cost in costs) <= hard.milli:
        return
    resource = (charged_resource(key) or (key, key))[1]
    for index, demand in enumerate(_list_demands(costs, key) if costs else ()):
        if used + demand.total > hard.milli:
            others = f", {show(key, used)} of which other pods use" if used else ""
            yield Problem(
                message=f"{demand.situation} {show(key, demand.total)} of {key}, but {quota.ref} allows "
                f"{hard}{others}; {demand.consequence}",
                at=demand.at,
                help=f"raise the quota to {show(key, used + demand.total)} or more, or ask for less",
                related=(hard.span.labelled("the quota"),),
                severity=Severity.WARNING if index else None,
                rests_on=(hard, *(value for workload, _ in costs for value in values_of(workload, resource))),
                workload=demand.workload,
                about=quota.ref,
            )
            return


def _list_demands(costs: list[tuple[Workload, int]], key: str) -> Iterator[_Demand]:
    """Lists what is needed in each situation, from the steady state to the worst case."""
    steady = sum(cost * _steady_pods(workload) for workload, cost in costs)
    workload, cost = max(costs, key=lambda entry: entry[1] * _steady_pods(entry[0]))
    at = workload.manifest.scale.span.labelled(f"{counted(_steady_pods(workload), 'pod')} at {show(key, cost)} each")
    yield _Demand(
        total=steady, workload=workload, at=at, situation="the replicas need", consequence="some pods are refused"
    )
    yield _rollout_demand(costs, steady, at_maximum=False)
    peak = sum(cost * _most_pods(workload) for workload, cost in costs)
    workload, cost = max(costs, key=lambda entry: entry[1] * (_most_pods(entry[0]) - _steady_pods(entry[0])))
    span = workload.autoscaler.maximum.span if workload.autoscaler else workload.manifest.scale.span
    at = span.labelled(f"up to {counted(_most_pods(workload), 'pod')} at {show(key, cost)} each")
    yield _Demand(
        total=peak,
        workload=workload,
        at=at,
        situation="at full scale the replicas need",
        consequence="scaling stops short of its maximum",
    )
    yield _rollout_demand(costs, peak, at_maximum=True)


def _rollout_demand(costs: list[tuple[Workload, int]], base: int, *, at_maximum: bool) -> _Demand:
    """Adds the surge of the largest rollout. Workloads are assumed to roll out one at a time."""
    pods = _most_pods if at_maximum else _steady_pods

    def surge(workload: Workload) -> int:
        return min(pods(workload), workload.manifest.scale.surge.of(pods(workload)))

    workload, cost = max(costs, key=lambda entry: entry[1] * surge(entry[0]))
    scale = workload.manifest.scale
    can_make_room = scale.unavailable.of(pods(workload), round_up=False)
    return _Demand(
        total=base + cost * surge(workload),
        workload=workload,
        at=scale.span.labelled(f"a rollout adds {counted(surge(workload), 'pod')} to {pods(workload):,}"),
        situation=f"a rollout{' at full scale' if at_maximum else ''} needs",
        consequence="the rollout slows down" if can_make_room else "the rollout can stall",
    )


def _steady_pods(workload: Workload) -> int:
    return 1 if workload.replicas is None else workload.replicas


def _most_pods(workload: Workload) -> int:
    return 1 if workload.max_replicas is None else workload.max_replicas
