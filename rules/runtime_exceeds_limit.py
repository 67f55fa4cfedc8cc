"""A heap or a cache may grow to the container's memory limit, or past it.

## Why it matters
A runtime frees memory only as it nears the size that it was given. If that size leaves no room under the limit, the
kernel kills the container first, often after days of running well. The limit is the admitted one, so it may be a
LimitRange's default. A JVM must also leave 32Mi, which is about what it needs beside its heap to run an empty program.

The rule knows the JVM, Node, Go, .NET, Redis, Valkey, Dragonfly, memcached, PostgreSQL, MySQL, MariaDB and MongoDB.
It reads `command`, `args`, `sh -c` scripts, `env`, and the ConfigMaps of the run that reach the container through
`envFrom`, a key or a mounted file. Where a size is set twice, the one that the runtime would use counts.

The rule stays quiet in these cases:

- The size cannot be known. A Secret or a missing ConfigMap may set it, it holds a `$` that cannot be expanded, two
  variables for a launch script disagree, or a mounted script sets it too.
- A VerticalPodAutoscaler changes the limit.
- A database has huge pages, which do not count against the limit.
- `GOMEMLIMIT` equals the limit, since Go takes it only as a goal for its garbage collector.
- The heap is not above the limit, and is set in a variable such as `JAVA_OPTS` that the command never mentions.

When several containers of a pod have the same size in a variable, only the one with the largest limit is checked.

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
        - name: JAVA_TOOL_OPTIONS
          value: -Xmx2g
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
        - name: JAVA_TOOL_OPTIONS
          value: -Xmx768m
      resources:
        limits: {memory: 1Gi}
```

## When to ignore it
The image never reads the variable, or its launch script overrides the size.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qoslint.rule import (
    MI,
    ONE,
    Container,
    Problem,
    Resolved,
    RuleContext,
    Severity,
    Workload,
    label_limit,
    memory_limit,
    show,
)

if TYPE_CHECKING:
    from qoslint.rule.runtimes import KnownSize, RuntimeUse

SEVERITY = Severity.WARNING


def check_workload(workload: Workload, context: RuleContext) -> Iterator[Problem]:
    if not workload.manifest.pod.launches:
        return
    reported = set()
    for container, use in context.runtimes.of(workload):
        size, limit, key = use.ceiling, memory_limit(workload, container), (container.name, use.runtime.name)
        # A size that is refused or misread has a finding of its own.
        if size is None or limit is None or use.mistakes or key in reported or _is_exempt(workload, container, use):
            continue
        left = limit.milli - size.amount(limit.milli)
        is_too_little = left == 0 or left < use.runtime.overhead * ONE
        if left < 0 or (is_too_little and not use.runtime.is_soft and not size.may_be_ignored):
            reported.add(key)
            yield _problem(workload, container, use, size, limit)


def _is_exempt(workload: Workload, container: Container, use: "RuntimeUse") -> bool:
    if use.runtime.uses_huge_pages and any(name.startswith("hugepages-") for name in container.limits):
        return True
    # A limit that is handed on in mebibytes is rounded up, and so may come out a little above itself.
    if use.runtime.is_soft and use.ceiling is not None and use.ceiling.reference is not None:
        return True
    if workload.manifest.audit:  # the audit switches autoscalers on, and most users of the chart do not
        return False
    policy = workload.vertical_autoscaler and workload.vertical_autoscaler.policy_for(container.name)
    return policy is not None and "memory" in policy.resources and policy.controls_limits


def _problem(
    workload: Workload, container: Container, use: "RuntimeUse", size: "KnownSize", limit: Resolved
) -> Problem:
    runtime, amount, overhead = use.runtime, size.amount(limit.milli), use.runtime.overhead * ONE
    shown = show("memory", amount if amount % MI == 0 or amount < MI else amount // MI * MI)
    relation = "above its" if amount > limit.milli else "all of its"
    if amount < limit.milli:
        relation = f"which leaves it less than the {show('memory', overhead)} that it needs under its"
    fitting = min(limit.milli * 3 // 4, limit.milli - overhead) if limit.milli > 2 * overhead else limit.milli // 2
    when = "before the collector works harder" if runtime.is_soft else "as that memory fills up"
    lower = show("memory", max(fitting // MI * MI, ONE))
    if size.value.setting.role == "percentage":
        lower = f"{round(fitting * 100 / limit.milli)} percent"
    enough = show("memory", max(size.fitting_limit, -(-(amount + overhead) // MI) * MI))
    higher = "" if size.is_relative else f", or raise the limit to about {enough}"
    return Problem(
        message=f"{container} gives {runtime.name} {shown} {runtime.memory}, {relation} memory limit of "
        f"{limit}; it is OOM-killed {when}",
        at=size.labelled(f"{size.written} allows {shown}"),
        help=f"lower the size to about {lower}{higher}; the process needs other memory too",
        container=container.name,
        field=runtime.name,
        related=(label_limit(workload, limit),),
        rests_on=(limit,),
    )
