"""Hides characters that kubectl reads as text, but that ruamel.yaml's parsers refuse or misread.

A mask is one private-use character put in place of another, so every position stays true.
"""

import re

_BOM = "\U0010fffb"
_COLON = "\U0010fffc"
_BACKSLASH = "\U0010fffd"
# Inside a word, a colon is ordinary text in every context.
_INNER_COLON = r"""(?<![\s"'\[\]{},]):(?![ \t\r\n\x85\u2028\u2029])"""
_REST_OF_QUOTE = r'(?s)(?:[^"\\]++|\\.)*+'


def can_mask(text: str) -> bool:
    """Says whether masks are safe to use: the text must not have the mask characters already."""
    return not any(taken in text for taken in (_BOM, _COLON, _BACKSLASH, "\\U0010"))


def mask_boms(text: str) -> str:
    """Hides byte order marks. libyaml skips one at the start of any line, but go-yaml skips only the first."""
    return text.replace("\ufeff", _BOM) if "\ufeff" in text and can_mask(text) else text


def mask(text: str, problem: str, index: int) -> str:
    """Returns the text with this problem hidden, or unchanged if kubectl has the problem too."""
    if problem == "found unexpected ':'":  # as in [http://x] and {image: nginx:1.25}
        return re.sub(_INNER_COLON, _COLON, text)
    if "unknown escape" not in problem:
        return text
    # The pure parser points one character further than the C parser.
    start = text.find("\\'", index - 1, index + 2)
    if start < 0 or not (rest := re.compile(_REST_OF_QUOTE).match(text, start)):
        return text
    masked = re.sub(r"\\.", lambda escape: _BACKSLASH + "'" if escape[0] == "\\'" else escape[0], rest[0])
    return text[:start] + masked + text[rest.end() :]


def unmask(value: str) -> str:
    return value.replace(_BOM, "\ufeff").replace(_COLON, ":").replace(_BACKSLASH, "")
