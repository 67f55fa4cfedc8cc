"""Replaces the process's standard streams with ones that cope with being closed, full or non-blocking."""

import errno
import io
import os
import sys
from typing import Any, TextIO

from qoslint.model.result import RunError
from qoslint.system.files import describe

_NOBODY_READS = (errno.EPIPE, errno.EBADF, errno.EINVAL)  # the last is Windows' word for a closed pipe


def guard_standard_streams() -> None:
    """After this, only a report that cannot be stored changes the exit code. It then becomes 2."""
    # Python has None for a closed stream. Opening them in order gives each its own descriptor back.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115 - open until the process ends
    sys.stdout = _guard(sys.stdout, must_arrive=True)
    sys.stderr = _guard(sys.stderr, must_arrive=False)


def _guard(stream: TextIO, *, must_arrive: bool) -> TextIO:
    output: Any = _Output(stream, must_arrive)
    return io.TextIOWrapper(output, stream.encoding, "backslashreplace", write_through=True)


class _Output(io.RawIOBase):
    """Writes everything at once, so that nothing is left to fail when Python exits."""

    def __init__(self, stream: TextIO, must_arrive: bool) -> None:
        self._stream, self._must_arrive = stream, must_arrive
        self._raw: Any = getattr(stream.buffer, "raw", stream.buffer)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def isatty(self) -> bool:
        return self._stream.isatty()

    def write(self, data: Any) -> int:
        rest = memoryview(data)
        try:
            while rest:
                rest = rest[self._raw.write(rest) or self._wait_for_room() :]
        except OSError as error:
            if self._must_arrive and error.errno not in _NOBODY_READS:
                raise RunError(f"cannot write the report: {describe(error)}") from None
        return len(data)

    def _wait_for_room(self) -> int:
        """Waits on a full pipe that the parent process has made non-blocking, as Node.js does."""
        import select

        select.select([], [self._stream], [])
        return 0
