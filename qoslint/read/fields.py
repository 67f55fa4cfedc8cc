"""Reads typed values out of one object's tree, and notes each that the API server would refuse."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from types import MappingProxyType

from qoslint.kube.names import STANDARD_RESOURCES
from qoslint.model.launch import NO_SOURCE, SourceText
from qoslint.model.objects import Fault, Refusal
from qoslint.model.placement import Portion
from qoslint.model.quantity import QuantityError, Resolved, Values, parse
from qoslint.model.span import Label, Span, Stated
from qoslint.model.spelling import excerpted
from qoslint.read.placeholders import UnrenderedError, has_placeholder, may_become_quantity
from qoslint.syntax.nodes import entries_of
from qoslint.syntax.scalars import is_null, number_text, scalar
from qoslint.syntax.tree import Node

Tree = Mapping[str, Node]
EMPTY: Tree = MappingProxyType({})
_INT32 = range(-(2**31), 2**31)
_COUNTS = range(2**31)
_PARAMETER_REMEDY = (
    "write a fixed size; Argo Workflows fills a parameter into a size only in text, such as podSpecPatch"
)


class Fields:
    """Reads the value under a key as one type. A null counts as absent, and so does a value that was refused."""

    def __init__(self, path: str, source: SourceText = NO_SOURCE, *, skips_placeholders: bool = False) -> None:
        """A placeholder raises UnrenderedError, unless it stands for a count or `skips_placeholders` is set."""
        self.path, self.source, self.skips_placeholders = path, source, skips_placeholders
        self.unknown_counts: dict[int, str] = {}  # the keys of counts that are placeholders, by line
        self.unknown_names: dict[int, str] = {}  # likewise
        self.placeholders: dict[int, str] = {}  # those that were skipped, by line
        self.refusals: list[Refusal] = []
        self.unusable: list[tuple[Span, str]] = []  # what Kubernetes accepts, and qoslint cannot act on
        self.container: str | None = None  # the one being read

    def span(self, node: Node) -> Span:
        text = node.value
        if not isinstance(text, str):
            return Span(self.path, node.line, node.column)
        if not text and node.plain:
            return Span(self.path, node.key_line, node.key_column)
        return Span(self.path, node.line, node.column, len(text) if node.plain else len(text) + 2)

    def key_span(self, node: Node, key: str) -> Span:
        return Span(self.path, node.key_line, node.key_column, len(key))

    def refuse(self, reason: str, at: Label, remedy: str, field: str, fault: Fault = Fault.YAML) -> None:
        self.refusals.append(Refusal(fault, reason, at, remedy, container=self.container, field=field))

    def distinct_refusals(self) -> tuple[Refusal, ...]:
        """The refusals so far. A field that was read twice is refused once."""
        return tuple({refusal.at.span: refusal for refusal in self.refusals}.values()) if self.refusals else ()

    def mapping(self, parent: Tree, key: str) -> Tree:
        node = parent.get(key)
        if node is None:
            return EMPTY
        if isinstance(node.value, dict):
            return node.value
        self._refuse_type(node, key, "a mapping")
        return EMPTY

    def items(self, parent: Tree, key: str) -> list[Node]:
        node = parent.get(key)
        if node is None:
            return []
        if isinstance(node.value, list):
            return node.value
        self._refuse_type(node, key, "a list", "start each item with a dash")
        return []

    def mappings(self, parent: Tree, key: str) -> Iterator[tuple[Tree, Node]]:
        for node in self.items(parent, key):
            if isinstance(node.value, dict):
                yield node.value, node
            else:
                self._refuse_type(node, f"an item of {key}", "a mapping")

    def text(self, parent: Tree, key: str) -> str:
        node = parent.get(key)
        return "" if node is None else self._text(node, key)

    def texts(self, parent: Tree, key: str) -> tuple[str, ...]:
        return tuple(self._text(node, f"an item of {key}") for node in self.items(parent, key))

    def name(self, parent: Tree, key: str) -> Stated[str] | None:
        """Reads text that decides an outcome, so it must not be a placeholder."""
        node = parent.get(key)
        if node is None or not (text := self._text(node, key)):
            return None
        if has_placeholder(text):
            self._meet_placeholder(node)
        return Stated(text, self.span(node))

    def own_name(self, parent: Tree, key: str) -> Stated[str] | None:
        """Reads what an object or a container is called. No size depends on that, so a placeholder will do."""
        node = parent.get(key)
        if node is None or not (text := self._text(node, key)):
            return None
        if has_placeholder(text):
            self.unknown_names[node.line] = key
        return Stated(text, self.span(node))

    def choice(self, parent: Tree, key: str) -> Stated[str] | None:
        """Reads text as `name` does, for a field in which empty text is a wrong value and not the lack of one."""
        node = parent.get(key)
        is_empty = node is not None and node.value == "" and not node.plain
        return Stated("", self.span(parent[key])) if is_empty else self.name(parent, key)

    def text_map(self, parent: Tree, key: str) -> dict[str, Stated[str]]:
        entries = self.mapping(parent, key).items()
        return {name: Stated(self._text(node, name), self.span(node)) for name, node in entries} if entries else {}

    def integer(self, parent: Tree, key: str, bounds: range = _INT32) -> Stated[int] | None:
        node = parent.get(key)
        if node is None:
            return None
        value = scalar(node) if isinstance(node.value, str) else None
        if type(value) is not int:
            quoted = isinstance(value, str) and value.lstrip("-").isdigit()
            self._refuse_type(node, key, "a whole number", "remove the quotes" if quoted else "")
            return None
        if value not in bounds:
            reason = f"{key} is {value}, outside {bounds[0]} to {bounds[-1]}"
            self.refuse(reason, self.span(node).labelled("out of range"), "write a number in that range", key)
            return None
        return Stated(value, self.span(node))

    def count(self, parent: Tree, key: str) -> Stated[int] | None:
        """Reads a number of pods or the like. No pod's class depends on one, so a placeholder counts as absent."""
        node = parent.get(key)
        if node is None:
            return None
        if _is_placeholder(node):
            self.unknown_counts[node.line] = key
            return None
        return self.integer(parent, key, _COUNTS)

    def count_or(self, parent: Tree, key: str, default: int) -> int:
        """A placeholder counts as 1 at most, so that no total is too high."""
        if stated := self.count(parent, key):
            return stated.value
        return min(default, 1) if is_set(parent, key) else default

    def flag(self, parent: Tree, key: str) -> bool:
        node = parent.get(key)
        if node is None:
            return False
        value = scalar(node) if isinstance(node.value, str) else None
        if not isinstance(value, bool):
            self._refuse_type(node, key, "true or false", "write it without quotes")
        return value is True

    def portion(self, parent: Tree, key: str) -> Portion | None:
        node = parent.get(key)
        if node is not None and isinstance(node.value, str) and node.value.endswith("%"):
            digits = node.value[:-1]
            if digits.isascii() and digits.isdigit() and len(digits) < 10:
                return Portion(int(digits), percent=True)
        number = self.count(parent, key)
        return Portion(number.value) if number else Portion() if is_set(parent, key) else None

    def quantities(self, parent: Tree, key: str) -> Values:
        values: Values = {}
        for resource, node in self.mapping(parent, key).items():
            if resource not in STANDARD_RESOURCES and has_placeholder(resource):
                self._meet_placeholder(node._replace(value=resource))
                continue
            if resource in ("requests", "limits") and (isinstance(node.value, dict) or is_null(node)):
                label = self.key_span(node, resource).labelled("indented too far")
                remedy = f"move it out, beside {key!r}"
                self.refuse(f"{resource!r} is inside {key!r}", label, remedy, resource, Fault.RESOURCES)
                continue
            if (value := self.quantity(node, f"{key}.{resource}")) is not None:
                values[resource] = value
        return values

    def quantity(self, node: Node, field: str) -> Resolved | None:
        try:
            milli, text = _parse_quantity(node.value if isinstance(node.value, str) else None, node.plain)
        except QuantityError as error:
            self._refuse_quantity(node, field, error)
            return None
        return Resolved(milli, text, self.span(node))

    def _text(self, node: Node, name: str) -> str:
        value = scalar(node) if isinstance(node.value, str) else node.value
        if isinstance(value, str):
            return value
        self._refuse_type(node, name, "text", "put it in quotes" if isinstance(node.value, str) else "")
        return ""

    def _meet_placeholder(self, node: Node) -> None:
        if not self.skips_placeholders:
            raise UnrenderedError(node.line, str(node.value))
        self.placeholders[node.line] = f"{self.placeholders.get(node.line, '')} {node.value}"

    def _refuse_type(self, node: Node, name: str, expected: str, remedy: str = "") -> None:
        if is_null(node):
            return
        if _is_placeholder(node):
            self._meet_placeholder(node)
            return
        found = _type_name(node)
        label = self.span(node).labelled(f"read as {found}")
        self.refuse(f"{name} must be {expected}, but is {found}", label, remedy or f"write {expected} here", name)

    def _refuse_quantity(self, node: Node, field: str, error: QuantityError) -> None:
        text = node.value if isinstance(node.value, str) else None
        if text and may_become_quantity(text):
            self._meet_placeholder(node)
            return
        reason = f"{_type_name(node) if text is None else excerpted(text)} in {field} {error}"
        at = self.span(node).labelled("not a quantity")
        remedy = _PARAMETER_REMEDY if _is_placeholder(node) else ""
        refusal = Refusal(Fault.QUANTITY, reason, at, remedy, container=self.container, field=field, written=text)
        self.refusals.append(refusal._replace(is_own_limit=error.is_own_limit))


@lru_cache(maxsize=4096)
def _parse_quantity(written: str | None, plain: bool) -> tuple[int, str | None]:
    """Gives the amount, and the text that the server's parser gets. `written` is None for a mapping or a list."""
    value = False if written is None else scalar(Node(written, 0, 0, plain, 0, 0))
    if value is None:
        return 0, None
    text = value if isinstance(value, str) else "" if isinstance(value, bool) else number_text(value)
    return parse(text), text


def _is_placeholder(node: Node) -> bool:
    return isinstance(node.value, str) and has_placeholder(node.value)


def _type_name(node: Node) -> str:
    value = scalar(node) if isinstance(node.value, str) else node.value
    names = {dict: "a mapping", list: "a list", str: "text", bool: "a boolean", int: "a number", float: "a fraction"}
    return names.get(type(value), "null")


def dig(tree: Tree, path: str) -> tuple[Tree, str]:
    """Follows a dotted path to its last mapping and key. The mapping is empty where the path leads nowhere."""
    *steps, key = path.split(".")
    for step in steps:
        tree = entries_of(tree.get(step))
    return tree, key


def is_set(parent: Tree, key: str) -> bool:
    return key in parent and not is_null(parent[key])
