"""A ResourceQuota refuses even one pod of this workload.

## Why it matters
A quota on cpu or memory makes that request or limit compulsory for every container, including init containers and
hook Jobs. A pod that is larger than what the quota has left is refused too. Either way its controller applies, and
no pod starts.

The rule also covers a claim that is larger than a storage quota. With `provider=gke` in `--node`, it covers a
system-critical class outside kube-system, which GKE allows only under a quota that is scoped to that class.

## Fails
```yaml
apiVersion: v1
kind: ResourceQuota
metadata: {name: budget}
spec:
  hard: {limits.memory: 8Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      resources:
        requests: {cpu: 100m, memory: 256Mi}
```

## Passes
```yaml
apiVersion: v1
kind: ResourceQuota
metadata: {name: budget}
spec:
  hard: {limits.memory: 8Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      resources:
        requests: {cpu: 100m, memory: 256Mi}
        limits: {memory: 512Mi}
```

## When to ignore it
The cluster has a LimitRange that fills in the missing values. Pass it with `--cluster-file` instead.
"""

from qoslint.rule import Quota, Scope, Severity, report_refusal

SEVERITY = Severity.ERROR
check_refusal = report_refusal


def applies(scope: Scope) -> bool:
    return Quota in scope.policy_kinds
