from fractions import Fraction
from math import ceil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qoslint.model.quantity import BINARY, DECIMAL, MAX_EXPONENT, MAX_LENGTH, QuantityError, canonical, parse, show

seeded = settings(max_examples=300, derandomize=True, deadline=None, database=None)


@pytest.mark.slow
@seeded
@given(
    st.from_regex(r"[0-9]{1,6}(\.[0-9]{0,6})?", fullmatch=True),
    st.sampled_from([*BINARY, *DECIMAL][:4] + list(DECIMAL)),
)
def test_parsing_is_exact_and_rounds_up(number, suffix):
    scale = 2 ** BINARY[suffix] if suffix in BINARY else Fraction(10) ** DECIMAL[suffix]
    assert parse(number + suffix) == ceil(Fraction(number.rstrip(".")) * scale * 1000)


@seeded
@given(st.integers(0, 2**62), st.booleans())
def test_what_is_printed_parses_back(milli, binary):
    assert parse(canonical(milli, binary=binary)) == parse(show("memory", milli)) == parse(show("cpu", milli)) == milli


@pytest.mark.parametrize(
    ("text", "binary", "stored"),
    [
        ("1024Mi", True, "1Gi"),
        ("1.5Gi", True, "1536Mi"),
        ("0.5Ki", True, "512"),
        ("1000", False, "1k"),
        ("0.5", False, "500m"),
    ],
)
def test_the_canonical_form(text, binary, stored):
    assert canonical(parse(text), binary=binary) == stored


@pytest.mark.parametrize(
    "text", [f"1e{MAX_EXPONENT + 1}", f"1e-{MAX_EXPONENT + 1}", "1e999999999", "9" * (MAX_LENGTH + 1)]
)
def test_limits(text):
    with pytest.raises(QuantityError, match="qoslint's limit"):
        parse(text)
