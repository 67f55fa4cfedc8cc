"""Makes SIGTERM and SIGHUP, with which CI cancels a job, end a run as Ctrl-C does: after cleaning up."""

import os
import signal

_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Cancelled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def exit_code_of(interrupt: KeyboardInterrupt) -> int:
    """Returns the code that a shell gives a program that this signal ends."""
    return 128 + (interrupt.number if isinstance(interrupt, Cancelled) else signal.SIGINT)


def handle_cancelling() -> None:
    _replace_handlers(_cancel)
    if hasattr(os, "register_at_fork"):
        # A worker process has nothing to clean up, and must end without printing a traceback.
        os.register_at_fork(after_in_child=lambda: _replace_handlers(signal.SIG_DFL, signal.SIGINT))


def _cancel(number: int, _: object) -> None:
    _replace_handlers(lambda *_: None)  # a second signal must not cut the clean-up short
    raise Cancelled(number)


def _replace_handlers(handler: "signal._HANDLER", *more: int) -> None:
    for number in (*_SIGNALS, *more):
        if signal.getsignal(number) is not signal.SIG_IGN:  # as under nohup
            signal.signal(number, handler)
