"""Takes findings and workloads from rendered output back to the user's files."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import TypeVar

from qoslint.model.scope import Part
from qoslint.model.span import Span, map_spans

T = TypeVar("T")


def move_to_source(
    parts: Sequence[Part], records: Sequence[Sequence[T]], span_of: Callable[[T], Span]
) -> list[list[T]]:
    """Returns each part's records with their spans traced.

    The first span in an output may cost a render, so outputs are traced in parallel. A cluster has many in one part.
    """
    moved = list(map(list, records))
    by_output: dict[tuple[int, str], list[tuple[int, int]]] = defaultdict(list)
    for row, part in enumerate(parts):
        for column, record in enumerate(records[row] if part.trace else ()):
            by_output[id(part), span_of(record).path].append((row, column))

    def move(cells: list[tuple[int, int]]) -> None:
        for row, column in cells:
            if trace := parts[row].trace:
                moved[row][column] = map_spans(records[row][column], trace().move)

    if by_output:
        from qoslint.system.process import in_parallel  # plain files need no threads

        in_parallel(move, list(by_output.values()), "Finding the lines to edit")
    return moved
