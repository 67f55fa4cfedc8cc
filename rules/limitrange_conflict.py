"""Two LimitRanges offer different defaults for a value that a container leaves out.

## Why it matters
The API server applies a namespace's LimitRanges in random order, anew for each pod. Replicas of one Deployment get
different sizes, and some may be refused. A `max` with no `default` acts as a default too. For its other results,
qoslint takes an order that admits the pod.

## Fails
```yaml
apiVersion: v1
kind: LimitRange
metadata: {name: small}
spec:
  limits:
    - type: Container
      default: {memory: 256Mi}
---
apiVersion: v1
kind: LimitRange
metadata: {name: large}
spec:
  limits:
    - type: Container
      default: {memory: 1Gi}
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
metadata: {name: small}
spec:
  limits:
    - type: Container
      default: {memory: 256Mi}
---
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
```

## When to ignore it
The two LimitRanges go to different clusters.
"""

from collections.abc import Iterator

from qoslint.rule import LimitRange, Problem, RuleContext, Scope, Severity, Workload, article, listed

SEVERITY = Severity.WARNING


def applies(scope: Scope) -> bool:
    return LimitRange in scope.policy_kinds


def check_workload(workload: Workload, context: RuleContext) -> Iterator[Problem]:
    rivalries, outcomes = workload.pod.rivalries, workload.pod.rival_outcomes
    if not rivalries:
        return
    container, side, resource, offers = rivalries[0]
    keys = listed(dict.fromkeys(f"{rivalry.side}.{rivalry.resource}" for rivalry in rivalries))
    *others, at = (offer.span.labelled(offer.origin) for offer in offers)
    yield Problem(
        message=f"{container} gets {article(resource)} {side[:-1]} of {listed(map(str, offers), 'or')}, "
        "at random for each pod",
        at=at,
        help=f"keep the defaults in one LimitRange, or set {keys} in the workload",
        container=container.name,
        related=(*others, container.resources_span.labelled(f"no {resource} {side[:-1]}")),
        notes=(f"a pod may be {listed(outcomes, 'or')}",) if len(outcomes) > 1 else (),
        rests_on=offers,
    )
