"""A `resourceFieldRef` has a divisor that the API server refuses, or names no container.

## Why it matters
The divisor for cpu is `1` or `1m`. For memory and storage it is `1`, or 1 with a unit, such as `1Mi`. The spelling
decides: `1048576` is refused. In a volume, the reference needs a `containerName`.

A `containerName` that the pod lacks is accepted, and the kubelet then never starts the container. The rule is quiet
about a name that a sidecar injector may add.

## Fails
```yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      env:
        - name: MEMORY_LIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: 1048576}
      resources:
        limits: {memory: 1Gi}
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
      env:
        - name: MEMORY_LIMIT
          valueFrom:
            resourceFieldRef: {resource: limits.memory, divisor: 1Mi}
      resources:
        limits: {memory: 1Gi}
```

## When to ignore it
A webhook that qoslint does not know adds the container. The config's `injectors` can describe it.
"""

from collections.abc import Iterator

from qoslint.rule import Label, Problem, RuleContext, Severity, Workload, excerpted, listed, report_refusal

SEVERITY = Severity.ERROR
check_refusal = report_refusal

# A label on a namespace that the run does not have may bring these.
_OFTEN_INJECTED = ("istio-", "linkerd-", "vault-agent", "consul-", "kuma-", "daprd", "envoy", "queue-proxy")


def check_workload(workload: Workload, context: RuleContext) -> Iterator[Problem]:
    spec = workload.manifest.pod
    # The operator of a custom resource may add containers of its own.
    if not spec.references or not workload.manifest.builtin:
        return
    names = [each.name for each in workload.containers]
    asks_for_injection = any(
        "inject" in key and it.value not in ("false", "disabled")
        for key, it in (spec.labels | spec.annotations).items()
    )
    for reference in () if asks_for_injection else spec.references:
        named = reference.container
        if named is None or not reference.is_used or named.value in names or named.value.startswith(_OFTEN_INJECTED):
            continue
        outcome = (
            f"container {reference.user!r} never starts"
            if reference.user
            else "the volume cannot be mounted, so the pod never starts"
        )
        yield Problem(
            message=f"a resourceFieldRef names the container {excerpted(named.value)}, which the pod lacks; {outcome}",
            at=Label(span=named.span, text="no such container", is_private=True),
            help=f"name {listed(map(repr, names[:5]), 'or')}",
            container=reference.user,
            field=f"{named.value}.{reference.resource}",
        )
