"""Finds supplied resources that the chart has no use for.

A marker that lands nowhere is not proof: the component may be switched off, or the value encoded in a Secret.
So a value counts as ignored only if the templates do not name it either.
"""

from collections.abc import Collection, Iterable

from qoslint.load.helm.markers import Marker, Role
from qoslint.load.helm.packages import Route
from qoslint.load.helm.tracing import Rendering
from qoslint.load.helm.values import Values, is_enabled, is_index


def supplied_amounts(markers: Iterable[Marker]) -> list[Marker]:
    return [
        marker
        for marker in markers
        if marker.role is Role.VALUE
        and marker.block is not None
        and marker.values.settings[-1].layer.supplied
        and not marker.values.is_empty
    ]


def find_ignored(rendering: Rendering, supplied: list[Marker], landed: Collection[int]) -> list[Values]:
    """A whole block if none of its supplied values is used, or else each value."""
    lost = [marker for marker in supplied if marker.number not in landed]
    if not lost:
        return []
    readers = _Readers(rendering)
    unread = {marker.number for marker in lost if not readers.may_use(marker)}
    # One line is several values when it has an anchor.
    read_lines = {_written_at(marker) for marker in supplied if marker.number not in unread}
    ignored = [marker for marker in lost if _written_at(marker) not in read_lines]
    used = {marker.block.route for marker in supplied if marker.block and _written_at(marker) in read_lines}
    keys = (marker.block if marker.block and marker.block.route not in used else marker.values for marker in ignored)
    return list({values.route: values for values in keys}.values())


def _written_at(marker: Marker) -> tuple[str, int, int]:
    node, layer = marker.values.settings[-1]
    return layer.file.path, node.line, marker.number if layer.is_flag else node.column


class _Readers:
    def __init__(self, rendering: Rendering) -> None:
        self._templates = [(each, each.references()) for each in rendering.templates.by_source.values()]
        self._rendered = {section.source for section in rendering.output.sections}
        self._absent: list[Route] = []
        for route, member in rendering.package.members():
            dropped = [gap.dependency for gap in member.gaps if gap.stand_in is None]
            for dependency in member.chart.dependencies:
                if dependency in dropped or not is_enabled(dependency, rendering.values.at(route)):
                    self._absent.append((*route, dependency.key))
                if dependency in dropped:
                    self._absent.append(("global",))

    def may_use(self, marker: Marker) -> bool:
        assert marker.block is not None
        route = marker.values.route
        if any(route[: len(absent)] == absent for absent in self._absent):
            return True
        if any(above.at(("enabled",)).truth is False for above in marker.block.lineage()):
            return True
        return any(self._is_named(route[:depth], marker.block.route) for depth in range(1, len(route) + 1))

    def _is_named(self, named: Route, block: Route) -> bool:
        """Whether a template names this key, and may get from there to the block."""
        naming = [template for template, references in self._templates if named in references]
        if len(named) >= len(block):
            return bool(naming)
        # It takes a mapping above the block, with `with`, `range`, `include` or `toYaml`.
        if any(not each.is_helper and each.source not in self._rendered for each in naming):
            return True
        helpers = [template for template, _ in self._templates if template.is_helper] if naming else []
        is_listed = bool(naming) and any(map(is_index, block[len(named) :]))
        return is_listed or any(block[-1] in template.words() for template in (*naming, *helpers))
