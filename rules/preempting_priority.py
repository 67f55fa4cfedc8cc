"""A high PriorityClass does not say whether it preempts.

## Why it matters
By default, a pending pod of this class evicts running pods of lower priority to make room. Teams often want only
the front of the queue, which is `preemptionPolicy: Never`. The rule fires from a priority of 1000 (the option `min-
priority`), and either policy satisfies it.

## Fails
```yaml
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: payments}
value: 100000
```

## Passes
```yaml
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: payments}
value: 100000
preemptionPolicy: Never
```

## When to ignore it
Everyone who uses the class knows the default.
"""

from collections.abc import Iterator

from qoslint.rule import Declaration, Option, PriorityClass, Problem, RuleContext, Severity

SEVERITY = Severity.WARNING
ENABLED = False
OPTIONS = {"min-priority": Option(kind="integer", value=1000, description="The lowest priority that counts as high.")}


def check_object(declaration: Declaration, context: RuleContext) -> Iterator[Problem]:
    ref = declaration.ref
    if ref is None or ref.kind != "PriorityClass" or ref.name.startswith("system-"):
        return
    for policy in context.scope.policies:
        if not isinstance(policy, PriorityClass) or policy.span != declaration.span:
            continue
        if policy.preemption_policy is None and policy.value.value >= context.options["min-priority"]:
            yield Problem(
                message=f"pods of {ref} evict pods of lower priority to make room, though the class does not say so",
                at=policy.value.span.labelled("no preemptionPolicy"),
                help="set preemptionPolicy to Never, or to PreemptLowerPriority if that is meant",
            )
