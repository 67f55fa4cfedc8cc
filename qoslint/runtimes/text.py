"""Text that is cut up and put together again, and still knows where each character was written."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from qoslint.model.launch import ResourceReference, Scalar, SourceText
from qoslint.model.span import Span
from qoslint.syntax.lines import line_starts
from qoslint.system.lazy import lazy

MAX_LENGTH = 2**17  # Linux starts no program with a longer argument or variable
_UNKNOWN = "\0"
# What a shell, Flux or a template has yet to replace is not known either.
_OPEN = r"\x00|\$|\{\{|`|%\(|\{%"


class Piece(NamedTuple):
    """A stretch of one written value, or the number that a `resourceFieldRef` gives."""

    text: str
    origin: tuple[Scalar, SourceText] | ResourceReference | None = None
    offset: int = 0  # in the written value


class Text:
    """Its parts are joined only when it is read, since a long chain of variables would take quadratic time."""

    def __init__(self, parts: "Iterable[Piece | Text]" = ()) -> None:
        self._parts = tuple(parts)
        self._length: int = sum(each._length if isinstance(each, Text) else len(each.text) for each in self._parts)

    @lazy
    def pieces(self) -> list[Piece]:
        pieces, stack = [], [*reversed(self._parts)]
        while stack:
            part = stack.pop()
            if isinstance(part, Text):
                stack += reversed(part._parts)
            else:
                pieces.append(part)
        return pieces

    @lazy
    def value(self) -> str:
        return "".join([piece.text for piece in self.pieces])

    @lazy
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(piece.text) for piece in self.pieces)]

    @classmethod
    def written(cls, scalar: Scalar, source: SourceText) -> "Text":
        return cls([Piece(text=scalar.text, origin=(scalar, source))])

    @classmethod
    def join(cls, texts: Iterable["Text"]) -> "Text":
        """Joins texts. Past the limit the result is unknown, since variables can double it again and again."""
        parts = [text for text in texts if text._length]
        joined = parts[0] if len(parts) == 1 else cls(parts)
        return joined if joined._length <= MAX_LENGTH else UNKNOWN

    @property
    def is_known(self) -> bool:
        return re.search(_OPEN, self.value) is None

    @property
    def may_be_anything(self) -> bool:
        """Whether even its start is unknown."""
        return re.match(_OPEN, self.value) is not None

    def cut(self, start: int, end: int | None = None) -> "Text":
        end = len(self.value) if end is None else end
        pieces: list[Piece] = []
        for index in range(min(bisect_right(self._starts, start), len(self.pieces)) - 1, len(self.pieces)):
            first = self._starts[index]
            if index < 0 or (pieces and first >= end):
                break
            piece, skipped = self.pieces[index], max(start - first, 0)
            pieces.append(piece._replace(text=piece.text[skipped : end - first], offset=piece.offset + skipped))
        return Text(pieces)

    def split(self, word: str = r"\S+") -> Iterator["Text"]:
        return (self.cut(*match.span()) for match in re.finditer(word, self.value))


UNKNOWN = Text([Piece(text=_UNKNOWN)])


def locate(piece: Piece) -> tuple[Span, bool]:
    """Returns the place of a piece in its file, and whether that is only a part of a longer value."""
    assert piece.origin is not None
    if isinstance(piece.origin, ResourceReference):
        return (piece.origin.divisor.span if piece.origin.divisor else piece.origin.span), False
    scalar, source = piece.origin
    whole = Span(source.path, scalar.line, scalar.column, len(scalar.text) + (0 if scalar.is_plain else 2))
    starts = line_starts(source.text)
    if piece.text in (scalar.text, "") or not 0 <= scalar.line - source.line < len(starts):
        return whole, False
    # Quotes, indents and folded lines shift the text, but they leave its words and their order alone.
    position = starts[scalar.line - source.line] + scalar.column - 1
    for _ in range(scalar.text.count(piece.text, 0, piece.offset) + 1):
        found = source.text.find(piece.text, position)
        if found < 0:
            return whole, False
        position = found + len(piece.text)
    index = bisect_right(starts, found) - 1
    if index + source.line - scalar.line > scalar.text.count("\n") + scalar.text.count(" ") + 1:
        return whole, False  # it is written with an escape, and what was found is in a later value
    return Span(source.path, source.line + index, found - starts[index] + 1, len(piece.text)), True
