"""`qoslint hook`. It is `check` with other arguments, so it has every option that `check` has."""

import os
from itertools import takewhile

import click

from qoslint.cli import check

_HELP = """Runs check for whatever these changed files affect, and prints nothing if all is well.

A file of a chart rechecks the chart and those that depend on it, a base rechecks its overlays, and a LimitRange
rechecks its namespace. Staged deletions count too. With no FILE, everything that is staged does.

Exit codes: 0 passed, 1 a finding at or above --fail-on, 2 the run cannot be trusted.
"""


class _Hook(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """pre-commit puts the files last, with no `--` before them. One named `-x.yaml` must not read as an option."""
        files = list(takewhile(os.path.lexists, reversed(args)))[::-1]
        as_paths = [os.path.join(".", name) if name.startswith("-") else name for name in files]
        return super().parse_args(ctx, args[: len(args) - len(files)] + as_paths)


command = _Hook(
    "hook",
    callback=check.command.callback,
    params=[
        click.Argument(["changed"], nargs=-1, type=click.Path(readable=False), metavar="[FILE]..."),
        *(each for each in check.command.params if isinstance(each, click.Option)),
    ],
    help=_HELP,
    short_help="Check what changed files affect, as a git hook.",
)
