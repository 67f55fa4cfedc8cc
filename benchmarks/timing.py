"""Times two sets of commands against each other, for the benchmarks."""

import compileall
import os
import subprocess
import sys
import time
from collections.abc import Collection, Sequence
from pathlib import Path
from statistics import median
from typing import NamedTuple

import qoslint.rules

QOSLINT = (sys.executable, "-m", "qoslint")

Commands = Sequence[Sequence[str]]


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # the peak of the largest process. Measuring it needs POSIX.


class Times(NamedTuple):
    ours: float
    theirs: float
    ratios: list[float]
    megabytes: float

    @property
    def ratio(self) -> float:
        return median(self.ratios)

    def __str__(self) -> str:
        spread = f"{min(self.ratios):7.2f}-{max(self.ratios):.2f}"
        return f"{self.theirs:9.2f} s{self.ours:9.2f} s{self.ratio:8.2f}{spread}{self.megabytes:7.0f} MB"


def compile_package() -> None:
    """Writes the bytecode, as pip does when it installs. A checkout may have none."""
    for package in (qoslint, qoslint.rules):
        compileall.compile_dir(package.__path__[0], quiet=1)


def cost(commands: Commands, folder: Path, exit_codes: Collection[int] = (0, 1)) -> Cost:
    """Runs the commands one after another."""
    start, peak = time.perf_counter(), 0
    for command in commands:
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode, peak = os.waitstatus_to_exitcode(status), max(peak, usage.ru_maxrss)
        if process.returncode not in exit_codes:
            sys.exit(f"`{' '.join(command)}` exited with {process.returncode} in {folder}, so its time means nothing")
    return Cost(seconds=time.perf_counter() - start, megabytes=peak / (1e6 if sys.platform == "darwin" else 1e3))


def compare(ours: Commands, theirs: Commands, folder: Path, runs: int, exit_codes: Collection[int] = (0, 1)) -> Times:
    """The two take turns. A shared machine's speed drifts, so only neighbours in time are compared."""
    rounds = [(cost(ours, folder, exit_codes), cost(theirs, folder, exit_codes)) for _ in range(runs)]
    return Times(
        ours=median(mine.seconds for mine, _ in rounds),
        theirs=median(other.seconds for _, other in rounds),
        ratios=[mine.seconds / other.seconds for mine, other in rounds],
        megabytes=max(mine.megabytes for mine, _ in rounds),
    )
