"""CEL's operators and functions: the types that each takes, and what it does to plain Python values."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

from qoslint.check.custom.fields import BOOL, DOUBLE, INT, STRING, CelType
from qoslint.model.quantity import QuantityError, parse

MAX_MATCH_SECONDS = 1


class NoValueError(Exception):
    """Part of an expression has no value. The message completes a sentence that starts with that part."""


class TooCostlyError(Exception):
    """An evaluation was stopped. Unlike a missing value, `||` and `&&` cannot make up for this."""


class Function(NamedTuple):
    call: Callable[..., Any]
    # The result's type, by the types of the arguments with spaces between them. Empty where `type_check` has the rule.
    results: dict[str, CelType]
    is_method: bool | None = False  # None where it can be written either way


def _quantity(text: str) -> int:
    try:
        return parse(text)
    except QuantityError as error:
        raise NoValueError(f"is given text that {error}") from None


def _is_quantity(text: str) -> bool:
    try:
        parse(text)
    except QuantityError:
        return False
    return True


def _matches(text: str, pattern: str) -> bool:
    import regex  # Python's own `re` has no time limit

    if not regex.search(r"\(\?[a-z]*m", pattern):
        # In CEL, `$` does not match before a final line break. Escapes and [classes] are skipped.
        pattern = regex.sub(r"(?s)(?:\\.|\[(?:\\.|[^\]])*+\])(*SKIP)(*FAIL)|\$", r"\\Z", pattern)
    try:
        return regex.search(pattern, text, regex.ASCII, timeout=MAX_MATCH_SECONDS) is not None
    except regex.error as error:
        raise NoValueError(f"has an invalid regular expression: {error}") from None
    except TimeoutError:
        raise TooCostlyError(f"a regular expression takes more than the limit of {MAX_MATCH_SECONDS} s") from None


def _divide(left: float, right: float) -> float:
    """Divides as CEL does: integers round towards zero, and only they cannot be divided by zero."""
    if isinstance(left, float):
        return left / right if right else left * math.copysign(math.inf, right)
    if not right:
        raise NoValueError("divides by zero")
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def _index(collection: Any, key: Any) -> Any:
    if key not in (collection if isinstance(collection, dict) else range(len(collection))):
        raise NoValueError("is not set")
    return collection[key]


def _to_number(convert: Callable[[Any], float]) -> Callable[[Any], float]:
    def call(value: Any) -> float:
        try:
            if "_" not in str(value):  # which only Python allows in a number
                return convert(value)
        except (ValueError, OverflowError):
            pass
        raise NoValueError("is given a value that it cannot convert")

    return call


def _to_string(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _pick(choose: Callable[[list[Any]], Any]) -> Callable[[list[Any]], Any]:
    def call(items: list[Any]) -> Any:
        if not items:
            raise NoValueError("is given an empty list")
        return choose(items)

    return call


def _in_ascii(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: "".join(change(char) if char.isascii() else char for char in text)


_ARITHMETIC = {"int int": INT, "double double": DOUBLE}
_ORDERED = dict.fromkeys(("int int", "double double", "int double", "double int", "string string"), BOOL)
_TEXT_TEST = {"string string": BOOL}
_OF_NUMBERS = {"list of int": INT, "list of double": DOUBLE}

# Operators have the names that cel-python gives them.
FUNCTIONS = {
    "!_": Function(operator.not_, {"bool": BOOL}),
    "-_": Function(operator.neg, {"int": INT, "double": DOUBLE}),
    "_+_": Function(operator.add, {**_ARITHMETIC, "string string": STRING}),
    "_-_": Function(operator.sub, _ARITHMETIC),
    "_*_": Function(operator.mul, _ARITHMETIC),
    "_/_": Function(_divide, _ARITHMETIC),
    "_%_": Function(lambda left, right: left - _divide(left, right) * right, {"int int": INT}),
    "_<_": Function(operator.lt, _ORDERED),
    "_<=_": Function(operator.le, _ORDERED),
    "_>_": Function(operator.gt, _ORDERED),
    "_>=_": Function(operator.ge, _ORDERED),
    "_==_": Function(operator.eq, {}),
    "_!=_": Function(operator.ne, {}),
    "_in_": Function(lambda item, collection: item in collection, {}),
    "_[_]": Function(_index, {}),
    "size": Function(len, {"string": INT}, is_method=None),
    "int": Function(_to_number(int), dict.fromkeys(("int", "double", "string"), INT)),
    "double": Function(_to_number(float), dict.fromkeys(("int", "double", "string"), DOUBLE)),
    "string": Function(_to_string, dict.fromkeys(("int", "bool", "string"), STRING)),
    "quantity": Function(_quantity, {"string": INT}),
    "isQuantity": Function(_is_quantity, {"string": BOOL}),
    "contains": Function(operator.contains, _TEXT_TEST, is_method=True),
    "startsWith": Function(str.startswith, _TEXT_TEST, is_method=True),
    "endsWith": Function(str.endswith, _TEXT_TEST, is_method=True),
    "matches": Function(_matches, _TEXT_TEST, is_method=None),
    "lowerAscii": Function(_in_ascii(str.lower), {"string": STRING}, is_method=True),
    "upperAscii": Function(_in_ascii(str.upper), {"string": STRING}, is_method=True),
    "trim": Function(str.strip, {"string": STRING}, is_method=True),
    "split": Function(
        lambda text, mark: text.split(mark) if mark else list(text),
        {"string string": CelType("list", STRING)},
        is_method=True,
    ),
    "sum": Function(sum, _OF_NUMBERS, is_method=True),
    "min": Function(_pick(min), _OF_NUMBERS, is_method=True),
    "max": Function(_pick(max), _OF_NUMBERS, is_method=True),
}
