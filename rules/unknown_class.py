"""A pod names a PriorityClass or a RuntimeClass that is not known.

## Why it matters
The API server refuses a pod whose class does not exist. Repositories seldom hold their classes, so this is only a
note, and the pod counts as admitted with an unknown priority. It is an error once qoslint knows every class, from
`--live` or a snapshot.

## Fails
```yaml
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
Something else creates the class before this workload is applied.
"""

from collections.abc import Iterator

from qoslint.rule import Problem, RuleContext, Severity, Workload, excerpted, report_refusal

SEVERITY = Severity.ERROR
check_refusal = report_refusal


def check_workload(workload: Workload, context: RuleContext) -> Iterator[Problem]:
    for kind, name in workload.pod.unknown_classes:
        unknown = "priority" if kind == "PriorityClass" else "overhead"
        yield Problem(
            message=f"{kind} {excerpted(name.value)} is not defined here; the pod is refused unless the cluster has it",
            at=name.span.labelled(f"its {unknown} is unknown"),
            help=f"add the {kind} to the input, or pass --cluster-file or --live",
            field=kind,
            severity=Severity.NOTE,
        )
