"""Tells a document's kind without parsing it, where the text leaves no doubt.

In a block mapping every key starts a line at the mapping's margin. If all lines there start with a-z (or are dashes
and comments), no key is quoted, merged or aliased, so the real `kind` is among the lines that look like one.
"""

import re

_FIRST_KEY = re.compile(r"(?: *+(?:#.*+)?\n)*+[a-z]\w*+:[ \n]")
# Lines at the margin that name a kind or items, or that could hide them.
_KIND_OR_ITEMS = re.compile(r"\n(?=[^ #\-a-hjl-z\n])(?:kind: ++(\w++)(?: *+(?=\n)| ++#)|kind|items|[^ik])")
_FIRST_DASH = r"\nitems: *+\n( {0,8}+)- "


def kind_of(text: str) -> str | None:
    """Returns the kind of the object in this text, or of every item in a list such as ConfigMapList."""
    if not _FIRST_KEY.match(text):
        return None
    text = "\n" + text
    first = _KIND_OR_ITEMS.search(text)
    if first is None or has_rare_breaks(text):
        return None
    second = _KIND_OR_ITEMS.search(text, first.end())
    if second is None:
        return first[1] if first[1] and not first[1].endswith("List") else None
    kind = first[1] or second[1]
    if not kind or not kind.endswith("List") or _KIND_OR_ITEMS.search(text, second.end()):
        return None
    return _item_kind(kind.removesuffix("List"), text)


def likely_kind(text: str) -> str:
    """Guesses the kind from the first few lines. The guess may be wrong or empty."""
    start = text.find("\nkind: ", 0, 200)
    kind = text[start + len("\nkind: ") : text.find("\n", start + 1)] if start >= 0 else ""
    return kind if kind.isalnum() and not kind.endswith("List") else ""


def has_rare_breaks(text: str) -> bool:
    """Says whether the text has a character other than LF that YAML takes for a line break."""
    return "\r" in text or (not text.isascii() and ("\x85" in text or "\u2028" in text or "\u2029" in text))


def _item_kind(kind: str, text: str) -> str | None:
    """Returns the kind if every item surely has it, or names none. Looks at the items' margin as `kind_of` does."""
    dash = re.search(_FIRST_DASH, text)
    if dash is None or not kind or kind.endswith("List"):
        return None
    doubtful = rf"\n{dash[1]}(?:-(?! [a-z])|[- ] (?=[^ #\-a-hjl-z\n])(?!kind: {kind}\n)(?:kind|items|[^ik]))"
    return None if re.search(doubtful, text) else kind
