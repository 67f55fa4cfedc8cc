"""Decides which policies apply to a workload, when a repository holds unrelated ones side by side."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import product
from typing import NamedTuple, TypeVar

from qoslint.kube.providers import GKE_OWN_NAMESPACES
from qoslint.model.objects import ObjectRef
from qoslint.model.placement import ClusterNode
from qoslint.model.policy import LimitRange, Namespace, Policy, PriorityClass, Quota, RuntimeClass
from qoslint.resolve.environment import SYSTEM_CLASSES, Environment
from qoslint.resolve.limit_ranges import defaults_of

Folder = tuple[str, ...]
Kind = TypeVar("Kind", LimitRange, Quota, Namespace, PriorityClass, RuntimeClass)


class Tier(IntEnum):
    """Where a policy comes from. Of two objects with one name, that of the higher tier applies."""

    CLUSTER = 0
    PLAIN = 1
    RENDERED = 2


class PlacedPolicy(NamedTuple):
    policy: Policy
    tier: Tier
    folder: Folder = ()  # where it is defined
    reach: Folder = ()  # it applies in and below this; a PriorityClass is the default only there

    @property
    def ref(self) -> ObjectRef:
        return ObjectRef("Node", "", self.policy.name) if isinstance(self.policy, ClusterNode) else self.policy.ref

    def reaches(self, folder: Folder) -> bool:
        return folder[: len(self.reach)] == self.reach


def folder_of(path: str) -> Folder:
    return tuple(path.split("/")[:-1])


def nearness(folder: Folder, other: Folder) -> tuple[int, int]:
    """Ranks how near two folders are: by the path that they share, then by how short the other one is."""
    shared = next((index for index, (a, b) in enumerate(zip(folder, other, strict=False)) if a != b), None)
    return (min(len(folder), len(other)) if shared is None else shared), -len(other)


def is_local(policy: Policy) -> bool:
    """Whether nothing in it says which workloads it is meant for."""
    if isinstance(policy, LimitRange | Quota):
        return not policy.names_namespace
    return isinstance(policy, PriorityClass) and policy.global_default is not None


def enclosing(folder: Folder, inhabited: set[Folder]) -> Folder:
    """The nearest folder, from this one upwards, that has workloads in or below it. `inhabited` lists all such."""
    while folder and folder not in inhabited:
        folder = folder[:-1]
    return folder


class _Namesakes:
    """The policies that have one name and one reach, filed under every folder above where each is defined."""

    def __init__(self) -> None:
        self._best_below: dict[Folder, tuple[int, PlacedPolicy]] = {}

    def add(self, order: int, placed: PlacedPolicy) -> None:
        for folder in _folders_down_to(placed.folder):
            _, best = self._best_below.get(folder, (order, placed))
            if (placed.tier, -len(placed.folder)) >= (best.tier, -len(best.folder)):
                self._best_below[folder] = order, placed

    def candidates(self, folder: Folder) -> list[tuple[int, PlacedPolicy]]:
        """Returns a few, among which is the one that applies in this folder."""
        return [self._best_below[above] for above in _folders_down_to(folder) if above in self._best_below]


def _folders_down_to(folder: Folder) -> Iterator[Folder]:
    return (folder[:depth] for depth in range(len(folder) + 1))


class PolicyReach:
    def __init__(
        self,
        policies: Iterable[PlacedPolicy],
        known_in_full: frozenset[str],
        refused: frozenset[ObjectRef],
        *,
        on_gke: bool,
    ) -> None:
        self._known_in_full, self._refused, self._on_gke = known_in_full, refused, on_gke
        # By namespace, and by the folder in and below which they may apply.
        self._policies: dict[tuple[str, Folder], dict[ObjectRef, _Namesakes]] = defaultdict(dict)
        # By namespace, the policies that keep to a folder, until some workload is found beyond it.
        self._local: dict[str, dict[ObjectRef, list[tuple[int, PlacedPolicy]]]] = defaultdict(lambda: defaultdict(list))
        for order, placed in enumerate(policies):
            if isinstance(placed.policy, Namespace | LimitRange | Quota | PriorityClass | RuntimeClass):
                self._add(order, placed)
        self._cache: dict[tuple[str, Folder], Environment] = {}
        self.left_out: dict[tuple[ObjectRef, Folder], None] = {}  # policies that some workload was beyond

    def _add(self, order: int, placed: PlacedPolicy) -> None:
        ref = placed.ref
        namespace = ref.name if isinstance(placed.policy, Namespace) else ref.namespace
        # A pod may name a PriorityClass from anywhere.
        reach = () if isinstance(placed.policy, PriorityClass) else placed.reach
        self._policies[namespace, reach].setdefault(ref, _Namesakes()).add(order, placed)
        if reach:
            self._local[namespace][ref].append((order, placed))

    def environment(self, namespace: str, folder: Folder) -> Environment:
        found = self._cache.get((namespace, folder))
        if found is None:
            found = self._cache[namespace, folder] = self._environment(namespace, folder)
        return found

    def _choose(self, namespace: str, folder: Folder) -> dict[ObjectRef, PlacedPolicy]:
        """Of the policies with one name, takes that of the highest tier, then the nearest, then the last."""
        candidates = [
            candidate
            for key in product((namespace, ""), _folders_down_to(folder))
            for namesakes in self._policies.get(key, {}).values()
            for candidate in namesakes.candidates(folder)
        ]
        candidates.sort(key=lambda each: (each[1].tier, nearness(folder, each[1].folder), each[0]))
        return {placed.ref: placed for _, placed in candidates}

    def _note_left_out(self, namespace: str, folder: Folder, chosen: dict[ObjectRef, PlacedPolicy]) -> None:
        """Notes the policies that do not reach this folder, unless one of the same name does."""
        local = self._local[namespace]
        beyond = sorted(entry for ref in local.keys() - chosen.keys() for entry in local.pop(ref))
        classes = [placed for _, placed in sorted(chosen.items()) if not placed.reaches(folder)]
        for placed in [placed for _, placed in beyond] + classes:
            self.left_out[placed.ref, placed.reach] = None

    def _environment(self, namespace: str, folder: Folder) -> Environment:
        chosen = self._choose(namespace, folder)
        self._note_left_out(namespace, folder, chosen)
        in_force = [chosen[ref] for ref in sorted(chosen)]
        limit_ranges = _of_kind(LimitRange, in_force)
        reaching = [placed for placed in in_force if placed.reaches(folder)]
        defaults = [each for each in _of_kind(PriorityClass, reaching) if each.global_default]
        return Environment(
            limit_ranges=limit_ranges,
            offers=defaults_of(limit_ranges),
            quotas=_of_kind(Quota, in_force),
            namespace=next(iter(_of_kind(Namespace, in_force)), None),
            priority_classes=SYSTEM_CLASSES | {each.ref.name: each for each in _of_kind(PriorityClass, in_force)},
            default_class=min(defaults, key=lambda each: each.value.value, default=None),
            runtime_classes={each.ref.name: each for each in _of_kind(RuntimeClass, in_force)},
            known_in_full=self._known_in_full,
            refused=self._refused,
            limits_system_classes=self._on_gke and not namespace.startswith(GKE_OWN_NAMESPACES),
        )


def _of_kind(kind: type[Kind], placed: Sequence[PlacedPolicy]) -> tuple[Kind, ...]:
    return tuple(each.policy for each in placed if isinstance(each.policy, kind))
