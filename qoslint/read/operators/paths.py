"""The paths and conditions in an operator's description.

A path is dotted, and starts at the mapping that describes one group of pods, which is `.` itself. `$.` starts at the
top of the object, `^.` at the mapping that holds the group, and `@.` at the top of the linked object. `[a.b/c]` is a
key with dots in it. In a list, `[name=x]`, `[name!=x]` and `[name]` are the first item with such a key.
A condition is `PATH` or `PATH=VALUE`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from qoslint.model.record import Record
from qoslint.read.custom_workloads import find_groups
from qoslint.syntax.nodes import entries_of, text_of
from qoslint.syntax.scalars import is_null, scalar
from qoslint.syntax.tree import Node, node_at

LINKED = "@."
_CONDITION = re.compile(r"((?:\[[^\]]*\]|[^=])*)(?:=(.*))?", re.DOTALL)


class Place(Record):
    """A mapping in an object, from which paths start."""

    node: Node
    route: str = ""  # from the top of the object, for messages
    name: str = ""  # of an item of a list
    holder: "Place | None" = None
    linked: "Place | None" = None  # its `name` says which object that is

    def groups(self, each: str) -> Iterator["Place"]:
        """Yields the mappings that a path with `[]` and `*` leads to."""
        above = each.rpartition(".")[0]
        outer = self.find(above) if above else None
        holder = Place(outer, self.spell(above), holder=self) if outer else self
        for name, node in find_groups(entries_of(self.node), each):
            yield Place(node, self.spell(each.replace("[]", f"[{name}]").replace("*", name)), name, holder)

    def find(self, path: str) -> Node | None:
        """Returns what a path leads to. A null counts as absent."""
        place, rest = self._start(path)
        way = list(place._walk(rest))
        return way[-1][1] if len(way) > len(steps_of(rest)) else None

    def first(self, paths: Iterable[str]) -> Node | None:
        return next(filter(None, map(self.find, paths)), None)

    def text(self, *paths: str) -> str:
        return text_of(self.first(paths))

    def nearest(self, path: str) -> tuple[str, Node]:
        """Returns the last key on a path that the object has, with its value. An item of a list has no key."""
        place, rest = self._start(path)
        return list(place._walk(rest))[-1]

    def along(self, path: str) -> Iterator[tuple["Place", tuple[str, ...]]]:
        """Yields each place that the object has on a path, with the steps that are left from there."""
        place, rest = self._start(path)
        steps = steps_of(rest)
        for depth, (_, node) in zip(range(len(steps)), place._walk(rest), strict=False):
            yield Place(node, place.spell(".".join(steps[:depth]))), steps[depth:]

    def spell(self, path: str) -> str:
        """Writes a path from the top of the object."""
        place, rest = self._start(path)
        spelled = ".".join(filter(None, (place.route, rest.strip("."))))
        return f"{spelled} of {place.name}" if place is self.linked else spelled

    def holding(self, conditions: Iterable[str]) -> str:
        """Returns the path of the first condition that holds, or nothing."""
        for condition in conditions:
            match = _CONDITION.fullmatch(condition)
            assert match is not None
            if (node := self.find(match[1])) and _meets(node, match[2]):
                return self.spell(match[1])
        return ""

    def allows(self, when: tuple[str, ...], unless: tuple[str, ...]) -> bool:
        return (not when or bool(self.holding(when))) and not self.holding(unless)

    def _start(self, path: str) -> tuple["Place", str]:
        if path.startswith(LINKED) and self.linked:
            return self.linked, path[2:]
        if path.startswith("$."):
            return self.holder._start(path) if self.holder else (self, path[2:])
        return ((self.holder or self), path[2:]) if path.startswith("^.") else (self, path)

    def _walk(self, path: str) -> Iterator[tuple[str, Node]]:
        node = self.node
        yield "" if self.route.endswith("]") else self.route.rpartition(".")[2], node
        for step in steps_of(path):
            child = _pick(node.value, step) if isinstance(node.value, list) else node_at(node, step)
            if child is None or is_null(child):
                return
            yield "" if isinstance(node.value, list) else step, child
            node = child


@lru_cache(maxsize=1024)
def steps_of(path: str) -> tuple[str, ...]:
    return tuple(inner or plain for inner, plain in re.findall(r"\[([^\]]+)\]|([^.\[\]]+)", path))


def _pick(items: list[Node], test: str) -> Node | None:
    key, equals, wanted = test.partition("=")
    if not equals:
        return next((item for item in items if key in entries_of(item)), None)
    is_negated = key.endswith("!")
    return next((it for it in items if (text_of(it, key.rstrip("!")) == wanted) != is_negated), None)


def _meets(node: Node, wanted: str | None) -> bool:
    """Without a value, a condition asks for anything but `false`, empty text or an empty list."""
    if not isinstance(node.value, str):
        return wanted is None and node.value != []
    value = scalar(node)
    if wanted is None:
        return value is not False and value != ""
    return wanted.lower() in (node.value.lower(), str(value).lower())
