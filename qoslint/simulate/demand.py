"""What a pod wants of a resource, and what its limits let it have."""

from collections.abc import Callable
from typing import NamedTuple

from qoslint.model.objects import Block
from qoslint.model.workload import Admission, Container, Role
from qoslint.simulate.matching import Reading
from qoslint.simulate.templates import Template

_LEAST_CPU_LIMIT = 10  # the kernel's shortest quota


class Draw(NamedTuple):
    container: str  # empty for the whole pod
    amount: int
    limit: int | None


class Demand(NamedTuple):
    """At load 1."""

    draws: tuple[Draw, ...]
    pod_limit: int | None  # a pod-level one
    ceiling: int | None  # the most that the pod can have; None is unbounded

    def used(self, scale: Callable[[int], int]) -> int:
        total = 0
        for _, amount, limit in self.draws:
            total += scale(amount) if limit is None else min(scale(amount), limit)
        return total if self.pod_limit is None else min(total, self.pod_limit)

    def wanted(self, scale: Callable[[int], int]) -> int:
        return sum(scale(draw.amount) for draw in self.draws)

    def excess(self, scale: Callable[[int], int]) -> Draw | None:
        """The first container that wants more than its limit, else the pod if it does."""
        for container, amount, limit in self.draws:
            if limit is not None and scale(amount) > limit:
                return Draw(container, scale(amount), limit)
        if self.pod_limit is not None and (wanted := self.wanted(scale)) > self.pod_limit:
            return Draw("", wanted, self.pod_limit)
        return None


def demand_of(template: Template, resource: str, reading: Reading, *, at_limits: bool) -> Demand:
    """What was not measured is assumed."""
    limits = {each.name: _limit(each, resource) for each in running(template.pod)}
    pod_limit = _limit(template.pod.resources, resource)
    summed = None if None in limits.values() else sum(filter(None, limits.values()))
    ceiling = min((each for each in (summed, pod_limit) if each is not None), default=None)
    amounts = {container: each[resource] for container, each in reading.items() if resource in each}
    if "" not in amounts:
        # A sweep asks how other requests would do under the same usage, so the written ones are assumed.
        assumed = _assumed(template.pod if at_limits else template.workload.pod, resource, at_limits)
        if not amounts and "" in assumed:
            amounts = {"": min(assumed[""], ceiling or assumed[""]) if at_limits else assumed[""]}
        else:
            amounts = {name: amount for name, amount in assumed.items() if name} | amounts
    draws = (Draw(name, amount, limits.get(name) if name else summed) for name, amount in amounts.items())
    return Demand(tuple(draws), pod_limit, ceiling)


def running(pod: Admission) -> list[Container]:
    return [container for container in pod.containers if container.role is not Role.INIT]


def _assumed(pod: Admission, resource: str, at_limits: bool) -> dict[str, int]:
    """By container, and for the whole pod if its own block says more than they do."""
    amounts = {container.name: _stated(container, resource, at_limits) for container in running(pod)}
    if pod.resources is not None:
        whole = _stated(pod.resources, resource, at_limits)
        if whole > sum(amounts.values()) or (at_limits and _limit(pod.resources, resource)):
            amounts[""] = whole
    return amounts


def _stated(unit: Container | Block, resource: str, at_limits: bool) -> int:
    limit, request = unit.limits.get(resource), unit.requests.get(resource)
    if at_limits and limit and limit.milli:
        return limit.milli
    return request.milli if request else 0


def _limit(unit: Container | Block | None, resource: str) -> int | None:
    limit = unit.limits.get(resource) if unit else None
    if limit is None or limit.milli <= 0:
        return None
    return max(limit.milli, _LEAST_CPU_LIMIT) if resource == "cpu" else limit.milli
