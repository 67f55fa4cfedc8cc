"""With `--since`: a change lowers a pod's class.

## Why it matters
The class is computed from the whole pod and from its namespace, so a diff seldom shows that it fell. A new sidecar, a
changed values file or a deleted LimitRange is enough. The pod is then killed sooner when its node runs out of memory.

It speaks for the other new findings about that pod's class, such as `sidecar-downgrade` and `best-effort`.

## Fails
With `--since HEAD`, when the last commit has the pod under "Passes":
```yaml
apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
    - name: web
      image: web
      resources:
        requests: {cpu: 500m, memory: 512Mi}
        limits: {memory: 512Mi}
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
        requests: {cpu: 500m, memory: 512Mi}
        limits: {cpu: 500m, memory: 512Mi}
```

## When to ignore it
The lower class is what you want. Say so in the same change, with the annotation `qoslint/expect-qos: Burstable` (or
`BestEffort`). Unlike a suppression, that still catches the next fall.
"""

from collections.abc import Iterator

from qoslint.rule import (
    Block,
    Cause,
    Container,
    Label,
    Problem,
    QoS,
    Resolved,
    RuleContext,
    Severity,
    Workload,
    how_to_guarantee,
    how_to_size,
    injection_notes,
    is_guaranteed_shaped,
    label_unsized,
    listed,
    raise_requests_fix,
    shortfalls,
)

SEVERITY = Severity.ERROR
REPLACES = (
    "best-effort",
    "limitrange-changes-class",
    "priority-best-effort",
    "qos-below-expected",
    "sidecar-downgrade",
    "stateful-not-guaranteed",
    "unsized-container",
)

_MOST_CAUSES = 4
_Unit = Container | Block


def check_change(before: Workload, after: Workload, context: RuleContext) -> Iterator[Problem]:
    if before.qos is None or after.qos is None or not after.qos.is_below(before.qos):
        return
    if _expected_class(after) is after.qos and _expected_class(before) is not after.qos:
        return
    scores = before.oom_score_adj, after.oom_score_adj
    moved = f"; its oom_score_adj goes from {scores[0]} to {scores[1]}" if scores[0] != scores[1] else ""
    problem = Problem(
        message=f"the pod falls from {before.qos} to {after.qos}{moved}",
        at=label_unsized(after),
        help=how_to_size(after),
        # An old unit mistake is no excuse, since this run does not report it.
        rests_on=_changed_values(before, after),
    )
    if after.qos is QoS.BEST_EFFORT:
        lost = [
            cause for unit in after.pod.class_deciders if (cause := _describe_lost(_earlier_unit(unit, before), unit))
        ]
        if before.qos is QoS.GUARANTEED and after.pod.resources is None:
            problem = problem._replace(help=how_to_guarantee(after.containers[-1]))
        yield problem._replace(notes=_notes(lost + _describe_removed(before, after), after))
        return
    culprits = [unit for unit in after.pod.class_deciders if not is_guaranteed_shaped(unit)]
    at, *others = (label for unit in culprits for label in shortfalls(unit))
    causes = [_describe_cause(unit, _earlier_unit(unit, before)) for unit in culprits]
    assumed = [note for unit in culprits if isinstance(unit, Container) for note in injection_notes(unit)]
    remedy = how_to_guarantee(culprits[0])
    if limit := _raised_limit(culprits[0], _earlier_unit(culprits[0], before), at):
        # The request may lie in a base or in defaults, where raising it would break others.
        at, others = limit.labelled("this limit changed"), [at, *others]
        remedy += " where the limit is set, or put the limit back"
    yield problem._replace(
        at=at,
        help=remedy,
        container=culprits[0].name if len(culprits) == 1 and isinstance(culprits[0], Container) else None,
        related=tuple(others),
        notes=_notes([*causes, *(_describe_removed(before, after) if before.pod.resources else ()), *assumed], after),
        fix=raise_requests_fix(culprits),
    )


def _expected_class(workload: Workload) -> QoS | None:
    return workload.expected_qos.value if workload.expected_qos else None


def _earlier_unit(unit: _Unit, before: Workload) -> _Unit | None:
    if isinstance(unit, Block):
        return before.pod.resources
    return next((each for each in before.containers if each.name == unit.name), None)


def _name(unit: _Unit) -> str:
    return str(unit) if isinstance(unit, Container) else "the pod-level block"


def _values(unit: _Unit | None) -> dict[str, Resolved]:
    sides = (("requests", unit.requests), ("limits", unit.limits)) if unit else ()
    return {f"{side}.{name}": values[name] for side, values in sides for name in ("cpu", "memory") if name in values}


def _values_that_differ(unit: _Unit | None, other: _Unit | None) -> dict[str, Resolved]:
    """Returns the unit's values that are missing or different in the other."""
    others = {field: value.milli for field, value in _values(other).items()}
    return {field: value for field, value in _values(unit).items() if others.get(field) != value.milli}


def _raised_limit(unit: _Unit, earlier: _Unit | None, at: Label) -> Resolved | None:
    """Finds the limit that was raised above the unchanged request at this place."""
    changed = _values_that_differ(unit, earlier)
    for resource, request in unit.requests.items():
        limit = changed.get(f"limits.{resource}")
        if request.span == at.span and f"requests.{resource}" not in changed and limit and limit.is_own:
            return limit if limit.milli > request.milli else None
    return None


def _changed_values(before: Workload, after: Workload) -> tuple[Resolved, ...]:
    changed = (_values_that_differ(unit, _earlier_unit(unit, before)) for unit in after.pod.class_deciders)
    return tuple(value for values in changed for value in values.values())


def _describe_cause(unit: _Unit, earlier: _Unit | None) -> str:
    return f"{_name(unit)} is new" if earlier is None else _describe_lost(earlier, unit)


def _describe_lost(earlier: _Unit | None, unit: _Unit) -> str:
    lost = _values_that_differ(earlier, unit)
    if not lost:
        return "the pod-level block is new" if earlier is None and isinstance(unit, Block) else ""
    sources = dict.fromkeys(value.source for value in lost.values() if value.cause is Cause.LIMIT_RANGE)
    had = listed(f"{field} {value}" for field, value in lost.items())
    return f"before, {_name(unit)} had {had}" + (f" ({'; '.join(sources)})" if sources else "")


def _describe_removed(before: Workload, after: Workload) -> list[str]:
    gone = (unit for unit in before.pod.class_deciders if _values(unit) and _earlier_unit(unit, after) is None)
    return [f"{_name(unit)} is gone" for unit in gone]


def _notes(causes: list[str], after: Workload) -> tuple[str, ...]:
    accept = f"if this is meant, add the annotation `qoslint/expect-qos: {after.qos}`, or an `expect` to the config"
    shown = tuple(filter(None, causes))[:_MOST_CAUSES]
    return shown if _expected_class(after) is after.qos else (*shown, accept)
