"""Writes the patch that --diff prints, in git's format. It is printable text, and shows nothing of a Secret."""

import os
from collections.abc import Iterable, Iterator

from qoslint.fix.drafts import Draft
from qoslint.report.patch_context import ContextLines
from qoslint.report.patch_delta import binary_hunk
from qoslint.syntax.encoding import encoding_of
from qoslint.workspace import Workspace

_ESCAPES = {ord('"'): '\\"', ord("\\"): "\\\\"}


def patch(drafts: Iterable[Draft]) -> str:
    top = Workspace().repository_top() or os.getcwd()  # git reads a patch's paths from there
    return "".join(line for draft in drafts for line in _file_patch(draft, top))


def _file_patch(draft: Draft, top: str) -> Iterator[str]:
    path = os.path.realpath(draft.path)  # to git a link is not the file that it leads to
    if os.path.splitdrive(path)[0] == os.path.splitdrive(top)[0]:
        path = os.path.relpath(path, top)
    old, new = (_quote_path(f"{side}/{path.replace(os.sep, '/')}") for side in "ab")
    yield f"diff --git {old} {new}\n"
    hunks = _hunks(draft) if encoding_of(draft.original)[1] == "utf-8" else None
    if hunks is None:
        yield from binary_hunk(draft, top)
    else:
        end = "\t\n" if " " in path else "\n"
        yield from (f"--- {old}{end}", f"+++ {new}{end}", *hunks)


def _quote_path(name: str) -> str:
    """Quotes a path as git does under core.quotePath."""
    escaped = "".join(
        _ESCAPES.get(byte) or (chr(byte) if 32 <= byte < 127 else f"\\{byte:03o}") for byte in os.fsencode(name)
    )
    return name if escaped == name else f'"{escaped}"'


def _hunks(draft: Draft) -> list[str] | None:
    """Returns the hunks, or None if git needs a line that must not be shown. An edit never adds or removes a line."""
    before, after = _split_lines(draft.original), _split_lines(draft.data)
    context = ContextLines(before)
    spans: list[range] = []
    for number in (number for number, line in enumerate(before) if line != after[number]):
        span = context.around(number)
        if span is None:
            return None
        if spans and span.start <= spans[-1].stop:
            last = spans.pop()
            span = range(last.start, max(last.stop, span.stop))
        spans.append(span)
    return [line for span in spans for line in _hunk(before, after, span)]


def _split_lines(data: bytes) -> list[str]:
    *whole, last = data.decode(errors="surrogateescape").split("\n")
    return [f"{line}\n" for line in whole] + ([last] if last else [])


def _hunk(before: list[str], after: list[str], span: range) -> Iterator[str]:
    yield f"@@ -{span.start + 1},{len(span)} +{span.start + 1},{len(span)} @@\n"
    added: list[str] = []
    for number in span:
        if before[number] == after[number]:
            yield from (*added, _patch_line(" ", before[number]))
            added = []
        else:
            yield _patch_line("-", before[number])
            added.append(_patch_line("+", after[number]))
    yield from added


def _patch_line(mark: str, line: str) -> str:
    return mark + line if line.endswith("\n") else f"{mark}{line}\n\\ No newline at end of file\n"
