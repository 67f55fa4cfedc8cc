"""Finds the config's entries that pick an object, without trying every entry on every object."""

import re
from collections import defaultdict
from collections.abc import Iterable

from qoslint.config.settings import Match
from qoslint.model.objects import ObjectRef


class MatchIndex:
    """Files each Match under the text that its patterns start with, up to their first wildcard."""

    def __init__(self, matches: Iterable[Match]) -> None:
        self._by_starts: dict[tuple[str, ...], list[tuple[int, Match]]] = defaultdict(list)
        for position, match in enumerate(matches):
            starts = tuple(re.split(r"[*?[]", pattern)[0] for pattern in match)
            self._by_starts[starts].append((position, match))
        self._lengths = {tuple(map(len, starts)) for starts in self._by_starts}

    def positions(self, ref: ObjectRef | None) -> set[int]:
        """Returns the position of each Match that picks this object."""
        found: set[int] = set()
        for lengths in self._lengths:
            starts = tuple(text[:length] for text, length in zip(ref or ("", "", ""), lengths, strict=False))
            found.update(position for position, match in self._by_starts.get(starts, ()) if match.picks(ref))
        return found
