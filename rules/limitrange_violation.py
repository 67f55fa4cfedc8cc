"""A container, a pod or a claim breaks a LimitRange's min, max or ratio.

## Why it matters
LimitRanges judge pods, not templates. A Deployment that breaks one applies cleanly, even in a server-side dry run,
and then its ReplicaSet fails to create pods. So does a StatefulSet whose `volumeClaimTemplates` break one.

## Fails
```yaml
apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec:
  limits:
    - type: Container
      max: {memory: 1Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      resources:
        limits: {memory: 2Gi}
```

## Passes
```yaml
apiVersion: v1
kind: LimitRange
metadata: {name: defaults}
spec:
  limits:
    - type: Container
      max: {memory: 1Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      resources:
        limits: {memory: 1Gi}
```

## When to ignore it
The LimitRange is not applied to the cluster that this workload goes to.
"""

from qoslint.rule import LimitRange, Scope, Severity, report_refusal

SEVERITY = Severity.ERROR
check_refusal = report_refusal


def applies(scope: Scope) -> bool:
    return LimitRange in scope.policy_kinds
