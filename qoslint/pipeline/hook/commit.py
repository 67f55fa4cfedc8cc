"""What a commit changes: the names that a hook is given, and what only git can add to them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property

from qoslint.model.result import RunError
from qoslint.system import git
from qoslint.system.files import relative_to, shown
from qoslint.workspace import Workspace
from qoslint.workspace.walk import walk


class Commit:
    """The changed paths, as reports show them. Outside a repository the names are all there is."""

    def __init__(self, workspace: Workspace, names: Sequence[str]) -> None:
        self._top = git.top_level()
        self.named = frozenset(_expand_folders(workspace, names))
        self._base, self._diff = self._compare() if self._top else ("", [])
        # pre-commit names every file that still exists, less those that its own filters leave out.
        is_listed = bool(names) or _under_pre_commit()
        from_git = (each.path for each in self._diff if each.status == "D" or not is_listed)
        self.paths = self.named | frozenset(map(self._shown, from_git))

    def including(self, paths: Iterable[str]) -> "Commit":
        """Returns the commit as it will be once these files are edited too."""
        wider, added = copy(self), frozenset(paths)
        wider.named, wider.paths, wider.untracked = self.named | added, self.paths | added, self.untracked - added
        return wider

    def before(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Returns the contents that these files had, for those that git knows."""
        top = self._top
        if top is None:
            return {}
        inside = {relative_to(top, path): path for path in paths}
        wanted = [path for path in inside if path != ".." and not path.startswith("../")]
        try:
            return {inside[path]: data for path, data in git.contents_at(self._base, wanted).items()}
        except git.GitError as error:
            raise RunError(f"git cannot give the files as they were: {error}") from None

    @cached_property
    def untracked(self) -> frozenset[str]:
        """The files that are no part of the commit. There are none when no commit is being made."""
        if self._top is None or not (self._diff or _under_pre_commit()):
            return frozenset()
        try:
            output = git.git("ls-files", "--others", "--exclude-standard", "--full-name", "-z", "--", ":/")
        except git.GitError as error:
            raise RunError(f"git cannot list the untracked files: {error}") from None
        deleted = {self._shown(each.path) for each in self._diff if each.status == "D"}
        return (frozenset(map(self._shown, git.fields(output))) | deleted) - self.named

    def _compare(self) -> tuple[str, list[git.ChangedPath]]:
        """Compares the index with HEAD, unless pre-commit gives a range, as before a push or for --from-ref."""
        start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
        try:
            if not (start and end):
                return "HEAD", git.changes("--cached")
            with suppress(git.GitError):  # as pre-commit does, compare unrelated histories directly
                start = git.git("merge-base", "--end-of-options", start, end).decode().strip()
            return start, git.changes("--end-of-options", start, end)
        except git.GitError as error:
            raise RunError(f"git cannot tell which files were deleted: {error}") from None

    def _shown(self, path: str) -> str:
        return shown(os.path.join(self._top or "", path))


def _under_pre_commit() -> bool:
    return os.environ.get("PRE_COMMIT") == "1"


def _expand_folders(workspace: Workspace, names: Sequence[str]) -> Iterator[str]:
    """A folder stands for all that is in it. git names one for a submodule, and for a link to a folder."""
    for name in names:
        if name == "-":
            raise RunError("hook takes the names of changed files; to check standard input, use `qoslint check -`")
        yield from walk(workspace, name, lambda _: True).files if workspace.is_folder(name) else (shown(name or "."),)
