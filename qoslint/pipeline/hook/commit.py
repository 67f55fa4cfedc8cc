"""What a commit changes: the names that a hook is given, and what only git can add to them."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property

from qoslint.model.result import RunError
from qoslint.read.inputs import is_manifest_name
from qoslint.system import git
from qoslint.system.files import is_within, relative_to, shown
from qoslint.system.history import Repository
from qoslint.workspace import Workspace
from qoslint.workspace.walk import walk


class Commit:
    """The changed paths, as reports show them. Outside a repository the names are all there is."""

    def __init__(self, workspace: Workspace, names: Sequence[str]) -> None:
        self._workspace, self._repository = workspace, _find_repository()
        self.base, self._diff = self._compare() if self._repository else ("", [])
        self._submodules: dict[Repository, str] = {}  # those that moved, with the commit that each was at
        self._earlier_manifests: dict[str, bytes] | None = None
        # pre-commit names every file that still exists, less those that its own filters leave out. It names no folder.
        is_listed = bool(names) or _under_pre_commit()
        from_git: set[str] = set()
        for each in self._diff:
            if each.status != "D" and workspace.is_folder(path := self._shown(each.path)):
                from_git.update(self._changed_below(path, each.old_commit))
            elif each.status == "D" or not is_listed:
                from_git.add(self._shown(each.path))
        self.named = frozenset(_expand_folders(workspace, names))
        self.paths = self.named | from_git

    @property
    def manifests(self) -> list[str]:
        """The changed paths that are named as manifests are."""
        return [path for path in self.paths if is_manifest_name(os.path.basename(path))]

    def earlier_manifests(self) -> Mapping[str, bytes]:
        """Returns the contents that those files had. git is asked once, however many targets need them."""
        if self._earlier_manifests is None:
            self._earlier_manifests = self.before(self.manifests)
        return self._earlier_manifests

    def widen(self, folders: Sequence[str]) -> tuple[str, ...]:
        """Returns the whole repository in place of these folders, if the commit changes something outside them."""
        top = self._repository.top if self._repository else None
        outside = (path for path in self.paths if not any(is_within(path, folder) for folder in folders))
        return (shown(top),) if top and any(is_within(path, top) for path in outside) else tuple(folders)

    def has_history(self) -> bool:
        return self._repository is not None and self._repository.commit(self.base) is not None

    def including(self, paths: Iterable[str]) -> "Commit":
        """Returns the commit as it will be once these files are edited too."""
        wider, added = copy(self), frozenset(paths)
        wider.named, wider.paths, wider.untracked = self.named | added, self.paths | added, self.untracked - added
        wider._earlier_manifests = None
        return wider

    def before(self, paths: Iterable[str]) -> dict[str, bytes]:
        """Returns the contents that these files had, for those that git knows."""
        paths = list(paths)
        found: dict[str, bytes] = {}
        histories = {self._repository: self.base, **self._submodules} if self._repository else {}
        try:
            for repository, commit in histories.items():
                inside = {relative_to(repository.top, path): path for path in paths if is_within(path, repository.top)}
                found |= {inside[path]: data for path, data in repository.contents_at(commit, inside).items()}
        except git.GitError as error:
            raise RunError(f"git cannot give the files as they were: {error}") from None
        return found

    @cached_property
    def untracked(self) -> frozenset[str]:
        """The files that are no part of the commit. There are none when no commit is being made."""
        if self._repository is None or not (self._diff or _under_pre_commit()):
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

    def _changed_below(self, folder: str, old_commit: str | None) -> Iterator[str]:
        """Yields the files that a submodule's bump changes. If git cannot tell, or for a link, that is all of them."""
        yield folder
        if old_commit and self._workspace.is_repository(folder):
            with suppress(git.GitError):
                submodule = Repository.around(folder)
                changed = [shown(os.path.join(folder, path)) for path in submodule.differing(old_commit)]
                self._submodules[submodule] = old_commit
                yield from _expand_folders(self._workspace, changed)
                return
        yield from _expand_folders(self._workspace, [folder])

    def _shown(self, path: str) -> str:
        return shown(os.path.join(self._repository.top if self._repository else "", path))


def _find_repository() -> Repository | None:
    try:
        return Repository.around()
    except git.GitError:
        return None


def _under_pre_commit() -> bool:
    return os.environ.get("PRE_COMMIT") == "1"


def _expand_folders(workspace: Workspace, names: Sequence[str]) -> Iterator[str]:
    """A folder stands for all that is in it. git names one for a submodule, and for a link to a folder."""
    for name in names:
        if name == "-":
            raise RunError("hook takes the names of changed files; to check standard input, use `qoslint check -`")
        yield from walk(workspace, name, lambda _: True).files if workspace.is_folder(name) else (shown(name or "."),)
