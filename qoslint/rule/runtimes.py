"""Hands the rules the runtimes of a workload's containers, with the sizes that they are given."""

from collections import defaultdict
from typing import TYPE_CHECKING

from qoslint.model.launch import Launch
from qoslint.model.quantity import Resolved
from qoslint.model.scope import Scope
from qoslint.model.span import Label
from qoslint.model.workload import Container, Workload
from qoslint.runtimes.hints import find_hints, hinted_runtimes, hinted_servers
from qoslint.runtimes.records import Runtime

if TYPE_CHECKING:
    from qoslint.runtimes.sizes import KnownSize as KnownSize
    from qoslint.runtimes.sizes import RuntimeUse as RuntimeUse


class RuntimeFinder:
    """Keeps its answers, since several rules ask about each workload."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        # By the workload's id. The workload is kept too, so that no other gets that id.
        self._found: dict[int, tuple[Workload, list[tuple[Container, RuntimeUse]]]] = {}

    def of(self, workload: Workload) -> "list[tuple[Container, RuntimeUse]]":
        if not workload.manifest.pod.launches:
            return []
        if id(workload) not in self._found:
            self._found[id(workload)] = workload, _find_runtimes(workload, self._scope)
        return self._found[id(workload)][1]


def _find_runtimes(workload: Workload, scope: Scope) -> "list[tuple[Container, RuntimeUse]]":
    launches = [(each, runtimes) for each in workload.manifest.pod.launches if (runtimes := _hinted(each, scope))]
    if not launches:
        return []
    from qoslint.runtimes.environment import ContainerStart
    from qoslint.runtimes.sizes import find_runtime_uses

    containers = {each.name: each for each in workload.containers}
    found = [
        (containers[launch.container], use)
        for launch, runtimes in launches
        if launch.container in containers  # a policy may remove one, and an operator's may be left out as uncertain
        for use in find_runtime_uses(ContainerStart(launch, workload, scope.config_maps), runtimes)
    ]
    # Pods often give all their containers one environment. A size in it is meant for the largest of them.
    largest: dict[str, float] = defaultdict(float)
    for container, use in found:
        largest[_name_of_size(use)] = max(largest[_name_of_size(use)], _room(workload, container))
    return [
        (
            container,
            use
            if use.is_certain or _room(workload, container) == largest[_name_of_size(use)]
            else use._replace(ceiling=None),
        )
        for container, use in found
    ]


def memory_limit(workload: Workload, container: Container) -> Resolved | None:
    """Returns the admitted limit at which the container is OOM-killed: its own, or else the pod's."""
    limits = (unit.limits.get("memory") for unit in (container, workload.pod.resources) if unit is not None)
    return next((limit for limit in limits if limit is not None and limit.milli > 0), None)


def label_limit(workload: Workload, limit: Resolved) -> Label:
    """Points at a limit, whose line may hold variables too where the YAML is written in braces."""
    launches = [each for each in workload.manifest.pod.launches if each.source.path == limit.span.path]
    scalars = (each for it in launches for each in (*it.command, *it.args, *(variable.value for variable in it.env)))
    return limit.labelled("memory limit")._replace(
        is_private=any(each and each.line == limit.span.line for each in scalars)
    )


def _hinted(launch: Launch, scope: Scope) -> tuple[Runtime, ...]:
    """Returns the runtimes that are worth a closer look, going by the container's text and that of its ConfigMaps."""
    names = [each.config_map for each in launch.env_from]
    names += [each.config_map[0] for each in launch.env if each.config_map]
    if hinted_servers(launch.hints, launch.image):
        names += [each.config_map for each in launch.mounts]
    hints = launch.hints.union(*(scope.config_maps.hints_in(name, find_hints) for name in names if name))
    return hinted_runtimes(hints, launch.image)


def _name_of_size(use: "RuntimeUse") -> str:
    return use.ceiling.written if use.ceiling else ""


def _room(workload: Workload, container: Container) -> float:
    limit = memory_limit(workload, container)
    return limit.milli if limit else float("inf")
