"""`qoslint hook`. It is `check` with other arguments, so it has every option that `check` has."""

import click

from qoslint.cli import check

_HELP = """Runs check for whatever these changed files affect, and prints nothing if all is well.

A file of a chart rechecks the chart and those that depend on it, a base rechecks its overlays, and a LimitRange
rechecks its namespace. Staged deletions count too. With no FILE, everything that is staged does.

Exit codes: 0 passed, 1 a finding at or above --fail-on, 2 the run cannot be trusted.
"""

command = click.Command(
    "hook",
    callback=check.command.callback,
    params=[
        click.Argument(["changed"], nargs=-1, type=click.Path(readable=False), metavar="[FILE]..."),
        *(each for each in check.command.params if isinstance(each, click.Option)),
    ],
    help=_HELP,
    short_help="Check what changed files affect, as a git hook.",
)
