"""Parses an expression with cel-python, and simplifies the tree."""

import importlib
import sys
from typing import Any

# lark 0.12 imports these two by their old names, which Python 3.11 warns of and Python 3.15 no longer has.
sys.modules.setdefault("sre_parse", importlib.import_module("re._parser"))
sys.modules.setdefault("sre_constants", importlib.import_module("re._constants"))

from celpy.celparser import CELParseError, CELParser  # noqa: E402

MAX_CHARACTERS = 5000
MAX_DEPTH = 64

# A lark tree: `data` names the rule of cel-python's grammar, and `children` are trees and tokens.
Tree = Any

# With one child, these rules stand for that child.
_WRAPPERS = frozenset(
    ("expr", "conditionalor", "conditionaland", "relation", "addition", "multiplication", "unary", "member")
)
_UNITS = ("m", "k", "M", "G", "T", "Ki", "Mi", "Gi", "Ti")
_HINTS = {
    "=": "; to compare, write ==",
    "and": "; write &&",
    "&": "; write &&",
    "or": "; write ||",
    "|": "; write ||",
    "?": "; optional fields are not supported, so test with has() or `in`",
    **dict.fromkeys(_UNITS, '; write a quantity as in quantity("2Gi")'),
}


class ExpressionError(Exception):
    """An expression has a mistake at this offset of its text."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


def parse(text: str) -> Tree:
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(f"the expression is longer than the limit of {MAX_CHARACTERS:,} characters")
    try:
        return _simplify(CELParser().parse(text), 1)
    except CELParseError as error:
        cause: Any = error.__context__
        token, offset = getattr(cause, "token", None), getattr(cause, "pos_in_stream", None) or 0
        if token is not None and token.type == "$END":
            raise ExpressionError("the expression is incomplete", len(text.rstrip()) - 1) from None
        found = str(token or text[offset : offset + 1])[:40]
        raise ExpressionError(f"unexpected {found!r}{_HINTS.get(found, '')}", offset) from None


def _simplify(tree: Tree, depth: int) -> Tree:
    """Drops the nodes that only wrap another. They are nine in ten, and each would cost time to evaluate."""
    while len(tree.children) == 1 and (tree.data in _WRAPPERS or _is_in_brackets(tree)):
        tree = tree.children[0].children[0] if tree.data == "primary" else tree.children[0]
    if depth > MAX_DEPTH:
        raise ExpressionError(f"the expression is nested deeper than the limit of {MAX_DEPTH} levels", start_of(tree))
    tree.children = [child if isinstance(child, str) else _simplify(child, depth + 1) for child in tree.children]
    return tree


def _is_in_brackets(tree: Tree) -> bool:
    return bool(tree.data == "primary" and tree.children[0].data == "paren_expr")


def start_of(tree: Tree) -> int:
    return getattr(tree.meta, "start_pos", None) or 0


def source_of(tree: Tree, text: str) -> str:
    """Returns the text of a part of an expression, on one line."""
    return " ".join(text[start_of(tree) : getattr(tree.meta, "end_pos", None)].split())
