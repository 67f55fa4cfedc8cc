"""Reads any YAML document with ruamel.yaml's parser. That library is slow to import, so import this module late."""

import re
import warnings
from collections.abc import Callable
from typing import Any

from _ruamel_yaml import CParser
from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from qoslint.syntax import error_messages, limits, masks, tags
from qoslint.syntax.builder import Builder, MalformedError
from qoslint.syntax.tree import Document, Malformed

_NO_CONTENT = re.compile(r"(?:\s++|#[^\r\n\x85\u2028\u2029]*+|(?:\.\.\.|---)(?!\S))*+")
_COLON = re.compile(r"[ \t]*+:")
# Both parsers accept the first of these, and the pure parser the second.
_JSON_ESCAPE = r"\\/|\\(?:u|U0000)[dD][89a-fA-F]"


def read(text: str, line: int) -> Document:
    """Reads the first document of a text that starts at this line of its file and ends with a line break."""
    try:
        return _Reader(text, line).read()
    except MalformedError as error:
        return Document(text, line, error=error.malformed)
    # The pure parser raises the last three for escapes beyond Unicode and the like.
    except (YAMLError, ValueError, OverflowError, AssertionError):
        cause = error_messages.find_control_character(text, line)
        return Document(text, line, error=cause or Malformed("not valid YAML", line, 1))


class _Reader:
    def __init__(self, text: str, first_line: int) -> None:
        self._text = text
        self._first_line = first_line
        # What the parser sees: the text without byte order marks in front, and with masks if it needs them.
        bare = text.lstrip("\ufeff")
        self._source = masks.mask_boms(bare)
        self._shift = len(text) - len(self._source)
        self._masked = self._source != bare
        self._cursor = 0, first_line, -1  # an index, its line, and the index of the line break before it

    def read(self) -> Document:
        self._refuse_directives()
        use_pure_parser = False
        retries = min(limits.MAX_RETRIES, limits.MAX_RETRIED_CHARACTERS // (len(self._text) + 1))
        while True:
            try:
                return self._parse_in_python() if use_pure_parser else self._build(CParser(self._source).get_event)
            except MarkedYAMLError as error:
                if retries and self._mask(error):
                    retries -= 1
                elif not use_pure_parser and self._suits_pure_parser(error):
                    use_pure_parser = True
                else:
                    return Document(self._text, self._first_line, error=self._describe_error(error))

    def _refuse_directives(self) -> None:
        """Refuses `%` lines, which kubectl cuts off from their document. libyaml is very slow on many of them."""
        start = self._next_content(0)
        if self._source.startswith("%", start):
            problem = "kubectl does not read directives; remove the line that starts with '%'"
            raise MalformedError(problem, *self._position(start))

    def _parse_in_python(self) -> Document:
        """Uses ruamel.yaml's pure parser, which accepts a few documents that kubectl reads and the C parser refuses."""
        with warnings.catch_warnings(action="ignore"):
            return self._build(iter(YAML(typ="safe", pure=True).parse(self._source)).__next__)

    def _mask(self, error: MarkedYAMLError) -> bool:
        """Hides what the parser wrongly refused, and says whether there was any such thing."""
        if not masks.can_mask(self._text) or error.problem_mark is None:
            return False
        before, self._source = self._source, masks.mask(self._source, error.problem or "", error.problem_mark.index)
        self._masked = True
        return before != self._source

    def _suits_pure_parser(self, error: MarkedYAMLError) -> bool:
        return error.problem == "found unexpected ':'" and len(self._text) <= limits.MAX_PURE_CHARACTERS

    def _build(self, next_event: Callable[[], Any]) -> Document:
        builder = Builder()
        first_line = self._first_line
        # The parsers also count these as line breaks, and do not count a byte order mark.
        miscounts = any(odd in self._text for odd in "\r\x85\u2028\u2029\ufeff")
        event = None
        while True:
            previous, event = event, next_event()
            kind = type(event)
            if kind is events.MappingEndEvent or kind is events.SequenceEndEvent:
                builder.close()
                continue
            mark = event.start_mark
            line, column = self._position(mark.index) if miscounts else (mark.line + first_line, mark.column + 1)
            if kind is events.ScalarEvent:
                value = event.value
                if value and not (event.ctag or event.anchor or self._masked or event.style == '"'):
                    builder.add(value, line, column, not event.style)
                else:
                    self._add_scalar(builder, event, previous, line, column)
            elif kind is events.MappingStartEvent:
                if event.anchor or event.ctag:
                    line, column = self._position(event.end_mark.index - bool(event.flow_style))
                builder.open({}, line, column, event.anchor)
            elif kind is events.SequenceStartEvent:
                builder.open([], line, column, event.anchor)
            elif kind is events.AliasEvent:
                builder.alias(event.anchor, line, column)
            elif kind is events.DocumentEndEvent or kind is events.StreamEndEvent:
                ignored_line = self._content_after(mark.index)
                return builder.document(self._text, first_line, ignored_line)

    def _add_scalar(self, builder: Builder, event: Any, previous: Any, line: int, column: int) -> None:
        value, plain = masks.unmask(event.value) if self._masked else event.value, not event.style
        if event.style == '"':
            self._check_escapes(event.start_mark.index, event.end_mark.index)
        if event.ctag:
            value, plain = tags.apply_tag(str(event.ctag), value, line, column)
        elif plain and not value and not event.anchor and builder.awaits_value:
            # Between brackets the parsers put a missing value at whatever comes next.
            colon = _COLON.match(self._source, previous.end_mark.index)
            line, column = self._position(colon.end() if colon else previous.end_mark.index)
        builder.scalar(value, line, column, plain, event.anchor)

    def _check_escapes(self, start: int, end: int) -> None:
        token = self._source[start:end]
        if "\\" in token and (escape := re.search(_JSON_ESCAPE, token.replace("\\\\", ".."))):
            problem = "an escaped slash or surrogate is JSON, which kubectl refuses in YAML; write the character itself"
            raise MalformedError(problem, *self._position(start + escape.start()))

    def _next_content(self, index: int) -> int:
        blank = _NO_CONTENT.match(self._source, index)
        return blank.end() if blank else index

    def _content_after(self, index: int) -> int | None:
        start = self._next_content(index)
        return self._position(start)[0] if start < len(self._source) else None

    def _position(self, index: int) -> error_messages.Position:
        """Returns the line and column of an index. Counts from the previous answer, so the total cost is linear."""
        text, index = self._text, index + self._shift
        last, line, line_break = self._cursor
        if index > last and (breaks := text.count("\n", last, index)):
            line, line_break = line + breaks, text.rfind("\n", last, index)
        elif index <= line_break:
            line, line_break = line - text.count("\n", index, last), text.rfind("\n", 0, index)
        self._cursor = index, line, line_break
        return line, index - line_break

    def _describe_error(self, error: MarkedYAMLError) -> Malformed:
        # The end of the text is on a line that belongs to whatever follows.
        index = min(error.problem_mark.index if error.problem_mark else 0, len(self._source) - 1)
        context = min(error.context_mark.index, index) if error.context_mark else index
        before = self._source[self._source.rfind("\n", 0, index) + 1 : index]
        complaint = f"{error.problem} {error.context}"
        if (space := error_messages.find_no_break_space(self._source, index)) is not None:
            return Malformed(error_messages.NO_BREAK_SPACE, *self._position(space))
        position, context_position = self._position(index), self._position(context)
        return error_messages.reword(complaint, position, context_position, before, self._source[index])
