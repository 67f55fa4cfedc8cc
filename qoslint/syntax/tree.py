"""The tree with positions that every reader produces. Lines and columns start at 1 and count code points."""

from typing import NamedTuple

from qoslint.syntax.limits import TOO_DEEP, TOO_LONG, TOO_MANY


class Node(NamedTuple):
    """A scalar, a mapping or a sequence, with merge keys and aliases already resolved."""

    value: "str | dict[str, Node] | list[Node]"
    line: int
    column: int
    # An unquoted scalar: its spelling decides whether it is text, a number, a boolean or null.
    plain: bool
    # Where the key stands, for a value in a mapping; otherwise the node's own place.
    key_line: int
    key_column: int


class Duplicate(NamedTuple):
    """A key written twice in one mapping. kubectl keeps the later value, and gives no warning."""

    route: tuple[str | int, ...]  # from the document's root, ending in the repeated key
    hidden: Node
    kept: Node


class Malformed(NamedTuple):
    """Why a document cannot be read. The message never quotes the document, which may be a Secret."""

    message: str
    line: int
    column: int

    @property
    def is_own_limit(self) -> bool:
        return self.message in (TOO_LONG, TOO_DEEP, TOO_MANY)


class Document(NamedTuple):
    """One document of a file. With neither a root nor an error, it was skipped unparsed."""

    text: str
    line: int  # of the text's first line, in the file
    root: Node | None = None
    error: Malformed | None = None
    duplicates: tuple[Duplicate, ...] = ()
    # The first line of text that kubectl ignores without a warning, as it does after `...`.
    ignored_line: int | None = None
