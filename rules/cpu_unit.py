"""An amount of CPU has a memory unit, or lacks its `m`.

## Why it matters
`cpu: 500` is 500 cores and `200Mi` is 209 million, and Kubernetes accepts both. With such a request the pod stays
Pending. Such a limit never takes effect.

An amount with no memory unit is an error from 100 cores, unless the container also has 1Gi of memory for each core.
From 32 cores it is a warning, if the memory is stated and is less than that.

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
        requests: {cpu: 500, memory: 256Mi}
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
        requests: {cpu: 500m, memory: 256Mi}
```

## When to ignore it
The container does run on a very large machine, and needs little memory.
"""

from collections.abc import Iterator

from qoslint.rule import (
    BINARY,
    GI,
    ONE,
    Block,
    BlockKind,
    Declaration,
    Problem,
    Resolved,
    RuleContext,
    Severity,
    replacement_fix,
    split,
)

SEVERITY = Severity.ERROR
IS_ROOT_CAUSE = True

_SUSPECT = 32 * ONE
_ABSURD = 100 * ONE
_MEMORY_UNITS = (*BINARY, "M", "G", "T", "P", "E")
_EXAMPLES = "write cores, as in 2, or millicores, as in 250m"


def check_object(declaration: Declaration, context: RuleContext) -> Iterator[Problem]:
    for block in declaration.blocks:
        for key, side, values in block.both_sides():
            value = values.get("cpu")
            if value is not None and value.text is not None and (value.milli == 0 or value.milli >= _SUSPECT):
                yield from _check_value(block, key, side, value)


def _check_value(block: Block, key: str, side: str, value: Resolved) -> Iterator[Problem]:
    number, suffix = split(str(value))
    lead = f"{block.subject} has a cpu {side} of {value}"
    field = f"{key}.cpu" if block.container else f"{block.owner}.{side}.cpu"
    if not any(map(str.isdigit, number)):
        message = f"{lead}, which has no digits and is read as 0"
        yield Problem(
            message=message,
            at=value.span.labelled("read as 0"),
            help="put a number before the unit",
            container=block.container,
            field=field,
        )
        return
    is_memory_unit = value.milli > 0 and suffix in _MEMORY_UNITS
    if not is_memory_unit and not _is_too_many(block, value):
        return
    meant = f"{number}m" if suffix in ("", "M", "Mi") else None
    cores = f"{value.milli // ONE:,}.{value.milli % ONE:03}".rstrip("0").rstrip(".")
    label = "a unit of memory" if is_memory_unit else "far too large" if suffix else "no unit, so cores"
    advice = "check the number of digits; 1000m is one core" if suffix == "m" else _EXAMPLES
    yield Problem(
        message=f"{lead}, which is {cores} cores; {_consequence(block, key)}",
        at=value.span.labelled(label),
        help=f"write {meant}" if meant else advice,
        container=block.container,
        field=field,
        severity=None if value.milli >= _ABSURD else Severity.WARNING,
        fix=replacement_fix(value, meant, safe=is_memory_unit) if meant else None,
    )


def _is_too_many(block: Block, cpu: Resolved) -> bool:
    if block.kind is not BlockKind.CONTAINER or cpu.milli < _SUSPECT:
        return False
    memory = max((value.milli for _, value in block.values("memory")), default=None)
    return cpu.milli >= _ABSURD if memory is None else memory * ONE < cpu.milli * GI


def _consequence(block: Block, key: str) -> str:
    if block.kind is BlockKind.BOUND:
        return "no real pod comes near it"
    is_requested = key == "requests" or "cpu" not in block.requests
    return "the pod stays Pending unless a node has them" if is_requested else "the limit never takes effect"
