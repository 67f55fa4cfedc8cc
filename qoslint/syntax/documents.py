"""Splits a file into documents as kubectl does, and hands each to the cheapest reader that is right for it."""

from collections.abc import Callable, Iterator

from qoslint.syntax.builder import RefusedError
from qoslint.syntax.scalars import is_null
from qoslint.syntax.tree import Document, Malformed

Skip = Callable[[str, str], bool]

_BAD_SEPARATOR = "only a comment may follow --- on its line"


def documents(text: str, skip: Skip | None = None) -> Iterator[Document]:
    """Every document of a decoded file that is not empty."""
    if text.lstrip().startswith("{"):
        return _json_stream(text, skip)
    return _yaml_stream(text, 1, skip)


def single(text: str) -> Document:
    """The one document of a file such as a config."""
    return next(documents(text), Document(text, 1))


def _json_stream(text: str, skip: Skip | None) -> Iterator[Document]:
    from qoslint.syntax.json_reader import JsonReader, NotJsonError

    reader = JsonReader(text)
    count = 0
    while not reader.at_end():
        offset, line = reader.offset, reader.line
        try:
            yield reader.document()
        except RefusedError as error:
            if count < 2 and isinstance(error, NotJsonError):
                yield from _yaml_stream(text[offset:], line, skip)
            else:
                yield Document(text[offset:], line, error=error.malformed)
            return
        count += 1


def _yaml_stream(text: str, line: int, skip: Skip | None) -> Iterator[Document]:
    from qoslint.syntax import events

    for index, part in enumerate(("\n" + text).split("\n---")):
        head, _, body = part.partition("\n")
        if index:
            if head.strip()[:1] not in ("", "#"):
                yield Document("---" + head, line, error=Malformed(_BAD_SEPARATOR, line, 4))
            line += 1
        document = events.read(body + "\n", line)
        if document.error or (document.root and not is_null(document.root)):
            yield document
        line += part.count("\n")
