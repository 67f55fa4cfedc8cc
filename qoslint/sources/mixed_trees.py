"""YAML that is put together from several places, as an Application is from a template and its parameters.

Each piece remembers where it was written, so the result can be traced like a file.
"""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import NamedTuple

from qoslint.model.record import Record
from qoslint.model.span import Span
from qoslint.sources.placed import Placed
from qoslint.syntax.documents import first_document
from qoslint.syntax.lines import line_starts
from qoslint.syntax.scalars import is_null, number_text, resolve, scalar
from qoslint.syntax.tree import Node

# YAML takes these for line breaks, or allows them only as escapes.
_NEEDS_ESCAPE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
_SIMPLE_KEY = re.compile(r"[A-Za-z][\w./-]*", re.ASCII)


class StringPiece(NamedTuple):
    """A stretch of a string, which lasts until the next piece starts."""

    start: int
    source: Placed
    offset: int = 0  # in the source's own text
    is_copied: bool = True  # or else the text at that offset computed it


class Mixed(Record):
    """A scalar, a mapping or a list."""

    value: "str | dict[str, Mixed] | list[Mixed]"
    source: Placed  # where it and its key are written
    plain: bool = False  # the spelling of the scalar decides its type
    pieces: tuple[StringPiece, ...] = ()  # of a scalar

    @classmethod
    def of(cls, placed: Placed) -> "Mixed":
        value = placed.node.value
        if isinstance(value, dict):
            return cls(value={key: cls.of(child) for key, child in placed.entries().items()}, source=placed)
        if isinstance(value, list):
            return cls(value=[cls.of(item) for item in placed.items()], source=placed)
        return cls(value=value, source=placed, plain=placed.node.plain, pieces=(StringPiece(start=0, source=placed),))

    @classmethod
    def computed(cls, text: str, source: Placed) -> "Mixed":
        """Returns a string that is written nowhere, and that `source` gave rise to."""
        return cls(value=text, source=source, pieces=(StringPiece(start=0, source=source, is_copied=False),))

    @classmethod
    def join(cls, strings: Iterable["Mixed"], source: Placed) -> "Mixed":
        texts: list[str] = []
        pieces: list[StringPiece] = []
        length = 0
        for each in filter(lambda each: each.text, strings):
            pieces += (piece._replace(start=piece.start + length) for piece in each.pieces)
            texts.append(each.text)
            length += len(each.text)
        return cls(value="".join(texts), source=source, pieces=tuple(pieces))

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def entries(self) -> "dict[str, Mixed]":
        return self.value if isinstance(self.value, dict) else {}

    @property
    def items(self) -> "list[Mixed]":
        return self.value if isinstance(self.value, list) else []

    def at(self, key: str) -> "Mixed":
        """Returns the value under a key. One that is absent or null is an empty string."""
        found = self.entries.get(key)
        return self.computes("") if found is None or found.is_null else found

    def with_entry(self, key: str, value: "Mixed") -> "Mixed":
        return Mixed(value=self.entries | {key: value}, source=self.source)

    def computes(self, text: str) -> "Mixed":
        """Returns a string that this one gave rise to, as an action of a template does."""
        first = self.pieces[0] if self.pieces else StringPiece(start=0, source=self.source)
        return Mixed(value=text, source=self.source, pieces=(first._replace(is_copied=False),))

    @property
    def is_null(self) -> bool:
        return isinstance(self.value, str) and is_null(self._node())

    @property
    def data(self) -> object:
        if isinstance(self.value, dict):
            return {key: child.data for key, child in self.value.items()}
        return [item.data for item in self.value] if isinstance(self.value, list) else scalar(self._node())

    def _node(self) -> Node:
        return Node(value=self.text, line=0, column=0, plain=self.plain, key_line=0, key_column=0)

    def slice(self, start: int, end: int | None = None) -> "Mixed":
        """Returns a part of a string."""
        end = len(self.text) if end is None else end
        first = max(bisect_right(self.pieces, start, key=lambda piece: piece.start) - 1, 0)
        last = bisect_right(self.pieces, end - 1, key=lambda piece: piece.start)
        pieces = (
            piece._replace(
                start=max(piece.start - start, 0),
                offset=piece.offset + (max(start - piece.start, 0) if piece.is_copied else 0),
            )
            for piece in self.pieces[first:last]
        )
        return Mixed(value=self.text[start:end], source=self.source, pieces=tuple(pieces))

    def merge(self, other: "Mixed", *, null_deletes: bool = False) -> "Mixed":
        """Lays another tree over this one. Mappings merge, and anything else replaces what was there."""
        if not (isinstance(self.value, dict) and isinstance(other.value, dict)):
            return other
        merged = dict(self.value)
        for key, child in other.value.items():
            merged[key] = merged[key].merge(child, null_deletes=null_deletes) if key in merged else child
            if null_deletes and child.is_null:
                del merged[key]
        return self._replace(value=merged)

    def locate(self, offset: int, length: int) -> Span:
        """Takes a stretch of a scalar's text to the user's file. It is exact only if it was copied in one piece."""
        stretch = self.slice(offset, offset + max(length, 1))
        if not stretch.pieces:
            return self.source.locate(self.source.span).via()
        # What a parameter put in says more than the text around it.
        inserted = (each for each in stretch.pieces if each.is_copied and each.source.node is not self.source.node)
        _, source, inner, is_copied = next(inserted, stretch.pieces[0])
        whole = source.string()
        if "\n" not in whole:
            found = source.locate(source.span)
            is_exact = is_copied and inner == 0 and stretch.text == whole
        else:
            line, column = whole.count("\n", 0, inner) + 1, inner - whole.rfind("\n", 0, inner)
            is_exact = is_copied and len(stretch.pieces) == 1
            found = source.locate_inside(Span(source.path, line, column, length if is_exact else 0))
        return found if is_exact else found.via()

    def parse(self, path: str) -> Placed | None:
        """Parses the YAML that this string holds. Returns None if it holds none, or raises MalformedTextError."""
        document = first_document(self.text)
        if document.error:
            raise MalformedTextError(document.error.message)
        root = document.root
        starts = line_starts(self.text)

        def locate(span: Span) -> Span:
            start = starts[min(max(span.line, 1), len(starts)) - 1] + max(span.column - 1, 0)
            quotes = 1 if span.length > 2 and self.text[start : start + 1] in ("'", '"') else 0
            found = self.locate(start + quotes, span.length - 2 * quotes)
            if quotes and found.length == span.length - 2 and len(self.slice(start, start + span.length).pieces) == 1:
                found = self.locate(start, span.length)
            return found._replace(hops=span.hops + found.hops)

        return root and Placed(node=root, path=path, text=self.text, locate=locate, read=self.source.read)

    def write(self, path: str) -> Placed:
        """Writes a mapping out as a document, whose lines lead back to where each piece was written."""
        lines = list(_write(self, 0))
        text = "".join(f"{line.text}\n" for line in lines) or "{}\n"
        root = first_document(text).root
        if root is None:
            raise TooLargeError

        def locate(span: Span) -> Span:
            found = lines[span.line - 1].locate(span) if 0 < span.line <= len(lines) else _key_of(self, "")
            return found._replace(hops=span.hops + found.hops)

        return Placed(node=root, path=path, text=text, locate=locate, read=self.source.read)


class MalformedTextError(Exception):
    """A string that should hold YAML does not."""


class TooLargeError(Exception):
    """What was put together is beyond the limits of the YAML reader."""


def flatten(tree: Mapping[str, Mixed], prefix: str = "") -> Iterator[tuple[str, Mixed]]:
    """Yields each scalar with its dotted key. A list's items are numbered from 0."""
    for key, child in tree.items():
        if isinstance(child.value, str):
            yield prefix + key, child
        else:
            yield from flatten(child.entries or {str(n): item for n, item in enumerate(child.items)}, f"{prefix}{key}.")


def as_string(value: Mixed) -> Mixed:
    """Returns a scalar as Go prints it."""
    data = value.data
    if isinstance(data, str):
        return value._replace(plain=False)
    if isinstance(data, int | float) and not isinstance(data, bool):
        text = _go_number(data)
    else:
        text = "<nil>" if data is None else json.dumps(data)
    return value._replace(plain=False) if text == value.text else value.computes(text)


def _go_number(number: float) -> str:
    """Parameters pass through JSON, so every number is a float, and Go prints a million as 1e+06."""
    if not math.isfinite(number) or number == 0 or 1e-4 <= abs(number) < 1e6:
        return number_text(number)
    mantissa, _, exponent = f"{Decimal(repr(float(number))).normalize():e}".partition("e")
    return f"{mantissa}e{int(exponent):+03}"


class _Line(NamedTuple):
    text: str
    tree: Mixed
    key: str = ""
    value_column: int = 0  # where a scalar, or a line of one, starts
    offset: int | None = None  # of this line in a string that is written as a block

    def locate(self, span: Span) -> Span:
        tree = self.tree
        if self.offset is not None:
            return tree.locate(self.offset + max(span.column - self.value_column, 0), span.length)
        if self.value_column and span.column >= self.value_column:
            return tree.locate(0, len(tree.text))
        return _key_of(tree, self.key)


def _key_of(tree: Mixed, key: str) -> Span:
    source = tree.source
    return source.locate(Span(source.path, source.node.key_line, source.node.key_column, len(key)))


def _write(tree: Mixed, indent: int) -> Iterator[_Line]:
    """Gives every key, every item and every line of a block a line of its own."""
    for key, child in tree.entries.items() or [(None, item) for item in tree.items]:
        lead = " " * indent + ("-" if key is None else f"{_write_key(key)}:")
        if not isinstance(child.value, str):
            yield _Line(text=lead if child.value else f"{lead} {child.value}", tree=child, key=key or "")
            yield from _write(child, indent + 2)
        elif _fits_block(child.value):
            header = "|" if child.value.endswith("\n") else "|-"
            yield _Line(text=f"{lead} {header}", tree=child, key=key or "", value_column=len(lead) + 2)
            offset = 0
            for line in child.value.removesuffix("\n").split("\n"):
                yield _Line(text=" " * (indent + 2) + line, tree=child, value_column=indent + 3, offset=offset)
                offset += len(line) + 1
        else:
            is_typed = child.plain and not isinstance(child.data, str)
            text = f"{lead} {child.value or 'null' if is_typed else _quote(child.value)}"
            yield _Line(text=text, tree=child, key=key or "", value_column=len(lead) + 2)


def _fits_block(text: str) -> bool:
    is_regular = not text.lstrip("\n")[:1].isspace() and text.strip() and not text.endswith("\n\n")
    return "\n" in text and bool(is_regular) and not re.search(_NEEDS_ESCAPE, text)


def _write_key(key: str) -> str:
    return key if _SIMPLE_KEY.fullmatch(key) and resolve(key) == key else _quote(key)


def _quote(text: str) -> str:
    return re.sub(_NEEDS_ESCAPE, lambda match: f"\\u{ord(match[0]):04x}", json.dumps(text, ensure_ascii=False))
