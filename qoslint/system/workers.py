"""Shares out work that keeps Python busy among fresh interpreters.

This process works through the items from the front and the workers from the back, until they meet. Nobody waits for
anybody, so a slow core or a worker that fails costs nothing. They talk through nameless files, as a pipe would fill up.

multiprocessing would fork, which is not safe everywhere, or else run the caller's main module again.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from tempfile import TemporaryFile
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_WORKER = f"""
import gc, os, pickle, sys
gc.disable()
tally, nowhere = os.dup(2), os.open(os.devnull, os.O_WRONLY)
os.dup2(nowhere, 2)
sys.path[:] = pickle.load(sys.stdin.buffer)
from {__name__} import serve
serve(tally)
"""
_DONE = b"\0"  # in a worker's tally, once for each item


def shared_out(work: Callable[[Item], Outcome], items: Sequence[Item], count: int) -> list[Outcome]:
    """With `count` workers. The outcomes keep the order of the items."""
    backwards = range(len(items))[::-1]
    with ExitStack() as stack:
        workers: list[_Worker] = []
        with suppress(OSError):
            for number in range(count):
                workers.append(_Worker(work, {index: items[index] for index in backwards[number::count]}, stack))
        outcomes = {}
        for index, item in enumerate(items):
            if not any(index in worker.done() for worker in workers):
                outcomes[index] = work(item)
        for worker in workers:
            outcomes = worker.outcomes() | outcomes
    return [outcomes[index] if index in outcomes else work(item) for index, item in enumerate(items)]


class _Worker:
    def __init__(self, work: Callable[[Item], Any], items: dict[int, Item], stack: ExitStack) -> None:
        self._indexes = list(items)
        job, self._answers, self._tally = (stack.enter_context(TemporaryFile()) for _ in range(3))  # noqa: SIM115
        pickle.dump(sys.path, job)
        pickle.dump((work, list(items.values())), job)
        job.seek(0)
        # -P keeps the folder that is being checked off the module path.
        command = [sys.executable, "-P", "-c", _WORKER]
        self._process = subprocess.Popen(command, stdin=job, stdout=self._answers, stderr=self._tally)
        stack.enter_context(self._process)
        stack.callback(self._process.kill)

    def done(self) -> list[int]:
        return self._indexes[: os.fstat(self._tally.fileno()).st_size]

    def outcomes(self) -> dict[int, Any]:
        self._process.kill()
        self._process.wait()
        done = self.done()
        self._tally.seek(0)
        self._answers.seek(0)
        # Anything else there is the complaint of an interpreter that did not start.
        return {} if self._tally.read().strip(_DONE) else {index: pickle.load(self._answers) for index in done}


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        # Records are then rebuilt without running any Python code.
        return (tuple.__new__, (type(obj), tuple(obj))) if isinstance(obj, tuple) else NotImplemented


def serve(tally: int) -> None:
    work, items = pickle.load(sys.stdin.buffer)
    with open(sys.stdout.fileno(), "wb", closefd=False) as answers:
        for item in items:
            _Pickler(answers, pickle.HIGHEST_PROTOCOL).dump(work(item))
            answers.flush()
            os.write(tally, _DONE)
