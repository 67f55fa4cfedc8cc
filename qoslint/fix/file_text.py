"""Finds the characters that an edit replaces, and their bytes in the encoding of the file."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple

from qoslint.model.finding import Edit
from qoslint.model.spelling import excerpted
from qoslint.syntax.documents import single
from qoslint.syntax.encoding import encoding_of
from qoslint.syntax.scalars import number_text, scalar
from qoslint.syntax.tree import Node

# An anchor, a tag and a block scalar's header stand before the text, perhaps on an earlier line.
_LEAD = re.compile(r"(?:(?:[&!]\S*+|[|>]-)(?:\s++(?:#.*+)?+)++)*+")
_QUOTED = re.compile(r""""(?:\\.|[^"\\\n])*+"|'(?:''|[^'\n])*+'""")
_NUMBER = re.compile(r"[-+.\w]++")
_PLAIN_ENDS = re.compile(r"[ \t]*+(?:[\r\n#,:\]}]|\Z)")
_NEEDS_NO_ESCAPE = re.compile(r"[-+.\w]+", re.ASCII)
_JSON_BEFORE, _JSON_AFTER = re.compile(r'"\s*+:\s*+\Z'), re.compile(r"\s*+[,\]}]")
_ELSEWHERE = "the text there is not the value as it was read"


class UnfixableError(Exception):
    """An edit cannot be made. The message says why."""


class Splice(NamedTuple):
    start: int  # in characters, after the byte order mark
    end: int
    text: str


class FileText:
    """A file's text with nothing lost: CRLF and undecodable bytes are still in it."""

    def __init__(self, data: bytes) -> None:
        self._bom, self._codec = encoding_of(data)
        self._errors = "surrogateescape" if self._codec == "utf-8" else "surrogatepass"
        try:
            self.text = data[len(self._bom) :].decode(self._codec, self._errors)
        except UnicodeDecodeError:
            raise UnfixableError(f"the file is not valid {self._codec.upper()}") from None
        self._starts = [0, *accumulate(map(len, self.text.split("\n")))]  # not counting the line breaks

    def offset(self, line: int, column: int) -> int:
        breaks = min(line, len(self._starts)) - 1
        return self._starts[breaks] + breaks + column - 1

    def splice(self, edit: Edit) -> Splice:
        """Returns the text to replace for an edit. Quotes, an anchor and a tag are kept."""
        text, first = self.text, self.offset(edit.span.line, edit.span.column)
        if edit.is_part:
            if not text.startswith(edit.old, first):
                raise UnfixableError(_ELSEWHERE)
            return Splice(start=first, end=first + len(edit.old), text=edit.new)
        lead = _LEAD.match(text, first)
        if lead is None or not _NEEDS_NO_ESCAPE.fullmatch(edit.new):
            raise UnfixableError(_ELSEWHERE)
        if tag := re.search(r"(?<!\S)!(?!!str\s|\s)\S+", lead[0]):
            raise UnfixableError(f"it has the tag {excerpted(tag[0])}")
        start = lead.end()
        if quoted := _QUOTED.match(text, start):
            if _quoted_value(quoted[0]) != edit.old:
                raise UnfixableError(_ELSEWHERE)
            return Splice(start=start + 1, end=quoted.end() - 1, text=edit.new)
        end = self._plain_end(start, edit.old)
        is_text = bool(re.search(r"[!|>]", lead[0]))
        needs_quotes = not is_text and self._needs_quotes(start, end, edit.new)
        return Splice(start=start, end=end, text=f'"{edit.new}"' if needs_quotes else edit.new)

    def _needs_quotes(self, start: int, end: int, new: str) -> bool:
        """Text stays text, since a ConfigMap, an annotation, a parameter or a chart's schema refuses a number."""
        if start == 0 or self.text[start - 1] == "=":  # a whole file, or NAME=VALUE, where quotes would be content
            return False
        becomes_number = _is_text(self.text[start:end]) and not _is_text(new)
        return becomes_number or self._is_json(start, end) or _plain_value(new) != new

    def _plain_end(self, start: int, old: str) -> int:
        if self.text.startswith(old, start) and _PLAIN_ENDS.match(self.text, start + len(old)):
            return start + len(old)
        number = _NUMBER.match(self.text, start)
        if number is None or _plain_value(number[0]) != old:
            raise UnfixableError(_ELSEWHERE)
        if re.fullmatch(r"\+?0[0-7]+", number[0]) and int(number[0]) > 7:
            raise UnfixableError(f"YAML reads {number[0]} as the octal number {old}, which may not be what was meant")
        return number.end()

    def _is_json(self, start: int, end: int) -> bool:
        return bool(_JSON_AFTER.match(self.text, end) and _JSON_BEFORE.search(self.text, max(start - 200, 0), start))

    def in_bytes(self, splices: Iterable[Splice]) -> Iterator[tuple[int, int, bytes]]:
        """Converts each splice to its start, end and new text in bytes, in the file's order."""
        done, offset = 0, len(self._bom)
        for start, end, text in sorted(splices):
            first = offset + len(self._encoded(self.text[done:start]))
            done, offset = end, first + len(self._encoded(self.text[start:end]))
            yield first, offset, self._encoded(text)

    def _encoded(self, text: str) -> bytes:
        return text.encode(self._codec, self._errors)


def sent_text(node: Node) -> str:
    """Returns a scalar as the API server receives it, which is the form that `Edit.old` has."""
    value = scalar(node)
    return str(value) if isinstance(value, str | bool | None) else number_text(value)


def _plain(token: str) -> Node:
    return Node(value=token, line=0, column=0, plain=True, key_line=0, key_column=0)


def _plain_value(token: str) -> str:
    return sent_text(_plain(token))


def _is_text(token: str) -> bool:
    return isinstance(scalar(_plain(token)), str)


def _quoted_value(token: str) -> object:
    if "\\" not in token and "''" not in token:  # a plain `check` gets here, and should need no YAML library
        return token[1:-1]
    root = single(token + "\n").root
    return root and root.value
