"""Memory pressure on one node: whom the kubelet evicts, and whom the kernel would kill if it came first."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction

from qoslint.model.simulation import MAX_FACTOR, approximate
from qoslint.simulate.demand import Demand, running
from qoslint.simulate.scaling import scaler
from qoslint.simulate.templates import Pod, Template


def eviction_order(used: Mapping[Pod, int]) -> list[Pod]:
    """Mirrors rankMemoryPressure. The class is no key."""

    def key(pod: Pod) -> tuple[bool, int, int, int]:
        over = used[pod] - _request(pod)
        return over <= 0, pod.template.priority, -over, pod.order

    return sorted((pod for pod in used if not pod.template.is_critical), key=key)


def evictions(order: Sequence[Pod], used: Mapping[Pod, int], allocatable: int) -> Iterator[tuple[Pod, str]]:
    """One pod at a time, until the rest fit. Each comes with the reason."""
    total = sum(used.values())
    for pod in order:
        if total <= allocatable:
            return
        use, request, whole, room = (
            approximate("memory", milli) for milli in (used[pod], _request(pod), total, allocatable)
        )
        if used[pod] <= _request(pod):
            why = "within its request, but no pod left to evict is above its own"
        else:
            why = f"above its request of {request}" if _request(pod) else "with no request"
        yield pod, f"uses {use}, {why}; the node's pods use {whole} of {room}"
        total -= used[pod]


def first_eviction(demands: Sequence[Demand], allocatable: int) -> Fraction | None:
    """Usage never falls as the load rises, so the least such load can be found by halving."""

    def evicts(hundredths: int) -> bool:
        scale = scaler("memory", Fraction(hundredths, 100))
        return sum(demand.used(scale) for demand in demands) > allocatable

    last = MAX_FACTOR * 100
    return Fraction(bisect_left(range(last), True, key=evicts), 100) if evicts(last) else None


def oom_rank(
    template: Template, demand: Demand, scale: Callable[[int], int], adjustments: Mapping[str, int], capacity: int
) -> tuple[int, str]:
    """The score and the name of the pod's container that the kernel would kill first."""
    if demand.draws and not demand.draws[0].container:
        used = _split(template, demand.used(scale))
    else:
        used = {
            name: scale(amount) if limit is None else min(scale(amount), limit) for name, amount, limit in demand.draws
        }
    scores = (
        (1000 * amount // capacity + adjustments[name], name) for name, amount in used.items() if name in adjustments
    )
    return max(scores, key=lambda pair: pair[0], default=(0, ""))


def _split(template: Template, total: int) -> dict[str, int]:
    """A pod's usage is put down to its containers in proportion to their requests."""
    requests = {
        each.name: each.requests["memory"].milli if "memory" in each.requests else 0 for each in running(template.pod)
    }
    whole = sum(requests.values())
    return {name: total * request // whole if whole else total // len(requests) for name, request in requests.items()}


def _request(pod: Pod) -> int:
    return pod.template.pod.requests.get("memory", 0)
