"""Writes a binary git patch as a delta, which holds the new bytes and where they go, and nothing else of the file."""

import base64
import hashlib
import zlib
from collections.abc import Iterator
from contextlib import suppress

from qoslint.fix.drafts import Draft
from qoslint.system.git import GitError, git

_LINE_BYTES = 52
_MAX_COPIED = 0xFFFFFF
_MAX_INSERTED = 0x7F


def binary_hunk(draft: Draft, top: str) -> Iterator[str]:
    algorithm = "sha1"
    with suppress(GitError):
        if git("rev-parse", "--show-object-format", cwd=top).strip() == b"sha256":
            algorithm = "sha256"
    old, new = (hashlib.new(algorithm, b"blob %d\0%b" % (len(data), data)) for data in (draft.original, draft.data))
    delta = b"".join((_encode_size(len(draft.original)), _encode_size(len(draft.data)), *_instructions(draft)))
    yield f"index {old.hexdigest()}..{new.hexdigest()}\nGIT binary patch\ndelta {len(delta)}\n"
    packed = zlib.compress(delta)
    for start in range(0, len(packed), _LINE_BYTES):
        chunk = packed[start : start + _LINE_BYTES]
        length = chr(ord("A") + len(chunk) - 1) if len(chunk) <= 26 else chr(ord("a") + len(chunk) - 27)
        yield f"{length}{base64.b85encode(chunk, pad=True).decode()}\n"
    yield "\n"


def _encode_size(number: int) -> bytes:
    """Encodes a size as git does: seven bits in each byte, the lowest first."""
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + _encode_size(number >> 7)


def _instructions(draft: Draft) -> Iterator[bytes]:
    for piece in draft.pieces:
        most = _MAX_INSERTED if isinstance(piece, bytes) else _MAX_COPIED
        for part in (piece[start : start + most] for start in range(0, len(piece), most)):
            if isinstance(part, bytes):
                yield bytes([len(part)]) + part
            else:
                yield b"\xff" + part.start.to_bytes(4, "little") + len(part).to_bytes(3, "little")
