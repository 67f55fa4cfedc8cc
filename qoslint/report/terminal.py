"""Styles text for a terminal. Control characters in users' text are escaped, and colour is optional."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from qoslint.model.finding import Severity
from qoslint.model.workload import QoS

_CODES = {"bold": 1, "dim": 2, "red": 31, "green": 32, "yellow": 33, "blue": 34, "cyan": 36}
SEVERITY_STYLES = {Severity.ERROR: "bold red", Severity.WARNING: "bold yellow", Severity.NOTE: "bold cyan"}
CLASS_STYLES = {QoS.GUARANTEED: "green", QoS.BURSTABLE: "yellow", QoS.BEST_EFFORT: "red", None: "bold red"}


def printable(text: str) -> str:
    """Replaces control characters, line breaks and the marks that reorder text with visible escapes."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def width(text: str) -> int:
    """Returns how many terminal cells the text takes."""
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(char) else 1 + (unicodedata.east_asian_width(char) in "WF") for char in text)


class Styled(NamedTuple):
    text: str
    style: str = ""


class Pen(NamedTuple):
    colour: bool = False

    def __call__(self, text: str, style: str = "") -> str:
        """Escapes and styles a text. All users' text must go through here on its way to a terminal."""
        text = printable(text)
        if not (self.colour and style and text):
            return text
        return f"\x1b[{';'.join(str(_CODES[word]) for word in style.split())}m{text}\x1b[0m"

    def table(self, heads: Sequence[str], rows: Sequence[Sequence[str | Styled]], indent: str = "") -> list[str]:
        """Lays out aligned columns, with numbers on the right. Lines are never wrapped, so that grep works on them."""
        cells = [[Styled(head, "bold") for head in heads]]
        cells += [[Styled(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
        columns = [[printable(cell.text) for cell in column] for column in zip(*cells, strict=True)]
        widths = [max(map(width, column)) for column in columns]
        is_numeric = [all(re.fullmatch(r"[-?]?[0-9,]*", text) for text in column[1:]) for column in columns]
        lines = []
        for row in cells:
            padded = []
            for cell, room, to_right in zip(row, widths, is_numeric, strict=True):
                gap = " " * (room - width(printable(cell.text)))
                padded.append(gap + self(*cell) if to_right else self(*cell) + gap)
            lines.append((indent + "  ".join(padded)).rstrip())
        return lines
