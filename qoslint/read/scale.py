"""Reads how many pods a workload keeps."""

from math import prod

from qoslint.model.extensions import Factor, TemplatePath
from qoslint.model.placement import Portion
from qoslint.model.span import Span, Stated
from qoslint.model.workload import Scale
from qoslint.read.fields import Fields, Tree, dig

Annotations = dict[str, Stated[str]]  # of the pod template

_QUARTER = Portion(25, percent=True)
_KNATIVE_SCALE = "autoscaling.knative.dev/"


def builtin_scale(fields: Fields, kind: str, spec: Tree, span: Span) -> Scale:
    """`spec` is the one that holds the pod template, so for a CronJob it is its Job's."""
    if kind == "Pod":
        return Scale(1, span)
    if kind in ("Job", "CronJob"):
        parallelism, completions = fields.count(spec, "parallelism"), fields.count(spec, "completions")
        pods = min([parallelism.value if parallelism else 1, *([completions.value] if completions else [])])
        return Scale(0 if fields.flag(spec, "suspend") else pods, parallelism.span if parallelism else span)
    if kind == "DaemonSet":
        return Scale(None, span, *_rolling_update(fields, spec, "updateStrategy", Portion(), Portion(1)))
    replicas = fields.count(spec, "replicas")
    count, where = replicas or (1, span)
    if kind == "Deployment":
        return Scale(count, where, *_rolling_update(fields, spec, "strategy", _QUARTER, _QUARTER))
    return Scale(count, where)


def _rolling_update(
    fields: Fields, spec: Tree, key: str, surge: Portion, unavailable: Portion
) -> tuple[Portion, Portion]:
    if key not in spec:
        return surge, unavailable
    strategy = fields.mapping(spec, key)
    if fields.text(strategy, "type") in ("Recreate", "OnDelete"):
        return Portion(), Portion()
    rolling = fields.mapping(strategy, "rollingUpdate")
    return fields.portion(rolling, "maxSurge") or surge, fields.portion(rolling, "maxUnavailable") or unavailable


def custom_scale(
    fields: Fields, kind: str, path: TemplatePath, group: Tree, annotations: Annotations, span: Span
) -> Scale:
    """`group` is what the path's `each` led to."""
    if path.per_node:
        return Scale(None, span)
    first = fields.count(*dig(group, path.replicas[0].path)) if path.replicas else None
    scale = Scale(
        _product(fields, group, path.replicas),
        first.span if first else span,
        (fields.portion(*dig(group, path.surge)) if path.surge else None) or path.default_surge,
        path.default_surge,
        _product(fields, group, path.max_replicas) if path.max_replicas else None,
    )
    return _adjusted(fields, kind, path.part, group, annotations, scale)


def _product(fields: Fields, group: Tree, factors: tuple[Factor, ...]) -> int:
    stated = (fields.count(*dig(group, factor.path)) for factor in factors)
    return prod(found.value if found else factor.default for found, factor in zip(stated, factors, strict=True))


def _adjusted(fields: Fields, kind: str, part: str, spec: Tree, annotations: Annotations, scale: Scale) -> Scale:
    """The counts that a path and a product cannot express."""
    strategy = fields.mapping(spec, "strategy") if kind in ("Rollout", "DeploymentConfig") else {}
    if "blueGreen" in strategy:
        return scale._replace(surge=Portion(100, percent=True), unavailable=Portion())
    if fields.text(strategy, "type") == "Recreate":
        return scale._replace(surge=Portion())
    if kind == "LeaderWorkerSet" and part == "worker":
        group = fields.mapping(spec, "leaderWorkerTemplate")
        size = _product(fields, group, (Factor("size"),)) - ("leaderTemplate" in group)
        surge = scale.surge if scale.surge.percent else Portion(scale.surge.number * size)
        return scale._replace(replicas=(scale.replicas or 0) * max(size, 0), surge=surge)
    if kind in ("Service", "Configuration"):
        # It may scale to zero, but a request needs one pod.
        return scale._replace(replicas=_knative(annotations, "min") or 1, maximum=_knative(annotations, "max"))
    return scale


def _knative(annotations: Annotations, bound: str) -> int | None:
    for key in (f"{bound}-scale", f"{bound}Scale"):
        stated = annotations.get(_KNATIVE_SCALE + key)
        if stated and stated.value.isascii() and stated.value.isdigit() and len(stated.value) < 10:
            return int(stated.value)
    return None
