"""A request is above its limit.

## Why it matters
The API server refuses the pod. The limit may be one that you never wrote: a LimitRange fills in its default without
checking that it fits. Then a Deployment applies without complaint, and never gets a pod.

## Fails
```yaml
apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec:
  limits:
    - type: Container
      default: {memory: 512Mi}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      resources:
        requests: {memory: 1Gi}
```

## Passes
```yaml
apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec:
  limits:
    - type: Container
      default: {memory: 512Mi}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      resources:
        requests: {memory: 1Gi}
        limits: {memory: 1Gi}
```

## When to ignore it
The LimitRange is not applied to the cluster that this workload goes to. Config targets can say which policies go
where.
"""

from collections.abc import Iterator

from qoslint.rule import (
    LimitRange,
    ObjectRef,
    Problem,
    Refusal,
    Resolved,
    RuleContext,
    Scope,
    Severity,
    refusal_problem,
)

SEVERITY = Severity.ERROR
REPLACES = ("null-quantity",)


def check_refusal(refusal: Refusal, ref: ObjectRef | None, context: RuleContext) -> Iterator[Problem]:
    request, limit = refusal.values
    resource = refusal.field.rpartition("requests.")[2]
    if limit.text is None:
        remedy = f"delete the null limits.{resource}: most clients send it, and the server reads it as 0"
    elif (most := _highest_allowed(resource, ref, context.scope)) and most.milli < request.milli:
        remedy = f"lower the request to {limit} or less; a LimitRange allows no limit above {most}"
    elif limit.is_own:
        remedy = f"raise limits.{resource} to at least {request}, or lower the request"
    else:
        remedy = f"set limits.{resource} to at least {request}, so that the default does not apply"
    yield refusal_problem(refusal, ref, remedy)


def _highest_allowed(resource: str, ref: ObjectRef | None, scope: Scope) -> Resolved | None:
    ranges = (each for each in scope.policies if isinstance(each, LimitRange))
    items = (item for each in ranges if ref and each.ref.namespace == ref.namespace for item in each.items)
    return min(
        (item.max[resource] for item in items if resource in item.max), key=lambda each: each.milli, default=None
    )
