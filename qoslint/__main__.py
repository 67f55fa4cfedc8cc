"""The `qoslint` command, and `python -m qoslint`."""

import atexit
import gc
import os
import sys


def main() -> None:
    # A run builds many small records and no cycles worth collecting. Importing does the same.
    gc.disable()
    codes: list[int] = []
    atexit.register(_leave_at_once, codes)  # the first handler runs last, when all threads and other handlers are done
    try:
        _run()
    except SystemExit as leaving:
        if isinstance(leaving.code, int):
            codes.append(leaving.code)
        # A cycle that holds the run's records, so that they are left to the system and not freed one by one.
        leaving.__dict__["itself"] = leaving
        raise


def _run() -> None:
    try:
        from qoslint.cli import command_line
        from qoslint.cli.signals import handle_cancelling
        from qoslint.cli.streams import guard_standard_streams

        guard_standard_streams()
        handle_cancelling()
        command_line(prog_name="qoslint")
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:
        if os.environ.get("QOSLINT_DEBUG"):
            raise
        # Python's own exit code would be 1, which means findings.
        cause = "ran out of memory" if isinstance(error, MemoryError) else f"has a bug ({type(error).__name__})"
        print(f"error: qoslint {cause}; QOSLINT_DEBUG=1 shows the details to report", file=sys.stderr)
        sys.exit(2)


def _leave_at_once(codes: list[int]) -> None:
    """Spares Python taking every module apart. No output is waiting, since the standard streams keep none."""
    if codes:
        os._exit(codes[0])


if __name__ == "__main__":
    main()
