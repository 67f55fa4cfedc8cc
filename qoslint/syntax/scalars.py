"""Works out what a YAML scalar means to kubectl, which resolves it with go-yaml v2 and then converts it to JSON."""

import re
from functools import lru_cache

from qoslint.syntax.limits import MAX_NUMBER_CHARACTERS
from qoslint.syntax.tree import Node

Scalar = str | int | float | bool | None

_INFINITY = float("inf")
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
# JSON cannot carry these, so kubectl refuses them as values.
NOT_FINITE: dict[str, float] = {
    **{sign + word: float(sign + "inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
    **dict.fromkeys((".nan", ".NaN", ".NAN"), float("nan")),
}
_WORDS: dict[str, Scalar] = {
    **dict.fromkeys(("y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"), True),
    **dict.fromkeys(("n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"), False),
    **dict.fromkeys(_NULLS),
    **NOT_FINITE,
}
_NUMBER_STARTS = frozenset("+-.0123456789")
_INT64 = range(-(2**63), 2**63)

# Left for `re` to compile on first use, which most runs never reach.
_INTEGER = r"([-+]?)(?:0[xX]([0-9a-fA-F]++)|0[bB]([01]++)|0[oO]?([0-7]++)|([1-9][0-9]*+|0))"
_BASES = {2: 16, 3: 2, 4: 8, 5: 10}  # by group
_FLOAT = r"[-+]?(?:\.[0-9]++|[0-9]++(?:\.[0-9]*+)?)(?:[eE][-+]?[0-9]++)?"
_FRACTION = r"\.[0-9](?:_?[0-9])*+(?:[eE][-+]?[0-9](?:_?[0-9])*+)?"


def scalar(node: Node) -> Scalar:
    """Returns the value that kubectl sends for a scalar. JSON has one kind of number: `1.0` and `1e3` are integers."""
    text = node.value
    if not isinstance(text, str):
        raise TypeError("a mapping or a sequence is not a scalar")
    if not node.plain:
        return text
    if text[:1] not in _NUMBER_STARTS:
        return _WORDS.get(text, text)
    return _number_or_text(text)


@lru_cache(maxsize=1024)
def _number_or_text(text: str) -> Scalar:
    value = resolve(text)
    if isinstance(value, str) or value is None or text in NOT_FINITE:
        return value
    return _through_json(value)


def is_null(node: Node) -> bool:
    """Says whether a node is null. It may be a mapping or a list too."""
    return node.plain and node.value in _NULLS


def number_text(value: int | float) -> str:
    """Writes a number as Go's encoding/json does."""
    text = repr(value)
    mantissa, _, exponent = text.partition("e")
    if not exponent:
        return text.removesuffix(".0")
    power = int(exponent)
    if not -7 < power < 21:
        return f"{mantissa}e{power:+}"
    sign, digits = "-" if value < 0 else "", mantissa.lstrip("-").replace(".", "")
    return sign + (digits.ljust(power + 1, "0") if power > 0 else "0." + "0" * (-power - 1) + digits)


def to_data(node: Node) -> object:
    """Converts a tree to plain dicts, lists and scalars. The readers' limits bound its depth and size."""
    if isinstance(node.value, dict):
        return {key: to_data(child) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [to_data(child) for child in node.value]
    return scalar(node)


def resolve(text: str) -> Scalar:
    """Returns the value that go-yaml gives an unquoted scalar."""
    if text[:1] not in _NUMBER_STARTS or text in _WORDS:
        return _WORDS.get(text, text)
    if len(text) < 19 and text.isdigit() and text.isascii() and (text[0] != "0" or text == "0"):
        return int(text)
    # The usual quantity, such as 100m or 1Gi, ends in a letter that no number ends in.
    if text[-1] in "imkKMG" or len(text) > MAX_NUMBER_CHARACTERS:
        return text
    number = _number(text)
    return text if number is None else number


def key_text(text: str) -> str | None:
    """Returns the JSON key for an unquoted YAML key, or None if kubectl refuses it (sigs.k8s.io/yaml)."""
    value = resolve(text)
    if isinstance(value, str) or value is None:
        return value
    if isinstance(value, float):
        return _float_key(value)
    return str(value).lower() if value in _INT64 else None


def _number(text: str) -> int | float | None:
    if text[0] == ".":
        return _finite(text) if re.fullmatch(_FRACTION, text) else None
    text = text.replace("_", "")
    if (integer := _integer(text)) is not None:
        return integer
    return _finite(text) if re.fullmatch(_FLOAT, text) else None


def _integer(text: str) -> int | None:
    match = re.fullmatch(_INTEGER, text)
    if match is None or match.lastindex is None:
        return None
    sign, digits = match[1], match[match.lastindex]
    value = int(sign + digits, _BASES[match.lastindex])
    return value if value in _INT64 or (not sign and value < 2**64) else None


def _finite(text: str) -> float | None:
    value = float(text)
    return None if abs(value) == _INFINITY else value


def _through_json(value: int | float) -> int | float:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e21:
        value = int(number_text(value))
    return value if isinstance(value, float) or value in _INT64 else float(value)


def _float_key(value: float) -> str:
    """Writes a number that is used as a key, as Go's `FormatFloat(value, 'g', -1, 32)` does."""
    from array import array

    narrow = array("f", [value])[0]
    candidates = (f"{narrow:.{places}e}" for places in range(9))
    shortest = next((text for text in candidates if array("f", [float(text)])[0] == narrow), "nan")
    if "e" not in shortest:
        return shortest.replace("inf", ".inf").replace("nan", ".nan")
    return number_text(float(shortest)) if -5 < int(shortest.partition("e")[2]) < 6 else shortest
