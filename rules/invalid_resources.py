"""A resources block has a key or a value that Kubernetes refuses.

## Why it matters
kubectl refuses a misspelt or misplaced key. A lenient client drops it, and the pod runs without the sizes that you
wrote.

The rule also covers unknown resource names, extended resources and huge pages whose request differs from the limit,
an overhead that no RuntimeClass gives, a pod-level block that contradicts its containers, ephemeral containers, and a
`resizePolicy` that the server refuses.

## Fails
```yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      resources:
        request: {cpu: 100m, memory: 256Mi}
```

## Passes
```yaml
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

## When to ignore it
Your cluster runs a newer Kubernetes than `--kube-version` says, and accepts the field. Set the version instead.
"""

from qoslint.rule import Severity, report_refusal

SEVERITY = Severity.ERROR
check_refusal = report_refusal
