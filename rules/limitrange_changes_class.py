"""A LimitRange's defaults give a pod another class than its manifest suggests.

## Why it matters
The class then depends on an object that someone else may own. A LimitRange with only `default`, or only `max`,
makes a bare pod Guaranteed and reserves the whole amount for it.

## Fails
```yaml
apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec:
  limits:
    - type: Container
      default: {cpu: 500m, memory: 512Mi}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
```

## Passes
```yaml
apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec:
  limits:
    - type: Container
      default: {cpu: 500m, memory: 512Mi}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      resources:
        limits: {cpu: 500m, memory: 512Mi}
```

## When to ignore it
The platform team sizes every workload in the namespace on purpose.
"""

from collections.abc import Iterator

from qoslint.rule import Cause, LimitRange, Problem, RuleContext, Scope, Severity, Workload

SEVERITY = Severity.NOTE


def applies(scope: Scope) -> bool:
    return LimitRange in scope.policy_kinds


def check_workload(workload: Workload, context: RuleContext) -> Iterator[Problem]:
    pod = workload.pod
    if pod.qos is pod.qos_without_defaults:
        return
    filled = [
        (container, value)
        for container in pod.containers
        for side in (container.limits, container.requests)
        for resource, value in side.items()
        if value.cause is Cause.LIMIT_RANGE and resource in ("cpu", "memory")
    ]
    container = filled[0][0]
    origins = {value.span: value.span.labelled(value.origin) for each, value in filled if each is container}
    yield Problem(
        message=f"LimitRange defaults make the pod {pod.qos}, where its manifest alone gives "
        f"{pod.qos_without_defaults}",
        at=container.resources_span.labelled("filled in from defaults"),
        help="state the requests and limits here, if the class should not depend on the namespace",
        related=tuple(origins.values()),
        rests_on=tuple(value for _, value in filled),
    )
