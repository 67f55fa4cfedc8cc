"""Cuts a YAML stream as apimachinery's YAMLReader does: at every line that starts with three dashes."""

from collections.abc import Iterator


def split(text: str, line: int) -> Iterator[tuple[str, int, bool]]:
    """Yields each part, its first line, and whether it is a separator that kubectl refuses. Parts end in a newline."""
    if not text.endswith("\n"):
        text += "\n"
    start = 0
    while start < len(text):
        end = text.find("\n---", start) + 1 or len(text)
        # A separator that ends no document is left in the next one, for the YAML parser to read.
        if text.startswith("---", start):
            body = text.index("\n", start) + 1
            separator = text[start:body]
            if bad := _is_bad(separator):
                yield separator, line, True
            if bad or _can_drop_separator(separator, text[body:end]):
                start, line = body, line + 1
        if start < end:
            yield text[start:end], line, False
        if end == len(text):
            return
        line += text.count("\n", start, end)
        start = text.index("\n", end) + 1
        if start - end > len("---\n") and _is_bad(text[end:start]):
            yield text[end:start], line, True
        line += 1


def _is_bad(separator: str) -> bool:
    return separator[3:].lstrip()[:1] not in ("", "#")


def _can_drop_separator(separator: str, body: str) -> bool:
    """Says whether the body means the same to YAML without the separator before it."""
    ordinary = separator[3] in " \n" and separator[:-1].isprintable()
    return ordinary and not body.startswith(("\ufeff", "...")) and "\n..." not in body
