"""Writes to standard output, with colour only on a terminal."""

import os
import sys
from typing import IO, Any

from qoslint.model.result import RunError
from qoslint.report.terminal import Pen
from qoslint.system.files import describe


def terminal_pen() -> Pen:
    return Pen(sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def emit(text: str) -> None:
    """Prints text. A closed pipe, as under `| head`, is no error and does not change the exit code."""
    encoding = sys.stdout.encoding or "utf-8"
    _send(sys.stdout, text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding))


def emit_bytes(data: bytes) -> None:
    """Prints bytes as they are, whatever the locale and the platform's line ending."""
    _send(sys.stdout.buffer, data)


def _send(stream: IO[Any], output: str | bytes) -> None:
    try:
        stream.write(output)
        stream.flush()
    except OSError as error:
        # Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise RunError(f"cannot write the report: {describe(error)}") from None
