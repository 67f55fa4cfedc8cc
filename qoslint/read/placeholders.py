"""Tells a template that awaits rendering from a manifest that is broken."""

import re

from qoslint.syntax.documents import documents
from qoslint.syntax.tree import Document

# Go and Jinja templates, shell and Kustomize variables, and autoconf-style markers.
_PLACEHOLDER = r"\{\{|\{%|\$\{|\$\(|\$[A-Za-z_]|@[A-Za-z_][\w.]{0,100}@"
_WHOLE_PLACEHOLDER = (
    r"\{\{(?s:.{0,5000}?)\}\}|\{%(?s:.{0,5000}?)%\}|\{#(?s:.{0,5000}?)#\}"
    r"|\$\{[^}\n]{0,200}\}|\$\([^)\n]{0,200}\)|\$[A-Za-z_]\w*|@[A-Za-z_][\w.]{0,100}@"
)
_MAX_PLACEHOLDERS = 2000


class UnrenderedError(Exception):
    """A value that qoslint reads is a placeholder."""

    def __init__(self, line: int) -> None:
        super().__init__(line)
        self.line = line


def has_placeholder(text: str) -> bool:
    return ("$" in text or "{" in text or "@" in text) and re.search(_PLACEHOLDER, text) is not None


def breaks_on_placeholder(document: Document) -> bool:
    """Whether the document's error goes away, or moves, once its placeholders are filled with a word."""
    if not has_placeholder(document.text):
        return False
    if len(re.findall(_PLACEHOLDER, document.text)) > _MAX_PLACEHOLDERS:
        return True
    filled = re.sub(_WHOLE_PLACEHOLDER, lambda match: "\0" + "\n" * match[0].count("\n"), document.text)
    # A placeholder alone on its line stands for whole lines, or for none.
    filled = re.sub(r"(?m)^[ \t]*+(?:\0[ \t]*+)++$", "", filled).replace("\0", "x")
    if filled == document.text:
        return False
    errors = [again.error.line + document.line - 1 for again in documents(filled) if again.error]
    return document.error is not None and document.error.line not in errors
