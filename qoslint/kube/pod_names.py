"""Tells from a pod's name which workloads may have made it."""

import re
from collections.abc import Iterable, Iterator
from typing import Generic, TypeVar

from qoslint.model.workload import Manifest

Owner = TypeVar("Owner")

# What each controller adds to its own name. A hash has no vowels, or at least has a digit.
_RANDOM = r"-[a-z0-9]{5}"
_HASHED = r"-(?:[b-df-hj-np-tv-xz]{5,10}|(?=[a-z]*[0-9])[a-z0-9]{5,10})" + _RANDOM
_ORDINAL = r"-[0-9]+"
_SUFFIXES = {
    "Deployment": _HASHED,
    "StatefulSet": _ORDINAL,
    "CronJob": rf"-[0-9]+(?:{_ORDINAL})?{_RANDOM}",
    "Job": rf"(?:{_ORDINAL})?{_RANDOM}",
    **dict.fromkeys(("DaemonSet", "ReplicaSet", "ReplicationController", "Pod"), _RANDOM),
}
_ANY_SUFFIX = f"(?:{_ORDINAL})*(?:{_HASHED}|{_RANDOM}|{_ORDINAL})"
LONGEST_STEM = 58  # of a generated name; the server cuts a longer one


class PodOwners(Generic[Owner]):
    def __init__(self, owners: Iterable[tuple[Manifest, Owner]]) -> None:
        self._by_name: dict[str, list[tuple[Manifest, Owner]]] = {}
        self._by_stem: dict[str, list[Owner]] = {}
        for manifest, owner in owners:
            name = manifest.ref.name.rstrip("-")
            self._by_name.setdefault(name, []).append((manifest, owner))
            self._by_stem.setdefault(name[:LONGEST_STEM], []).append(owner)

    def named(self, name: str) -> list[Owner]:
        return [owner for _, owner in self._by_name.get(name, ())]

    def of_generated_name(self, name: str) -> Iterator[Owner]:
        """Yields the workloads whose controller may have given a pod this name, the longest named first."""
        for cut in reversed([index for index, letter in enumerate(name) if letter == "-"]):
            for manifest, owner in self._by_name.get(name[:cut], ()):
                suffix = _SUFFIXES.get(manifest.ref.kind, _ANY_SUFFIX)
                if manifest.ref.kind == "Pod" and not manifest.name_is_generated:
                    continue
                was_cut = len(name) == LONGEST_STEM + 5 and suffix != _ORDINAL and "-" not in name[cut + 1 :]
                if re.fullmatch(suffix, name[cut:]) or (was_cut and cut >= LONGEST_STEM - 11):
                    yield owner
        if len(name) == LONGEST_STEM + 5:
            yield from self._by_stem.get(name[:LONGEST_STEM], ())
