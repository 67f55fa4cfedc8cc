"""Lists the files below a folder."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from qoslint.system.files import describe, is_within, shown
from qoslint.system.patterns import Patterns, excludes, ignore_file, ignores_above

_NEVER_WALKED = frozenset((".git", ".hg", ".svn", ".terraform", ".tox", "__pycache__", "node_modules"))


class Listing(NamedTuple):
    files: list[str]  # as reports show them, sorted
    unreadable: list[tuple[str, str]]  # path and reason


def walk(root: str, wanted: Callable[[str], bool], excluded: Sequence[Patterns] = ()) -> Listing:
    """The files with a wanted name, less what is excluded or what git ignores. Each comes once, links or not."""
    walker = _Walker(wanted, excluded, [os.path.realpath(root)])
    walker.pending.append((os.path.abspath(root), shown(root), ignores_above(root)))
    while walker.pending:
        walker.visit(*walker.pending.pop())
    return Listing(sorted(walker.files + walker.linked_files()), sorted(walker.unreadable))


class _Walker:
    def __init__(self, wanted: Callable[[str], bool], excluded: Sequence[Patterns], trees: list[str]) -> None:
        self.wanted, self.excluded = wanted, excluded
        self.trees = trees  # the real folders that are being walked
        self.pending: list[tuple[str, str, list[Patterns]]] = []
        self.files: list[str] = []
        self.links: list[str] = []
        self.unreadable: list[tuple[str, str]] = []

    def visit(self, folder: str, as_shown: str, ignored: list[Patterns]) -> None:
        try:
            with os.scandir(folder) as scan:
                entries = {entry.name: entry for entry in scan}
        except OSError as error:
            self.unreadable.append((as_shown, describe(error)))
            return
        if "pyvenv.cfg" in entries:
            return
        if ".gitignore" in entries:
            ignored = ignored + ignore_file(folder)
        prefix = "" if as_shown == "." else as_shown + "/"
        for name in sorted(entries):
            try:
                self._meet(entries[name], prefix + name, ignored)
            except OSError as error:
                if self.wanted(name):
                    self.unreadable.append((prefix + name, describe(error)))

    def _meet(self, entry: os.DirEntry[str], as_shown: str, ignored: list[Patterns]) -> None:
        is_folder = entry.is_dir()
        if entry.name in _NEVER_WALKED or not (is_folder or self.wanted(entry.name)):
            return
        if excludes(self.excluded, entry.path, is_folder) or excludes(ignored, entry.path, is_folder):
            return
        if is_folder:
            if not entry.is_symlink() or self._leads_somewhere_new(entry.path):
                self.pending.append((entry.path, as_shown, ignored))
        elif entry.is_file():
            (self.links if entry.is_symlink() else self.files).append(as_shown)
        else:
            entry.stat()  # raises for a broken link
            self.unreadable.append((as_shown, "not a regular file"))

    def _leads_somewhere_new(self, link: str) -> bool:
        target = os.path.realpath(link)
        if any(is_within(target, tree) or is_within(tree, target) for tree in self.trees):
            return False
        self.trees.append(target)
        return True

    def linked_files(self) -> list[str]:
        if not self.links:
            return []
        seen = set(map(os.path.realpath, self.files))
        by_target = {os.path.realpath(link): link for link in sorted(self.links, reverse=True)}
        return [link for target, link in by_target.items() if target not in seen]
