"""Follows a running pod back to the workload that a manifest would define."""

import re
from collections.abc import Iterable, Iterator, Mapping

from qoslint.model.objects import ObjectRef
from qoslint.model.scope import RunningPod
from qoslint.model.workload import Manifest

# The label in which a controller repeats the ending of its ReplicaSets' names.
_HASH_LABELS = {"pod-template-hash": "Deployment", "rollouts-pod-template-hash": "Rollout"}


def running_pods(manifests: Iterable[Manifest], controllers: Mapping[ObjectRef, ObjectRef | None]) -> list[RunningPod]:
    """Pairs each Pod with its owners. An owner that `controllers` lacks has its own owner guessed from its name."""
    pods = (each for each in manifests if each.ref.kind == "Pod")
    return [RunningPod(manifest=pod, owners=tuple(_owners(pod, controllers))) for pod in pods]


def _owners(pod: Manifest, controllers: Mapping[ObjectRef, ObjectRef | None]) -> Iterator[ObjectRef]:
    seen, owner = {pod.ref}, pod.owner
    yield pod.ref
    while owner is not None and owner not in seen:
        seen.add(owner)
        yield owner
        owner = controllers[owner] if owner in controllers else _guess_owner(owner, pod)


def _guess_owner(owner: ObjectRef, pod: Manifest) -> ObjectRef | None:
    stem, _, ending = owner.name.rpartition("-")
    if owner.kind == "Job" and re.fullmatch(r"[0-9]{8}", ending):  # its scheduled time, in minutes
        return owner._replace(kind="CronJob", name=stem)
    for label, kind in _HASH_LABELS.items():
        stated = pod.pod.labels.get(label)
        if owner.kind == "ReplicaSet" and stated and stated.value == ending:
            return owner._replace(kind=kind, name=stem)
    return None
