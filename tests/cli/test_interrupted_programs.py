"""A signal that comes at an awkward moment still ends the programs that are running, and at once."""

import signal
import subprocess
import sys
import threading
import time

import pytest

from qoslint.system import process

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
SLEEP = ["sleep", "20"]


@pytest.fixture
def after_start(monkeypatch):
    """Takes what to do just before Popen returns. Gives the list of the programs that were started."""
    started, popen = [], subprocess.Popen

    def arrange(action):
        def start(*arguments, **keywords):
            started.append(popen(*arguments, **keywords))
            action()
            return started[-1]

        monkeypatch.setattr(subprocess, "Popen", start)
        return started

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    yield arrange
    signal.signal(signal.SIGINT, previous)
    for each in started:
        each.kill()


def test_a_signal_while_a_program_starts(after_start):
    started = after_start(lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        process.run(SLEEP, timeout=60)
    assert [each.returncode for each in started] == [-signal.SIGKILL]


def test_a_signal_that_is_delivered_to_another_thread(after_start):
    def interrupt_this_thread():
        time.sleep(0.1)  # until the main thread waits
        signal.pthread_kill(threading.get_ident(), signal.SIGINT)

    started = after_start(interrupt_this_thread)
    with pytest.raises(KeyboardInterrupt):
        process.in_parallel(lambda argv: argv and process.run(argv, timeout=60), [[], SLEEP], "Sleeping")
    assert [each.wait() for each in started] == [-signal.SIGKILL]
