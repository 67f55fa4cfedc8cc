"""Writes to standard output, with colour only on a terminal, and to standard error."""

import os
import sys

from qoslint.model.secrets import without_url_credentials
from qoslint.report.terminal import Pen, printable
from qoslint.report.text import as_text


def terminal_pen() -> Pen:
    return Pen(sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb")


def emit(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text if text.isascii() else text.encode(encoding, "backslashreplace").decode(encoding))
    sys.stdout.flush()


def emit_bytes(data: bytes) -> None:
    """Prints bytes as they are, whatever the locale and the platform's line ending."""
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def emit_error(message: str) -> None:
    """Prints a message that may quote a server or a file, so that it can act on neither a terminal nor a CI log."""
    print(as_text(map(printable, without_url_credentials(message).split("\n"))), end="", file=sys.stderr, flush=True)
