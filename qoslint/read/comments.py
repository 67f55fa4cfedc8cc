"""Finds `# qoslint: ignore[rule] reason` comments."""

import re
from collections.abc import Iterator

from qoslint.model.objects import Suppression
from qoslint.model.span import Span
from qoslint.read.metadata import split_rule_ids

_DIRECTIVE = r"#\s*qoslint:\s*ignore\b(?:\s*\[([^\]]*)\])?"
_QUOTED_OR_COMMENT = r"""(?<![^\s\[{,:])(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')|(?<!\S)(#)"""
_BLOCK_TEXT = r"(?:^|[:-]\s++)(?:[&!]\S*+\s++)*+[|>][-+0-9]{0,2}\s*+$"


def read_comments(text: str, path: str) -> Iterator[Suppression]:
    """Yields each comment with the line that it covers: its own if that has content, or else the next that has."""
    if "qoslint:" not in text:
        return
    waiting: list[Suppression] = []
    for number, line, start in _lines(text):
        if start < len(line) and (match := re.compile(_DIRECTIVE).search(line, start)):
            span = Span(path, number, match.start() + 1, len(match[0]))
            waiting.append(Suppression(split_rule_ids(match[1] or ""), span))
        if line[:start].strip():
            yield from (suppression._replace(line=number) for suppression in waiting)
            waiting = []
    yield from waiting


def _lines(text: str) -> Iterator[tuple[int, str, int]]:
    """Yields each line outside block text, with its number and where its comment starts."""
    block_indent = None
    for number, line in enumerate(text.split("\n"), 1):
        if block_indent is not None and (not line.strip() or len(line) - len(line.lstrip()) > block_indent):
            continue
        start = _start_of_comment(line) if "#" in line else len(line)
        content = line[:start].strip()
        block_indent = None
        if ("|" in content or ">" in content) and re.search(_BLOCK_TEXT, content[-200:]):
            # The text is indented beyond its key or, as an item of a list, beyond its dash.
            block_indent = len(line) - len(line.lstrip(" -" if ":" in content else " "))
        yield number, line, start


def _start_of_comment(line: str) -> int:
    return next((match.start() for match in re.finditer(_QUOTED_OR_COMMENT, line) if match[1]), len(line))
