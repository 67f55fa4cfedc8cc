"""Reads qoslint's own YAML files, such as the config, in which nothing may be dropped silently."""

from qoslint.model.result import RunError
from qoslint.model.spelling import excerpted
from qoslint.syntax.documents import single
from qoslint.syntax.tree import Node


def whole_tree(text: str, path: str) -> Node | None:
    """Returns the file's tree, or None if it is empty. Raises RunError for bad YAML, a repeated key or stray text."""
    document = single(text)
    if document.error:
        raise RunError(f"{path}:{document.error.line}:{document.error.column}: {document.error.message}")
    if document.ignored_line:
        raise RunError(f"{path}:{document.ignored_line}: this text lies outside the document and would be ignored")
    for route, hidden, kept in document.duplicates:
        key = excerpted(str(route[-1]))
        raise RunError(f"{path}:{kept.key_line}:{kept.key_column}: {key} is on line {hidden.key_line} too")
    return document.root
