"""What one line of everyday block YAML holds, whatever stands around it."""

from qoslint.syntax import inline, limits
from qoslint.syntax.inline import SPECIAL_STARTS, UnusualError

# The forms of a value other than a scalar on one line, whose form is its node's `plain`.
BELOW = "on the lines below, or else null"
FLOW = "between brackets"
BLOCK = "a block scalar"

# A line's level, its dash's column (or 0), its key and the key's column, and its value's text, column and form.
# The level is twice the column the line starts in, plus one for a dash: a list may share its parent key's column.
Shape = tuple[int, int, str | None, int, str, int, bool | str]
_BLANK: Shape = (0, 0, None, 0, "", 0, BELOW)

# No column holds more than two levels, so nothing read here can pass the depth limit.
_MAX_COLUMN = (limits.MAX_DEPTH - inline.MAX_FLOW_DEPTH) // 2 - 1
_MAX_REMEMBERED = 16_384
_MAX_REMEMBERED_LENGTH = 200

# Manifests repeat most of their lines, and the part before the colon of nearly all the others.
known: dict[str, Shape] = {}
_known_heads: dict[str, tuple[int, int, str, int, int]] = {}


def shape_of(line: str) -> Shape:
    """Work out a line that is not `known`. Raises UnusualError."""
    # This also turns away tabs, byte order marks and the rarer line breaks.
    if not line.isprintable():
        raise UnusualError
    head, _, rest = line.partition(": ")
    if rest and (start := _known_heads.get(head)) and rest[0] not in " #":
        level, dash, key, key_column, column = start
        form: bool | str = True
        if rest[0] in SPECIAL_STARTS or " " in rest or rest[-1] == ":":
            rest, form = _value(rest)
        shape: Shape = level, dash, key, key_column, rest, column, form
    else:
        shape = _take_apart(line)
    if len(line) <= _MAX_REMEMBERED_LENGTH:
        if len(known) >= _MAX_REMEMBERED:
            known.clear()
        known[line] = shape
    return shape


def _take_apart(line: str) -> Shape:
    body = line.lstrip(" ")
    if not body or body[0] == "#":
        return _BLANK
    dash = 0
    if body[:2] in ("- ", "-"):
        dash, body = len(line) - len(body) + 1, body[1:].lstrip(" ")
    column = len(line) - len(body) + 1
    level = 2 * dash + 1 if dash else 2 * column
    if column > _MAX_COLUMN or line.startswith(("---", "...")):
        raise UnusualError
    key, length = _key(body)
    if key is None and not dash:
        raise UnusualError
    if key is not None:
        if len(_known_heads) >= _MAX_REMEMBERED:
            _known_heads.clear()
        _known_heads[line[: column + length - 2]] = level, dash, key, column, column + length + 1
    rest = body[length:].lstrip(" ")
    if not rest or rest[0] == "#":
        return level, dash, key, column, "", dash + 1 if key is None else column + length, BELOW
    value, form = _value(rest)
    return level, dash, key, column, value, len(line) - len(rest) + 1, form


def _key(body: str) -> tuple[str | None, int]:
    """The key that starts the text, and its length with the colon."""
    if not body or body[0] in "#[{|>":
        return None, 0
    if body[0] in "'\"":
        end = inline.quoted_length(body)
        return (inline.key(body[:end]), end + 1) if end and body[end : end + 2] in (":", ": ") else (None, 0)
    head, colon, _ = (body + " ").partition(": ")
    if not colon or " #" in head:
        return None, 0
    if not head or head.endswith("  "):
        raise UnusualError
    return inline.key(inline.scalar(head)[0]), len(head) + 1


def _value(text: str) -> tuple[str, bool | str]:
    if text[0] in "[{":
        return "", FLOW
    if text[0] in "|>":
        return text.partition(" #")[0].rstrip(" "), BLOCK
    return inline.scalar(text)
