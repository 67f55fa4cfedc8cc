"""Shares out work that keeps Python busy among fresh interpreters.

multiprocessing would fork, which is not safe everywhere, or else run the caller's main module again.
"""

import io
import pickle
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# It takes its job before importing anything of ours, so that the parent need not wait to hand it over.
_WORKER = f"""
import gc, pickle, sys
gc.disable()
sys.path[:], job = pickle.load(sys.stdin.buffer)
from {__name__} import serve
serve(job)
"""


def shared_out(work: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """This process takes the first item, and a worker each of the others. What a worker fails at is done here."""
    with ExitStack() as stack:
        workers = [_start(work, item, stack) for item in items[1:]]
        outcomes = [work(items[0])]
        for item, worker in zip(items[1:], workers, strict=True):
            answer = worker.stdout.read() if worker and worker.stdout else b""
            outcomes.append(pickle.loads(answer) if worker and worker.wait() == 0 and answer else work(item))
    return outcomes


def _start(work: Callable[[Item], Outcome], item: Item, stack: ExitStack) -> "subprocess.Popen[bytes] | None":
    pipe = subprocess.PIPE
    with suppress(OSError):
        # -P keeps the folder that is being checked off the module path.
        command = [sys.executable, "-P", "-c", _WORKER]
        worker = stack.enter_context(subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL))
        stack.callback(worker.kill)
        assert worker.stdin is not None
        with worker.stdin as job:
            pickle.dump((sys.path, pickle.dumps((work, item))), job)
        return worker
    return None


class _Pickler(pickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        # Records are then rebuilt without running any Python code.
        return (tuple.__new__, (type(obj), tuple(obj))) if isinstance(obj, tuple) else NotImplemented


def serve(job: bytes) -> None:
    work, item = pickle.loads(job)
    answer = io.BytesIO()  # the parent reads only once its own share is done
    _Pickler(answer, pickle.HIGHEST_PROTOCOL).dump(work(item))
    sys.stdout.buffer.write(answer.getbuffer())
    sys.stdout.buffer.flush()
