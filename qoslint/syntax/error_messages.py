"""Rewrites a YAML parser's error as a message that says what to fix, and that never quotes the document."""

import re

from qoslint.syntax.tree import Malformed

Position = tuple[int, int]  # line and column

# All that YAML does not allow, written as ranges that are quick to compile.
_CONTROL = r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]"
_TAB = "tab used for indentation; YAML allows only spaces"
NO_BREAK_SPACE = "this is a no-break space (U+00A0), which YAML reads as a letter; type a plain space"
_MISALIGNED = "this does not continue the {} that starts on line {{}}; check its indentation and quotes"

# Part of either parser's error, and our message for it. The first match is used. {} is the line of the error's context.
_MESSAGES = (
    ("tab character", _TAB),
    ("cannot start any token", "an unquoted value cannot start with this character; quote the value"),
    ("mapping values are not allowed", "unexpected ':'; check this line's indentation, or quote a value that has ': '"),
    ("sequence entries are not allowed", "unexpected '-'; start a list on a line of its own, or quote the value"),
    ("mapping keys are not allowed", "unexpected '?'; quote the value"),
    ("simple key", "expected ':' after the key on line {}"),
    ("escape", "invalid escape in double quotes; double the backslash, or use single quotes"),
    ("hexdecimal", "invalid escape in double quotes; double the backslash, or use single quotes"),
    ("quoted scalar", "the quote opened on line {} is never closed"),
    ("block mapping", _MISALIGNED.format("mapping")),
    ("block collection", _MISALIGNED.format("list")),
    ("flow sequence", "expected ',' or ']' in the list opened on line {}"),
    ("flow mapping", "expected ',' or '}}' in the mapping opened on line {}"),
    ("unexpected ':'", "unexpected ':' inside brackets; quote the value"),
    ("block scalar", "only an indentation digit, '+', '-' or a comment may follow '|' or '>'"),
    ("an anchor", "an anchor's name may hold only letters, digits, '-' and '_'; quote a value that starts with '&'"),
    ("an alias", "an alias's name may hold only letters, digits, '-' and '_'; quote a value that starts with '*'"),
    ("directive", "an unquoted line cannot start with '%'"),
    ("tag", "invalid tag; quote a value that starts with '!'"),
    ("node content", "expected a value here"),
)


def reword(complaint: str, place: Position, context: Position, before: str, at: str) -> Malformed:
    """Returns our message for an error. `before` is the line up to the error, and `at` is the character there."""
    if at == "\t" and not before.strip(" \t-"):
        return Malformed(_TAB, *place)
    message = next((message for part, message in _MESSAGES if part in complaint), "not valid YAML")
    # The parser notices these far below their cause.
    if "simple key" in complaint or "never closed" in message:
        place = context
    return Malformed(message.format(context[0]), *place)


def find_no_break_space(text: str, index: int) -> int | None:
    """Finds one that is used as a space, on the error's line or the one before. Text from web pages has them."""
    start = text.rfind("\n", 0, max(text.rfind("\n", 0, index), 0)) + 1
    match = re.compile(r"(?m)(?:^ *-?|:)\xa0").search(text, start, index + 1)
    return match and match.end() - 1


def find_control_character(text: str, first_line: int) -> Malformed | None:
    """Finds the first character that YAML allows nowhere, not even in a comment."""
    match = re.search(_CONTROL, text)
    if match is None:
        return None
    line = first_line + text.count("\n", 0, match.start())
    column = match.start() - text.rfind("\n", 0, match.start())
    return Malformed(f"the control character U+{ord(match[0]):04X} is not allowed in YAML", line, column)
