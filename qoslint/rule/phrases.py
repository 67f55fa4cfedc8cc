"""Small pieces that several rules build their problems from."""

from collections.abc import Iterable

from qoslint.model.finding import Edit, Fix, Problem
from qoslint.model.objects import Block, ObjectRef, Refusal
from qoslint.model.quantity import Resolved
from qoslint.model.span import Label
from qoslint.model.spelling import OWN_LIMIT
from qoslint.model.workload import Container, Role, Workload


def refused(refusal: Refusal, ref: ObjectRef | None, remedy: str = "", fix: Fix | None = None) -> Problem:
    """A refusal with its consequence. `remedy` serves when the refusal brings none."""
    if OWN_LIMIT in refusal.reason:
        consequence = "it cannot be checked"
    elif ref is None:
        consequence = "kubectl refuses the document"
    elif refusal.pods_only is None:
        consequence = "no pod can be created from it"
    elif refusal.pods_only:
        consequence = f"the {ref.kind} applies, but its pods are refused"
    else:
        consequence = f"the {ref.kind} is refused"
    if refusal.meant and refusal.written:
        # Only a plural is certain: any other misspelling may be a key that was never meant to be there.
        is_plural = refusal.meant in ("requests", "limits") and refusal.meant == f"{refusal.written}s"
        fix = Fix((Edit(refusal.at.span, refusal.written, refusal.meant, is_key=True),), safe=is_plural)
    return Problem(
        f"{refusal.reason}; {consequence}",
        refusal.at,
        refusal.remedy or remedy,
        refusal.container,
        refusal.field,
        refusal.related,
        fix=fix,
        rests_on=refusal.values,
    )


def respelt(value: Resolved, text: str, *, safe: bool) -> Fix:
    return Fix((Edit(value.span, value.text or "", text),), safe)


def running(workload: Workload) -> list[Container]:
    """Regular containers and sidecars."""
    return [container for container in workload.pod.containers if container.role is not Role.INIT]


def values_of(workload: Workload, *resources: str) -> tuple[Resolved, ...]:
    """Every request and limit in the pod for these resources."""
    pod = workload.pod
    units: list[Container | Block] = [*pod.containers, *([pod.resources] if pod.resources else [])]
    sides = [side for unit in units for side in (unit.requests, unit.limits)]
    return tuple(side[resource] for side in sides for resource in resources if resource in side)


def largest(workload: Workload, side: str, resource: str) -> Label:
    """Points at the author's own number that weighs most in a total."""
    pod = workload.pod
    for units in ([pod.resources] if pod.resources else [], pod.containers):
        values: Iterable[Resolved] = (
            getattr(unit, side)[resource] for unit in units if resource in getattr(unit, side)
        )
        if value := max((each for each in values if each.is_own), key=lambda each: each.milli, default=None):
            return value.labelled(f"{resource} {side[:-1]}")
    return workload.span.labelled("this workload")


def assumption(container: Container) -> tuple[str, ...]:
    """A note that says so, when the container is not in the manifest."""
    if container.injection is None:
        return ()
    injector = container.injection.injector
    return (f"{container.name!r} is assumed from the {injector} injector's defaults; --no-inject leaves it out",)


def unsized(workload: Workload) -> Label:
    """Points at what makes a pod BestEffort."""
    if workload.pod.resources is not None:
        return workload.pod.resources.span.labelled("this block alone decides the class, and asks for nothing")
    container = next(each for each in workload.containers if each.role is Role.REGULAR)
    return container.resources_span.labelled("no cpu or memory request")


def how_to_size(workload: Workload) -> str:
    if workload.pod.resources is not None:
        return "delete the pod-level block, or give it requests"
    return "request what it normally uses:\n  resources:\n    requests:\n      cpu: <N>m\n      memory: <N>Mi"


def request_key(container: Container, resource: str) -> str:
    """What to set, to give the container a request."""
    annotation = container.injection and dict(container.injection.annotations).get(f"requests.{resource}")
    return f"the annotation {annotation}" if annotation else f"resources.requests.{resource}"


def has_pods(workload: Workload) -> bool:
    """Whether it takes room in the cluster."""
    manifest = workload.manifest
    return (
        workload.admitted and workload.max_replicas != 0 and not manifest.status.finished and not manifest.is_helm_test
    )


def ratio(larger: int, smaller: int) -> str:
    """To one decimal, rounded up so that it never looks like the bound that it is over."""
    whole, tenths = divmod(-(-larger * 10 // smaller), 10)
    return f"{whole:,}.{tenths}" if tenths and whole < 100 else f"{whole:,}"
