import codecs

import pytest

from qoslint.syntax.encoding import Undecodable, decode, encoding_of

MARKED = [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (codecs.BOM_UTF16_BE, "utf-16-be")]


@pytest.mark.parametrize(("bom", "codec"), [(b"", "utf-8"), *MARKED])
def test_every_encoding_kubectl_reads_gives_the_same_text(bom: bytes, codec: str) -> None:
    data = bom + "a: é😀\r\nb: 1\r\n".encode(codec)
    assert decode(data) == "a: é😀\nb: 1\n"
    assert encoding_of(data) == (bom, codec)


def test_bad_bytes_are_replaced() -> None:
    assert decode(b"# caf\xe9\n") == "# caf\ufffd\n"


def test_bad_bytes_after_a_mark_are_refused_with_their_line() -> None:
    with pytest.raises(Undecodable, match="not UTF-8") as caught:
        decode(codecs.BOM_UTF8 + b"a: 1\n# caf\xe9\n")
    assert caught.value.line == 2


@pytest.mark.parametrize(
    ("codec", "cause"),
    [
        ("utf-16-le", "UTF-16 without a byte order mark"),
        ("utf-16-be", "UTF-16 without a byte order mark"),
        ("utf-32", "UTF-32"),
        ("utf-32-le", "UTF-32"),
        ("utf-32-be", "UTF-32"),
    ],
)
def test_an_encoding_kubectl_cannot_read_is_named(codec: str, cause: str) -> None:
    with pytest.raises(Undecodable, match=cause):
        decode("kind: Pod\n".encode(codec))
