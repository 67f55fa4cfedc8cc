"""Gives the source line that a finding points at. A file is read again only when a finding needs it."""

import re
from collections.abc import Callable
from typing import NamedTuple

from qoslint.model.span import Span
from qoslint.report.terminal import printable, width

_MAX_CHARACTERS = 100
_LEAD = 40  # how many characters of a long line are shown before the span
_CACHED_FILES = 32
_SECRET = r"""(?<!\w)kind["']?\s*:\s*["']?Secret\b|\bstringData["']?\s*:|\bsecretGenerator\s*:"""


class Excerpt(NamedTuple):
    text: str
    start: int  # of the marked part, in terminal cells
    length: int


class SourceLines:
    def __init__(self, text_of: Callable[[str], str]) -> None:
        self._text_of = text_of
        self._lines: dict[str, list[str]] = {}

    def excerpt(self, span: Span, *, is_parsed: bool = True) -> Excerpt | None:
        """Returns the span's line, or None if there is no such line or if it may belong to a Secret."""
        lines = self._read(span.path) if span.line else []
        if not 0 < span.line <= len(lines):
            return None
        line = lines[span.line - 1].replace("\t", " ").rstrip()
        start = min(max(span.column - 1, 0), len(line))
        # Where a document did parse, the span is in an object that is no Secret, but its line may hold others.
        if re.search(_SECRET, line if is_parsed else _document_around(lines, span.line - 1)):
            return None
        end = start + span.length if span.length else len(re.sub(r"\s+#.*", "", line[start:])) + start
        first = start - _LEAD if len(line) > _MAX_CHARACTERS and start > _LEAD else 0
        last = first + _MAX_CHARACTERS
        before = printable(f"...{line[first:start]}" if first else line[:start])
        marked = printable(line[start : min(end, last)])
        after = printable(line[min(end, last) : last]) + ("..." if len(line) > last else "")
        return Excerpt(text=before + marked + after, start=width(before), length=max(width(marked), 1))

    def _read(self, path: str) -> list[str]:
        if path not in self._lines:
            if len(self._lines) >= _CACHED_FILES:
                self._lines.clear()
            text = self._text_of(path)
            self._lines[path] = text.split("\n") if text else []
        return self._lines[path]


def _document_around(lines: list[str], index: int) -> str:
    first = next((number for number in range(index, -1, -1) if lines[number].startswith("---")), 0)
    last = next((number for number in range(index + 1, len(lines)) if lines[number].startswith("---")), len(lines))
    return "\n".join(lines[first:last])
