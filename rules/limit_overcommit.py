"""A memory limit is far above its request.

## Why it matters
The scheduler counts requests only. Memory cannot be taken back, so when several such containers grow at once, the
node evicts pods or the kernel kills them.

The rule fires when the limit is over 4 times the request (the option `max-ratio`) and over 256Mi above it. It is a
note when a LimitRange or an injector supplied the limit, and for Flux's own controllers, whose sizes `flux bootstrap`
writes.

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
        requests: {memory: 128Mi}
        limits: {memory: 4Gi}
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
        requests: {memory: 1Gi}
        limits: {memory: 4Gi}
```

## When to ignore it
The peak is short and rare, and the pod can bear an eviction.
"""

from collections.abc import Iterator

from qoslint.rule import (
    MI,
    Block,
    Container,
    Option,
    Problem,
    Resolved,
    RuleContext,
    Severity,
    Workload,
    format_ratio,
    injection_notes,
    show,
)

SEVERITY = Severity.WARNING
OPTIONS = {
    "max-ratio": Option(
        kind="number",
        value=4,
        description="The most that a memory limit may be, as a multiple of its request.",
        constraints={"minimum": 1},
    )
}

_HARMLESS_GAP = 256 * MI


def check_workload(workload: Workload, context: RuleContext) -> Iterator[Problem]:
    pod, most = workload.pod, context.options["max-ratio"]
    units: tuple[Container | Block, ...] = (*pod.containers, pod.resources) if pod.resources else pod.containers
    for unit in units:
        request, limit = unit.requests.get("memory"), unit.limits.get("memory")
        if request is None or limit is None or request.text is None or limit.milli - request.milli <= _HARMLESS_GAP:
            continue
        top, bottom = most.as_integer_ratio()
        if limit.milli * bottom > request.milli * top:
            problem = _problem(unit, request, limit, -(-limit.milli * bottom // (top * MI)))
            is_flux = workload.manifest.labels.get("app.kubernetes.io/part-of") == "flux"
            yield problem._replace(severity=Severity.NOTE) if is_flux else problem


def _problem(unit: Container | Block, request: Resolved, limit: Resolved, enough_mebibytes: int) -> Problem:
    container = unit if isinstance(unit, Container) else None
    times = f"{format_ratio(limit.milli, request.milli)} times its request of" if request.milli else "with a request of"
    own = unit.resources_span if isinstance(unit, Container) else unit.span
    return Problem(
        message=f"{container or 'the pod'} has a memory limit of {limit}, {times} {request}; "
        "the node may not have the rest",
        at=limit.labelled("limit") if limit.is_own else own.labelled("takes a default limit"),
        help=f"raise the request to {show('memory', enough_mebibytes * MI)} or more, or lower the limit",
        container=container.name if container else None,
        related=(request.labelled("request"), *([] if limit.is_own else [limit.labelled("limit")])),
        notes=injection_notes(container) if container else (),
        severity=None if limit.is_own else Severity.NOTE,
        rests_on=(request, limit),
    )
