"""JSON with positions. libyaml cannot stand in: it refuses surrogate pairs and stops after one value."""

import json
import re

from qoslint.syntax.builder import Builder, RefusedError
from qoslint.syntax.tree import Document

_STRING = r'"[^"\\\x00-\x1f]*+(?:\\(?:["\\/bfnrt]|u[0-9a-fA-F]{4})[^"\\\x00-\x1f]*+)*+"'
_WORD = r"true|false|null|-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][-+]?[0-9]++)?"
_SPACE = re.compile(r"[ \t\r\n]*+")
_TOKEN = re.compile(rf"[ \t\r\n]*+(?:({_STRING})|({_WORD})|([][{{}}:,])|())")
_TEXT, _PLAIN, _MARK = 1, 2, 3  # _TOKEN's groups


class NotJsonError(RefusedError):
    """The text is not JSON, though it may be YAML."""


class JsonReader:
    """Reads one value after another from a text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.offset = 0
        self.line = 1
        self._line_start = 0
        self._column = 1  # of the last token

    def at_end(self) -> bool:
        """Step over white space, and say whether anything is left."""
        space = _SPACE.match(self._text, self.offset)
        self._advance(space.end() if space else self.offset)
        return self.offset == len(self._text)

    def document(self) -> Document:
        """The next value. Raises RefusedError."""
        self.at_end()
        start, line = self.offset, self.line
        builder = Builder()
        self._value(builder, *self._token())
        return Document(self._text[start : self.offset], line, builder.root, None, tuple(builder.duplicates))

    def _advance(self, offset: int) -> None:
        if breaks := self._text.count("\n", self.offset, offset):
            self.line += breaks
            self._line_start = self._text.rfind("\n", self.offset, offset) + 1
        self.offset = offset

    def _token(self) -> tuple[int, str]:
        match = _TOKEN.match(self._text, self.offset)
        assert match, "the last group matches anywhere"
        group = match.lastindex or 0
        start, end = match.span(group)
        if start != self.offset:
            self._advance(start)
        self.offset = end
        self._column = start - self._line_start + 1
        return group, match[group]

    def _value(self, builder: Builder, group: int, token: str) -> None:
        if group == _TEXT:
            builder.add(_unquote(token), self.line, self._column, False)
        elif group == _PLAIN:
            builder.add(token, self.line, self._column, True)
        elif token == "{":
            builder.open({}, self.line, self._column)
            self._members(builder, "}")
        elif token == "[":
            builder.open([], self.line, self._column)
            self._members(builder, "]")
        else:
            raise self._expected("a value")

    def _members(self, builder: Builder, closer: str) -> None:
        """Recursive, which the builder's depth limit makes safe."""
        group, token = self._token()
        more = token != closer
        while more:
            if closer == "}":
                self._key(builder, group, token)
                group, token = self._token()
            self._value(builder, group, token)
            token = self._token()[1]
            if more := token == ",":
                group, token = self._token()
            elif token != closer:
                raise self._expected(f"',' or '{closer}'")
        builder.close()

    def _key(self, builder: Builder, group: int, token: str) -> None:
        if group != _TEXT:
            raise self._expected("a key in double quotes")
        builder.add(_unquote(token), self.line, self._column, False)
        if self._token()[1] != ":":
            raise self._expected("':'")

    def _expected(self, what: str) -> NotJsonError:
        return NotJsonError(f"not valid JSON: expected {what}", self.line, self._column)


def _unquote(token: str) -> str:
    if "\\" not in token:
        return token[1:-1]
    text: str = json.loads(token)
    # Go turns half a surrogate pair into U+FFFD, and such a string could not be printed.
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
