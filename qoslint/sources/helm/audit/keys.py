"""Compares the resources keys that a chart's values offer with those that its templates print."""

import re
from collections.abc import Iterable, Sequence

from qoslint.model.audit import PLACEHOLDER
from qoslint.sources.helm.audit.filling import Fill, resources_keys_in
from qoslint.sources.helm.audit.outline import Goal, Outline
from qoslint.sources.helm.audit.sizing import FilledVariant
from qoslint.sources.helm.packages import Package, Route
from qoslint.sources.helm.values import Values, dotted, is_index


def is_documented(key: Route, values: Values) -> bool:
    """Whether the values have a key, or show it in a comment. For a made-up item, it is enough to have its list."""
    for end, step in enumerate(key):
        if (is_index(step) or step == PLACEHOLDER) and values.at(key[:end]).is_empty:
            return bool(values.at(key[:end]).settings)
    comment = re.compile(rf"(?m)^[ \t]*#[ \t#-]*{re.escape(key[-1])}:")
    return bool(values.at(key).settings) or any(comment.search(layer.text) for _, layer in values.settings)


def keys_read(container: Goal, fills: Sequence[Fill], outline: Outline) -> frozenset[str]:
    """Returns the keys that may size a container. `fills` are those that did."""
    blocks = [block for block in outline.blocks if block.source == container.source]
    own = [block for block in blocks if block.container is container]
    # A block that comes before its container's `image` cannot be told from those of the other containers.
    is_clear = any(block.prints(fill.key) for block in own for fill in fills)
    printed = [use.route for block in (own if is_clear else blocks) for use in block.uses]
    return _with_parents([*printed, *(fill.key for fill in fills)])


def unread_keys(
    package: Package, values: object, outline: Outline, variants: Sequence[FilledVariant]
) -> frozenset[str]:
    """Returns the chart's own resources keys that were not seen to reach any container."""
    printed = [use.route for block in outline.blocks for use in block.uses]
    printed += [fill.key for each in variants for found in each.retried.values() for fill in found.fills]
    subcharts = {each.key for each in package.chart.dependencies}
    offered = {dotted(use.route) for use in resources_keys_in(values) if use.route[0] not in subcharts}
    return frozenset(offered - _with_parents(printed))


def _with_parents(routes: Iterable[Route]) -> frozenset[str]:
    return frozenset(dotted(route[:end]) for route in routes for end in range(1, len(route) + 1))
