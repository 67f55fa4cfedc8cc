"""Draws how full something is, as a bar of text."""

from qoslint.report.terminal import Pen

CELLS = 24  # up to the line that stands for all there is
OVERFLOW_CELLS = 6


def draw_bar(used: int, wanted: int, room: int, pen: Pen) -> str:
    """Draws `#` up to `used`, `-` from there to `wanted`, and `!` for the part of `used` that is beyond `room`."""
    used, wanted = (-(-amount * CELLS // max(room, 1)) for amount in (used, wanted))
    filled, over = min(used, CELLS), min(max(used - CELLS, 0), OVERFLOW_CELLS)
    further = max(min(wanted, CELLS) - filled, 0)
    return (
        pen("#" * filled, "red" if over else "green")
        + pen("-" * further, "cyan")
        + pen("." * (CELLS - filled - further), "dim")
        + "|"
        + pen("!" * over, "bold red")
        + " " * (OVERFLOW_CELLS - over)
    )
