"""Any YAML document, from ruamel.yaml's parser events. Importing this module imports ruamel.yaml, which is slow."""

from collections.abc import Callable
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from qoslint.syntax import tags
from qoslint.syntax.builder import Builder, RefusedError
from qoslint.syntax.tree import Document, Malformed

try:
    from _ruamel_yaml import CParser
except ImportError:
    CParser = None

NextEvent = Callable[[], Any]


def read(text: str, line: int) -> Document:
    """The first node of a text that starts at this line of its file."""
    try:
        try:
            return _build(text, line, _c_events(text) if CParser else _pure_events(text))
        except MarkedYAMLError as error:
            if error.problem != "found unexpected ':'":
                raise
            return _build(text, line, _pure_events(text))
    except RefusedError as error:
        return Document(text, line, error=error.malformed)
    except MarkedYAMLError as error:
        mark = error.problem_mark
        return Document(text, line, error=Malformed(error.problem, mark.line + line, mark.column + 1))
    except (YAMLError, UnicodeError):
        return Document(text, line, error=Malformed("control characters are not allowed", line, 1))


def _c_events(text: str) -> NextEvent:
    next_event: NextEvent = CParser(text).get_event
    return next_event


def _pure_events(text: str) -> NextEvent:
    next_event: NextEvent = iter(YAML(typ="safe", pure=True).parse(text)).__next__
    return next_event


def _build(text: str, first: int, next_event: NextEvent) -> Document:
    builder = Builder()
    while True:
        event = next_event()
        kind = type(event)
        mark = event.start_mark
        line, column = mark.line + first, mark.column + 1
        if kind is events.ScalarEvent:
            value, plain = event.value, not event.style
            if event.tag:
                value, plain = tags.fold(str(event.tag), value, line, column)
            builder.scalar(value, line, column, plain, event.anchor)
        elif kind is events.MappingStartEvent:
            builder.open({}, line, column, event.anchor)
        elif kind is events.SequenceStartEvent:
            builder.open([], line, column, event.anchor)
        elif kind is events.MappingEndEvent or kind is events.SequenceEndEvent:
            builder.close()
        elif kind is events.AliasEvent:
            builder.alias(event.anchor, line, column)
        elif kind is events.DocumentEndEvent or kind is events.StreamEndEvent:
            return Document(text, first, builder.root, None, tuple(builder.duplicates))
