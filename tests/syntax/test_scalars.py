"""The expected values are what kubectl 1.34 printed."""

import pytest

from qoslint.syntax.documents import single
from qoslint.syntax.scalars import is_null, number_text, scalar, to_data
from qoslint.syntax.tree import Node


def value_of(text: str) -> Node:
    root = single(f"x: {text}\n").root
    assert root
    assert isinstance(root.value, dict)
    return root.value["x"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("y", True), ("Off", False), ("yEs", "yEs"), ("~", None), ("", None), ("'yes'", "yes")],
        *[("0", 0), ("010", 8), ("0O7", 7), ("09", 9), ("+0x1", 1), ("-0b11", -3), ("1_000", 1000), ("0o", "0o")],
        *[("1.", 1), ("1E3", 1000), ("-0.0", 0), (".5_0", 0.5), ("._5", "._5"), ("1e21", 1e21), ("1e999", "1e999")],
        *[("100m", "100m"), ("12:30", "12:30"), ("1\u0661", "1\u0661"), ("0xFFFFFFFFFFFFFFFFF", "0xFFFFFFFFFFFFFFFFF")],
        *[("!!int '3'", 3), ("!!float 3", 3), ("!!str 3", "3"), ("! 3", "3"), ("!foo 3", "3"), ("!!null", None)],
        *[("!!bool 'yes'", True), ("!!binary aGk=", "hi"), ("!!str", "")],
    ],
)
def test_scalar(text: str, expected: object) -> None:
    assert repr(scalar(value_of(text))) == repr(expected)


@pytest.mark.parametrize("digits", [400, 100_000])
def test_a_number_too_long_for_a_float_is_text(digits: int) -> None:
    assert scalar(value_of("1" * digits)) == "1" * digits


@pytest.mark.parametrize(
    ("text", "null"), [("", True), ("NULL", True), ("''", False), ("'null'", False), ("{}", False), ("[]", False)]
)
def test_is_null(text: str, null: bool) -> None:
    assert is_null(value_of(text)) is null


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *[(7, "7"), (0.5, "0.5"), (2.0, "2"), (1e-6, "0.000001"), (-1.5e-5, "-0.000015"), (1e-7, "1e-7")],
        *[(1.5e20, "150000000000000000000"), (1e21, "1e+21")],
    ],
)
def test_number_text(value: float, text: str) -> None:
    assert number_text(value) == text


def test_keys_become_what_kubectl_sends() -> None:
    keys = value_of("{on: a, 010: b, 1.5: c, 1e6: d, 100000.0: e, 1e-5: f, 1e40: g, 123456789.0: h, 'y': i}")
    assert list(keys.value) == ["true", "8", "1.5", "1e+06", "100000", "1e-05", ".inf", "1.2345679e+08", "y"]


def test_to_data_expands_aliases() -> None:
    assert to_data(value_of("[&a {b: 1}, *a]")) == [{"b": 1}, {"b": 1}]
