"""Runs other programs with a time limit, alone or side by side, and leaves none of them behind."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from typing import NamedTuple, TypeVar

from qoslint.system.files import describe

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_QUIET_SECONDS = 1.0  # shorter work shows no progress
_running: set["subprocess.Popen[bytes]"] = set()
_interrupted = threading.Event()


class ToolError(Exception):
    """A program did not start, or did not end in time. Its text is a sentence for the user."""


class Completed(NamedTuple):
    code: int
    stdout: bytes
    stderr: str


def run(
    argv: Sequence[str],
    *,
    timeout: float,
    cwd: str | None = None,
    env: Mapping[str, str] | None = None,
    stdin: bytes = b"",
) -> Completed:
    """Never through a shell. `env` replaces the environment."""
    name, pipe = os.path.basename(argv[0]), subprocess.PIPE
    try:
        # In a session of its own, its children can be ended with it.
        process = subprocess.Popen(argv, stdin=pipe, stdout=pipe, stderr=pipe, cwd=cwd, env=env, start_new_session=True)
    except OSError as error:
        raise ToolError(f"{name} did not start: {describe(error)}") from None
    _running.add(process)
    with process:
        try:
            if _interrupted.is_set():
                raise KeyboardInterrupt
            stdout, stderr = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            raise ToolError(f"{name} did not finish within {timeout:g} seconds") from None
        finally:
            _running.discard(process)
            _end(process)
    return Completed(process.returncode, stdout, stderr.decode(errors="replace"))


def _end(process: "subprocess.Popen[bytes]") -> None:
    if process.returncode is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_parallel(work: Callable[[Item], Outcome], items: Sequence[Item], description: str) -> list[Outcome]:
    """For work that waits on programs. The outcomes keep the order of the items."""
    # One more than the cores, since each thread also spends time in Python.
    pool = ThreadPoolExecutor(cores() + 1)
    try:
        futures = [pool.submit(work, item) for item in items]
        for future in _with_progress(futures, description):
            future.result()
        return [future.result() for future in futures]
    except BaseException:
        _interrupted.set()
        for process in list(_running):
            _end(process)
        raise
    finally:
        pool.shutdown(cancel_futures=True)
        _interrupted.clear()


def _with_progress(futures: Sequence["Future[Outcome]"], description: str) -> Iterator["Future[Outcome]"]:
    if not sys.stderr.isatty() or not wait(futures, _QUIET_SECONDS).not_done:
        yield from as_completed(futures)
        return
    from rich.console import Console
    from rich.progress import track

    yield from track(as_completed(futures), description, len(futures), console=Console(stderr=True), transient=True)
