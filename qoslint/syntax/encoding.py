"""Turns a file's bytes into text, as kubectl does."""

import codecs

_BOMS = (
    # UTF-32 comes first because its little-endian mark starts with UTF-16's.
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_UTF_32 = "the file is UTF-32, which kubectl cannot read; save it as UTF-8"
_BARE_UTF_16 = "the file is UTF-16 without a byte order mark, which kubectl cannot read; save it as UTF-8"
_NOT_UTF_8 = "the file has a UTF-8 byte order mark, but this line is not UTF-8"
# Where a file that starts with ASCII has its zero bytes.
_ZERO_PATTERNS = {"x000": _UTF_32, "000x": _UTF_32, "x0x0": _BARE_UTF_16, "0x0x": _BARE_UTF_16}


class Undecodable(ValueError):  # noqa: N818
    """kubectl would refuse these bytes."""

    def __init__(self, message: str, line: int = 1) -> None:
        super().__init__(message)
        self.message = message
        self.line = line


def encoding_of(data: bytes) -> tuple[bytes, str]:
    """Returns the byte order mark, which may be empty, and the codec of what follows it."""
    if not data[:4].isascii():
        for bom, codec in _BOMS:
            if data.startswith(bom):
                return bom, codec
    return b"", "utf-8"


def decode(data: bytes) -> str:
    """Returns the text of a file, without its byte order mark and with LF for CRLF."""
    bom, codec = encoding_of(data)
    if bom:
        text = _decode_after_bom(data[len(bom) :], codec)
    else:
        if 0 in data[:2] and (cause := _ZERO_PATTERNS.get("".join("x" if byte else "0" for byte in data[:4]))):
            raise Undecodable(cause)
        text = data.decode(codec, "replace")
    return text.replace("\r\n", "\n") if "\r" in text else text


def _decode_after_bom(data: bytes, codec: str) -> str:
    if codec.startswith("utf-32"):
        raise Undecodable(_UTF_32)
    try:
        # After a UTF-8 mark kubectl does not replace invalid bytes, so its parser refuses them.
        return data.decode(codec, "strict" if codec == "utf-8" else "replace")
    except UnicodeDecodeError as error:
        raise Undecodable(_NOT_UTF_8, data.count(b"\n", 0, error.start) + 1) from None
