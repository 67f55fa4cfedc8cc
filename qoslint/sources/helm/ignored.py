"""Finds resources that no template reads: any that the user or a parent chart supplies, and typos in a chart's values.

A marker that lands nowhere is not proof: the component may be switched off, or the value encoded in a Secret.
So a value counts as ignored only if the templates do not name it either.
"""

from collections.abc import Collection, Iterable

from qoslint.model.spelling import closest
from qoslint.sources.charts.packages import Route
from qoslint.sources.charts.values import Values, is_enabled, is_index
from qoslint.sources.helm.marked_values import Marker, MarkerRole
from qoslint.sources.helm.tracing import Rendering
from qoslint.syntax.lines import line_of

_BLOCK_KEYS = ("resources", "requests", "limits")


def supplied_amounts(markers: Iterable[Marker]) -> list[Marker]:
    return [marker for marker in filter(_is_amount, markers) if marker.values.settings[-1].layer.supplied]


def doubtful_subchart_amounts(rendering: Rendering, markers: Iterable[Marker]) -> list[Marker]:
    """Lists the amounts that a chart gives a subchart, unless templates name them all. That spares a render."""
    members = list(rendering.package.members())
    # A chart of another version may have other keys.
    stand_ins = {(*route, gap.dependency.key) for route, member in members for gap in member.gaps}
    subcharts = [route for route, member in members if not route or not member.chart.is_library]

    def is_for_subchart(marker: Marker) -> bool:
        layer, route = marker.values.settings[-1].layer, marker.values.route
        above = [each for each in subcharts if route[: len(each)] == each]
        is_parents = layer.is_editable and not layer.supplied and layer.depth < max(map(len, above))
        return is_parents and stand_ins.isdisjoint(above) and "global" not in route

    given = [each for each in filter(_is_amount, markers) if is_for_subchart(each) and not is_anchored(each.values)]
    return given if given and not all(map(_KeyUses(rendering).may_use, given)) else []


def find_typos(
    rendering: Rendering, markers: Iterable[Marker], named: Collection[Route]
) -> list[tuple[Values, set[int]]]:
    """Lists the misspelt or misplaced keys in the chart's values that no template names, with their markers' numbers.

    Other unread defaults are left alone: published charts have many, and nobody relies on them.
    """
    typos: dict[Route, tuple[Values, list[Marker]]] = {}
    for marker in filter(_is_amount, markers):
        layer = marker.values.settings[-1].layer
        if layer.supplied or not layer.is_editable or marker.block is None:
            continue
        if typo := _typo_above(marker) or (misspelt_as(marker.block, named) and marker.block):
            typos.setdefault(typo.route, (typo, []))[1].append(marker)
    if not typos:
        return []
    uses = _KeyUses(rendering)
    return [
        (typo, {marker.number for marker in below})
        for typo, below in typos.values()
        if not any(uses.may_use(marker) or is_anchored(marker.values) for marker in below)
    ]


def _is_amount(marker: Marker) -> bool:
    return marker.role is MarkerRole.VALUE and marker.block is not None and not marker.values.is_empty


def _typo_above(marker: Marker) -> Values | None:
    """Returns a misspelt `resources`, `requests` or `limits` above the marker, or one of the last two by itself."""
    for above in list(marker.values.lineage())[2:0:-1]:
        if above.key not in _BLOCK_KEYS and intended_key(above.key, _BLOCK_KEYS):
            return above
    return marker.block if marker.block and marker.block.key in _BLOCK_KEYS[1:] else None


def misspelt_as(block: Values, named: Collection[Route]) -> Values | None:
    """Returns the similar key that a template reads in place of this one, if nothing sets that key."""
    parent = block.parent
    if parent is None or block.route in named or not block.key.lower().endswith("resources"):
        return None
    beside = sorted(route[-1] for route in named if route[:-1] == parent.route)
    written = intended_key(block.key, (key for key in beside if not parent.at((key,)).settings))
    return parent.at((written,)) if written else None


def intended_key(key: str, others: Iterable[str]) -> str | None:
    """Returns the key that this one misspells. Their lengths must be close, since `jobResources` is no typo."""
    return closest(key, [other for other in others if abs(len(other) - len(key)) <= 1], 0.8)


def is_anchored(values: Values) -> bool:
    """Whether the key is in a YAML anchor, and so may be there only for its aliases."""
    settings = (each.settings[-1] for each in values.lineage())
    return any(
        "&" in line_of(layer.text, node.key_line).partition(" #")[0] for node, layer in settings if node.key_line
    )


def find_ignored(rendering: Rendering, supplied: list[Marker], landed: Collection[int]) -> list[Values]:
    """Lists the supplied values that have no effect: a whole block or misspelt key if none of it is used."""
    lost = [marker for marker in supplied if marker.number not in landed]
    if not lost:
        return []
    uses = _KeyUses(rendering)
    unread = {marker.number for marker in lost if not uses.may_use(marker)}
    # One line is several values when it has an anchor.
    read_lines = {_written_at(marker) for marker in supplied if marker.number not in unread}
    ignored = [marker for marker in lost if _written_at(marker) not in read_lines]
    read = (marker for marker in supplied if _written_at(marker) in read_lines)
    used = {above.route for marker in read for above in marker.values.lineage()}
    keys = (_outermost_unused(marker, used) for marker in ignored)
    return list({values.route: values for values in keys}.values())


def _outermost_unused(marker: Marker, used: Collection[Route]) -> Values:
    wholes = (each for each in (marker.block, _typo_above(marker)) if each and each.route not in used)
    return min(wholes, key=lambda each: len(each.route), default=marker.values)


def _written_at(marker: Marker) -> tuple[str, int, int]:
    node, layer = marker.values.settings[-1]
    return layer.file.path, node.line, marker.number if layer.is_flag else node.column


class _KeyUses:
    def __init__(self, rendering: Rendering) -> None:
        self._templates = [(each, each.references()) for each in rendering.templates.by_source.values()]
        self._rendered = {section.source for section in rendering.output.sections}
        self._unknown: list[Route] = []  # keys whose readers cannot be seen
        for route, member in rendering.package.members():
            dropped = [gap.dependency for gap in member.gaps if gap.stand_in is None]
            for dependency in member.chart.dependencies:
                if dependency in dropped or not is_enabled(dependency, rendering.values.at(route)):
                    self._unknown.append((*route, dependency.key))
                if dependency in dropped:
                    self._unknown.append(("global",))
            # What a chart offers for import is read, if at all, under another key.
            self._unknown += [(*route, "exports"), *((*route, *child) for child, _ in member.imports())]

    def may_use(self, marker: Marker) -> bool:
        assert marker.block is not None
        route = marker.values.route
        if any(route[: len(unknown)] == unknown for unknown in self._unknown):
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
