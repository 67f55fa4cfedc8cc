"""A pod's `priority` or `preemptionPolicy` contradicts its PriorityClass.

## Why it matters
Admission computes both fields from the class. A pod may repeat them, and is refused if it says anything else.
Without a class, the priority is 0 and the policy is `PreemptLowerPriority`.

## Fails
```yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  priority: 100000
  containers:
    - name: web
      image: web
      resources:
        requests: {cpu: 100m, memory: 256Mi}
```

## Passes
```yaml
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: payments}
value: 100000
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  priorityClassName: payments
  containers:
    - name: web
      image: web
      resources:
        requests: {cpu: 100m, memory: 256Mi}
```

## When to ignore it
The cluster has a global default class with these values. Pass it with `--cluster-file` instead.
"""

from qoslint.rule import Severity, report_refusal

SEVERITY = Severity.ERROR
check_refusal = report_refusal
