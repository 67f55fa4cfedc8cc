"""Any YAML document, from ruamel.yaml's parser events. Importing this module imports ruamel.yaml, which is slow."""

import re
import warnings
from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from qoslint.syntax import limits, masks, tags, wording
from qoslint.syntax.builder import Builder, RefusedError
from qoslint.syntax.tree import Document, Malformed

try:
    from _ruamel_yaml import CParser
except ImportError:
    CParser = None

_NextEvent = Callable[[], Any]

_NO_CONTENT = re.compile(r"(?:\s++|#[^\r\n\x85\u2028\u2029]*+|(?:\.\.\.|---)(?!\S))*+")
_COLON = re.compile(r"[ \t]*+:")
# Both parsers accept the first of these, and the pure parser the second.
_JSON_ESCAPE = r"\\/|\\(?:u|U0000)[dD][89a-fA-F]"


def read(text: str, line: int) -> Document:
    """The first node of a text that starts at this line of its file and ends with a line break."""
    try:
        return _Reader(text, line).document()
    except RefusedError as error:
        return Document(text, line, error=error.malformed)
    # The pure parser raises the last three for escapes beyond Unicode and the like.
    except (YAMLError, ValueError, OverflowError, AssertionError):
        return Document(text, line, error=wording.control_character(text, line) or Malformed("not valid YAML", line, 1))


def _c_events(source: str) -> _NextEvent:
    next_event: _NextEvent = CParser(source).get_event
    return next_event


def _pure_events(source: str) -> _NextEvent:
    next_event: _NextEvent = iter(YAML(typ="safe", pure=True).parse(source)).__next__
    return next_event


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

    def document(self) -> Document:
        self._refuse_directives()
        parser = _c_events if CParser else _pure_events
        retries = min(limits.MAX_RETRIES, limits.MAX_RETRIED_CHARACTERS // (len(self._text) + 1))
        while True:
            try:
                return self._attempt(parser)
            except MarkedYAMLError as error:
                if retries and self._mask(error):
                    retries -= 1
                elif parser is _c_events and self._suits_pure_parser(error):
                    parser = _pure_events
                else:
                    return Document(self._text, self._first_line, error=self._malformed(error))

    def _refuse_directives(self) -> None:
        """kubectl cuts them off from their document. libyaml would first compare each with every other."""
        start = self._next_content(0)
        if self._source.startswith("%", start):
            problem = "kubectl does not read directives; remove the line that starts with '%'"
            raise RefusedError(problem, *self._place(start))

    def _attempt(self, parser: Callable[[str], _NextEvent]) -> Document:
        if parser is _c_events:
            return self._build(parser(self._source))
        with warnings.catch_warnings(action="ignore"):
            return self._build(parser(self._source))

    def _mask(self, error: MarkedYAMLError) -> bool:
        if not masks.can_mask(self._text) or error.problem_mark is None:
            return False
        before, self._source = self._source, masks.mask(self._source, error.problem or "", error.problem_mark.index)
        self._masked = True
        return before != self._source

    def _suits_pure_parser(self, error: MarkedYAMLError) -> bool:
        return error.problem == "found unexpected ':'" and len(self._text) <= limits.MAX_PURE_CHARACTERS

    def _build(self, next_event: _NextEvent) -> Document:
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
            line, column = self._place(mark.index) if miscounts else (mark.line + first_line, mark.column + 1)
            if kind is events.ScalarEvent:
                value = event.value
                if value and not (event.ctag or event.anchor or self._masked or event.style == '"'):
                    builder.add(value, line, column, not event.style)
                else:
                    self._scalar(builder, event, previous, line, column)
            elif kind is events.MappingStartEvent:
                if event.anchor or event.ctag:
                    line, column = self._place(event.end_mark.index - bool(event.flow_style))
                builder.open({}, line, column, event.anchor)
            elif kind is events.SequenceStartEvent:
                builder.open([], line, column, event.anchor)
            elif kind is events.AliasEvent:
                builder.alias(event.anchor, line, column)
            elif kind is events.DocumentEndEvent or kind is events.StreamEndEvent:
                ignored_line = self._content_after(mark.index)
                return Document(self._text, first_line, builder.root, None, tuple(builder.duplicates), ignored_line)

    def _scalar(self, builder: Builder, event: Any, previous: Any, line: int, column: int) -> None:
        value, plain = masks.unmask(event.value) if self._masked else event.value, not event.style
        if event.style == '"':
            self._check_escapes(event.start_mark.index, event.end_mark.index)
        if event.ctag:
            value, plain = tags.fold(str(event.ctag), value, line, column)
        elif plain and not value and not event.anchor and builder.awaits_value:
            # Between brackets the parsers put a missing value at whatever comes next.
            colon = _COLON.match(self._source, previous.end_mark.index)
            line, column = self._place(colon.end() if colon else previous.end_mark.index)
        builder.scalar(value, line, column, plain, event.anchor)

    def _check_escapes(self, start: int, end: int) -> None:
        token = self._source[start:end]
        if "\\" in token and (escape := re.search(_JSON_ESCAPE, token.replace("\\\\", ".."))):
            problem = "an escaped slash or surrogate is JSON, which kubectl refuses in YAML; write the character itself"
            raise RefusedError(problem, *self._place(start + escape.start()))

    def _next_content(self, index: int) -> int:
        blank = _NO_CONTENT.match(self._source, index)
        return blank.end() if blank else index

    def _content_after(self, index: int) -> int | None:
        start = self._next_content(index)
        return self._place(start)[0] if start < len(self._source) else None

    def _place(self, index: int) -> wording.Place:
        """The line and column of an index into the source. Counts on from the last answer, to stay linear."""
        text, index = self._text, index + self._shift
        last, line, line_break = self._cursor
        if index > last and (breaks := text.count("\n", last, index)):
            line, line_break = line + breaks, text.rfind("\n", last, index)
        elif index <= line_break:
            line, line_break = line - text.count("\n", index, last), text.rfind("\n", 0, index)
        self._cursor = index, line, line_break
        return line, index - line_break

    def _malformed(self, error: MarkedYAMLError) -> Malformed:
        # The end of the text is on a line that belongs to whatever follows.
        index = min(error.problem_mark.index if error.problem_mark else 0, len(self._source) - 1)
        context = min(error.context_mark.index, index) if error.context_mark else index
        before = self._source[self._source.rfind("\n", 0, index) + 1 : index]
        complaint = f"{error.problem} {error.context}"
        if (space := wording.no_break_space(self._source, index)) is not None:
            return Malformed(wording.NO_BREAK_SPACE, *self._place(space))
        return wording.reword(complaint, self._place(index), self._place(context), before, self._source[index])
