"""Values that you supply to a chart set resources, and no template reads them.

## Why it matters
Helm accepts any key in silence. If the chart expects `server.resources` and gets `resources`, the release installs,
and its containers run with the chart's defaults, which are often none at all.

The rule looks at `--values`, `--set`, a config target's values and `--ci-values`. It is silent for a component or a
dependency that is switched off, for resources that reach any object of the output, such as an operator's, and for a
key that some template names. Values that go to several charts need to reach only one of them.

## Example
The chart's template has `{{ toYaml .Values.server.resources }}`. These values are ignored:

```yaml
resources:
  requests: {cpu: 100m, memory: 256Mi}
```

These are used:

```yaml
server:
  resources:
    requests: {cpu: 100m, memory: 256Mi}
```

## When to ignore it
The file also serves charts that are not in this run, or the block is there only as a YAML anchor.
"""

from collections.abc import Iterator

from qoslint.rule import Context, Problem, Scope, Severity, excerpted

SEVERITY = Severity.WARNING


def applies(scope: Scope) -> bool:
    return bool(scope.ignored_values)


def check_scope(scope: Scope, context: Context) -> Iterator[Problem]:
    for key, span in scope.ignored_values:
        yield Problem(
            f"the values key {excerpted(key, 200)} reaches no container; no template of the chart reads it",
            span.labelled("has no effect"),
            "move these values to the key that the chart reads; `qoslint explain` shows each container's",
            field=key,
        )
