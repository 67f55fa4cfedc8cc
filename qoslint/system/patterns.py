"""Exclude patterns and .gitignore files."""

import os
from collections.abc import Iterable, Sequence

from qoslint.system.files import UnreadableError, read_bytes


class Patterns:
    """Lines in .gitignore's syntax, relative to a folder."""

    def __init__(self, folder: str, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec  # most runs have no patterns

        self._prefix = os.path.abspath(folder).rstrip(os.sep) + os.sep
        self._spec = GitIgnoreSpec.from_lines(filter(_is_valid, lines))

    def verdict(self, absolute: str, is_folder: bool) -> bool | None:
        """True to leave the path out, False to take it back, None where no line speaks of it."""
        if not absolute.startswith(self._prefix):
            return None
        return self._spec.check_file(absolute[len(self._prefix) :] + "/" * is_folder).include


def excludes(patterns: Sequence[Patterns], absolute: str, is_folder: bool = False) -> bool:
    """The last, and so the nearest, set of patterns that speaks of the path decides."""
    for candidate in reversed(patterns):
        if (verdict := candidate.verdict(absolute, is_folder)) is not None:
            return verdict
    return False


def ignore_file(folder: str, name: str = ".gitignore") -> list[Patterns]:
    try:
        text = read_bytes(os.path.join(folder, name)).decode("utf-8-sig", "replace")
    except UnreadableError:
        return []
    lines = [line for line in text.splitlines() if line.strip() and not line.startswith("#")]
    return [Patterns(folder, lines)] if lines else []


def ignores_above(folder: str) -> list[Patterns]:
    """What git ignores by files above the folder, outermost first. Nothing, if that is the folder itself."""
    folder = os.path.abspath(folder)
    chain = [folder]
    while not os.path.exists(os.path.join(chain[-1], ".git")):
        if os.path.dirname(chain[-1]) == chain[-1]:
            return []
        chain.append(os.path.dirname(chain[-1]))
    patterns = ignore_file(chain[-1], os.path.join(".git", "info", "exclude"))
    patterns += [found for parent in reversed(chain[1:]) for found in ignore_file(parent)]
    return [] if excludes(patterns, folder, is_folder=True) else patterns


def _is_valid(line: str) -> bool:
    """git passes over a line that pathspec raises on."""
    bare = line.strip()
    return bare != "!" and (len(bare) - len(bare.rstrip("\\"))) % 2 == 0
