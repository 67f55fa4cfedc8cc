"""Finds resource blocks in objects that hold only a part of a pod: operators' resources and inline chart values."""

from collections.abc import Iterator

from qoslint.kube.names import STANDARD_RESOURCES
from qoslint.model.objects import Block
from qoslint.read.fields import Fields, Tree
from qoslint.read.placeholders import has_placeholder
from qoslint.syntax.tree import Node

_PATCH_DIRECTIVES = ("$patch", "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")


def read_blocks(fields: Fields, tree: Tree) -> tuple[Block, ...]:
    """Reads every `requests` and `limits` in the object. Elsewhere `memory: 512m` may be right, as for a JVM."""
    blocks = []
    for route, node in _mappings(tree):
        sides = _requests_and_limits(node)
        if not sides:
            continue
        refusals = len(fields.refusals)
        requests, limits = fields.quantities(sides, "requests"), fields.quantities(sides, "limits")
        fields.refusals[refusals:] = [
            each._replace(field=f"{route}.{each.field}") for each in fields.refusals[refusals:]
        ]
        blocks.append(Block(requests, limits, fields.key_span(node, route.rpartition(".")[2]), owner=route))
    return tuple(blocks)


def has_containers(tree: Tree) -> bool:
    """Whether a list of containers is anywhere in it. An operator may fill in the name or the image."""
    return any(
        route.rpartition("[")[0].lower().endswith("containers")
        and isinstance(node.value, dict)
        and ("image" in node.value or "name" in node.value)
        for route, node in _mappings(tree)
    )


def has_patch_directives(tree: Tree) -> bool:
    """Whether it has a key that only a strategic merge patch can have."""
    mappings = (node.value for _, node in _mappings(tree))
    return any(key.startswith(_PATCH_DIRECTIVES) for each in mappings if isinstance(each, dict) for key in each)


def _requests_and_limits(node: Node) -> Tree:
    """The block's stated cpu, memory and storage. It leaves out placeholders, and nulls that unset a default."""
    sides = {}
    for key in ("requests", "limits"):
        side = node.value.get(key) if isinstance(node.value, dict) else None
        if side is not None and isinstance(side.value, dict):
            stated = {
                name: value
                for name, value in side.value.items()
                if name in STANDARD_RESOURCES and isinstance(value.value, str) and value.value not in ("", "~", "null")
                if not has_placeholder(value.value)
            }
            if stated:
                sides[key] = side._replace(value=stated)
    return sides


def _mappings(tree: Tree) -> Iterator[tuple[str, Node]]:
    """Every mapping in the object's body, once each however many aliases lead to it, with its dotted route."""
    pending = [(key, node) for key, node in reversed(list(tree.items())) if key not in ("metadata", "status")]
    seen = set()
    while pending:
        route, node = pending.pop()
        if isinstance(node.value, str) or id(node.value) in seen:
            continue
        seen.add(id(node.value))
        if isinstance(node.value, dict):
            yield route, node
            children = [(f"{route}.{key}", child) for key, child in node.value.items()]
        else:
            children = [(f"{route}[{index}]", child) for index, child in enumerate(node.value)]
        pending += reversed(children)
