"""Lists the files below a folder."""

import os
from bisect import bisect_left
from collections.abc import Callable, Sequence

from qoslint.model.record import Record
from qoslint.system.files import describe, is_within, relative_to, shown
from qoslint.workspace import Entry, Workspace
from qoslint.workspace.patterns import Patterns, excludes, ignore_file, ignores_above

_NEVER_WALKED = frozenset((".git", ".hg", ".svn", ".terraform", ".tox", "__pycache__", "node_modules"))


class Listing(Record):
    files: list[str]  # as reports show them, sorted
    unreadable: list[tuple[str, str]]  # path and reason
    absent_submodules: list[str]  # those that are not checked out
    others: list[str]  # the files of the second choice of names
    excluded: list[str]  # the files and folders that a pattern left out


def walk(
    workspace: Workspace,
    root: str,
    wanted: Callable[[str], bool],
    excluded: Sequence[Patterns] = (),
    *,
    others: Callable[[str], bool] = lambda _: False,
) -> Listing:
    """Lists the files with a wanted name, less what is excluded or what git ignores. Each comes once, links or not.

    `others` picks more names, which are listed apart. It is no fault if one of these is not a regular file.
    """
    walker = _Walker(workspace, root, wanted, excluded, others)
    walker.pending.append((os.path.abspath(root), shown(root), ignores_above(workspace, root)))
    while walker.pending:
        walker.visit(*walker.pending.pop())
    return Listing(
        files=sorted(walker.files + walker.linked_files()),
        unreadable=sorted(walker.unreadable),
        absent_submodules=sorted(walker.absent_submodules),
        others=sorted(walker.unlinked_others()),
        excluded=sorted(walker.left_out),
    )


class _Walker:
    def __init__(
        self,
        workspace: Workspace,
        root: str,
        wanted: Callable[[str], bool],
        excluded: Sequence[Patterns],
        is_other: Callable[[str], bool],
    ) -> None:
        self.workspace, self.wanted, self.excluded, self.is_other = workspace, wanted, excluded, is_other
        self.trees = [workspace.real(root)]  # the real folders that are being walked
        self.pending: list[tuple[str, str, list[Patterns]]] = []
        self.files: list[str] = []
        self.links: list[str] = []
        self.others: list[str] = []
        self.left_out: list[str] = []
        self.unreadable: list[tuple[str, str]] = []
        self.absent_submodules: list[str] = []

    def visit(self, folder: str, as_shown: str, ignored: list[Patterns]) -> None:
        try:
            entries = self.workspace.entries(folder)
        except OSError as error:
            if not self.workspace.is_file(os.path.join(folder, "pyvenv.cfg")):  # a linked virtual environment
                self.unreadable.append((as_shown, describe(error)))
            return
        if "pyvenv.cfg" in entries:
            return
        if not entries and self._is_tracked(folder):  # git tracks a folder only if it is a submodule
            self.absent_submodules.append(as_shown)
        if ".gitignore" in entries:
            ignored = ignored + ignore_file(self.workspace, folder)
        prefix, absolute = "" if as_shown == "." else as_shown + "/", os.path.join(folder, "")
        for name in sorted(entries):
            try:
                self._meet(entries[name], absolute + name, prefix + name, ignored)
            except OSError as error:
                if self.wanted(name):
                    self.unreadable.append((prefix + name, describe(error)))

    def _meet(self, entry: Entry, path: str, as_shown: str, ignored: list[Patterns]) -> None:
        is_folder = entry.is_dir()
        is_wanted = is_folder or self.wanted(entry.name)
        if entry.name in _NEVER_WALKED or not (is_wanted or (self.is_other(entry.name) and entry.is_file())):
            return
        if excludes(self.excluded, path, is_folder):
            self.left_out.append(as_shown)
            return
        if excludes(ignored, path, is_folder):
            # git does not ignore what it tracks, and nothing else in an ignored folder can be taken back.
            if not (self._is_tracked(path) or (is_folder and self._holds_tracked_files(path))):
                return
            ignored = [Patterns(path, ["*"])]
        if is_folder:
            if not entry.is_symlink() or self._leads_somewhere_new(path):
                self.pending.append((path, as_shown, ignored))
        elif not is_wanted:
            self.others.append(as_shown)
        elif entry.is_file():
            (self.links if entry.is_symlink() else self.files).append(as_shown)
        else:
            entry.stat()  # raises for a broken link
            self.unreadable.append((as_shown, "not a regular file"))

    def _is_tracked(self, path: str) -> bool:
        name, following = self._find_in_index(path, "")
        return name == following

    def _holds_tracked_files(self, folder: str) -> bool:
        prefix, following = self._find_in_index(folder, "/")
        return following is not None and following.startswith(prefix)

    def _find_in_index(self, path: str, suffix: str) -> tuple[str, str | None]:
        """Returns the path as git names it, and the first tracked path that does not sort before it."""
        if (top := self.workspace.repository_top(os.path.dirname(path))) is None:
            return path, None
        name, tracked = relative_to(top, path) + suffix, self.workspace.tracked(top)
        index = bisect_left(tracked, name)
        return name, tracked[index] if index < len(tracked) else None

    def _leads_somewhere_new(self, link: str) -> bool:
        target = self.workspace.real(link)
        is_walked = self.workspace.allows(link) and any(is_within(target, tree) for tree in self.trees)
        if is_walked or any(is_within(tree, target) for tree in self.trees):
            return False
        self.trees.append(target)
        return True

    def unlinked_others(self) -> list[str]:
        """Leaves out those that are listed under the wanted name of a link."""
        targets = set(map(self.workspace.real, self.links))
        names = set(map(os.path.basename, targets))
        is_linked = (os.path.basename(path) in names and self.workspace.real(path) in targets for path in self.others)
        return [path for path, linked in zip(self.others, is_linked, strict=True) if not linked]

    def linked_files(self) -> list[str]:
        if not self.links:
            return []
        seen = set(map(self.workspace.real, self.files))
        by_target = {self.workspace.real(link): link for link in sorted(self.links, reverse=True)}
        return [link for target, link in by_target.items() if target not in seen]
