"""Splits a file into documents as kubectl does, and hands each to the cheapest reader that is right for it."""

from collections.abc import Callable, Iterator

from qoslint.syntax import limits, lines, sniff
from qoslint.syntax.scalars import is_null
from qoslint.syntax.splitting import split
from qoslint.syntax.tree import Document, Malformed

# Given a document's kind and text, whether it may go unparsed. For a ConfigMapList the kind is ConfigMap.
Skip = Callable[[str, str], bool]

_BAD_SEPARATOR = "only a comment may follow --- on its line"
_SECOND_DOCUMENT = "expected one document, but a second starts here"


def documents(text: str, skip: Skip | None = None) -> Iterator[Document]:
    """Every document of a decoded file that is not empty. What is wrong with one is its `error`; nothing is raised.

    A very long List comes as several documents, each with the List's own fields and some of its items.
    """
    if len(text) > limits.MAX_DOCUMENTS and _is_too_long(text):
        return iter([Document("", 1, error=Malformed(limits.TOO_LONG, 1, 1))])
    if text.lstrip().startswith("{"):
        return _json_stream(text, skip)
    return _yaml_stream(text, 1, skip)


def single(text: str) -> Document:
    """The one document of a file such as a config. That of an empty file has neither a root nor an error."""
    found = documents(text)
    first = next(found, Document(text, 1))
    if first.error is None and (second := next(found, None)):
        return Document(text, 1, error=second.error or Malformed(_SECOND_DOCUMENT, second.line, 1))
    return first


def _is_too_long(text: str) -> bool:
    return text.count("\n") > limits.MAX_LINES or text.count("\n---") > limits.MAX_DOCUMENTS


def _json_stream(text: str, skip: Skip | None) -> Iterator[Document]:
    """Mirrors apimachinery's YAMLOrJSONDecoder, which turns to YAML if the first or second value is not JSON."""
    from qoslint.syntax.builder import RefusedError
    from qoslint.syntax.json_reader import JsonReader, NotJsonError

    reader = JsonReader(text)
    count = 0
    while not reader.at_end():
        offset, line = reader.offset, reader.line
        if count == limits.MAX_DOCUMENTS:
            yield Document("", line, error=Malformed(limits.TOO_LONG, line, 1))
            return
        try:
            yield from filter(_has_content, reader.next_value())
        except RefusedError as error:
            if count < 2 and isinstance(error, NotJsonError):
                yield from _yaml_stream(_rest(text, offset), line, skip)
            else:
                yield Document(text[offset:], line, error=error.malformed)
            return
        count += 1


def _rest(text: str, offset: int) -> str:
    """What JSON left unread. Blanks stand for the start of its line, to keep the columns."""
    rest = text[offset:]
    return rest if rest.startswith("---") else " " * (offset - text.rfind("\n", 0, offset) - 1) + rest


def _yaml_stream(text: str, first_line: int, skip: Skip | None) -> Iterator[Document]:
    for part, line, is_bad_separator in split(text, first_line):
        if is_bad_separator:
            yield Document(part, line, error=Malformed(_BAD_SEPARATOR, line, len("---") + 1))
        elif skip and _may_skip(part, skip):
            yield Document(part, line)
        elif len(part) > limits.BATCH_CHARACTERS:
            yield from _read_long(part, line)
        elif _has_content(document := _read(part, line)):
            yield document


def _may_skip(text: str, skip: Skip) -> bool:
    # Making sure of the kind takes a pass over the text, which is wasted on one that must be parsed anyway.
    likely = sniff.likely_kind(text)
    if likely and not skip(likely, text):
        return False
    kind = sniff.kind_of(text)
    return kind is not None and (kind == likely or skip(kind, text))


def _read(text: str, line: int) -> Document:
    if document := lines.read(text, line):
        return document
    from qoslint.syntax import events

    return events.read(text, line)


def _read_long(text: str, line: int) -> Iterator[Document]:
    from qoslint.syntax.long_lists import batches

    return filter(_has_content, batches(text, line, _read))


def _has_content(document: Document) -> bool:
    if document.root is not None and not is_null(document.root):
        return True
    return document.error is not None or document.ignored_line is not None
