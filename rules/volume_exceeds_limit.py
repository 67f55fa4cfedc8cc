"""An emptyDir or an ephemeral-storage request is larger than the pod's limit.

## Why it matters
The kubelet adds up the ephemeral-storage limits of a pod's containers, even if only one has a limit, and evicts the pod
when its emptyDirs, logs and layers together pass that sum. A larger `sizeLimit` or request promises room that the pod
cannot use. The kubelet never evicts a critical pod, so such a pod is not reported.

It is a note for an emptyDir in memory whose `sizeLimit` reaches the memory limit of every container that mounts it. Its
files count as the memory of the container that writes them, and they are still there after an OOM kill.

## Fails
```yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  volumes:
    - name: spool
      emptyDir: {sizeLimit: 10Gi}
  containers:
    - name: web
      image: web
      volumeMounts: [{name: spool, mountPath: /spool}]
      resources:
        limits: {memory: 1Gi, ephemeral-storage: 2Gi}
```

## Passes
```yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  volumes:
    - name: spool
      emptyDir: {sizeLimit: 1Gi}
  containers:
    - name: web
      image: web
      volumeMounts: [{name: spool, mountPath: /spool}]
      resources:
        limits: {memory: 1Gi, ephemeral-storage: 2Gi}
```

## When to ignore it
The size is only an upper bound, and the volume stays far below the limit.
"""

from collections.abc import Iterator

from qoslint.rule import (
    EmptyDir,
    Problem,
    RuleContext,
    Severity,
    Workload,
    is_critical,
    label_largest,
    memory_limit,
    show,
    values_of,
)

SEVERITY = Severity.WARNING

_STORAGE = "ephemeral-storage"


def check_workload(workload: Workload, context: RuleContext) -> Iterator[Problem]:
    pod = workload.pod
    limit = 0 if is_critical(workload) else pod.limits.get(_STORAGE, 0)
    for volume in workload.manifest.pod.empty_dirs:
        if volume.in_memory:
            yield from _check_memory(workload, volume)
        elif 0 < limit < volume.size.milli:
            yield _on_disk(workload, f"the emptyDir {volume.name!r} may grow to {volume.size}")._replace(
                at=volume.size.labelled("size limit"), field=volume.name
            )
    if 0 < limit < pod.requests.get(_STORAGE, 0):
        yield _on_disk(workload, f"the pod requests {show(_STORAGE, pod.requests[_STORAGE])} of {_STORAGE}")


def _on_disk(workload: Workload, lead: str) -> Problem:
    limit = show(_STORAGE, workload.pod.limits[_STORAGE])
    limits = (each.limits[_STORAGE] for each in workload.containers if _STORAGE in each.limits)
    return Problem(
        message=f"{lead}, but the pod is evicted at {limit}, the sum of its containers' {_STORAGE} limits",
        at=label_largest(workload, "requests", _STORAGE),
        help=f"raise a container's limits.{_STORAGE}, or ask for less",
        related=tuple(each.labelled(f"{_STORAGE} limit") for each in limits),
        rests_on=values_of(workload, _STORAGE),
    )


def _check_memory(workload: Workload, volume: EmptyDir) -> Iterator[Problem]:
    users = [each for each in workload.containers if each.name in volume.containers]
    limits = [limit for each in users if (limit := memory_limit(workload, each))]
    if not users or len(limits) < len(users) or any(limit.milli > volume.size.milli for limit in limits):
        return
    highest = max(limits, key=lambda limit: limit.milli)
    yield Problem(
        message=f"the emptyDir {volume.name!r} may hold {volume.size} in memory, but a container that fills it is "
        f"OOM-killed at {highest}",
        at=volume.size.labelled("size limit"),
        help="lower sizeLimit, so that a full volume leaves the process room",
        field=volume.name,
        related=(highest.labelled("memory limit"),),
        severity=Severity.NOTE,
        rests_on=tuple(limits),
    )
