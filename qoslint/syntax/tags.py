"""Applies a scalar's tag, such as `!!int`, to its text, so that trees need not carry tags."""

import binascii

from qoslint.syntax.builder import MalformedError
from qoslint.syntax.scalars import resolve

_CORE = "tag:yaml.org,2002:"
_TYPES: dict[str, tuple[type, ...]] = {"null": (type(None),), "bool": (bool,), "int": (int,), "float": (int, float)}


def apply_tag(tag: str, text: str, line: int, column: int) -> tuple[str, bool]:
    """Returns the `value` and `plain` of a node without a tag that go-yaml would read the same way."""
    name = tag.removeprefix(_CORE) if tag.startswith(_CORE) else ""
    if name in _TYPES:
        if type(resolve(text)) not in _TYPES[name]:
            raise MalformedError(f"this value does not fit its tag !!{name}", line, column)
        return text, True
    if name == "binary":
        return _from_base64(text, line, column), False
    return text, text == "<<" and (name == "merge" or tag == "!")


def _from_base64(text: str, line: int, column: int) -> str:
    try:
        return binascii.a2b_base64(text.replace("\n", ""), strict_mode=True).decode("utf-8", "replace")
    except ValueError:
        raise MalformedError("this value is tagged !!binary but is not base64", line, column) from None
