"""Lists the files below a folder."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from qoslint.system.files import describe, is_within, shown
from qoslint.workspace import Entry, Workspace
from qoslint.workspace.patterns import Patterns, excludes, ignore_file, ignores_above

_NEVER_WALKED = frozenset((".git", ".hg", ".svn", ".terraform", ".tox", "__pycache__", "node_modules"))


class Listing(NamedTuple):
    files: list[str]  # as reports show them, sorted
    unreadable: list[tuple[str, str]]  # path and reason


def walk(workspace: Workspace, root: str, wanted: Callable[[str], bool], excluded: Sequence[Patterns] = ()) -> Listing:
    """Lists the files with a wanted name, less what is excluded or what git ignores. Each comes once, links or not."""
    walker = _Walker(workspace, wanted, excluded, [workspace.real(root)])
    walker.pending.append((os.path.abspath(root), shown(root), ignores_above(workspace, root)))
    while walker.pending:
        walker.visit(*walker.pending.pop())
    return Listing(files=sorted(walker.files + walker.linked_files()), unreadable=sorted(walker.unreadable))


class _Walker:
    def __init__(
        self, workspace: Workspace, wanted: Callable[[str], bool], excluded: Sequence[Patterns], trees: list[str]
    ) -> None:
        self.workspace, self.wanted, self.excluded = workspace, wanted, excluded
        self.trees = trees  # the real folders that are being walked
        self.pending: list[tuple[str, str, list[Patterns]]] = []
        self.files: list[str] = []
        self.links: list[str] = []
        self.unreadable: list[tuple[str, str]] = []

    def visit(self, folder: str, as_shown: str, ignored: list[Patterns]) -> None:
        try:
            entries = self.workspace.entries(folder)
        except OSError as error:
            self.unreadable.append((as_shown, describe(error)))
            return
        if "pyvenv.cfg" in entries:
            return
        if ".gitignore" in entries:
            ignored = ignored + ignore_file(self.workspace, folder)
        prefix = "" if as_shown == "." else as_shown + "/"
        for name in sorted(entries):
            try:
                self._meet(entries[name], os.path.join(folder, name), prefix + name, ignored)
            except OSError as error:
                if self.wanted(name):
                    self.unreadable.append((prefix + name, describe(error)))

    def _meet(self, entry: Entry, path: str, as_shown: str, ignored: list[Patterns]) -> None:
        is_folder = entry.is_dir()
        if entry.name in _NEVER_WALKED or not (is_folder or self.wanted(entry.name)):
            return
        if excludes(self.excluded, path, is_folder) or excludes(ignored, path, is_folder):
            return
        if is_folder:
            if not entry.is_symlink() or self._leads_somewhere_new(path):
                self.pending.append((path, as_shown, ignored))
        elif entry.is_file():
            (self.links if entry.is_symlink() else self.files).append(as_shown)
        else:
            entry.stat()  # raises for a broken link
            self.unreadable.append((as_shown, "not a regular file"))

    def _leads_somewhere_new(self, link: str) -> bool:
        target = self.workspace.real(link)
        if any(is_within(target, tree) or is_within(tree, target) for tree in self.trees):
            return False
        self.trees.append(target)
        return True

    def linked_files(self) -> list[str]:
        if not self.links:
            return []
        seen = set(map(self.workspace.real, self.files))
        by_target = {self.workspace.real(link): link for link in sorted(self.links, reverse=True)}
        return [link for target, link in by_target.items() if target not in seen]
