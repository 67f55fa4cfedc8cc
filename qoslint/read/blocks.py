"""Finds resources blocks wherever they are written: in operators' resources, in patches and in charts' values.

Their units, and a request above its limit, can be judged without a pod.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qoslint.kube.names import STANDARD_RESOURCES, is_container_resource
from qoslint.model.kinds import Sizes
from qoslint.model.objects import Block, Declaration, ObjectRef
from qoslint.read import lenient, volumes
from qoslint.read.fields import Fields, Tree
from qoslint.read.placeholders import may_become_quantity
from qoslint.syntax.nodes import entries_of, text_of, under_keys
from qoslint.syntax.scalars import is_null
from qoslint.syntax.tree import Node

_SIDES = ("requests", "limits")
_SIZE_KEYS = frozenset((*_SIDES, "storage", "sizeLimit"))
_IN_CONTAINERS = (("containers", "resources"), ("initContainers", "resources"))
_PATCH_DIRECTIVES = ("$patch", "$retainKeys", "$setElementOrder/", "$deleteFromPrimitiveList/")
# A number and a unit, right or wrong. A policy's `?*` or `1Gi-2Gi` is not that, and nor is `auto` or `__MEMORY__`.
_AMOUNT = r" *-?[0-9.][0-9.,]* *[A-Za-z]*"
_LONGEST_NAME = 253
_POINTER = r"/(resources(?:/(?:requests|limits)(?:/[\w-]+)?)?)$"


class _Place(NamedTuple):
    """A mapping, and the way to it."""

    node: Node
    route: str  # as in `spec.containers[0].resources`
    path: str  # as in `spec.containers[app].resources`
    keys: tuple[str, ...]  # the last two


def declare_blocks(root: Node, path: str, owner: ObjectRef) -> Declaration | None:
    """Reads the blocks in any YAML tree, such as a chart's values. Add the result to `Contents.others` to check them.

    `path` is the tree's file, and `owner` names the tree in reports. Returns None if it has no block.
    """
    fields = Fields(path)
    blocks = _read_all(fields, root, Sizes.LIKELY)
    return Declaration(owner, fields.span(root), blocks, fields.distinct_refusals()) if blocks else None


def may_hold_blocks(text: str) -> bool:
    return "requests" in text or "limits" in text or "sizeLimit" in text


def read_blocks(fields: Fields, tree: Tree, sizes: Sizes) -> tuple[Block, ...]:
    """Reads the blocks in an object. Outside `requests` and `limits`, `memory: 512m` may be right, as for a JVM."""
    return () if sizes is Sizes.NONE else _read_all(fields, body_of(tree), sizes)


def body_of(tree: Tree) -> Node:
    """An object less its metadata and status, which change with each version of a chart and size no pod."""
    return Node({key: node for key, node in tree.items() if key not in ("metadata", "status")}, 0, 0, False, 0, 0)


def has_patch_directives(tree: Tree) -> bool:
    """Whether it has a key that only a strategic merge patch can have."""
    keys = (key for place in _mappings(body_of(tree)) for key in entries_of(place.node))
    return any(key.startswith(_PATCH_DIRECTIVES) for key in keys)


def _read_all(fields: Fields, root: Node, sizes: Sizes) -> tuple[Block, ...]:
    blocks: list[Block] = []
    for place in _mappings(root):
        if _SIZE_KEYS.isdisjoint(entries_of(place.node)):
            continue
        before = len(fields.refusals)
        found = [*_read_container(fields, place, sizes), *_read_volume(fields, place, sizes)]
        blocks += (block._replace(path=place.path + block.path) for block in found)
        fields.refusals[before:] = [
            each._replace(field=f"{place.route}.{each.field}") for each in fields.refusals[before:]
        ]
    return tuple(blocks)


def _read_container(fields: Fields, place: _Place, sizes: Sizes) -> Iterator[Block]:
    tree = entries_of(place.node)
    if ("requests" not in tree and "limits" not in tree) or _is_from_compose(place):
        return
    if sizes is not Sizes.ALL and not _is_like_a_containers(place):
        return
    if sizes is Sizes.IN_CONTAINERS and place.keys not in _IN_CONTAINERS:
        return
    stated = {key: tree[key]._replace(value=amounts) for key in _SIDES if (amounts := _amounts(tree, key, sizes))}
    if not stated:
        return
    span = fields.key_span(place.node, place.keys[-1] if place.keys else "")
    requests, limits = fields.quantities(stated, "requests"), fields.quantities(stated, "limits")
    block = Block(requests, limits, span, owner=place.route or "the top level")
    yield from block.sides_apart() if sizes is Sizes.UNITS else (block,)


def _read_volume(fields: Fields, place: _Place, sizes: Sizes) -> Iterator[Block]:
    tree, key = entries_of(place.node), place.keys[-1] if place.keys else ""
    if key == "emptyDir" and is_stated_size(tree.get("sizeLimit"), sizes):
        yield from volumes.read_size(fields, tree, "sizeLimit", place.route)
    elif place.keys == ("resources", "requests") and is_stated_size(tree.get("storage"), sizes):
        yield from volumes.read_size(fields, tree, "requests.storage", place.route.removesuffix(".requests"))


def _is_from_compose(place: _Place) -> bool:
    """Docker Compose has `resources.limits.memory` too, and there `512m` is right."""
    tree = entries_of(place.node)
    return "reservations" in tree or not {"cpus", "pids"}.isdisjoint(lenient.mapping(tree, "limits"))


def _is_like_a_containers(place: _Place) -> bool:
    """Whether the block is named as Kubernetes names it, or has both sides, and has only the names of resources."""
    tree = entries_of(place.node)
    is_named = any("resource" in key.lower() for key in place.keys) and place.keys != ("deploy", "resources")
    names = (name for side in _SIDES for name in lenient.mapping(tree, side))
    has_both_sides = all(side in tree for side in _SIDES)
    return (is_named or has_both_sides) and all(name == "storage" or is_container_resource(name) for name in names)


def _amounts(tree: Tree, side: str, sizes: Sizes) -> dict[str, Node]:
    """The stated cpu, memory and storage."""
    values = lenient.mapping(tree, side).items()
    return {name: node for name, node in values if name in STANDARD_RESOURCES and is_stated_size(node, sizes)}


def is_stated_size(node: Node | None, sizes: Sizes) -> bool:
    """Whether a value is to be judged as a quantity. A placeholder, a null and what SOPS encrypted are not."""
    if node is None or not isinstance(text := node.value, str) or is_null(node):
        return False
    if sizes is not Sizes.ALL:
        return re.fullmatch(_AMOUNT, text) is not None
    return text not in ("", "null") and not may_become_quantity(text) and not text.startswith("ENC[")


def _mappings(root: Node) -> Iterator[_Place]:
    """Every mapping in the tree, once each however many aliases lead to it."""
    pending, seen = [_Place(root, "", "", ())], {}
    while pending:
        place = pending.pop()
        value = place.node.value
        if id(value) not in seen:
            seen[id(value)] = value  # kept, so that no later mapping gets the same id
            if isinstance(value, dict):
                yield place
            pending += reversed(list(_children(place)))


def _children(place: _Place) -> Iterator[_Place]:
    node, route, path, keys = place
    if isinstance(node.value, dict):
        dot = "." if route else ""
        for key, child in (_as_merge_patch(node.value) or node.value).items():
            if not isinstance(child.value, str):
                yield _Place(child, f"{route}{dot}{key}", f"{path}{dot}{key}", (*keys[-1:], key))
    elif isinstance(node.value, list):
        taken = set()
        for index, item in enumerate(node.value):
            if isinstance(item.value, str):
                continue
            name = text_of(item, "name")[:_LONGEST_NAME]
            name = name if name and name not in taken else str(index)
            taken.add(name)
            yield _Place(item, f"{route}[{index}]", f"{path}[{name}]", keys)


def _as_merge_patch(operation: Tree) -> Tree | None:
    """Puts the value of a JSON patch's operation under the keys that its `path` ends in, if it sets resources."""
    if "value" not in operation or lenient.text(operation, "op") not in ("add", "replace"):
        return None
    if not (pointer := re.search(_POINTER, lenient.text(operation, "path"))):
        return None
    return entries_of(under_keys(pointer[1].split("/"), operation["value"], operation["path"]))
